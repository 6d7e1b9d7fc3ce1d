"""The simulated user and Dice, in SciPy: they share nothing with Limn's own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage


@dataclass(frozen=True)
class Click:
    value: int
    voxel: tuple[int, ...]
    include: bool


def dice(truth: np.ndarray, mask: np.ndarray, values: Sequence[int]) -> float:
    """The mean over the labels."""
    pairs = [(truth == value, mask == value) for value in values]
    return float(np.mean([2 * np.count_nonzero(a & b) / (np.count_nonzero(a) + np.count_nonzero(b)) for a, b in pairs]))


def label_dice(truth: np.ndarray, mask: np.ndarray, values: Sequence[int]) -> list[float]:
    """Of each label, or NaN where the truth lacks it."""
    return [dice(truth, mask, [value]) if (truth == value).any() else np.nan for value in values]


def mean_dice(scores: ArrayLike) -> float:
    """Of a row of `label_dice` for each case. As in `limn evaluate`: over the cases with a label, then over labels."""
    table = np.asarray(scores)
    return float(np.nanmean(table[:, ~np.isnan(table).all(axis=0)], axis=0).mean())


def deepest(region: np.ndarray, spacing: Sequence[float]) -> tuple[float, tuple[int, ...]]:
    """The depth in millimetres and the voxel, of a region that is not empty. The volume's edge counts as outside."""
    spans = [np.flatnonzero(region.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    cropped = region[tuple(slice(span[0], span[-1] + 1) for span in spans)]
    depth = ndimage.distance_transform_edt(np.pad(cropped, 1), sampling=spacing)
    at = np.unravel_index(depth.argmax(), depth.shape)
    return float(depth[at]), tuple(int(span[0] + index - 1) for span, index in zip(spans, at, strict=True))


def next_click(truth: np.ndarray, mask: np.ndarray, values: Sequence[int], spacing: Sequence[float]) -> Click | None:
    """On the voxel that lies deepest in what any label misses or wrongly holds; None if the mask is right."""
    best, click = 0.0, None
    for value in values:
        wanted, held = truth == value, mask == value
        for include, region in ((True, wanted & ~held), (False, held & ~wanted)):
            if region.any():
                depth, voxel = deepest(region, spacing)
                if depth > best:
                    best, click = depth, Click(value, voxel, include)
    return click


def correct(
    truth: np.ndarray,
    mask: np.ndarray,
    values: Sequence[int],
    spacing: Sequence[float],
    answer: Callable[[Click], np.ndarray],
    clicks: int,
) -> Iterator[np.ndarray]:
    """The mask after each of the user's clicks."""
    for _ in range(clicks):
        if click := next_click(truth, mask, values, spacing):
            mask = answer(click)
        yield mask
