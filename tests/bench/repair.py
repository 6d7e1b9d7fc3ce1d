"""The share of a 5 mm ball of damage to a true hippocampus mask that one click repairs.

The ball is centred on a seeded voxel of the outline. It is cut from that voxel's label, or the background in it is
given that label. The share is 1 - (wrong voxels after the click) / (wrong voxels before), over the whole mask, so new
errors count against it. The model is the one that `hippocampus` trains for 120 s, and the cases are the 40 that it has
not seen.
"""

from collections.abc import Iterator

from tests.bench.harness.bench import Bench
from tests.bench.harness.damage import repair_figures
from tests.bench.harness.report import Figure
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.training import trained_model


def run(bench: Bench) -> Iterator[Figure]:
    model = bench.model or trained_model(bench, HIPPOCAMPI.training_set(bench), 6 if bench.quick else 120)
    yield from repair_figures(bench, HIPPOCAMPI, model, radius_mm=5, target=0.8)
