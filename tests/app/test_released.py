"""What each release wrote still opens whole. tests/released/make.py says what the folders hold."""

import csv
import io
import json
import shutil
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from support import ONE_THREAD, dice, load, save, session

FOLDERS = sorted(Path(__file__).parent.parent.glob("released/[0-9]*"))
assert FOLDERS


class Release:
    """A copy, at another path and with new times of change, as after a clone."""

    def __init__(self, source, folder):
        self.folder = shutil.copytree(source, folder, copy_function=shutil.copyfile)
        self.study, self.model = folder / "study", folder / "model.safetensors"
        self.expected = json.loads((source / "expected.json").read_text())
        with np.load(source / "expected.npz") as arrays:
            self.arrays = dict(arrays)
        self.affine = nib.load(self.study / "new.nii.gz").affine

    def open(self, do, **fields):
        reply = do("open", study=str(self.study), **fields)
        assert not reply.get("notices")
        return reply

    def mask(self, do):
        do("save", path=str(self.folder / "saved.nii"))
        return load(self.folder / "saved.nii", self.affine)

    def segment(self, limn, model):
        limn("segment", self.study / "new.nii.gz", "--model", model, "--out", self.folder / "new.nii", *ONE_THREAD)
        return load(self.folder / "new.nii", self.affine)

    def least_dice(self, mask, name):
        wanted = self.arrays[name]
        return min(dice(mask == value, wanted == value) for value in np.unique(wanted))


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def release(request, tmp_path):
    return Release(request.param, tmp_path / "copy")


of_the_first_release = pytest.mark.parametrize("release", FOLDERS[:1], indirect=True, ids=["0.1"])


def test_the_worklist_and_every_mask_come_back(limn, release):
    with session(limn) as do:
        assert release.open(do, resume=True)["case"] == "draft"
        for case, wanted in zip(do("cases")["cases"], release.expected["cases"], strict=True):
            assert {key: case[key] for key in wanted} == wanted
        for case in release.expected["cases"]:
            release.open(do, case=case["id"])
            assert np.array_equal(release.mask(do), release.arrays["mask_" + case["id"]])


def test_the_labels_come_back(limn, release):
    expected, table = release.expected, release.folder / "labels.label"
    with session(limn) as do:
        assert release.open(do, case="new")["labels"] == expected["labels"]
        do("export_labels", path=str(table))
        for name, value in expected["labels"].items():
            (line,) = [line for line in table.read_text(encoding="utf-8").splitlines() if f'"{name}"' in line]
            assert [int(word) for word in line.split()[:4]] == [value, *expected["colours"][name]]
        assert "locked" in do("click", ok=False, label=expected["locked"], voxel=[1, 1, 1])["error"]
        assert do("add_label", label="another")["labels"]["another"] == expected["next_label_value"]


@of_the_first_release
@pytest.mark.parametrize("table", ["dataset.json", "labels.label"])
def test_a_study_with_latin_1_tables_keeps_its_names_and_its_split(limn, release, table, tmp_path):
    labels, cases = release.expected["labels"], release.expected["cases"]
    lines = "".join(f"{value} {name}\n" for name, value in labels.items())
    texts = {
        table: json.dumps({"labels": labels}, ensure_ascii=False) if table == "dataset.json" else lines,
        "patients.csv": "".join(f"{case['id']},Müller {case['id']}\n" for case in cases),
    }
    for name, text in texts.items():
        (release.study / name).write_text(text, "latin-1")
    for _ in ("upgrades the store", "finds it upgraded"):
        with session(limn) as do:
            reply = do("open", study=str(release.study), case="draft")
            assert reply["labels"] == labels
            assert all(any(name in notice and "UTF-8" in notice for notice in reply["notices"]) for name in texts)
            for case, wanted in zip(do("cases")["cases"], cases, strict=True):
                assert {key: case[key] for key in wanted} == wanted

    newer = shutil.copytree(release.study, tmp_path / "newer", ignore=shutil.ignore_patterns(".limn", *texts))
    with session(limn) as do:
        do("open", study=str(newer))
    shutil.copy(release.study / table, newer)
    assert "is not UTF-8" in limn("info", newer, status=1).stderr

    name, value = next(iter(labels.items()))
    bare, named = release.study / "labels/bare.nii.gz", tmp_path / "named.seg.nrrd"
    nib.Nifti1Image(np.full((3, 3, 3), value, np.uint16), np.eye(4)).to_filename(bare)
    limn("convert", bare, named)
    assert [segment["name"] for segment in json.loads(limn("info", named, "--json").stdout)["segments"]] == [name]


