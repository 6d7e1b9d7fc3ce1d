"""Packs a small collection, and trains the starter on it as a machine with a GPU would, but on the CPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ["LIMN_GPU_PROGRAMS"])
STARTER = ROOT / "resources/models/starter.safetensors"


@pytest.fixture
def anatomies(tmp_path, monkeypatch):
    ball = np.linalg.norm(np.indices((24, 24, 24)) - 12, axis=0) < 7
    scan = 200 * ball + np.random.default_rng(1).normal(0, 10, ball.shape)
    for name, values in {"atlas/ball": 4100 * ball, "scans/images/a": scan, "scans/labels/a": ball}.items():
        file = tmp_path / f"collections/{name}.nii"
        file.parent.mkdir(parents=True)
        nibabel.save(nibabel.Nifti1Image(values.astype(np.float32), np.diag([2, 2, 3, 1])), file)
    monkeypatch.syspath_prepend(ROOT)
    from tests.gpu.proof.pack import pack_anatomies

    pack_anatomies(PROGRAMS / "limn-gpu-pack", tmp_path / "collections", tmp_path / "anatomies.xz")
    return tmp_path / "anatomies.xz"


def train(anatomies, out, *options):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    places = ["--out", out, "--anatomies", anatomies, "--programs", PROGRAMS]
    command = [ROOT / "tests/gpu/train", "--device", "cpu", "--seconds", "0.1", *places, *options]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def steps_before_and_after(done, out):
    assert done.returncode == 0, done.stdout + done.stderr
    lines = map(json.loads, (out / "log.jsonl").read_text().splitlines())
    return [line["steps_done"] for line in lines if "steps_done" in line]


def test_it_trains_from_given_weights_and_resumes_in_another_folder(anatomies, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    began, paused = steps_before_and_after(train(anatomies, first, "--init", STARTER), first)
    model = (first / "starter.safetensors").read_bytes()
    assert "would be overwritten" in train(anatomies, first).stderr
    checkpoint = first / "starter.safetensors.checkpoint"
    resumed, ended = steps_before_and_after(train(anatomies, second, "--resume", checkpoint), second)
    assert began < paused == resumed < ended
    assert (first / "starter.safetensors").read_bytes() == model != (second / "starter.safetensors").read_bytes()


def test_a_pack_that_is_cut_short_is_named(anatomies, tmp_path):
    anatomies.write_bytes(anatomies.read_bytes()[:-100])
    done = train(anatomies, tmp_path / "out")
    assert done.returncode == 1 and f"{anatomies} cannot be read" in done.stderr
