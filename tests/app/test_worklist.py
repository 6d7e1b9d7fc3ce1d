"""The worklist, the label scheme, and that no work is lost."""

import os
import re
import resource
import subprocess

import numpy as np
import pytest
from kills import kill_repeatedly
from scipy import ndimage
from support import ONE_THREAD, Balls, load, save, session

DAB = {"label": "bright", "voxel": [8, 9, 7], "radius_mm": 0}


def start(ask, study, **fields):
    return ask("open", study=str(study), labels=Balls.labels(), **fields)


def cases(ask):
    return {case["id"]: case for case in ask("cases")["cases"]}


def label_of(study, case):
    return load(study / f"labels/final/{case}.nii", Balls.AFFINE)


def test_flags_comments_and_failures_steer_the_work_and_come_back(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=5)
    whole = (study / "c2.nii").read_bytes()
    (study / "c2.nii").write_bytes(whole[:900])
    with session(limn) as ask:
        start(ask, study)
        ask("flag", case="c1")
        ask("comment", case="c1", text="'; DROP TABLE cases; -- <b>肝")
        ask("flag", ok=False, case="c9")
        reply = ask("submit", next=True)
        assert reply["case"] == "c3" and "c2" in reply["notices"][0]
        ask("paint", **DAB)
        assert [ask("next")["case"] for _ in range(3)] == ["c4", "c3", "c4"]
        assert [case for case, facts in cases(ask).items() if facts["failure"]] == ["c2"]
        (study / "c2.nii").write_bytes(whole)
        start(ask, study, case="c2")
        assert cases(ask)["c2"]["failure"] is None
        start(ask, study, case="c0")
    with session(limn) as ask:
        assert start(ask, study, resume=True)["case"] == "c0"
        assert start(ask, study)["case"] == "c2"
        listed = cases(ask)
        assert [case["state"] for case in listed.values()] == ["done", "new", "new", "in progress", "new"]
        assert listed["c1"]["flagged"] and listed["c1"]["comment"].endswith("<b>肝")


def test_volumes_are_added_and_found(limn, tmp_path):
    study, outside = Balls.study(tmp_path / "study", 0, unlabelled=2), Balls.study(tmp_path / "new", 0, 2, "n{}")
    (outside / "notes.txt").write_text("no volume")
    namesake = save(outside / "c1.nii.gz", Balls.case(7)[0], Balls.AFFINE)
    with session(limn) as ask:
        start(ask, study)
        reply = ask("add_volumes", paths=[str(outside / "n0.nii"), namesake, str(outside / "notes.txt")])
        assert "already" in reply["notices"][0] and "notes.txt" in reply["notices"][1]
        assert list(cases(ask)) == ["c0", "c1", "n0"]
        assert (study / "n0.nii").read_bytes() == (outside / "n0.nii").read_bytes()
        (outside / "n1.nii").rename(study / "a.nii")
        for gone in ("c0.nii", "c1.nii"):
            (study / gone).unlink()
        ask("rescan")
        assert list(cases(ask)) == ["a", "c0", "n0"]
        ask("paint", **DAB)
        assert ask("next")["case"] == "n0"


def test_a_thumbnail_is_radiological_and_follows_its_file(limn, tmp_path):
    image = np.full((40, 9, 30), -1000, np.int16)
    image[30:, :, :10] = 300  # With this affine: the patient's front, on the left.
    affine = np.array([[0, 0, 2, 0], [1, 0, 0, 0], [0, 3, 0, 0], [0, 0, 0, 1]], float)
    save(tmp_path / "a.nii", image, affine)
    (tmp_path / "b.nii").write_text("no volume")
    expected = np.zeros((64, 96))
    expected[:16, 64:] = 255
    with session(limn) as ask:

        def picture():
            pictures = ask("thumbnails", cases=["b", "a"])["thumbnails"]
            assert pictures["b"]["grey"] == [] and "b.nii" in cases(ask)["b"]["failure"]
            return np.reshape(pictures["a"]["grey"], (pictures["a"]["height"], pictures["a"]["width"]))

        ask("open", study=str(tmp_path))
        assert np.array_equal(picture(), expected)
        (kept,) = tmp_path.glob(".limn/thumbnails/*")
        kept.write_bytes(kept.read_bytes()[:-1] + b"\x07")
        assert picture()[-1, -1] == 7
        kept.write_bytes(kept.read_bytes()[:-1])
        assert np.array_equal(picture(), expected)
        save(tmp_path / "a.nii", image[::-1], affine)
        os.utime(tmp_path / "a.nii", (1, 1))
        assert np.array_equal(picture(), expected[::-1])


