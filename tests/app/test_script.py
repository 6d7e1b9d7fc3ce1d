"""`limn script` and `limn evaluate`, checked against nibabel and SciPy."""

import json

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from support import Balls, dice, session

SHAPE = (44, 36, 20)
SPACING = (0.75, 1.0, 2.0)
AFFINE = np.diag([-SPACING[0], -SPACING[1], SPACING[2], 1])  # LPS, so the file's order is the upright one.
LABELS = {"liver": 5, "cyst": 300}


def ball(centre, radius_mm):
    offsets = [(axis - at) * step for axis, at, step in zip(np.indices(SHAPE), centre, SPACING, strict=True)]
    return sum(offset**2 for offset in offsets) <= radius_mm**2


def write(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(array, AFFINE), path)
    return str(path)


def read(path):
    volume = nib.load(path)
    assert np.allclose(volume.affine, AFFINE)
    return np.asarray(volume.dataobj)


def scene(seed, with_cyst=True):
    truth = np.zeros(SHAPE, np.uint16)
    truth[ball((14 + seed, 16, 9), 9) | ball((20, 22, 11), 6)] = LABELS["liver"]
    if with_cyst:
        truth[ball((36, 9, 8), 4.5)] = LABELS["cyst"]
    noise = np.random.default_rng(seed).normal(0, 10, SHAPE)
    return (np.select([truth == 5, truth == 300], [120, 300], -40) + noise).astype(np.float32), truth


@pytest.fixture
def scan(tmp_path):
    return write(tmp_path / "study" / "my scän.nii.gz", scene(0)[0])


def test_the_brush_is_a_ball_in_millimetres(limn, scan, tmp_path):
    with session(limn) as ask:
        assert ask("open", image=scan, labels=LABELS | {"background": 0})["labels"] == LABELS
        expected = np.where(ball((2, 20, 10), 6), 300, 0)
        assert ask("paint", label="cyst", voxel=[2, 20, 10], radius_mm=6)["changed"] == np.count_nonzero(expected)
        ask("lock", label="cyst", on=True)
        assert "locked" in ask("paint", label="liver", voxel=[8.0, 20, 10], radius_mm=4)["notices"][0]
        expected[ball((8, 20, 10), 4) & (expected == 0)] = 5
        assert np.array_equal(ask.mask(tmp_path), expected)
        ask("undo")
        ask("undo")
        assert not ask.mask(tmp_path).any()
        assert "image itself" in ask("save", ok=False, path=scan)["error"]


def test_a_mask_that_names_its_labels_is_opened_and_saved_by_those_names(limn, scan, tmp_path):
    truth, swapped = scene(0)[1], {"liver": 300, "cyst": 5}
    mask, slicer = write(tmp_path / "mask.nii", truth), str(tmp_path / "mask.seg.nrrd")
    (tmp_path / "mask.ctbl").write_text("5 liver 1 2 3 255\n300 cyst 4 5 6 255\n")
    with session(limn) as ask:
        assert ask("open", image=scan, mask=mask)["labels"] == LABELS
        ask("open", image=scan, mask=mask, labels=swapped)
        assert np.array_equal(ask.mask(tmp_path), 300 * (truth == 5) + 5 * (truth == 300))
        for do in ("save", "export"):
            assert "mask.ctbl" in ask(do, ok=False, path=mask, force=True)["error"]
        ask("save", path=slicer)

        for start in (slicer, mask):
            ask("open", image=scan, mask=start, labels=LABELS)
            assert np.array_equal(ask.mask(tmp_path), truth)
            ask("save", path=start, force=True)


def test_a_label_found_in_a_held_out_case_that_lacks_it_is_a_false_alarm(limn, tmp_path):
    study = Balls.study(tmp_path, 4, drawn=lambda seed, value: (seed, value) != (3, Balls.DARK))
    with session(limn) as ask:
        ask("open", study=str(study), case="c3", labels=Balls.labels())
        ask("learn")
        status = ask.status_once("version", lambda status: any(version["dice"] > 0.8 for version in status["versions"]))
        assert {version["false_alarms"] for version in status["versions"]} == {0}  # It is only not annotated.
        ask("absent", label="dark")
        ask.status_once("version", lambda status: status["versions"][-1]["false_alarms"] == 1)


