"""The starter's benchmark draws the prompts that it says, and its figures are those worked out by hand."""

# mypy: allow-untyped-decorators

import os
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from scipy import ndimage

from tests.bench.harness import shapes
from tests.bench.harness.bench import Bench
from tests.bench.harness.noise import rician
from tests.bench.harness.plans import Plan
from tests.bench.harness.report import Figure, print_figures
from tests.bench.harness.scans import Case, write_voxels
from tests.bench.harness.scorecard import Scores, report
from tests.bench.harness.script import Script
from tests.bench.harness.structures import Scan, Structure
from tests.bench.harness.trials import Trials, interior_places

SPACING = np.array([1.0, 1.0, 2.0])


def ball(centre: tuple[int, int, int], radius_mm: float) -> np.ndarray:
    offsets = (np.moveaxis(np.indices((64, 64, 24)), 0, -1) - centre) * SPACING
    return np.asarray(np.linalg.norm(offsets, axis=-1) <= radius_mm)


def blobs(seed: int) -> np.ndarray:
    return np.asarray(ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(24, 20, 16)), 1.2) > 0.08)


@pytest.mark.parametrize("axis", range(3))
def test_boxes_are_the_bounds_of_the_fullest_slice_and_of_the_whole(axis: int) -> None:
    inside = np.zeros((9, 9, 9), bool)
    inside[2:5, 3:8, 4] = inside[1, 5, 1:7] = True
    order = np.insert([0, 1], axis, 2)
    inside = inside.transpose(order)
    assert shapes.Section(inside, np.ones(3), axis).box() == np.array([[1, 3, 4], [4, 7, 4]])[:, order].tolist()
    assert shapes.box(inside) == np.array([[1, 3, 1], [4, 7, 6]])[:, order].tolist()


def test_a_lasso_goes_round_5_mm_outside() -> None:
    points = np.array(shapes.Section(ball((30, 32, 12), 15), SPACING, 2).lasso(5))
    assert set(points[:, 2]) == {12}
    x, y = (points[:, :2] - (30, 32)).T
    assert np.hypot(x, y) == pytest.approx(20, abs=1.1)
    assert abs(np.sum(x * np.roll(y, 1) - y * np.roll(x, 1))) / 2 == pytest.approx(np.pi * 20**2, rel=0.04)


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_is_a_closed_path_around_the_whole_piece(seed: int) -> None:
    pieces, count = ndimage.label(blobs(seed)[..., 8], np.ones((3, 3)))
    assert count > 0
    for piece in (pieces == value for value in range(1, count + 1)):
        outline, drawn = shapes.outline_of(piece), np.zeros_like(piece)
        drawn[tuple(outline.T)] = True
        assert np.abs(outline - np.roll(outline, 1, axis=0)).max() <= 1
        assert np.array_equal(ndimage.binary_fill_holes(drawn), ndimage.binary_fill_holes(piece))


@pytest.mark.parametrize("seed", range(20))
def test_a_scribble_stays_inside(seed: int) -> None:
    inside = blobs(seed)
    points = np.array(shapes.Section(inside, SPACING, seed % 3).scribble())
    assert inside[tuple(points.T)].all()
    assert np.abs(np.diff(points, axis=0)).max(initial=0) <= 1


def test_random_places_are_all_those_8_mm_inside_even_where_the_scan_ends() -> None:
    inside = np.zeros((30, 30, 12), bool)
    inside[5:22, 5:21, :5] = True
    expected = [(i, j, k) for i in (12, 13, 14) for j in (12, 13) for k in (0, 1)]
    assert sorted(interior_places(inside, SPACING, 100)) == expected


def test_rician_noise_is_a_tenth_of_the_structure() -> None:
    inside = ball((32, 32, 12), 20)
    noisy = rician(1000.0 * inside, inside)
    assert noisy[inside].std() == pytest.approx(100, rel=0.03)
    assert noisy[~inside].mean() == pytest.approx(100 * np.sqrt(np.pi / 2), rel=0.03)


def figures_of(ours: Scores, baseline: Scores) -> list[Figure]:
    scan = Scan("scan", "CT", Case(Path("image.nii"), Path("label.nii")))
    listed = [Structure(scan, "a", "organ"), Structure(scan, "b", "bone")]
    return list(report(Plan(listed, [], {"both": listed}), ours, baseline))


def test_figures() -> None:
    ours = Scores(
        clicks={"scan a": [0.6, 0.59, 0.5, *[0.9] * 7], "scan b": [0.8, *[1.0] * 9]},
        alternatives={"scan a": [0.6, 0.9, 0.1], "scan b": [0.8]},
        shapes={"scan a": [0.7, 0.6, 0, 0], "scan b": [0.8, 0.82, 0, 0]},
        random={"scan a": [1, 1, 0.5], "scan b": [1]},
    )
    figures = figures_of(ours, Scores(clicks={"scan a": [0.5] * 10, "scan b": [0.7] * 10}))

    def found(start: str, further: int = 0) -> tuple[object, bool]:
        figure = figures[next(at for at, each in enumerate(figures) if each.name.startswith(start)) + further]
        return pytest.approx(figure.limn), figure.met

    assert found("Missing Dice after 1,") == (0.3 / 0.4, False)
    assert found("Missing Dice after 5,") == (0.05 / 0.4, True)
    assert found("Corrections") == (10, False)  # One of the nine on a and the one on b.
    assert found("Mean Dice of the best") == (0.85, True)
    assert found("Mean Dice of a box", 1) == (0.05, True)
    assert found("Mean Dice of a lasso", 1) == (0.01, False)
    assert found("A random click") == (0.875, True)
    assert found("A random click", 1) == (0.5, False)


def test_what_was_not_measured_says_so(capsys: pytest.CaptureFixture[str]) -> None:
    print_figures(
        figures_of(Scores(clicks={"scan a": [0.9] * 10}, alternatives={"scan a": [0.9]}), Scores()), judged=True
    )
    lines = [line for line in capsys.readouterr().out.splitlines() if "0.1's" in line or "best of one" in line]
    assert len(lines) == 4 and all(line.endswith("not measured") for line in lines)


@pytest.fixture
def bench(tmp_path: Path) -> Iterator[Bench]:
    with mock.patch.dict(os.environ):
        yield Bench(Path(os.environ["LIMN"]), tmp_path, 1, None, quick=True, long=False, seed=0)


def test_a_trial_is_not_changed_by_those_before_it(bench: Bench) -> None:
    labels = (ball((20, 30, 12), 12) + 2 * ball((46, 30, 12), 9)).astype(np.uint8)
    image, affine = np.random.default_rng(0).normal(100.0 * labels, 20), np.diag([*SPACING, 1])
    case = Case(
        write_voxels(bench.work / "image.nii", image, affine), write_voxels(bench.work / "label.nii", labels, affine)
    )
    structure = Structure(Scan("scan", "CT", case), "ball", "organ", 2)
    with Script(bench, None) as script:
        trials = Trials(bench, script)
        first = trials.clicks(structure, 3)
        assert first[0] > 0.8
        assert trials.alternatives(structure)[0] == first[0]
        assert len(trials.shapes(structure)) == 4
        assert trials.clicks(structure, 3) == first
        assert trials.click_among_others(structure)[0] > 0.8
        assert trials.clicks(structure, 3) == first
