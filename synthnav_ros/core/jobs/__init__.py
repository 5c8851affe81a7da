"""Many jobs, side by side."""

from synthnav_ros.core.jobs.attempt import Tick
from synthnav_ros.core.jobs.workers import Workers, open_workers, with_absolute_paths

__all__ = ['Tick', 'Workers', 'open_workers', 'with_absolute_paths']