def test_a_wait_ends_with_news_or_says_why_there_is_none(limn, tmp_path):
    def wait(awaited, **fields):
        return ask("wait", **{"for": awaited}, **fields)

    study = Balls.study(tmp_path, 2)
    with session(limn) as ask:
        ask("open", study=str(study), labels=Balls.labels())
        assert "Learning is off" in wait("version", ok=False)["error"]
        assert "within 0.01 s" in wait("next_ready", ok=False, seconds=0.01)["error"]
        assert "version, epoch" in wait("Godot", ok=False)["error"]
        for seconds in (-1, 1e300, "1"):
            assert "seconds" in wait("stored", ok=False, seconds=seconds)["error"]

        assert not ask("learn")["versions"]
        first = wait("version", seconds=300)["versions"][-1]["id"]
        assert (study / f".limn/models/v{first}.safetensors").exists()
        assert wait("version", seconds=300)["versions"][-1]["id"] > first
        ask("learn", on=False)
        wait("version", ok=False)

    with session(limn) as ask:
        ask("open", study=str(study))
        wait("version", ok=False)  # Those that the study had are no news.


def test_each_bad_line_gets_one_error_and_the_next_works(limn, scan, tmp_path):
    paint = {"do": "paint", "label": "liver", "voxel": [1, 1, 1], "radius_mm": 2}
    wrong = [{"voxel": voxel} for voxel in ([44, 0, 0], [-1, 0, 0], [1.5, 1, 1], [2**32 + 1, 1, 1], [1, 1], "1", None)]
    wrong += [{"radius_mm": radius} for radius in (-1, 1e300, float("nan"), "2", None)]
    wrong += [{"label": "lung"}, {"label": 5}, {"erase": "no"}, {"do": "fly"}, {"do": 1}, {"do": "click", "voxel": []}]
    opens = [{"labels": {"a": value}} for value in (0, -1, 65536, 1.5, "1")]
    opens += [
        {"labels": {"a": 1, "b": 1}},
        {"labels": []},
        {"study": "x"},
        {"image": scan + "\0"},
        {"mask": "none.nii"},
    ]
    lines = [json.dumps(paint | change).encode() for change in wrong]
    lines += [json.dumps({"do": "open", "image": scan} | change).encode() for change in opens]
    lines += [b"{", b"[]", b"null", b"\xff\xfe", b'{"do":"\xe9"}', b"[" * 10**6, b'{"do":"undo","do":"undo"}']
    with session(limn) as ask:
        ask("undo", ok=False)
        ask("open", image=scan, labels=LABELS)
        ask(**paint | {"voxel": [9, 9, 9]})
        for line in lines:
            reply = ask.send(line)
            assert reply["ok"] is False and reply["error"], line[:80]
        assert np.array_equal(ask.mask(tmp_path) == 5, ball((9, 9, 9), 2))
        assert "earse" in ask(**paint, earse=True)["notices"][0]


def test_a_file_from_a_windows_editor(limn):
    replies = limn("script", input='\ufeff{"do":"status"}\r\n\r\n  \r\n{"do":"status"}').stdout.splitlines()
    assert len(replies) == 2
    for reply in map(json.loads, replies):
        assert (reply["ok"], reply["model"], reply["learning"], reply["steps"]) == (True, None, False, 0)


