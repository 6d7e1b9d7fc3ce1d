"""Damage to a study's store is named, and costs only what it has hit."""

import csv
import io
import shutil
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest
from support import Balls, load, save, session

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


def downgrade(study):
    """To what release 0.1 would have stored."""
    with closing(sqlite3.connect(study / ".limn/study.sqlite")) as store:
        for table in (
            "images",
            "drawn_on",
            "marked_on",
            "former_names",
            "listed_labels",
            "label_details",
            "overlapping",
            "notes",
            "proposals",
            "first_format",
        ):
            store.execute(f"DROP TABLE {table}")
        columns = {"edits": "checksum", "bases": "checksum", "drafts": "applied_again", "versions": "recovered"}
        for table, column in columns.items():
            store.execute(f"ALTER TABLE {table} DROP COLUMN {column}")
        store.execute("ALTER TABLE versions DROP COLUMN rescored")
        store.execute("PRAGMA user_version = 1")


def statuses(limn, study, status=0):
    table = csv.DictReader(io.StringIO(limn("measure", study, status=status).stdout))
    return {(row["case"], row["label"]): row["status"] for row in table}


def test_a_label_that_format_1_had_removed_is_not_absent_where_it_was_erased(limn, tmp_path):
    study = Balls.dataset(tmp_path, 2)
    with session(limn) as ask:
        ask("open", study=str(study), case="c0")
        ask("clear", label="dark")
        ask("remove_label", label="dark")
        ask("submit")
    downgrade(study)
    for _ in range(2):
        found = statuses(limn, study)
        assert (found["c0", "dark"], found["c1", "dark"]) == ("not annotated", "drawn")
        with session(limn) as ask:
            ask("open", study=str(study), case="c1")


def test_names_that_format_1_had_swapped_are_told_of(limn, tmp_path):
    study = Balls.dataset(tmp_path, 2)
    with session(limn) as ask:
        ask("open", study=str(study), case="c0")
        for old, new in (("dark", "spare"), ("bright", "dark"), ("spare", "bright")):
            ask("rename_label", label=old, name=new)
    downgrade(study)
    with session(limn) as ask:
        assert "dataset.json" in ask("open", study=str(study), case="c1")["notices"][0]


def test_the_upgrade_binds_a_label_that_was_submitted_without_an_edit(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=2)
    save(study / "labels/original/c0.nii", Balls.case(0)[1], Balls.AFFINE)
    with session(limn) as ask:
        ask("open", study=str(study), case="c0", labels=Balls.labels())
        ask("submit")
    downgrade(study)
    with session(limn) as ask:
        ask("open", study=str(study), case="c1")
    save(study / "c0.nii", Balls.case(7)[0], Balls.AFFINE)
    assert statuses(limn, study, status=1) == {("c0", ""): "failed"}


def test_the_store_is_closed_to_other_accounts(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=1)
    with session(limn, umask=0) as ask:
        ask("open", study=str(study))
        ask("thumbnails", cases=["c0"])
    made = [study / ".limn", *(study / ".limn").rglob("*")]
    assert len(made) > 5 and not [path for path in made if path.stat().st_mode & stat.S_IRWXO]
