"""The short rehearsal: every stage but the build, with the programs that the tests were built with."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NAMES = ["build", "checks", "training", "clicks", "sharing", "ranks", "nnunet", "peer"]


def prove(folder, *options, programs=None):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    places = ["--out", folder, "--work", folder / "work", "--programs", programs or os.environ["LIMN_GPU_PROGRAMS"]]
    done = subprocess.run([ROOT / "tests/gpu/prove", "--rehearse", *places, *options], env=env, check=False)
    stages = json.loads((folder / "report.json").read_text())["stages"]
    assert [stage["name"] for stage in stages] == NAMES
    return done.returncode, dict(zip(NAMES, stages, strict=True))


def fake_programs(folder, script):
    for name in ("limn-gpu-check", "limn-gpu-stage"):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


needs_scans = pytest.mark.skipif(not os.environ.get("LIMN_DATA"), reason="LIMN_DATA does not name the real scans")


@needs_scans
def test_every_stage_passes_on_the_stand_in(tmp_path):
    status, stages = prove(tmp_path)
    results = [stage["result"] for stage in stages.values()]
    assert results == ["skipped"] + 7 * ["passed"], (tmp_path / "log.txt").read_text()[-6000:]
    assert status == 0
    assert stages["training"]["necks"]["resumed_after_steps"] >= 8
    assert "out of memory" in stages["sharing"]["full_card"]["notice"]
    assert "Memory is short" in " ".join(stages["sharing"]["full_card"]["cramped_trainer"]["warnings"])
    assert stages["peer"]["deepedit_click"]["limn_time_ratio"] > 0


@needs_scans
def test_a_crash_is_reported_and_does_not_stop_later_stages(tmp_path):
    programs = fake_programs(tmp_path, """[ "$1" = rank ] && echo '{"backend": "fake"}' || kill -SEGV $$""")
    status, stages = prove(tmp_path, "--stages", "checks", "ranks", programs=programs)
    assert (status, stages["checks"]["result"], stages["ranks"]["result"]) == (1, "failed", "passed")
    assert "status -11" in stages["checks"]["cause"]


def test_a_stage_that_hangs_is_stopped_with_its_programs(tmp_path):
    os.mkfifo(tmp_path / "never")
    programs = fake_programs(tmp_path, f"read -r line < {tmp_path}/never")
    status, stages = prove(tmp_path, "--stages", "checks", "ranks", "--seconds", "2", programs=programs)
    assert (status, stages["checks"]["result"], stages["ranks"]["result"]) == (1, "failed", "skipped")
    assert "limit" in stages["checks"]["cause"]