def test_a_study_keeps_every_acknowledged_edit_through_a_kill(limn, scan, tmp_path):
    study = tmp_path / "study"
    with session(limn) as ask:
        ask("open", study=str(study), case="my scän", labels=LABELS)
        assert ask("add_label", label="node")["labels"]["node"] == 301
        ask("paint", label="node", voxel=[9, 9, 9], radius_mm=3)
        ask("paint", label="liver", voxel=[30, 9, 9], radius_mm=3)
        ask("undo")
        ask.process.kill()
    with session(limn) as ask:
        ask("open", study=str(study), case="my scän")
        assert ask("redo")["changed"] > 0
        ask("save", ok=False, path=scan)
        ask("submit")
    expected = 301 * ball((9, 9, 9), 3) + 5 * ball((30, 9, 9), 3)
    assert np.array_equal(read(study / "labels" / "final" / "my scän.nii.gz"), expected)


@pytest.mark.parametrize(
    ("do", "fields"),
    [
        ("click", {"voxel": [14, 16, 9]}),
        ("scribble", {"points": [[10, 14, 9], [18, 18, 9]]}),
        ("box", {"points": [[2, 7, 9], [28, 27, 9]]}),
        ("lasso", {"points": [[0, 4, 9], [30, 4, 9], [30, 30, 9], [0, 30, 9]]}),
    ],
)
def test_a_prompt_adds_one_piece_and_can_be_removed(limn, scan, tmp_path, do, fields):
    with session(limn) as ask:
        ask("open", image=scan, labels=LABELS)
        reply = ask(do, label="liver", **fields)
        mask = ask.mask(tmp_path)
        assert mask[14, 16, 9] == 5 and np.count_nonzero(mask) == reply["changed"]
        assert ndimage.label(mask, np.ones((3, 3, 3)))[1] == 1
        assert ask("remove_prompt", prompt=reply["prompt"])["changed"] == reply["changed"]


def test_alternatives_come_round_and_each_is_an_undo_step(limn, scan, tmp_path):
    with session(limn) as ask:
        ask("open", image=scan, labels=LABELS)
        assert "last edit" in ask("alternative", ok=False)["error"]
        prompt = ask("click", label="liver", voxel=[14, 16, 9])["prompt"]
        masks = [ask.mask(tmp_path)]
        while (reply := ask("alternative"))["answer"] != 1:
            mask = ask.mask(tmp_path)
            assert reply["prompt"] == prompt and reply["answer"] == len(masks) + 1
            assert reply["changed"] == np.count_nonzero(mask != masks[-1])
            assert mask[14, 16, 9] == 5 and ndimage.label(mask, np.ones((3, 3, 3)))[1] == 1
            assert all(dice(mask > 0, earlier > 0) <= 0.9 for earlier in masks)
            masks.append(mask)
        assert reply["answers"] == len(masks) and np.array_equal(ask.mask(tmp_path), masks[0])
        for mask in reversed(masks if len(masks) > 1 else []):
            ask("undo")
            assert np.array_equal(ask.mask(tmp_path), mask)

        ask("lock", label="cyst")
        assert "lock" in ask("alternative", ok=False)["error"]
        ask("undo")
        assert not ask.mask(tmp_path).any()


def test_grow_follows_the_image(limn, scan, tmp_path):
    with session(limn) as ask:
        ask("open", image=scan, labels=LABELS)
        ask("grow", label="cyst", inside=[[[34, 9, 8], [38, 9, 8]]], outside=[[[28, 2, 8], [43, 2, 8], [43, 17, 8]]])
        assert scores(scene(0)[1] == 300, ask.mask(tmp_path) == 300)["dice"] > 0.8


def deepest_error(truth, mask):
    best = (0, None)
    for include in (True, False):
        for name, value in LABELS.items():
            has, lacks = (truth, mask) if include else (mask, truth)
            region = np.pad((has == value) & (lacks != value), 1)
            depth = ndimage.distance_transform_edt(region, SPACING)[1:-1, 1:-1, 1:-1].ravel("F")
            rank = (depth.max(), include, -depth.argmax())
            if depth.max() > 0 and (best[1] is None or rank > best[0]):
                voxel = [int(index) for index in np.unravel_index(depth.argmax(), SHAPE, "F")]
                best = (rank, {"label": name, "voxel": voxel, "include": include})
    return best[1]


