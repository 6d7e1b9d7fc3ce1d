"""The starter recipe on a folder of collections, and the folder that the shipped model learns from."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import ONE_THREAD, Balls, save

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def collections(tmp_path):
    folder = tmp_path / "collections"
    Balls.dataset(folder / "scans", count=2)
    save(folder / "atlas/balls.nii.gz", Balls.case(7)[1].astype("float32"), Balls.AFFINE)
    (folder / "atlas/balls.ctbl").write_text(f"{Balls.BRIGHT} bright 1 2 3 255\n")
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "mine.safetensors"


@pytest.fixture
def train(limn, out):
    return lambda *options, **rest: limn("train", "--out", out, "--seconds", 0.1, *ONE_THREAD, *options, **rest)


def test_it_learns_from_collections_and_resumes_only_with_them(limn, train, collections, out):
    def info():
        return json.loads(limn("model", "info", out, "--json").stdout)

    train(collections, "--recipe", "starter")
    first = info()
    assert (first["recipe"], first["labels"]) == ("starter", []) and first["steps"] > 0
    assert "Give it again" in train("--resume", status=1).stderr
    train(collections, "--resume")
    assert info()["recipe"] == "starter" and info()["steps"] > first["steps"]


def test_a_scan_among_the_label_maps_is_named(train, collections, out):
    save(collections / "atlas/scan.nii", Balls.case(0)[0].astype("uint16"), Balls.AFFINE)
    assert "scan.nii: looks like a scan" in train(collections, "--recipe", "starter", status=1).stderr
    assert not out.exists()


@pytest.mark.parametrize("name", ["atlas/balls.nii.gz", "atlas/balls.ctbl", "scans/dataset.json"])
def test_no_output_replaces_an_input(train, collections, name):
    before = (collections / name).read_bytes()
    stderr = train(collections, "--recipe", "starter", "--log", collections / name, status=1).stderr
    assert "overwritten" in stderr and (collections / name).read_bytes() == before


def test_it_takes_no_choice_of_labels(train, collections):
    assert "--labels" in train(collections, "--recipe", "starter", "--labels", "bright=5", status=2).stderr


def test_the_shipped_model_learns_from_nothing_that_is_for_scoring(data, tmp_path):
    folder = tmp_path / "starter-data"
    subprocess.run([sys.executable, ROOT / "packaging/tools/starter_data.py", folder], check=True)
    linked = {file.resolve() for file in folder.rglob("*") if file.is_symlink()}
    necks = sorted(file.name for file in (data / "openkbp-neck/imagesTr").iterdir())[:25]
    patterns = ["atlases/*.nii.gz", "atlases/*.ctbl", "totalseg/ct_abdomen_3mm*/*", "sarcoma/STS_001/*"]
    patterns += [f"openkbp-neck/*Tr/{name}" for name in necks]
    assert linked == {file.resolve() for pattern in patterns for file in data.glob(pattern)}
    assert all(file.is_symlink() or file.is_dir() or file.suffix == ".json" for file in folder.rglob("*"))
    notice = (ROOT / "resources/models/NOTICE.md").read_text("utf-8")
    assert all(f"`{collection.name}`" in notice for collection in folder.iterdir())
