"""No output destroys work: every command that writes, aimed at every kind of path that is worth protecting."""

import json
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ONE_THREAD, Balls, load, save, session

RELEASED = Path(__file__).resolve().parents[1] / "released/0.1"
TRAIN = "train dataset --recipe brief.json --epochs 1 " + " ".join(ONE_THREAD)
SEGMENT = "segment lone.nii --model model.safetensors " + " ".join(ONE_THREAD)

COMMANDS = {
    "convert an image": ("convert lone.nii {}", ".nii"),
    "convert labels": ("convert mask.nii {} --like lone.nii", ".seg.nrrd"),
    "convert a table": ("convert names.txt {}", ".ctbl"),
    "segment": (SEGMENT + " --out {}", ".nii"),
    "train": (TRAIN + " --out {}", ".safetensors"),
    "log": (TRAIN + " --out new.safetensors --log {}", ".jsonl"),
    "trace": (TRAIN + " --out new.safetensors --trace {}", ".json"),
    "sheet": (TRAIN + " --out new.safetensors --sheet {}", ".png"),
    "model export": ("model export model.safetensors --out {}", ".pt"),
    "measure": ("measure study --out {}", ".csv"),
    "runs export": ("runs export --log epochs.jsonl --csv {}", ".csv"),
}
IMPORT = {"model import": ("model import model.safetensors --out {}", ".safetensors")}
WRITE_MODELS = ("train", "model export", "model import")
REQUESTS = {"save": ".nii", "export": ".seg.nrrd", "export_labels": ".txt", "export_measures": ".csv"}
PROTECTED = (
    "lone.nii",
    "mask.nii",
    "study/c1.nii",
    "study/labels/final/c0.nii",
    "study/.limn/study.sqlite",
    "dataset/labelsTr/c0.nii",
    "dataset/dataset.json",
    "series/1.dcm",
    "notes.csv",
    "model.safetensors",
)


def symbolic(target, ending):
    (link := Path("links") / f"symbolic-{'-'.join(target.parts)}{ending}").symlink_to(".." / target)
    return link


def hard(target, ending):
    (link := Path("links") / f"hard-{'-'.join(target.parts)}{ending}").hardlink_to(target)
    return link


def through_a_linked_folder(target, _):
    (link := Path("links") / f"folder-{'-'.join(target.parts)}").symlink_to(".." / target.parent)
    return link / target.name


def spellings(target, ending):
    """A name with another ending might be refused for that alone, so a link lends it the right one."""
    ways = [symbolic, hard]
    if target.endswith(ending):
        ways += [lambda path, _: path, lambda path, _: "missing/.." / path, through_a_linked_folder]
    return [lambda way=way: way(Path(target), ending) for way in ways]


def contents():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


@pytest.fixture(scope="module")
def template(limn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    Balls.dataset(folder / "dataset", 2)
    Balls.study(folder / "study", 1, unlabelled=1)
    with session(limn) as ask:
        ask("open", study=str(folder / "study"), labels=Balls.labels())
    for name, values in zip(("lone.nii", "mask.nii"), Balls.case(9), strict=True):
        save(folder / name, values, Balls.AFFINE)
    for name in ("series", "links"):
        (folder / name).mkdir()
    (folder / "series/1.dcm").write_bytes(bytes(128) + b"DICM" + bytes(range(200)))
    (folder / "notes.csv").write_text("case,finding\nc0,a cyst\n")
    (folder / "names.txt").write_text("5 bright\n300 dark\n")
    (folder / "brief.json").write_text(json.dumps(json.loads(limn("recipe", "study").stdout) | {"epoch_steps": 1}))
    limn(*f"{TRAIN} --out model.safetensors --log epochs.jsonl --trace trace.json".split(), cwd=folder)
    (folder / "model.safetensors.checkpoint").unlink()  # Each test copies this folder, and reads it many times.
    return folder


@pytest.fixture(autouse=True)
def work(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "work"))


@pytest.mark.parametrize("name", COMMANDS | IMPORT)
def test_no_command_touches_a_protected_path(limn, name):
    line, ending = (COMMANDS | IMPORT)[name]
    chance = random.Random(name)
    for target in PROTECTED:
        if name in WRITE_MODELS and target == "model.safetensors":
            continue  # That one is kept beside the new one.
        path = chance.choice(spellings(target, ending))()
        before = contents()
        error = limn(*line.format(path).split(), status=1).stderr
        assert path.name in error and ("--force" in error or "store" in error)
        assert contents() == before, path


