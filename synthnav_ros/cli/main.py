"""The entry point of the `synthnav` process."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from synthnav_ros.core.interrupts import end_on_interrupts, ignore_interrupts


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status."""
    erase_progress = '\x1b[K' * sys.stderr.isatty()
    end_on_interrupts(f'{erase_progress}Interrupted.\n')
    # Only now, so that Ctrl-C during the imports gives no traceback.
    import logging

    from synthnav_ros.cli.dispatch import dispatch

    # Our arrays are small or thin: a BLAS thread pool only costs start-up time and a core.
    os.environ.setdefault('OPENBLAS_NUM_THREADS', '1')
    logging.basicConfig(level=logging.WARNING, format=f'{erase_progress}%(message)s')
    logging.getLogger('synthnav_ros').setLevel(logging.INFO)
    status = dispatch(sys.argv[1:] if argv is None else list(argv))
    ignore_interrupts()
    return status
