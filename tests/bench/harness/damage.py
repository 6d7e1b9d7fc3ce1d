"""A ball of damage to a true mask, and how much of it one click repairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import affine_of, write_voxels
from tests.bench.harness.script import Script
from tests.bench.harness.splits import Split
from tests.bench.harness.user import correct


def outline(mask: np.ndarray) -> np.ndarray:
    """The labelled voxels with a face on the background."""
    (box,) = ndimage.find_objects((mask > 0).view(np.uint8))
    first = [max(span.start - 1, 0) for span in box]
    inside = mask[tuple(slice(start, span.stop + 1) for start, span in zip(first, box, strict=True))] > 0
    return np.argwhere(inside & ~ndimage.binary_erosion(inside, border_value=1)) + first


def damage(truth: np.ndarray, spacing: Sequence[float], centre: np.ndarray, radius_mm: float, kind: str) -> np.ndarray:
    """The ball is "cut" from its centre's label, or the background in it is "added" to that label."""
    offsets = zip(np.indices(truth.shape, sparse=True), centre, spacing, strict=True)
    ball = sum(((index - at) * step) ** 2 for index, at, step in offsets) <= radius_mm**2
    before, after = (truth[tuple(centre)], 0) if kind == "cut" else (0, truth[tuple(centre)])
    mask = truth.copy(order="K")
    mask[ball & (truth == before)] = after
    return mask


def shares(truth: np.ndarray, damaged: np.ndarray, mask: np.ndarray) -> tuple[float, float]:
    """The voxels that became right, and those that became wrong, as shares of the damage."""
    was_wrong, is_wrong = damaged != truth, mask != truth
    count = np.count_nonzero(was_wrong)
    return np.count_nonzero(was_wrong & ~is_wrong) / count, np.count_nonzero(is_wrong & ~was_wrong) / count


def repair_figures(
    bench: Bench, split: Split, model: Path, *, radius_mm: float, target: float, repeats: int = 1
) -> Iterator[Figure]:
    """Each scoring case is damaged `repeats` times in each way."""
    random, cases, rows = np.random.default_rng(0), split.scoring_cases(bench) * repeats, []
    with Script(bench, model) as script:
        for kind in ("cut", "added"):
            trials = []
            for case in cases:
                truth, spacing = case.truth(), case.spacing()
                damaged = damage(truth, spacing, random.choice(outline(truth)), radius_mm, kind)
                file = write_voxels(bench.work / "damaged.nii", damaged, affine_of(case.image))
                script.open(case.image, split.labels, file)
                (mask,) = correct(truth, damaged, split.values, spacing, script.click, 1)
                trials.append(shares(truth, damaged, mask))
            mended, spoilt = np.transpose(trials)
            net = mended - spoilt
            rows.append([kind, mended.mean(), spoilt.mean(), np.median(net), net.min(), np.sum(net >= target)])
            yield Figure(f"Mean share repaired, {radius_mm} mm ball {kind}", net.mean(), Target(">=", target))
    columns = ["mended", "new errors", "median net", "lowest net", f"of {len(cases)}, at {target}"]
    print_table([f"ball, {split.name}", *columns], rows)