@pytest.mark.parametrize("do", REQUESTS)
def test_no_request_touches_a_protected_path(limn, do):
    paths = [spell() for target in PROTECTED for spell in spellings(target, REQUESTS[do])]
    with session(limn) as ask:
        for opening in ({"study": "study", "case": "c0"}, {"image": "lone.nii", "mask": "mask.nii"}):
            if do == "export_measures" and "image" in opening:
                continue
            ask("open", **opening)
            before = contents()
            for path in paths:
                assert path.name in ask(do, ok=False, path=str(path))["error"]
            assert contents() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_runs_again_over_its_own_output_until_someone_changes_that(limn, name):
    line, ending = COMMANDS[name]
    out = Path("out" + ending)
    out.touch()  # As mktemp leaves it.
    for _ in range(2):
        limn(*line.format(out).split())
    written = out.read_bytes()
    out.write_bytes(b"mine, " * 50)
    limn(*line.format(out).split(), status=1)
    assert out.read_bytes() == b"mine, " * 50
    limn(*line.format(out).split(), "--force")
    assert b"mine, " not in out.read_bytes() and out.stat().st_size > len(written) / 2


@pytest.mark.parametrize("do", REQUESTS)
def test_a_request_runs_again_over_its_own_output_and_force_does_the_rest(limn, do):
    out = Path("out" + REQUESTS[do])
    for _ in range(2):
        with session(limn) as ask:
            ask("open", study="study", case="c0")
            ask(do, path=str(out))
    written = out.read_bytes()
    out.write_bytes(written[:-1] + bytes([written[-1] ^ 1]))
    with session(limn) as ask:
        ask("open", study="study", case="c0")
        assert '"force":true' in ask(do, ok=False, path=str(out))["error"]
        assert "notices" not in ask(do, path=str(out), force=True)
    assert out.read_bytes() == written


def test_what_one_command_made_is_safe_from_another_command_and_another_input(limn):
    limn("convert", "lone.nii", "scan.nii")
    limn(*SEGMENT.split(), "--out", "found.nii")
    before = contents()
    assert "another input" in limn("convert", "study/c0.nii", "scan.nii", status=1).stderr
    limn(*SEGMENT.split(), "--out", "scan.nii", status=1)
    Path("scan.nii").chmod(0o440)
    limn("convert", "lone.nii", "scan.nii", status=1)
    limn(*SEGMENT.replace("lone", "scan").split(), "--out", "found.nii", status=1)
    assert "input" in limn("convert", "scan.nii", "./scan.nii", status=1).stderr
    assert contents() == before


def test_a_converted_scan_outlasts_another_that_took_its_sources_name(limn):
    for source, status in (("study/c0.nii", 0), ("study/c0.nii", 0), ("study/c1.nii", 1)):
        shutil.copyfile(source, "export.nii")
        done = limn("convert", "export.nii", "scan.nii", status=status)
        assert np.array_equal(load("scan.nii", Balls.AFFINE), Balls.case(0)[0])
    assert "another scan" in done.stderr
    limn("convert", "export.nii", "scan.nii", "--force")
    assert np.array_equal(load("scan.nii", Balls.AFFINE), Balls.case(1)[0])


def test_one_name_for_two_images_labels_keeps_both(limn):
    with session(limn) as ask:
        ask("open", image="lone.nii", mask="mask.nii")
        ask("save", path="out.nii.gz")
        ask("open", image="study/c0.nii", mask="study/labels/final/c0.nii")
        assert "out.earlier-1.nii.gz" in ask("save", path="out.nii.gz")["notices"][0]
    assert np.array_equal(load("out.earlier-1.nii.gz", Balls.AFFINE), Balls.case(9)[1])
    assert np.array_equal(load("out.nii.gz", Balls.AFFINE), Balls.case(0)[1])


@pytest.mark.parametrize(("header", "data"), [("out.mhd", "out.zraw"), ("out.NHDR", "out.raw.gz")])
def test_the_voxels_of_a_detached_header_are_protected_too(limn, header, data):
    Path(data).write_bytes(b"another scan")
    assert data in limn("convert", "lone.nii", header, status=1).stderr
    assert Path(data).read_bytes() == b"another scan"
    limn("convert", "lone.nii", header, "--force")
    limn("convert", "lone.nii", header)


def test_predictions_never_pass_for_a_persons_labels(limn):
    Path("links/truth").symlink_to("../dataset/labelsTr")
    for pair in ("drawn", "fresh"):
        save(Path(pair, "images/c0.nii"), Balls.case(0)[0], Balls.AFFINE)
    save(Path("drawn/masks/c0.nii"), Balls.case(0)[1], Balls.AFFINE)
    before = contents()
    for folder in ("drawn/masks", "study/labels/final", "dataset/labelsTr", "links/truth", "new/labels/final/"):
        assert "person's labels" in limn(*SEGMENT.split(), "--out", folder, status=1).stderr
    assert "c0.nii" in limn("convert", "mask.nii", "study/labels/final/c0.nii.gz", status=1).stderr
    assert contents() == before
    for path in ("study/labels/original/", "fresh/labels/a.nii", "fresh/labels/b.nii"):
        limn(*SEGMENT.split(), "--out", path)
    limn("convert", "mask.nii", "study/labels/final/c1.nii", "--like", "study/c1.nii")