def scores(truth, mask):
    result = {"dice": None, "surface_mm": None, "hd95_mm": None}
    if truth.any():
        result["dice"] = 2 * (truth & mask).sum() / (truth.sum() + mask.sum())
    if truth.any() and mask.any():
        a, b = (region & ~ndimage.binary_erosion(region) for region in (truth, mask))
        ways = [ndimage.distance_transform_edt(~to, SPACING)[start] for start, to in ((a, b), (b, a))]
        result["surface_mm"] = np.concatenate(ways).mean()
        result["hd95_mm"] = max(np.percentile(way, 95) for way in ways)
    return result


@pytest.fixture
def dataset(tmp_path):
    folder = tmp_path / "dataset"
    for seed in (0, 1):
        image, truth = scene(seed, with_cyst=seed == 0)
        write(folder / "imagesTr" / f"c{seed}.nii", image)
        write(folder / "labelsTr" / f"c{seed}.nii", truth)
    training = [{"image": f"./imagesTr/c{seed}.nii", "label": f"./labelsTr/c{seed}.nii"} for seed in (0, 1)]
    names = {"0": "background"} | {str(value): name for name, value in LABELS.items()}
    (folder / "dataset.json").write_text(json.dumps({"labels": names, "training": training}))
    return folder


def test_evaluate_agrees_with_scipy_clicking_through_the_script(limn, dataset, tmp_path):
    options = ("--clicks", "4,0,1", "--json", "--device", "cpu", "--threads", 1)
    report = json.loads(limn("evaluate", dataset, *options).stdout)
    assert [row["clicks"] for row in report["results"]] == [0, 1, 4]
    last = []
    with session(limn) as ask:
        for case, rows in report["per_case"].items():
            truth = read(dataset / "labelsTr" / f"{case}.nii")
            ask("open", image=str(dataset / "imagesTr" / f"{case}.nii"), labels=LABELS)
            expected = []
            for _ in range(5):
                mask = ask.mask(tmp_path)
                expected.append({name: scores(truth == value, mask == value) for name, value in LABELS.items()})
                if click := deepest_error(truth, mask):
                    ask("click", **click)
            for row in rows:
                for name in LABELS:
                    known = expected[row["clicks"]][name]
                    assert {key: row["labels"][name][key] for key in known} == pytest.approx(known, abs=1e-5)
            last.append(expected[4])
    final = report["results"][-1]
    liver, cyst = (last[0]["liver"]["dice"] + last[1]["liver"]["dice"]) / 2, last[0]["cyst"]["dice"]
    assert final["labels"]["liver"]["dice"] == pytest.approx(liver) and liver > 0
    assert final["dice"] == pytest.approx((liver + cyst) / 2)
    assert (report["cases"], final["labels"]["liver"]["cases"], final["labels"]["cyst"]["cases"]) == (2, 2, 1)
    assert not (dataset / ".limn").exists()


def test_evaluate_prints_a_table_of_the_chosen_labels(limn, dataset):
    table = limn("evaluate", dataset, "--clicks", 0, "--labels", "Cyst").stdout.splitlines()
    (row,) = (line.split() for line in table[1:])
    assert row[:8] == ["0", "cyst", "0.000", "0.000", "n/a", "n/a", "0.000", "0.000"]
    assert row[9:] == ["100.0", "1", "1", "0", "n/a"]


def test_bad_input_is_named(limn, dataset):
    assert "lung" in limn("evaluate", dataset, "--labels", "lung", status=1).stderr
    limn("evaluate", dataset, "--clicks", "1,-1", status=2)
    (dataset / "labelsTr" / "c1.nii").write_bytes(b"not a volume")
    assert "c1.nii" in limn("evaluate", dataset, "--clicks", 0, status=1).stderr
    for command in (["script"], ["evaluate", dataset]):
        assert "none.safetensors" in limn(*command, "--model", "none.safetensors", input="", status=1).stderr
