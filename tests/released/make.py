"""Writes tests/released/MAJOR.MINOR: two studies, a model, a checkpoint, a recipe and a run, as this Limn stores them.

Usage: python tests/released/make.py build/cpu/bin/limn

Run it once for each release, and never change a released folder: tests/app/test_released.py holds every later Limn to
them all. The scans are generated. What they should hold is worked out here with NumPy, except for the models' answers.
"""

import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import Any

import nibabel
import numpy as np

SHAPE, SPACING = (16, 18, 14), (1.0, 1.0, 1.25)
AFFINE = np.array([[0, -1, 0, 10], [1, 0, 0, -20], [0, 0, -1.25, 30], [0, 0, 0, 1]])
LABELS = {"bright": 5, "dark": 300, "Läsion": 301}
COLOURS = {"bright": [250, 200, 10], "dark": [20, 60, 220], "Läsion": [1, 2, 3]}
SUBMITTED = ["c0", "c1", "c2", "c3"]
CASES = [*SUBMITTED, "draft", "new"]
ANNOTATOR, COMMENT = "generated", 'Größe? "Look again", =1'
EPOCHS, EPOCH_STEPS = 4, 250
ONE_THREAD = ["--device", "cpu", "--threads", "1"]

Request = Callable[..., Any]


def ball(centre: tuple[int, ...], radius_mm: float) -> np.ndarray:
    axes = zip(np.indices(SHAPE), centre, SPACING, strict=True)
    return np.asarray(sum(((index - at) * step) ** 2 for index, at, step in axes) <= radius_mm**2)


def centres_in(case: str) -> dict[str, tuple[int, ...]]:
    random = np.random.default_rng(CASES.index(case))
    places = zip(("bright", "dark"), random.permutation([4, 13]), strict=True)
    return {name: (int(random.integers(5, 11)), int(j), int(random.integers(5, 9))) for name, j in places}


def truth_of(case: str) -> np.ndarray:
    truth = np.zeros(SHAPE, np.uint16)
    for name, centre in centres_in(case).items():
        truth[ball(centre, 3.9)] = LABELS[name]
    return truth


def image_of(case: str) -> np.ndarray:
    truth, noise = truth_of(case), np.random.default_rng(CASES.index(case)).integers(-25, 26, SHAPE)
    image = np.select([truth == LABELS["bright"], truth == LABELS["dark"]], [500, 100], 300) + noise
    return np.asarray(image, np.int16)


def read(file: str) -> np.ndarray:
    return np.asarray(nibabel.load(file, mmap=False).dataobj, np.uint16)


