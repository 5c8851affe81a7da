"""Making megabyte-sized buffers cheap."""

import ctypes
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_new_bytes = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_char_p, ctypes.c_ssize_t)(
    ('PyBytes_FromStringAndSize', ctypes.pythonapi)
)


@cache
def reuse_freed_memory() -> None:
    """Have glibc keep freed frames for the next ones.

    Otherwise it hands each back to the kernel, and every copy of every image, also those inside
    rclpy and rosbags, pays a thousand page faults.
    """
    if mallopt := getattr(ctypes.CDLL(None), 'mallopt', None):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 128 * 2**20)
        mallopt(_M_ARENA_MAX, 1)


def blank_bytes(size: int) -> bytes:
    """Like `numpy.empty`, for a caller that fills all of it: `bytes(size)` would clear it first."""
    blank: bytes = _new_bytes(None, size)
    return blank