def test_a_folder_is_segmented_only_if_every_output_is_free(limn):
    save(Path("found/c1.nii"), Balls.case(1)[1], Balls.AFFINE)
    before = contents()
    assert "c1.nii" in limn(*SEGMENT.replace("lone.nii", "study").split(), "--out", "found", status=1).stderr
    assert contents() == before


def test_force_replaces_no_folder_device_store_or_open_image(limn):
    os.mkfifo("pipe.nii")
    Path("folder.nii").mkdir()
    before = contents()
    for path in ("pipe.nii", "folder.nii", "study/.limn/new.nii"):
        assert "--force" not in limn("convert", "lone.nii", path, "--force", status=1).stderr
    for folder in ("study", "study/.limn/models"):
        limn("convert", "dataset", folder, "--layout", "nnunet", "--force", status=1)
    limn("demo", "--no-window", "--dir", "study", status=1)
    with session(limn) as ask:
        ask("open", image="lone.nii")
        assert "image itself" in ask("save", ok=False, path="missing/../lone.nii", force=True)["error"]
    assert contents() == before and Path("pipe.nii").is_fifo()


def test_two_outputs_of_one_command_need_two_names(limn):
    before = contents()
    for more in ("--log m.safetensors", "--log m.safetensors.checkpoint", "--log a --trace ./a"):
        assert "twice" in limn(*f"{TRAIN} --out m.safetensors {more}".split(), status=1).stderr
    assert contents() == before


def test_each_replaced_model_is_kept_with_its_checkpoint(limn):
    pair, earlier = ("m.safetensors", "m.safetensors.checkpoint"), []
    for name in pair:
        shutil.copy(RELEASED / name.replace("m.", "model."), name)
    for number, more in enumerate(("", "--force", "--init m.safetensors"), 1):
        earlier += [Path(name).read_bytes() for name in pair]
        done = limn(*f"{TRAIN} --out m.safetensors --seed {number} {more}".split())
        assert f"m.earlier-{number}.safetensors" in done.stderr
    assert [path.read_bytes() for path in sorted(Path().glob("m.earlier-*"))] == earlier
    assert Path(pair[0]).read_bytes() not in earlier

    log = limn(
        *TRAIN.replace("epochs 1", "epochs 2").split(), "--out", pair[0], "--resume", "--log", "/dev/stdout"
    ).stdout
    assert '"epoch":2' in log and len(list(Path().glob("m.earlier-*"))) == len(earlier)


def test_resuming_on_another_dataset_keeps_the_model_and_its_checkpoint(limn):
    limn(*f"{TRAIN} --out m.safetensors".split())
    earlier = [path.read_bytes() for path in sorted(Path().glob("m.*"))]
    Balls.dataset(Path("other"), 3)
    limn(
        *TRAIN.replace("dataset", "other").replace("epochs 1", "epochs 3").split(), "--out", "m.safetensors", "--resume"
    )
    assert [path.read_bytes() for path in sorted(Path().glob("m.earlier-*"))] == earlier


def test_an_earlier_trainings_log_and_trace_are_kept(limn):
    logs = "--log epochs.jsonl --trace trace.json"
    earlier = [Path(name).read_bytes() for name in ("epochs.jsonl", "trace.json")]
    done = limn(*f"{TRAIN} --out m.safetensors {logs}".split())
    assert "epochs.earlier-1.jsonl" in done.stderr
    assert [path.read_bytes() for path in sorted(Path().glob("*.earlier-*"))] == earlier
    limn(*f"{TRAIN} --out m.safetensors --resume {logs}".replace("epochs 1", "epochs 2").split())
    assert [json.loads(line)["epoch"] for line in Path("epochs.jsonl").read_text().splitlines()] == [1, 2]
    assert [path.name for path in Path().glob("*.earlier-2.*")] == ["trace.earlier-2.json"]


def test_a_script_does_not_take_what_a_person_saved_for_its_own(limn):
    with session(limn, "--interactive") as ask:  # The engine as the window has it.
        ask("open", image="lone.nii", mask="mask.nii")
        ask("save", path="drawn.nii")
    with session(limn) as ask:
        ask("open", image="lone.nii")
        assert "someone's labels" in ask("save", ok=False, path="drawn.nii")["error"]
    assert np.array_equal(load("drawn.nii", Balls.AFFINE), Balls.case(9)[1])


def test_a_training_that_fails_leaves_the_earlier_model_in_place(limn):
    before = contents()
    limn("train", "series", "--out", "model.safetensors", status=1)
    assert contents() == before


def test_a_script_with_no_home_to_write_to_still_saves_twice(limn):
    Path("state").write_text("in the way")
    requests = [{"do": "open", "image": "lone.nii", "mask": "mask.nii"}] + [{"do": "save", "path": "out.nii"}] * 2
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    replies = limn("script", *ONE_THREAD, input=lines, env={"XDG_STATE_HOME": str(Path("state").resolve())}).stdout
    assert [json.loads(line)["ok"] for line in replies.splitlines()] == [True] * 3
