"""The ways in which the simulated user tries to outline one structure. Each gives Dice scores."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import ndimage

from tests.bench.harness import shapes
from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.scans import write_voxels
from tests.bench.harness.script import RefusedError, Script
from tests.bench.harness.structures import Structure
from tests.bench.harness.user import Click, correct, deepest, dice

LABEL = "structure"
LASSO_MARGIN_MM, INTERIOR_MM, ALTERNATIVES = 5, 8, 2
SHAPES = ("box", "lasso", "scribble", "3D box")


def interior_places(inside: np.ndarray, spacing: np.ndarray, count: int) -> list[tuple[int, ...]]:
    """Seeded voxels that lie 8 mm or more from any other of the scan's that is not the structure's."""
    first, last = np.array(shapes.box(inside))
    first = np.maximum(first - 1, 0)
    depth = ndimage.distance_transform_edt(inside[tuple(map(slice, first, last + 2))], sampling=spacing)
    places = np.random.default_rng(0).permutation(first + np.argwhere(depth >= INTERIOR_MM))[:count]
    return [tuple(place) for place in places.tolist()]


class Trials:
    """Each starts with none of the structure outlined. Between them, undo is quicker than opening the scan again."""

    def __init__(self, bench: Bench, script: Script) -> None:
        self._bench, self._script = bench, script
        self._image: Path | None = None
        self._edits = 0

    def clicks(self, structure: Structure, count: int, show: Callable[[np.ndarray], None] | None = None) -> list[float]:
        """After each click. The user stops early if the mask is right."""
        truth, scores = structure.inside(), []
        self._start(structure)
        for mask in correct(truth, np.zeros_like(truth), [1], structure.scan.spacing.tolist(), self._click, count):
            scores.append(dice(truth, mask, [1]))
            if show:
                show(mask)
        return scores

    def alternatives(self, structure: Structure) -> list[float]:
        """Of the first click's answer, and of each further answer that the program gives for it."""
        truth, scores = structure.inside(), self.clicks(structure, 1)
        with suppress(RefusedError):
            for _ in range(ALTERNATIVES):
                scores.append(dice(truth, self._edit("alternative"), [1]))
        return scores

    def shapes(self, structure: Structure) -> list[float]:
        """Of each of SHAPES alone."""
        truth, scores = structure.inside(), []
        section = shapes.Section(truth, structure.scan.spacing, structure.scan.axial)
        for action, points in (
            ("box", section.box()),
            ("lasso", section.lasso(LASSO_MARGIN_MM)),
            ("scribble", section.scribble()),
            ("box", shapes.box(truth)),
        ):
            self._start(structure)
            scores.append(dice(truth, self._edit(action, label=LABEL, points=points), [1]))
        return scores

    def random_clicks(self, structure: Structure, count: int) -> list[float]:
        """Of one click at each of several places well inside."""
        truth, scores = structure.inside(), []
        for voxel in interior_places(truth, structure.scan.spacing, count):
            self._start(structure)
            scores.append(dice(truth, self._click(Click(1, voxel, include=True)), [1]))
        return scores

    def click_among_others(self, structure: Structure) -> list[float]:
        """Of the first click, when all of the scan's other structures are labelled already."""
        scan, truth, value = structure.scan, structure.inside(), structure.value or 1
        others = write_voxels(self._bench.work / "others.nii", scan.labels * ~truth, scan.affine)
        self._image = None
        self._script.open(scan.case.image, {LABEL: value}, others)
        voxel = deepest(truth, scan.spacing.tolist())[1]
        return [dice(truth, self._script.click(Click(value, voxel, include=True)) == value, [1])]

    def _start(self, structure: Structure) -> None:
        if self._image != structure.scan.case.image:
            self._image = structure.scan.case.image
            self._script.open(self._image, {LABEL: 1})
        else:
            for _ in range(self._edits):
                self._script.do("undo")
            if self._script.do("clear", label=LABEL)["changed"]:
                raise BenchError(f"Undo did not empty the mask of {self._image}.")
        self._edits = 0

    def _edit(self, action: str, **fields: object) -> np.ndarray:
        self._script.do(action, **fields)
        self._edits += 1
        return self._script.mask()

    def _click(self, click: Click) -> np.ndarray:
        return self._edit("click", label=LABEL, voxel=click.voxel, include=click.include)
