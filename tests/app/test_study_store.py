"""Damage to a study's store is named, and costs only what it has hit."""

import shutil
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from support import Balls, load, session

DABS = [(2, 2, 2), (8, 9, 7), (13, 15, 12)]


@pytest.fixture
def study(limn, tmp_path):
    """Both cases have three edits of one voxel. c0 is submitted."""
    study = Balls.study(tmp_path / "study", 0, unlabelled=2)
    with session(limn) as ask:
        for case in ("c0", "c1"):
            ask("open", study=str(study), case=case, labels=Balls.labels())
            for voxel in DABS:
                ask("paint", label="bright", voxel=voxel, radius_mm=0)
        ask("open", study=str(study), case="c0")
        ask("submit")
    return study


def painted(ask, folder):
    ask("save", path=str(folder / "saved.nii"), force=True)
    return [tuple(voxel) for voxel in np.argwhere(load(folder / "saved.nii", Balls.AFFINE))]


@pytest.mark.parametrize(
    ("damage", "said", "kept"),
    [
        (
            "UPDATE edits SET runs = (SELECT runs FROM edits WHERE position = 0) WHERE position = 1",
            "Edit 2 of 3",
            [0, 2],
        ),
        ("UPDATE edits SET position = 1 << 40 WHERE position = 0", "Edit 1 of 3", [1, 2]),
        ("DELETE FROM edits WHERE position = 2", "Edit 3 of 3", [0, 1]),
        ("UPDATE bases SET runs = x'01' || substr(runs, 2)", "began from", [0, 1, 2]),
        ("UPDATE drafts SET applied = 1 WHERE case_id = 'c1'", "undone", [0, 1, 2]),
    ],
)
def test_damage_is_named_and_what_is_sound_is_kept(limn, study, tmp_path, damage, said, kept):
    with closing(sqlite3.connect(study / ".limn/study.sqlite")) as store, store:
        store.execute(damage)
    with session(limn) as ask:
        (notice,) = ask("open", study=str(study), case="c1")["notices"]
        assert "study.sqlite" in notice and '"c1"' in notice and said in notice
        assert painted(ask, tmp_path) == [DABS[number] for number in kept]
        ask("paint", label="dark", voxel=[0, 0, 0], radius_mm=0)
        ask("open", study=str(study), case="c0")
        assert painted(ask, tmp_path) == DABS  # Its label file has them all.
        ask("open", study=str(study), case="c1")
        assert painted(ask, tmp_path) == [(0, 0, 0)] + [DABS[number] for number in kept]


@pytest.mark.parametrize("loss", ["emptied", "deleted", "restored from before"])
def test_a_lost_store_costs_no_model(limn, trained, study, tmp_path, loss):
    store = study / ".limn/study.sqlite"
    backup = store.read_bytes()
    with session(limn) as ask:
        ask("open", study=str(study))
        ask("import_model", path=str(trained))
    models = study / ".limn/models"
    for number in range(2, 9):
        shutil.copy(models / "v1.safetensors", models / f"v{number}.safetensors")
    before = {file.name: file.stat().st_mtime_ns for file in models.iterdir()}
    store.unlink()
    if loss != "deleted":
        store.write_bytes(b"" if loss == "emptied" else backup)
    with session(limn) as ask:
        opened = ask("open", study=str(study), case="c0")
        assert "8 version(s)" in opened["notices"][0] and opened["labels"]["bright"] == Balls.BRIGHT
        assert ask("status")["model"] == 8
        ask("import_model", path=str(trained))
        assert [version["id"] for version in ask("status")["versions"]] == list(range(1, 10))
    assert before.items() < {file.name: file.stat().st_mtime_ns for file in models.iterdir()}.items()


def test_the_store_is_closed_to_other_accounts(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=1)
    with session(limn, umask=0) as ask:
        ask("open", study=str(study))
        ask("thumbnails", cases=["c0"])
    made = [study / ".limn", *(study / ".limn").rglob("*")]
    assert len(made) > 5 and not [path for path in made if path.stat().st_mode & stat.S_IRWXO]
