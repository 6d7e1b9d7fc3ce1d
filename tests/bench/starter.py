"""Clicks, boxes, lassos and scribbles with the starter model, on 50 structures that it never learned from.

Choose nothing by these scores: `tuning` is for that. The simulated user outlines each structure on its own, from an
empty mask, in each of these ways.

- Ten clicks, each on the voxel that lies deepest in the error. "Harmful" ones lower Dice by over 0.02.
- The first click, and up to two alternatives to its answer. The best of the three counts.
- In the axial slice that holds most of it: a box of its bounds, a lasso 5 mm too wide, or a straight scribble.
- A box of its bounds in 3D.

Single clicks are also made at seeded places 8 mm or more inside large structures, on the structures of the scanner's CT
with all the others labelled, and on 4 mm lesions. The data has no abdominal MR, so a remapped CT and other MR with more
noise stand in for it. The last figures are those of `latency`.

Release 0.1 is the peer of every Dice, if its program is given:

    git worktree add ../limn-0.1 3a41f31
    LIMN_FLAVOUR=cpu ../limn-0.1/run build
    ./run bench starter --baseline ../limn-0.1/build/cpu/bin/limn
"""

from collections.abc import Iterator

from tests.bench import latency
from tests.bench.harness.bench import Bench
from tests.bench.harness.plans import scoring_plan
from tests.bench.harness.report import Figure
from tests.bench.harness.scorecard import run_plan


def run(bench: Bench) -> Iterator[Figure]:
    yield from run_plan(bench, scoring_plan(bench))
    yield from latency.run(bench, window=False)