def test_a_removed_labels_value_never_passes_to_another(limn, tmp_path):
    study = Balls.study(tmp_path, 2)
    with session(limn) as ask:
        start(ask, study)
        for taken in ("Bright", "background", " "):
            ask("rename_label", ok=False, label="dark", name=taken)
        assert ask("rename_label", label="dark", name=" Dark ")["labels"] == {"bright": 5, "Dark": 300}
        ask("recolour_label", label="dark", colour=[1, 2, 3])
        ask("click", label="dark", voxel=[0, 0, 0], include=False)
        assert "Clear it" in ask("remove_label", ok=False, label="dark")["error"]
        ask("clear", label="dark")
        assert ask("remove_label", label="dark")["labels"] == {"bright": 5}
        ask("click", label="bright", voxel=[1, 1, 1])
        ask("undo")
        assert ask("undo")["labels"] == {"bright": 5, "label 300": 300}
        ask("redo")
        ask("remove_label", label="label 300")
    with session(limn) as ask:
        ask("open", study=str(study))
        assert ask("add_label", label="new")["labels"] == {"bright": 5, "new": 301}
        assert ask("open", study=str(study), case="c1")["labels"]["label 300"] == 300


@pytest.mark.parametrize(
    ("ending", "line"), [("txt", r'^ *300 +1 +2 +3 .*"Left kidney"$'), ("ctbl", r"^300 Left_kidney 1 2 3 255$")]
)
def test_a_label_table_carries_a_scheme_to_another_study(limn, tmp_path, ending, line):
    table, again = tmp_path / f"table.{ending}", tmp_path / f"again.{ending}"
    with session(limn) as ask:
        ask("open", study=str(Balls.study(tmp_path / "from", 0, 1)), labels={"liver": 5, "Left kidney": 300})
        ask("recolour_label", label="left kidney", colour=[1, 2, 3])
        ask("export_labels", path=str(table))
        assert re.search(line, table.read_text(), re.MULTILINE)

        ask("open", study=str(Balls.study(tmp_path / "to", 0, 1)), labels={"liver": 5})
        assert ask("import_labels", path=str(table))["labels"] == {"liver": 5, "Left kidney": 300}
        for text in ("7 spleen\n5 aorta\n", "7 spleen\n8 liver\n", "no table"):
            (tmp_path / "bad.txt").write_text(text)
            assert "bad.txt" in ask("import_labels", ok=False, path=str(tmp_path / "bad.txt"))["error"]
    with session(limn) as ask:
        ask("open", study=str(tmp_path / "to"))
        ask("export_labels", path=str(again))
    assert again.read_text() == table.read_text()


def test_a_preloaded_case_is_the_case_that_would_have_been_read(limn, trained, tmp_path):
    def work(name, *options):
        study, masks = Balls.study(tmp_path / name, 0, unlabelled=6), []
        with session(limn, "--model", trained, *options) as ask:
            assert (start(ask, study)["changed"] > 0) == bool(options)
            if not options:
                ask("propose")
            ask("paint", **DAB)
            for number in range(1, 6):
                if options and number != 2:
                    assert ask.status_once("next_ready")["next_ready"] == f"c{number}"
                if number == 3:
                    save(study / "c3.nii", Balls.case(33)[0], Balls.AFFINE)
                    os.utime(study / "c3.nii", (1, 1))
                ask("lock", label="dark", on=number == 4)
                reply = ask("submit", next=True)
                ask("save", path=str(tmp_path / "shown.nii"), force=True)
                masks.append(load(tmp_path / "shown.nii", Balls.AFFINE))
                assert reply["changed"] == np.count_nonzero(masks[-1]) > 0
            assert ask("undo")["changed"] == reply["changed"]
            start(ask, study, case="c4")
            assert np.array_equal(label_of(study, "c4"), masks[3])
        return masks + [label_of(study, f"c{number}") for number in range(5)]

    assert np.array_equal(work("ahead", "--interactive"), work("plain"))


def test_a_picked_case_is_proposed_once_and_its_changes_are_recorded(limn, trained, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=4)
    with session(limn, "--model", trained, "--interactive") as ask:
        proposed = start(ask, study, case="c3")["changed"]
        assert ask("undo")["changed"] == proposed > 0
        assert start(ask, study, case="c1")["changed"] > 0
        assert ask("submit")["proposal_changed"] == 0
        assert start(ask, study, case="c2")["changed"] > 0
    with session(limn, "--model", trained, "--interactive") as ask:
        assert start(ask, study, case="c3")["changed"] == 0
        assert "proposal_changed" not in ask("submit")
        start(ask, study, case="c2")
        ask("clear", label="dark")
        assert ask("submit")["proposal_changed"] == 0.5  # All of one label, and none of the other.
        assert [case["proposal_changed"] for case in cases(ask).values()] == [None, 0, 0.5, None]


