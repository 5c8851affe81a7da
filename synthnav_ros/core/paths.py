"""Paths as users type them."""

import os.path
from pathlib import Path


def user_path(text: str) -> Path:
    """Expand `~` as a shell does: `~old`, where no user has that name, is an ordinary name."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
