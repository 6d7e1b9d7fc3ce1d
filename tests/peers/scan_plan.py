"""What a practised user would read from the training cases before giving a peer a few minutes of a CPU.

The spacing is the cases' median, made coarser until the smallest label has about 4,000 voxels. That count grows with
the square root of the time, from 120 s. A label that is one piece in the training cases keeps only its largest piece.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

LABEL_VOXELS, AT_SECONDS, ONE_PIECE_SHARE = 4000, 120, 0.95
BACKGROUND_BIAS = 4.0
"""The background's logit starts this far ahead, or a short run would be spent on learning that labels are rare."""


@dataclass(frozen=True)
class ScanPlan:
    labels: Mapping[str, int]
    """With the values 1, 2 and so on."""
    modality: str
    spacing: tuple[float, ...]
    """In the files' own axis order."""
    single_pieces: Sequence[int]
    detail: float
    """How many times as many voxels it can afford as in 120 s."""

    def describe(self, patch: Sequence[int]) -> str:
        return f"{'x'.join(map(str, patch))} at {'x'.join(f'{step:.1f}' for step in self.spacing)} mm"

    def cleaned(self, mask: np.ndarray) -> np.ndarray:
        mask = mask.astype(np.uint8)
        for value in self.single_pieces:
            inside = mask == value
            mask[inside & ~largest_piece(inside)] = 0
        return mask


def largest_piece(inside: np.ndarray) -> np.ndarray:
    largest = np.zeros_like(inside)
    for box in ndimage.find_objects(inside.view(np.uint8)):
        pieces = ndimage.label(inside[box], np.ones((3, 3, 3)))[0]
        largest[box] = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax()
    return largest


def plan_for(cases: Sequence[tuple[Path, Path]], labels: Mapping[str, int], modality: str, seconds: float) -> ScanPlan:
    spacings = []
    volumes: dict[int, list[float]] = {}
    shares: dict[int, list[float]] = {}
    for file in (nibabel.load(label) for _, label in cases):
        spacings.append(file.header.get_zooms()[:3])
        mask = np.asarray(file.dataobj)
        for value in labels.values():
            if count := np.count_nonzero(inside := mask == value):
                volumes.setdefault(value, []).append(count * np.prod(spacings[-1]))
                shares.setdefault(value, []).append(np.count_nonzero(largest_piece(inside)) / count)
    detail = (seconds / AT_SECONDS) ** 0.5
    step = (min(np.median(each) for each in volumes.values()) / (LABEL_VOXELS * detail)) ** (1 / 3)
    spacing = tuple(np.maximum(np.median(spacings, axis=0), step).tolist())
    single_pieces = [value for value, each in shares.items() if np.mean(each) >= ONE_PIECE_SHARE]
    return ScanPlan(labels, modality, spacing, single_pieces, detail)