def test_an_unsure_place_drops_out_once_it_is_painted_in(limn, trained, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=1)
    blurred = ndimage.gaussian_filter(Balls.case(0)[0], 2)
    save(study / "c0.nii", blurred, Balls.AFFINE)
    with session(limn) as ask:
        start(ask, study)
        assert ask("unsure")["places"] == []
    with session(limn, "--model", trained) as ask:
        start(ask, study)
        places = ask("unsure")["places"]
        assert places and all(place["label"] in Balls.labels() and place["radius_mm"] > 0 for place in places)
        ask("paint", label=places[0]["label"], voxel=places[0]["voxel"], radius_mm=0)
        assert places[0] not in ask("unsure")["places"]
        ask("undo")
        assert ask("unsure")["places"] == places


def test_a_label_that_cannot_be_written_behind_is_reported_and_written_later(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=4)
    for ending in ("room is made", "killed"):
        with session(limn, "--interactive") as ask:
            case = start(ask, study)["case"]
            obstacle = study / f"labels/final/{case}.nii"
            obstacle.mkdir(parents=True)
            ask("paint", **DAB)
            ask("submit", ok=False)
            assert cases(ask)[case]["state"] == "in progress"
            ask("submit", next=True)
            assert case in ask.status_once("storage_problem")["storage"]
            ask("submit", ok=False)
            if ending == "killed":
                ask.process.kill()
                ask.process.wait()
                obstacle.rmdir()
            else:
                obstacle.rmdir()
                assert "storage" not in ask.status_once("stored")
                assert label_of(study, case).any()
    with session(limn) as ask:
        assert start(ask, study)["case"] == "c2"
    assert np.count_nonzero(label_of(study, "c1")) == 1


def test_on_a_full_disk_the_window_holds_edits_and_a_script_refuses_them(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=2)
    unlimited = resource.RLIM_INFINITY
    for options, voxels in (((), 0), (("--interactive",), 2)):
        # Python ignores the signal for a file that is too large, and so then does Limn: its writes just fail.
        with session(limn, *options, restore_signals=False, stderr=subprocess.DEVNULL) as ask:
            start(ask, study, case="c0")
            resource.prlimit(ask.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
            for i in range(3):
                reply = ask("paint", ok=bool(options), **DAB | {"voxel": [i, 0, 0]})
                assert "disk has room" in reply["storage" if options else "error"]
            for do, fields in (("flag", {}), ("comment", {"text": "Motion"}), ("absent", {"label": "dark"})):
                error = ask(do, ok=False, **fields)["error"]
                assert error.startswith(f"The {do} ") and '"c0" was not saved' in error and "disk has room" in error
            ask("undo")
            resource.prlimit(ask.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
            assert "storage" not in ask("status")
            ask.process.kill()
        with session(limn) as ask:
            start(ask, study, case="c0")
            assert ask("measure")["measures"].get("bright", {"voxels": 0})["voxels"] == voxels
            assert ask("redo")["changed"] == len(options)


def test_a_second_script_is_kept_out_until_the_first_ends(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=1)
    with session(limn) as first, session(limn) as second:
        start(first, study)
        assert "already open" in second("open", ok=False, study=str(study))["error"]
        first("paint", **DAB)
        first.process.kill()
        first.process.wait()
        start(second, study)
        assert second("undo")["changed"] == 1


def test_an_image_that_changes_while_it_is_open_is_noticed(limn, tmp_path):
    study = Balls.study(tmp_path, 0, unlabelled=1)
    with session(limn) as ask:
        start(ask, study)
        ask("paint", **DAB)
        os.utime(study / "c0.nii", (1, 1))
        assert "changed on disk" in ask("status")["notices"][0] and "notices" not in ask("status")
        assert "changed on disk" in ask("submit", ok=False)["error"]
        assert "notices" not in start(ask, study)
        ask("submit")
        assert label_of(study, "c0").any()
        save(study / "c0.nii", Balls.case(5)[0], Balls.AFFINE)
        assert any("set aside" in notice for notice in start(ask, study)["notices"])


def test_kills_lose_nothing_that_was_acknowledged(limn, tmp_path):
    counts = kill_repeatedly([limn.path, "script", "--interactive", *ONE_THREAD], tmp_path, 6, limn.env)
    assert counts["lost"] == 0 and counts["acknowledged"] > 0
