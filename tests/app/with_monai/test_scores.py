"""`limn evaluate --predictions`, against MONAI and SciPy."""

import csv
import json

import numpy as np
import pytest
import torch
from monai import metrics
from scipy import ndimage, stats
from support import dice, save

SHAPE, SPACING, CASES = (30, 26, 14), (0.8, 1.1, 2.5), 12
AFFINE = np.diag([*SPACING, 1])
LABELS = {"liver": 1, "=lesion, <b>": 2}


def labels_of(case, noise):
    """Smooth blobs in several pieces, which the noise moves, joins and adds to."""
    field, more = (
        ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=SHAPE), (2.5, 2, 1))
        for seed in (case, [case, int(100 * noise)])
    )
    field = (field + noise * more) / field.std()
    return np.select([field > 1.2, field < -1.6], [1, 2]).astype(np.uint8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("scores")
    for case in range(CASES):
        save(root / f"set/imagesTr/c{case}.nii", np.random.default_rng(case).random(SHAPE, np.float32), AFFINE)
        for place, noise in (("set/labelsTr", 0), ("ours", 0.5), ("theirs", 0.56)):
            save(root / place / f"c{case}.nii.gz", labels_of(case, noise), AFFINE)
    training = [{"image": f"./imagesTr/c{case}.nii", "label": f"./labelsTr/c{case}.nii.gz"} for case in range(CASES)]
    names = {"0": "background"} | {str(value): name for name, value in LABELS.items()}
    (root / "set/dataset.json").write_text(json.dumps({"labels": names, "training": training}))
    return root


def by_lesion(truth, mask):
    """BraTS 2023's lesion-wise Dice with no dilation and no least size, and the F1 of detection."""
    (lesions, count), (pieces, found) = (ndimage.label(one, np.ones((3, 3, 3))) for one in (truth, mask))
    met = [set(pieces[lesions == lesion]) - {0} for lesion in range(1, count + 1)]
    spurious, hits = found - len(set().union(*met)), sum(map(bool, met))
    total = sum(dice(lesions == lesion, np.isin(pieces, list(own))) for lesion, own in enumerate(met, 1))
    return total / (count + spurious), 2 * hits / (hits + count + spurious)


@pytest.mark.parametrize("tolerance", [1, 2.5])
def test_each_row_of_the_table(limn, folder, tmp_path, tolerance):
    options = ("--tolerance", tolerance, "--csv", tmp_path / "t.csv")
    limn("evaluate", folder / "set", "--predictions", folder / "ours", *options)
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 2 * CASES and not any(row["label"].startswith("=") for row in rows)
    for row in rows:
        truth, mask = (labels_of(int(row["case"][1:]), noise) == LABELS[row["label"].lstrip("'")] for noise in (0, 0.5))
        pair = [torch.tensor(one)[None, None] for one in (mask, truth)]
        options = {"include_background": True, "spacing": SPACING}
        expected = {
            "dice": metrics.compute_dice(*pair).item(),
            "nsd": metrics.compute_surface_dice(*pair, [tolerance], **options).item(),
            "hd95_mm": metrics.compute_hausdorff_distance(*pair, percentile=95, **options).item(),
            "surface_mm": metrics.compute_average_surface_distance(*pair, symmetric=True, **options).item(),
            "volume_error_ml": (int(mask.sum()) - int(truth.sum())) * np.prod(SPACING) / 1000,
        } | dict(zip(("lesion_dice", "lesion_f1"), by_lesion(truth, mask), strict=True))
        assert {key: float(row[key]) for key in expected} == pytest.approx(expected, abs=1e-3)


def test_intervals_and_the_paired_comparison(limn, folder):
    options = ("--predictions", folder / "ours", "--against", folder / "theirs", "--json")
    scores = json.loads(limn("evaluate", folder / "set", *options).stdout)
    ours, theirs = (
        np.array([dice(labels_of(case, 0) == 1, labels_of(case, noise) == 1) for case in range(CASES)])
        for noise in (0.5, 0.56)
    )

    def interval(values):
        return list(stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval)

    assert scores["results"][0]["labels"]["liver"]["intervals"]["dice"] == pytest.approx(interval(ours), abs=0.003)
    (paired,) = (one for one in scores["comparison"] if (one["label"], one["score"]) == ("liver", "dice"))
    assert paired["difference"] == pytest.approx(np.mean(ours - theirs))
    assert paired["interval"] == pytest.approx(interval(ours - theirs), abs=0.003)
    assert paired["p"] == pytest.approx(stats.wilcoxon(ours, theirs).pvalue)


def test_the_report_stands_alone_and_keeps_names_as_text(limn, folder, tmp_path):
    options = ("--predictions", folder / "ours", "--against", folder / "theirs", "--report", tmp_path / "r.html")
    limn("evaluate", folder / "set", *options)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "=lesion, &lt;b&gt;" in page and "lesion, <b>" not in page and "limn evaluate" in page
    assert page.count("src=") == page.count('src="data:image/png') == 6 and "href" not in page
    means = [np.mean([dice(labels_of(n, 0) == v, labels_of(n, 0.5) == v) for v in (1, 2)]) for n in range(CASES)]
    assert page.split("<figcaption>")[1].startswith(f"c{np.argmin(means)}: Dice {min(means):.3f}")


def test_a_missing_prediction_is_never_passed_over_silently(limn, folder, tmp_path):
    save(tmp_path / "c3.nii.gz", labels_of(3, 0), AFFINE)
    command = ("evaluate", folder / "set", "--predictions", tmp_path, "--json")
    assert f"{CASES - 1} of the {CASES}" in limn(*command, status=1).stderr
    scores = json.loads(limn(*command, "--only-predicted").stdout)
    assert (scores["cases"], scores["results"][0]["dice"]) == (1, 1)
    save(tmp_path / "c4.nii.gz", labels_of(4, 0)[1:], AFFINE)
    assert "c4.nii.gz" in limn(*command, "--only-predicted", status=1).stderr
