"""What Limn makes is closed to other accounts, and a file's text never steers the terminal."""

import contextlib
import json
import os
import pty
import re
import stat
import subprocess
import termios

import pytest
from support import ONE_THREAD, Balls, save, session

# Retitles the window, clears the screen in two spellings, returns over the line, and reverses what follows.
CODES = "\x1b]0;title\x07\x1b[2J\x9b2J\rover\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]|\r(?!\n)")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def work_in(limn, study, umask):
    """Returns all that Limn has made in the study."""
    before = set(study.rglob("*"))
    with session(limn, umask=umask) as ask:
        ask("open", study=str(study), case="c0", labels=Balls.labels())
        ask("paint", label="bright", voxel=[5, 5, 5], radius_mm=2)
        ask("submit")
        ask("thumbnails", cases=["c0"])
        ask("export", path=str(study / "out/deep/c0.mhd"))
        ask("export_measures", path=str(study / "out/measures.csv"))
        ask("add_volumes", paths=[save(study.parent / "more.nii", Balls.case(5)[0], Balls.AFFINE)])
    limn("convert", study, study / "out/shared", "--layout", "nnunet", umask=umask)
    made = set(study.rglob("*")) - before
    assert {study / ".limn/study.sqlite", study / "labels/final/c0.nii", study / "more.nii"} <= made
    return made


@pytest.mark.parametrize(("umask", "files", "folders"), [(0o022, 0o640, 0o750), (0o077, 0o600, 0o700)])
def test_nothing_that_limn_makes_is_open_to_every_account(limn, tmp_path, umask, files, folders):
    study = Balls.study(tmp_path / "study", 0, unlabelled=1)
    study.chmod(0o755)
    made = work_in(limn, study, umask)
    assert {path: oct(mode_of(path)) for path in made} == {
        path: oct(folders if path.is_dir() else files) for path in made
    }


def test_a_group_that_may_write_to_a_study_may_carry_on_the_work(limn, tmp_path):
    study = Balls.study(tmp_path / "study", 0, unlabelled=1)
    team = 4321 if os.geteuid() == 0 else max([*os.getgroups(), os.getegid()])
    os.chown(study, -1, team)
    study.chmod(0o775)
    made = work_in(limn, study, 0o022)
    assert {path: (oct(mode_of(path)), path.stat().st_gid) for path in made} == {
        path: (oct(0o2770 if path.is_dir() else 0o660), team) for path in made
    }


def test_a_file_that_is_replaced_stays_as_private_as_it_was(limn, tmp_path):
    scan = save(tmp_path / "scan.nii", Balls.case(0)[0], Balls.AFFINE)
    (out := tmp_path / "out.nii").touch(0o600)
    limn("convert", scan, out, umask=0o022)
    assert mode_of(out) == 0o600 and out.stat().st_size > 0


@pytest.fixture
def dataset(tmp_path):
    folder = Balls.dataset(tmp_path / f"set{CODES}", 1, {f"bright{CODES}": Balls.BRIGHT, "dark": Balls.DARK})
    save(folder / f"scans/scan{CODES}.nii", Balls.case(0)[0], Balls.AFFINE)
    (folder / f"scans/torn{CODES}.nii").write_text(CODES * 100)
    (folder / f"scans/torn{CODES}.mnc").write_bytes(b"\x89HDF\r\n\x1a\n" * 100)  # libminc prints its own errors.
    (folder / "scans/header.nhdr").write_text(f"NRRD0004\ntype: {CODES}\n")
    (folder / "scans/header.mhd").write_text(
        f"NDims = 3\nDimSize = 2 2 2\nElementType = {CODES}\nElementDataFile = {CODES}\n"
    )
    return folder


def test_no_command_passes_on_a_files_escape_codes(limn, dataset, trained):
    request = json.dumps({"do": "open", "image": str(dataset / f"scans/torn{CODES}.nii"), CODES: 1})
    for command in (
        ["info", dataset],
        ["info", dataset / "scans"],
        ["info", dataset / f"scans/torn{CODES}.mnc"],
        ["measure", dataset],
        ["segment", dataset / "scans", "--model", trained, "--out", dataset / "found", *ONE_THREAD],
        ["model", "info", dataset / f"scans/torn{CODES}.nii"],
        ["script", *ONE_THREAD],
        [f"no{CODES}"],
    ):
        done = subprocess.run(
            [limn.path, *command], input=request.encode(), capture_output=True, env=limn.env, check=False
        )
        shown = (done.stdout + done.stderr).decode()
        assert "]0;title" in shown and not CONTROLS.search(shown), command


def test_json_keeps_the_text_exactly(limn, tmp_path):
    name = "é脾🫀\x7f" + CODES
    scan = save(tmp_path / "scan.nii", Balls.case(0)[0], Balls.AFFINE)
    with session(limn) as ask:
        assert name in ask("open", ok=False, image=scan + name)["error"]


def test_the_progress_bar_uses_its_own_codes_alone(limn, dataset, trained):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 200))
    command = [
        limn.path,
        "segment",
        dataset / f"scans/scan{CODES}.nii",
        "--model",
        trained,
        "--out",
        dataset / "found.nii",
    ]
    with subprocess.Popen([*command, *ONE_THREAD], stdout=theirs, stderr=theirs, env=limn.env | {"TERM": "xterm"}):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # How a terminal says that the program has ended.
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    assert set(re.findall(b"\x1b..", shown)) == {b"\x1b[K"} and b"\x07" not in shown, shown
