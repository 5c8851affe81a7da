"""Score a trajectory file, a bag's topic or predicted depth against the truth. Needs no ROS.

example: synthnav eval groundtruth.txt estimate.txt --align sim3 --json
"""

from synthnav_ros.core.options.scoring import EvalOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.evaluation.offline import evaluate_files
from synthnav_ros.evaluation.output import check_delivery, deliver

Options = EvalOptions


def main(options: EvalOptions) -> int:
    """Score and report."""
    check_delivery(options, user_path(options.truth), user_path(options.estimate))
    return deliver(evaluate_files(options), options, options.output)
