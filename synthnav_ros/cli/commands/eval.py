"""Score a trajectory file, a bag's topic or predicted depth against the truth. Needs no ROS.

example: synthnav eval groundtruth.txt estimate.txt --align sim3 --json
"""

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.scoring import EvalOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.evaluation.offline import evaluate_files
from synthnav_ros.evaluation.output import TRAJECTORY_FILES, check_delivery, deliver

Options = EvalOptions


def main(options: EvalOptions) -> int:
    """Score and report."""
    check_delivery(options)
    inputs = {user_path(name).resolve() for name in (options.truth, options.estimate)}
    for name in TRAJECTORY_FILES if options.output else ():
        if options.output and (options.output / name).resolve() in inputs:
            raise InputError(f'The results would replace {options.output / name}. Change -o.')
    return deliver(evaluate_files(options), options, options.output)
