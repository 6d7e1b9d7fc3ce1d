"""The Dice of `starter` on other scans, for choosing the starter model's design. It has no targets.

Structures that are marked "seen" lie in scans that the starter learns from, so their scores flatter it.
"""

from collections.abc import Iterator
from dataclasses import replace

from tests.bench.harness.bench import Bench
from tests.bench.harness.plans import tuning_plan
from tests.bench.harness.report import Figure
from tests.bench.harness.scorecard import run_plan


def run(bench: Bench) -> Iterator[Figure]:
    return (replace(figure, target=None) for figure in run_plan(bench, tuning_plan(bench)))