def test_a_draft_keeps_its_history(limn, release):
    history, position = release.arrays["history"], release.expected["draft"]["position"]
    with session(limn) as do:
        release.open(do, case="draft")
        for step, masks in (("redo", history[position + 1 :]), ("undo", history[-2::-1])):
            for mask in masks:
                do(step)
                assert np.array_equal(release.mask(do), mask)
            assert do(step)["changed"] == 0


def test_a_draft_keeps_its_prompts_and_what_was_set_by_hand(limn, release):
    history, draft = release.arrays["history"], release.expected["draft"]
    *earlier, last = draft["prompts"]
    with session(limn) as do:
        release.open(do, case="draft")
        do("remove_prompt", prompt=last)
        assert np.array_equal(release.mask(do), history[draft["position"] - 1])
        for prompt in earlier:
            do("remove_prompt", prompt=prompt)
        do("propose")
        painted = history[1] != 0
        assert not release.arrays["truth_draft"][painted].any()
        assert np.array_equal(release.mask(do)[painted], history[1][painted])


def test_submits_keep_their_labels_marks_and_authors(limn, release):
    expected = release.expected
    rows = list(csv.DictReader(io.StringIO(limn("measure", release.study).stdout)))
    done = sorted(case["id"] for case in expected["cases"] if case["state"] == "done")
    assert [(row["case"], row["label"]) for row in rows] == [(c, name) for c in done for name in expected["labels"]]
    for row in rows:
        voxels = np.count_nonzero(release.arrays["truth_" + row["case"]] == expected["labels"][row["label"]])
        empty = "absent" if [row["case"], row["label"]] in expected["absent"] else "not annotated"
        assert (row["status"], int(row["voxels"] or 0)) == ("drawn" if voxels else empty, voxels)
        assert (row["submitted_by"], row["model"]) == (expected["annotator"], "starter")


@of_the_first_release
def test_only_a_writer_upgrades_the_store_and_its_edits_get_checksums(limn, release):
    file = release.study / ".limn/study.sqlite"
    before = file.read_bytes()
    table = limn("measure", release.study).stdout
    assert file.read_bytes() == before
    with session(limn) as do:
        release.open(do, case="new")
    assert limn("measure", release.study).stdout == table
    assert not [path for path in (file.parent, *file.parent.rglob("*")) if path.stat().st_mode & stat.S_IRWXO]
    with closing(sqlite3.connect(file)) as store, store:
        assert store.execute("PRAGMA user_version").fetchone() == (2,)
        store.execute("UPDATE edits SET runs = x'01' || substr(runs, 2) WHERE position = 0")
    with session(limn) as do:
        assert "Edit 1 of" in do("open", study=str(release.study), case="draft")["notices"][0]


def test_its_work_follows_an_image_that_was_renamed_or_replaced_before_the_upgrade(limn, release):
    for case in ("draft", "c0"):
        (release.study / f"{case}.nii.gz").rename(release.study / f"{case}-renamed.nii.gz")
    save(release.study / "c2.nii.gz", load(release.study / "c2.nii.gz", release.affine)[::-1], release.affine)
    rows = csv.DictReader(io.StringIO(limn("measure", release.study, status=1).stdout))
    assert {row["case"]: bool(row["problem"]) for row in rows} == {
        "c0-renamed": False,
        "c1": False,
        "c2": True,
        "c3": False,
    }
    with session(limn) as do:
        for case in ("draft", "c0"):
            do("open", study=str(release.study), case=f"{case}-renamed")
            assert np.array_equal(release.mask(do), release.arrays["mask_" + case])


