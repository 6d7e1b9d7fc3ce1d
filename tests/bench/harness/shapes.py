"""The boxes, lasso and scribble that the simulated user draws for a structure, as voxels of its scan."""

import numpy as np
from scipy import ndimage

Points = list[list[int]]

NEIGHBOURS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


def box(inside: np.ndarray) -> Points:
    """The first and the last corner of the bounds."""
    (bounds,) = ndimage.find_objects(inside.view(np.uint8))
    return [[span.start for span in bounds], [span.stop - 1 for span in bounds]]


def outline_of(piece: np.ndarray) -> np.ndarray:
    """The pixels along the outer edge of one piece, in order, by Moore's tracing."""
    padded = np.pad(piece, 1)
    at, heading = tuple(np.argwhere(padded)[0]), 0
    steps: dict[tuple[tuple[int, ...], int], None] = {}
    while True:
        turns = ((heading + turn) % 8 for turn in range(-2, 6))
        way = next((turn for turn in turns if padded[tuple(np.add(at, NEIGHBOURS[turn]))]), None)
        if way is None:
            return np.array([at]) - 1
        if (at, way) in steps:
            return np.array([pixel for pixel, _ in steps]) - 1
        steps[at, way] = None
        at, heading = tuple(np.add(at, NEIGHBOURS[way])), way


class Section:
    """The slice across `axis` that holds most of a structure."""

    def __init__(self, inside: np.ndarray, spacing: np.ndarray, axis: int) -> None:
        self.axis = axis
        self.index = int(np.count_nonzero(inside, axis=tuple({0, 1, 2} - {axis})).argmax())
        self.inside = inside.take(self.index, axis)
        self.spacing = np.delete(spacing, axis)

    def box(self) -> Points:
        return self._voxels(np.array(box(self.inside)))

    def lasso(self, margin_mm: float) -> Points:
        """Too wide by the margin, to the nearest pixel. If that leaves several pieces, around the fullest."""
        away = ndimage.distance_transform_edt(~self.inside, sampling=self.spacing)
        pieces, _ = ndimage.label(away <= margin_mm + self.spacing.min() / 2, np.ones((3, 3)))
        return self._voxels(outline_of(pieces == np.bincount(pieces[self.inside]).argmax()))

    def scribble(self) -> Points:
        """The longest straight stroke through the deepest pixel that stays at least half as deep."""
        depth = ndimage.distance_transform_edt(np.pad(self.inside, 1), sampling=self.spacing)
        centre, deep = np.unravel_index(depth.argmax(), depth.shape), depth >= depth.max() / 2

        def ray(angle: float) -> list[np.ndarray]:
            pixels: list[np.ndarray] = []
            step = np.array([np.cos(angle), np.sin(angle)])
            while deep[tuple(pixel := np.rint(centre + len(pixels) * step).astype(int))]:
                pixels.append(pixel)
            return pixels

        strokes = (ray(angle + np.pi)[:0:-1] + ray(angle) for angle in np.linspace(0, np.pi, 16, endpoint=False))
        return self._voxels(np.array(max(strokes, key=len)) - 1)

    def _voxels(self, pixels: np.ndarray) -> Points:
        return list(np.insert(pixels, self.axis, self.index, axis=1).tolist())