def run(limn: Path, *arguments: object) -> str:
    return subprocess.run([limn, *map(str, arguments)], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@contextmanager
def script(limn: Path, *options: str) -> Iterator[Request]:
    command = [str(limn), "script", *ONE_THREAD, *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def do(action: str, **fields: object) -> Any:
            assert process.stdin and process.stdout
            print(json.dumps({"do": action, **fields}), file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
            assert reply["ok"], reply
            return reply

        yield do


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)  # The protocol has no way to wait for news.


def paint(do: Request, mask: np.ndarray, label: str, centre: tuple[int, ...]) -> np.ndarray:
    do("paint", label=label, voxel=centre, radius_mm=1.6)
    return np.where(ball(centre, 1.6), np.uint16(LABELS[label]), mask)


def submit_cases(do: Request) -> dict[str, np.ndarray]:
    """Returns each case's mask as it now opens."""
    do("open", study="study", labels=LABELS)
    for name, colour in COLOURS.items():
        do("recolour_label", label=name, colour=colour)
    do("add_label", label="removed")
    do("remove_label", label="removed")
    for case in SUBMITTED:
        do("open", study="study", case=case)
        do("threshold", label="bright", range=[400, 600])
        do("threshold", label="dark", range=[0, 200])
        if case == "c0":
            do("absent", label="Läsion")
        do("submit")
    do("flag", case="c2")
    do("comment", case="c2", text=COMMENT)
    do("open", study="study", case="c1")
    masks = {case: truth_of(case) for case in SUBMITTED}
    return masks | {"c1": paint(do, masks["c1"], "bright", (1, 1, 1)), "new": np.zeros(SHAPE, np.uint16)}


def draft_case(do: Request) -> tuple[np.ndarray, dict[str, Any]]:
    """Returns the mask at each point of the history. The last two steps are undone."""
    do("open", study="study", case="draft")
    history = [np.zeros(SHAPE, np.uint16)]
    history.append(paint(do, history[-1], "dark", (14, 9, 1)))
    bright, (i, j, k) = centres_in("draft").values()
    requests: dict[str, dict[str, Any]] = {
        "click": {"label": "bright", "voxel": bright},
        "box": {"label": "dark", "points": [[i - 4, j - 4, k], [i + 4, j + 4, k]]},
        "scribble": {"label": "dark", "points": [[i - 1, j + 2, k], [i + 1, j + 2, k]], "include": False},
        "lasso": {"label": "dark", "points": [[i - 4, j, k], [i, j - 4, k], [i + 4, j, k], [i, j + 4, k]]},
    }
    prompts = []
    for kind, fields in requests.items():
        reply = do(kind, **fields)
        assert reply["changed"] > 0, kind
        prompts.append(reply["prompt"])
        do("save", path="../answer.nii")
        history.append(read("../answer.nii"))
    history.append(paint(do, history[-1], "Läsion", (1, 16, 12)))
    do("clear", label="bright")
    history.append(np.where(history[-1] == LABELS["bright"], np.uint16(0), history[-1]))
    do("undo")
    do("undo")
    return np.stack(history), {"position": len(history) - 3, "prompts": prompts}


def narrow(model: Path, width: int) -> None:
    """Keeps the first few channels of each level. No recipe makes a network as small as a fixture should be."""
    content = model.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header, data = json.loads(content[8:start]), b""
    description = json.loads(header.pop("__metadata__")["limn"])
    for level in description["architecture"]["levels"]:
        level["width"] = width
    for name, entry in header.items():
        values = np.frombuffer(content[start:][slice(*entry["data_offsets"])], "<f4").reshape(entry["shape"])
        if not name.startswith(("head", "shortcut")):
            values = values[:width]
        if name.endswith("weight") and not name.startswith(("stem", "shortcut")):
            values = values[:, :width]
        entry |= {"shape": values.shape, "data_offsets": [len(data), len(data) + values.nbytes]}
        data += values.tobytes()
    text = json.dumps(header | {"__metadata__": {"limn": json.dumps(description)}}).encode()
    model.write_bytes(len(text).to_bytes(8, "little") + text + data)


def train(limn: Path) -> None:
    recipe = json.loads(run(limn, "recipe", "study")) | {"epoch_steps": EPOCH_STEPS}
    Path("recipe.json").write_text(json.dumps(recipe, indent=2) + "\n")
    Path("../brief.json").write_text(json.dumps(recipe | {"epoch_steps": 1}))
    common, start = ["train", "study", "--seed", 1, *ONE_THREAD], Path("../start.safetensors")
    run(limn, *common, "--out", start, "--recipe", "../brief.json", "--epochs", 1, "--fresh")
    narrow(start, 8)
    shutil.rmtree("state")
    run(limn, *common, "--out", "model.safetensors", "--recipe", "recipe.json", "--epochs", EPOCHS, "--init", start)


def learn(do: Request) -> list[Any]:
    """Returns the versions: one that was imported, and then those of the background trainer."""
    do("open", study="study", case="draft")
    do("import_model", path="model.safetensors")
    do("learn")
    wait_for(lambda: len(do("status")["versions"]) > 1)
    do("learn", on=False)
    do("order", least_sure_first=True)
    wait_for(lambda: all(case["doubt"] is not None for case in do("cases")["cases"] if case["state"] != "done"))
    do("lock", label="Läsion")
    return [{key: value for key, value in kept.items() if key != "file"} for kept in do("status")["versions"]]


def read_twice(limn: Path) -> dict[str, np.ndarray]:
    """A study with overlapping labels and two readers. Returns the labels that each reader drew."""
    Path("team").mkdir()
    for case in SUBMITTED[:2]:
        shutil.copy(f"study/{case}.nii.gz", "team")
    centre, expected = (8, 9, 7), {}
    for reader, radius_mm in (("first", 3.1), ("second", 4.1)):
        with script(limn, "--reader", reader) as do:
            for case in SUBMITTED[:2]:
                do("open", study="team", case=case, labels={"GTV": 1})
                do("paint", label="GTV", voxel=centre, radius_mm=radius_mm)
                do("derive", label="PTV", mm=1.1, **{"from": ["GTV"]})
                do("ruler", points=[[1, 1, 1], [4, 5, 1]])
                if case == SUBMITTED[0]:
                    do("submit", next=False)
        tumour = ball(centre, radius_mm)
        steps = [np.roll(tumour, step, axis) for axis in (0, 1) for step in (-1, 1)]
        expected[f"team_{reader}"] = np.stack([tumour, np.any([tumour, *steps], axis=0)])
    with script(limn, "--reader", "reviewer") as do:
        do("open", study="team", case=SUBMITTED[0])
        do("agree", reader="second")
    return expected


def remove_traces(scratch: Path) -> None:
    """A run's entry names this machine and its folders."""
    shutil.rmtree("state/limn/outputs")  # These hold for one place only.
    (entry,) = Path("state").rglob("run.json")
    described = json.loads(entry.read_text().replace(str(Path.cwd()), "/scans")) | {"host": "workstation"}
    entry.write_text(json.dumps(described) + "\n")
    names = "|".join(rf"\b{re.escape(name)}\b" for name in (getpass.getuser(), socket.gethostname()) if len(name) > 3)
    traces = re.compile("|".join(filter(None, [re.escape(scratch.name), names])).encode())
    for file in Path().rglob("*"):
        assert not (file.is_file() and traces.search(file.read_bytes())), f"{file} tells of this machine"


def write_release(limn: Path) -> None:
    """Into the current folder."""
    Path("study").mkdir()
    for case in CASES:
        nibabel.save(nibabel.Nifti1Image(image_of(case), AFFINE), f"study/{case}.nii.gz")
    with script(limn) as do:
        masks = submit_cases(do)
        history, draft = draft_case(do)
    train(limn)
    run(limn, "segment", "study/new.nii.gz", "--model", "model.safetensors", "--out", "../segmented.nii", *ONE_THREAD)
    with script(limn) as do:
        versions = learn(do)
        cases = do("cases")["cases"]

    arrays: dict[str, Any] = {f"mask_{case}": mask for case, mask in masks.items()}
    arrays |= {f"truth_{case}": truth_of(case) for case in CASES}
    arrays |= {"mask_draft": history[draft["position"]], "history": history, "segmented": read("../segmented.nii")}
    np.savez_compressed("expected.npz", **arrays, **read_twice(limn))
    states = dict.fromkeys(SUBMITTED, "done") | {"draft": "in progress", "new": "new"}
    expected = {
        "labels": LABELS,
        "colours": COLOURS,
        "locked": "Läsion",
        "next_label_value": max(LABELS.values()) + 2,
        "annotator": ANNOTATOR,
        "absent": [["c0", "Läsion"]],
        "cases": [
            {
                "id": case["id"],
                "state": states[case["id"]],
                "flagged": case["id"] == "c2",
                "comment": COMMENT if case["id"] == "c2" else "",
                "validation": case["id"] == SUBMITTED[3],
                "clicks": len(draft["prompts"]) if case["id"] == "draft" else 0,
                "doubt": case["doubt"],
            }
            for case in cases
        ],
        "draft": draft,
        "versions": versions,
        "epochs": EPOCHS,
        "epoch_steps": EPOCH_STEPS,
    }
    Path("expected.json").write_text(json.dumps(expected, indent=2) + "\n")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    limn = Path(sys.argv[1]).resolve()
    target = Path(__file__).resolve().parent / re.findall(r"\d+\.\d+", run(limn, "--version"))[0]
    if target.exists():
        sys.exit(f"{target} exists. Remove it first, but only if that version has not been released.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / "release"
        folder.mkdir()
        os.environ.update(LIMN_ANNOTATOR=ANNOTATOR, XDG_STATE_HOME=str(folder / "state"), XDG_CACHE_HOME=scratch)
        with chdir(folder):
            write_release(limn)
            remove_traces(Path(scratch))
        shutil.copytree(folder, target)
    print(f"{target}: {sum(file.stat().st_size for file in target.rglob('*') if file.is_file()) // 1000} kB")


if __name__ == "__main__":
    main()