@pytest.mark.parametrize("source", FOLDERS[1:], ids=lambda folder: folder.name)
def test_layers_rules_and_readers_come_back(limn, source, tmp_path):
    release = Release(source, tmp_path / "copy")
    team = str(release.folder / "team")

    def layers(do):
        shutil.rmtree(tmp_path / "masks", ignore_errors=True)
        do("export", path=f"{tmp_path}/masks/")
        return np.stack([load(tmp_path / f"masks/{name}.nii.gz", release.affine) > 0 for name in ("GTV", "PTV")])

    for reader in ("first", "second"):
        with session(limn, "--reader", reader) as do:
            assert do("open", study=team, case="c1")["rulers_mm"] == [5]
            wanted = release.arrays["team_" + reader]
            assert np.array_equal(layers(do), wanted)
            assert [(bool(one["rule"]), one["out_of_date"]) for one in do("structures")["structures"]][1] == (
                True,
                False,
            )
            assert do("undo")["changed"] == np.count_nonzero(wanted[1])
    with session(limn) as do:
        do("open", study=team, case="c0")
        assert [event["reader"] for event in do("history")["history"]] == ["first", "second", "reviewer"]
        assert np.array_equal(layers(do), release.arrays["team_second"])


def test_the_model_knows_its_training_cases(limn, release):
    done = limn("evaluate", release.study, "--model", release.model, "--clicks", 0, *ONE_THREAD)
    assert "learned from 3 of these 4" in done.stderr


def test_the_versions_propose_and_learning_goes_on(limn, release):
    versions = release.expected["versions"]
    with session(limn) as do:
        release.open(do, case="new")
        status = do("status")
        for kept, wanted in zip(status["versions"], versions, strict=True):
            assert {key: kept[key] for key in wanted} == wanted
        assert status["model"] == max(kept["id"] for kept in versions if kept["promoted"])
        do("propose")
        assert release.least_dice(release.mask(do), "truth_new") > 0.9

        replies = [do("learn")]
        do.status_once(
            "version", lambda status: replies.append(status) or status["versions"][-1]["id"] > versions[-1]["id"]
        )
        # A checkpoint that cannot be resumed would only be warned of.
        assert not any(reply.get("notices") or reply["restarts"] for reply in replies)


def test_the_model_segments_as_it_did(limn, release):
    mask = release.segment(limn, release.model)
    assert release.least_dice(mask, "segmented") > 0.98  # Another CPU may compute in another precision.
    assert release.least_dice(mask, "truth_new") > 0.9


def test_the_checkpoint_resumes_with_its_recipe(limn, release):
    epoch, log = release.expected["epochs"] + 1, release.folder / "log.jsonl"
    options = ("--recipe", release.folder / "recipe.json", "--resume", "--epochs", epoch, "--log", log)
    done = limn("train", release.study, "--out", release.model, *options, *ONE_THREAD)
    assert "not those of the checkpoint" not in done.stderr
    (line,) = map(json.loads, log.read_text().splitlines())
    assert (line["epoch"], line["steps"]) == (epoch, release.expected["epoch_steps"])
    assert release.least_dice(release.segment(limn, release.model), "truth_new") > 0.9


def test_the_run_is_listed_and_exported(limn, release):
    epochs, state = release.expected["epochs"], {"XDG_STATE_HOME": str(release.folder / "state")}
    (run,) = json.loads(limn("runs", "--json", env=state).stdout)
    assert (run["state"], run["epoch"], run["model"]) == ("finished", epochs, "/scans/model.safetensors")
    limn("runs", "export", run["id"], "--csv", release.folder / "run.csv", env=state)
    rows = csv.DictReader(io.StringIO((release.folder / "run.csv").read_text(encoding="utf-8-sig")))
    steps = release.expected["epoch_steps"]
    assert [(int(row["epoch"]), int(row["steps"])) for row in rows] == [(n + 1, steps) for n in range(epochs)]
