"""Time stamps as integer nanoseconds, which never pass through a float."""

from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_STAMP_NS

SECOND_NS = 1_000_000_000
MILLISECOND_NS = 1_000_000


def parse_ns(text: str, decimals: int = 9) -> int:
    """Read a number whose unit is 10**decimals ns (9: seconds), or raise ValueError."""
    whole, _, fraction = text.partition('.')
    if len(fraction) <= decimals and (whole + fraction).isdecimal():
        stamp_ns = int(whole + fraction.ljust(decimals, '0'))
    else:
        try:
            number = Decimal(text)
        except InvalidOperation:
            raise ValueError(text) from None
        if not number.is_finite() or number.adjusted() > 19:
            raise ValueError(text)
        stamp_ns = round(number.scaleb(decimals))
    if abs(stamp_ns) >= 2**62:  # leaves room for differences in 64 bits
        raise ValueError(text)
    return stamp_ns


def format_seconds(stamp_ns: int) -> str:
    """Write seconds with all nine decimals."""
    seconds, fraction = divmod(abs(int(stamp_ns)), SECOND_NS)
    return f'{"-" if stamp_ns < 0 else ""}{seconds}.{fraction:09d}'


def stamp_ns_of(time: Any) -> int:
    """Convert a builtin_interfaces/Time, of rclpy or of rosbags."""
    return int(time.sec) * SECOND_NS + int(time.nanosec)


def duration_ns(seconds: float) -> int:
    """Convert a duration, such as an option's value."""
    return round(seconds * SECOND_NS)


def stamps_at_rate_ns(numbers: Ints, rate_hz: float) -> Ints:
    """Stamps for frames that have numbers but no clock, with frame 0 at 0."""
    if not int(numbers.max(initial=1)) * SECOND_NS / rate_hz < MAX_STAMP_NS:
        raise InputError(f'At {rate_hz:g} Hz the frames end later than a ROS stamp can say.')
    stamps_ns: Ints = np.rint(numbers * (SECOND_NS / rate_hz)).astype(np.int64)
    return stamps_ns


def regular_stamps_ns(count: int, rate_hz: float) -> Ints:
    """The stamps of the first `count` frames."""
    return stamps_at_rate_ns(np.arange(count), rate_hz)


def nearest(ordered: Ints | Floats, wanted: Ints | Floats) -> Ints:
    """Index of the nearest stamp to each wanted one; a tie goes to the earlier."""
    after = np.minimum(np.searchsorted(ordered, wanted, side='right'), len(ordered) - 1)
    before = np.maximum(after - 1, 0)
    earlier = np.abs(wanted - ordered[before]) <= np.abs(ordered[after] - wanted)
    return np.where(earlier, before, after)


def typical_interval_ns(sorted_ns: Ints) -> int:
    """The median step, or 0 where there is none."""
    return int(np.median(np.diff(sorted_ns))) if len(sorted_ns) > 1 else 0
