"""The checks of .ci, on small checkouts of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CI = Path(__file__).resolve().parents[2] / ".ci"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def find_loops(root, includes):
    write(root, {name: "".join(f"#include {header}\n" for header in headers) for name, headers in includes.items()})
    command = [sys.executable, CI / "folder_loops.py", *includes]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "includes",
    [
        {"a/x.h": ['"b/y.h"'], "b/y.h": [], "b/z.cpp": ['"a/x.h"']},
        {"a/x.h": ['"b/y.h"'], "b/y.h": ['"c/z.h"'], "c/z.h": [], "c/z.cpp": ['"a/x.h"']},
        {"a/x.h": ['"a/b/y.h"'], "a/b/y.h": [], "a/b/z.cu": ['"a/x.h"']},
        {"a/x.h": ['"../b/y.h"'], "b/y.h": [], "b/z.cpp": ["<a/x.h>"]},
    ],
    ids=["two folders", "three folders", "a subfolder", "other spellings"],
)
def test_a_loop_between_folders_fails_and_is_spelled_out(tmp_path, includes):
    done = find_loops(tmp_path, includes)
    assert done.returncode == 1
    for name, headers in includes.items():
        for header in headers:
            assert f"{name} includes {header[1:-1]}" in done.stderr


def test_folders_may_share_a_dependency_and_include_themselves(tmp_path):
    includes = {"a/x.h": ['"b/y.h"', '"c/z.h"', "<vector>"], "b/y.h": ['"c/z.h"'], "c/z.h": [], "c/z.cpp": ['"c/z.h"']}
    assert find_loops(tmp_path, includes).returncode == 0


def test_a_step_is_skipped_only_on_inputs_that_have_passed(tmp_path):
    checkout, scans = tmp_path / "checkout", tmp_path / "scans"
    write(checkout, {"engine/a.cpp": "1", "docs/a.md": "1"})
    subprocess.run(["git", "init", "--quiet", checkout], check=True)
    script = 'set -euo pipefail; source "$1"; step_unless_passed "$(receipt it docs)" Title "$2"; report_steps'

    def outcome(command):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "LIMN_DATA": str(scans)}
        words = ["bash", "-c", script, "bash", CI / "steps.sh", command]
        done = subprocess.run(words, cwd=checkout, env=env, capture_output=True, text=True, check=False)
        return done.stdout.split()[-3], done.returncode

    assert outcome("false") == ("FAILED", 1)
    assert outcome("false") == ("FAILED", 1)
    assert outcome("true") == ("ok", 0)
    write(checkout, {"docs/a.md": "2"})
    assert outcome("false") == ("unchanged", 0)

    for change in (
        lambda: write(checkout, {"engine/a.cpp": "2"}),
        lambda: write(checkout, {"new/b.cpp": ""}),
        lambda: (checkout / "engine/a.cpp").rename(checkout / "engine/b.cpp"),
        lambda: write(scans, {"ct.nii": "voxels"}),
    ):
        change()
        assert outcome("false") == ("FAILED", 1)
        assert outcome("true") == ("ok", 0)
