"""`limn segment`, with a barely trained model: what matters here is where its files go and how they line up."""

import json

import nibabel as nib
import numpy as np
import pytest

AFFINE = np.array([[0, -0.8, 0.6, 10], [0, 0.6, 0.8, -20], [1, 0, 0, 30], [0, 0, 0, 1]])


def scene(seed):
    random = np.random.default_rng(seed)
    offsets = np.indices((20, 22, 24)).T - random.uniform(7, 13, 3)
    ball = np.linalg.norm(offsets, axis=-1).T < 5
    return (ball * 200 + random.normal(100, 5, ball.shape)).astype("int16"), (ball * 300).astype("int16")


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(values, AFFINE), path)
    return path


@pytest.fixture(scope="module")
def model(limn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("balls")
    for seed in range(4):
        image, label = scene(seed)
        save(folder / f"{seed}.nii", image)
        save(folder / f"labels/final/{seed}.nii", label)
    limn("train", "--fresh", folder, "--out", folder / "model.safetensors", "--epochs", 1, "--seed", 1)
    return folder / "model.safetensors"


def test_the_label_carries_both_of_its_images_forms(limn, model, tmp_path):
    image = nib.Nifti1Image(scene(9)[0], AFFINE)
    image.set_qform(np.diag([1, 1, -1, 1]), 1, update_affine=False)
    nib.save(image, tmp_path / "ct.nii.gz")
    done = limn("segment", tmp_path / "ct.nii.gz", "--model", model, "--out", tmp_path / "out/ct.nii.gz")
    assert "disagree" in done.stderr
    image, label = nib.load(tmp_path / "ct.nii.gz"), nib.load(tmp_path / "out/ct.nii.gz")
    assert label.shape == image.shape
    assert set(np.unique(label.get_fdata())) <= {0, 300}
    np.testing.assert_equal(label.get_qform(coded=True), image.get_qform(coded=True))
    np.testing.assert_equal(label.get_sform(coded=True), image.get_sform(coded=True))


def test_the_ending_picks_the_format(limn, model, tmp_path):
    image = save(tmp_path / "ct.nii", scene(9)[0])
    limn("segment", image, "--model", model, "--out", tmp_path / "label.nhdr")
    source, label = (json.loads(limn("info", path, "--json").stdout) for path in (image, tmp_path / "label.nhdr"))
    for key in ("size", "spacing", "origin", "direction"):
        np.testing.assert_allclose(label[key], source[key], atol=1e-6)


def test_a_folder_goes_on_past_bad_files(limn, model, tmp_path):
    values = scene(9)[0]
    save(tmp_path / "in/a two channels.nii", np.stack([values, values], -1))
    (tmp_path / "in/b.nii.gz").write_text("no image")
    save(tmp_path / "in/c.nii.gz", values)
    done = limn("segment", tmp_path / "in", "--model", model, "--out", tmp_path / "out", status=1)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["c.nii.gz"]
    assert all(part in done.stderr for part in ("a two channels.nii", "b.nii.gz", "2 of its 3"))


@pytest.mark.parametrize(("source", "out"), [("in/a.nii", "in/a.nii"), ("in/a.nii", "link"), ("in", "link/../in")])
def test_never_overwrites_its_input(limn, tmp_path, source, out):
    image = save(tmp_path / "in/a.nii", scene(9)[0])
    (tmp_path / "link").symlink_to("in")
    before = image.read_bytes()
    done = limn("segment", source, "--model", "unused", "--out", out, status=1, cwd=tmp_path)
    assert "own input" in done.stderr
    assert image.read_bytes() == before


def test_the_window_flags_reach_the_model(limn, model, tmp_path):
    noise = np.random.default_rng(1).normal(150, 150, (40, 44, 48)).astype("int16")
    image = save(tmp_path / "ct.nii", noise)

    def labels(*flags):
        limn("segment", image, "--model", model, "--out", tmp_path / "label.nii", *flags)
        return nib.load(tmp_path / "label.nii").get_fdata().tobytes()

    small = labels("--roi", 8)
    assert labels("--roi", "8,8,8", "--window-batch", 1) == small
    assert labels("--roi", 8, "--window-batch", 20000) == small
    others = [labels(), labels("--roi", 8, "--overlap", 0), labels("--roi", 8, "--blend", "constant")]
    assert len({small, *others}) == 4


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--roi", "32,32"), ("--roi", 33), ("--roi", 0), ("--overlap", 1), ("--blend", "box"), ("--window-batch", 0)],
)
def test_a_wrong_window_flag_is_named(limn, tmp_path, flag, value):
    assert flag in limn("segment", "a.nii", "--model", "m", "--out", tmp_path / "b.nii", flag, value, status=2).stderr
