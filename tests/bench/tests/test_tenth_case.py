"""The arithmetic of the tenth case's figures, on examples that are worked out by hand."""

# mypy: allow-untyped-decorators

import math
import os
from pathlib import Path
from unittest import mock

import nibabel
import numpy as np
import pytest

from tests.bench.harness.bench import Bench
from tests.bench.harness.corrections import Corrections
from tests.bench.harness.damage import damage, outline, shares
from tests.bench.harness.large_scan import overlaps, with_more_labels
from tests.bench.harness.peer_runs import PeerRun, kept
from tests.bench.harness.splits import HEARTS, NECKS
from tests.bench.harness.user import label_dice, mean_dice
from tests.bench.tenth_case import seconds_to_reach
from tests.peers.scan_plan import plan_for


def row(*values: int) -> np.ndarray:
    return np.array(values, np.uint8).reshape(1, 1, -1)


def test_dice_is_averaged_over_the_cases_that_have_a_label_and_then_over_labels() -> None:
    first = label_dice(row(1, 1, 2, 0), row(1, 0, 0, 3), [1, 2, 3])
    second = label_dice(row(1, 1, 0, 0), row(1, 1, 2, 0), [1, 2, 3])
    assert first == pytest.approx([2 / 3, 0, math.nan], nan_ok=True)
    assert mean_dice([first, second]) == pytest.approx(5 / 12)
    assert overlaps(row(1, 1, 2, 0), row(1, 0, 0, 3))[1:4] == pytest.approx([2 / 3, 0, 0])


def test_what_clicks_win_back_and_harm() -> None:
    run = Corrections([[[0.6, 0.6], [0.57, 0.6], [0.8, 0.7]], [[0.6, math.nan], [0.5, math.nan], [0.6, math.nan]]])
    assert (run.won_back, run.harmful, run.harmful_to_a_label) == pytest.approx((0.25, 0.25, 0.5))


def test_a_ball_is_in_millimetres_and_spares_other_labels() -> None:
    truth, spacing, centre = row(0, 0, 0, 1, 1, 1, 1, 0), (1, 1, 2), np.array([0, 0, 3])
    assert outline(truth).tolist() == [[0, 0, 3], [0, 0, 6]]
    truth[0, 0, 4] = 2
    assert np.array_equal(damage(truth, spacing, centre, 4, "cut"), row(0, 0, 0, 0, 2, 0, 1, 0))
    assert np.array_equal(damage(truth, spacing, centre, 4, "added"), row(0, 1, 1, 1, 2, 1, 1, 0))


def test_new_errors_are_a_share_of_the_damage() -> None:
    assert shares(row(1, 1, 1, 1, 0), row(0, 0, 0, 0, 0), row(1, 1, 1, 0, 1)) == (0.75, 0.25)


@pytest.mark.parametrize(("wanted", "seconds"), [(0.3, 30), (0.5, 60), (0.61, 120), (0.8, 600), (0.9, math.inf)])
def test_the_time_to_a_dice_is_that_of_the_shortest_run_that_reaches_it(wanted: float, seconds: float) -> None:
    assert seconds_to_reach(wanted, {30: 0.4, 60: 0.6, 120: 0.7, 600: 0.8}.__getitem__) == seconds


def test_the_largest_structures_are_cut_to_make_more_labels() -> None:
    assert np.array_equal(with_more_labels(row(0, 1, 1, 3, 3, 3, 3), 3), row(0, 1, 1, 3, 3, 2, 2))


def test_a_peers_plan_follows_the_smallest_label_and_its_pieces(tmp_path: Path) -> None:
    mask, file = np.zeros((90, 40, 20), np.uint8), tmp_path / "label.nii"
    mask[:10], mask[20:40], mask[50:70] = 1, 2, 2
    nibabel.save(nibabel.Nifti1Image(mask, np.diag([1, 1, 4, 1])), file)
    plan = plan_for([(file, file)], {"one": 1, "two": 2}, "CT", 120)
    assert plan.spacing == pytest.approx((2, 2, 4))  # 32 mL in 4,000 cubes.
    assert np.array_equal(plan.cleaned(row(1, 0, 1, 1, 2, 0, 2)), row(0, 0, 1, 1, 2, 0, 2))


def test_a_result_is_reused_only_for_the_same_work(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    with mock.patch.dict(os.environ):
        bench = Bench(Path(os.environ["LIMN"]), tmp_path, 1, None, quick=True, long=False, seed=0)
    source, measure = tmp_path / "peer.py", mock.Mock(return_value=PeerRun([[[0.5]]], 2, "setup"))
    source.write_text("first")
    assert kept(bench, "monai", NECKS, 9, [source], measure) == kept(bench, "monai", NECKS, 9, [source], measure)
    assert measure.call_count == 1 and capsys.readouterr().out.startswith("Reused monai-necks-9s")
    kept(bench, "monai", HEARTS, 9, [source], measure)
    kept(bench, "monai", NECKS, 10, [source], measure)
    source.write_text("second")
    kept(bench, "monai", NECKS, 9, [source], measure)
    assert measure.call_count == 4
