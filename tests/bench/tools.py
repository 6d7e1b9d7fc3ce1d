"""Each hand tool, and Submit & next, on a 512 x 512 x 600 CT with a hundred labels.

The CT is the enlarged abdomen with each slice twice. Its largest structures are cut in two until there are 100. Times
run from writing a request to `limn script --interactive` to reading its reply, in a study, so they include the stored
edit. Each tool but the brush works on the liver, and is undone. For Submit & next a model of three organs has proposed
the next case in the background, and the submitted label is written behind.
"""

import json
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import (
    Case,
    abdomen,
    abdomen_labels,
    affine_of,
    enlarged_abdomen,
    read_voxels,
    write_voxels,
)
from tests.bench.harness.script import Script

ORGANS = ("liver", "spleen", "kidney_right")


def tall_abdomen(bench: Bench) -> Case:
    case = Case(bench.work / "tall-ct.nii", bench.work / "tall-label.nii")
    if not (case.image.exists() and case.label.exists()):
        source = enlarged_abdomen(bench)
        label, affine = source.truth(), affine_of(source.image) @ np.diag([1, 1, 0.5, 1])
        counts = np.bincount(label.ravel("K"))
        drawn = [
            value for value in np.argsort(-counts) if counts[value] and value not in (0, abdomen_labels(bench)["liver"])
        ]
        for spare, value in enumerate(drawn[: max(0, 99 - len(drawn))], 200):
            where = np.flatnonzero(label.ravel("K") == value)
            label.ravel("K")[where[: len(where) // 2]] = spare
        write_voxels(case.image, read_voxels(source.image).repeat(2, axis=2), affine)
        write_voxels(case.label, label.repeat(2, axis=2), affine)
    return case


def organ_model(bench: Bench) -> Path:
    model, folder = bench.work / "three-organs.safetensors", bench.work / "three-organs"
    if not model.exists():
        folder.mkdir(exist_ok=True)
        case, names = abdomen(bench), {str(abdomen_labels(bench)[name]): name for name in ORGANS}
        truth = case.truth()
        label = write_voxels(folder / "label.nii", truth * np.isin(truth, [*map(int, names)]), affine_of(case.image))
        training = [{"image": str(case.image), "label": str(label)}]
        (folder / "dataset.json").write_text(json.dumps({"labels": {"0": "background"} | names, "training": training}))
        bench.run("train", folder, "--out", model, "--seconds", 45, "--seed", 1, *bench.compute)
    return model


def study_of(bench: Bench, case: Case, count: int) -> Path:
    """The first case has the labels."""
    study = bench.work / "tall-study"
    shutil.rmtree(study, ignore_errors=True)
    (study / "labels/final").mkdir(parents=True)
    for number in range(count):
        (study / f"ct{number}.nii").symlink_to(case.image)
    (study / "labels/final/ct0.nii").symlink_to(case.label)
    return study


def timed(script: Script, action: str, /, **fields: object) -> tuple[float, Any]:
    began = time.perf_counter()
    reply = script.do(action, **fields)
    return 1000 * (time.perf_counter() - began), reply


def time_tools(script: Script, case: Case, liver: int) -> Iterator[Figure]:
    truth = case.truth()
    yield Figure(
        "Labels drawn", np.count_nonzero(sum(np.bincount(part.ravel(), minlength=256) for part in truth.T)) - 1
    )
    inside = np.argwhere(truth[::8, ::8, ::8] == liver) * 8
    i, j, k = inside[len(inside) // 2].tolist()
    circle = [(math.cos(step / 16), math.sin(step / 16)) for step in range(100)]
    centre = np.diag([-1, -1, 1]) @ (affine_of(case.image) @ [i, j, k, 1])[:3]
    view = np.array([[8, 6, 0, 0], [0, 2, 10, 0], [0, 0, 0, 0], [-1, 1, 0, 1000]]) / 1000
    view[:, 3] -= view[:, :3] @ centre

    def outline(slice_: int, label: str = "liver") -> dict[str, object]:
        return {"label": label, "axis": 2, "points": [[i + 90 * x, j + 70 * y, slice_] for x, y in circle]}

    script.do("add_label", label="new")
    for slice_ in range(200, 401, 20):
        script.do("fill_outline", **outline(slice_, "new"))
    tools: list[tuple[str, str, dict[str, object]]] = [
        ("Outline of 100 corners", "fill_outline", outline(k)),
        ("Fill between 11 slices, 20 apart", "fill_between", {"label": "new"}),
        ("Threshold, whole volume", "threshold", {"label": "new", "range": [200, 3000]}),
        ("Keep an island", "island", {"voxel": [i, j, k], "action": "keep"}),
        ("Relabel an island", "island", {"voxel": [i, j, k], "action": "relabel", "label": "new"}),
        ("Fill holes", "fill_holes", {"label": "liver"}),
        ("Smooth, 2 mm", "smooth", {"label": "liver", "sigma_mm": 2}),
        ("Grow 5 mm", "margin", {"label": "liver", "mm": 5}),
        ("Shrink 5 mm", "margin", {"label": "liver", "mm": -5}),
        ("Scissors, every label", "scissors", {"projection": view.ravel().tolist(), "points": circle}),
    ]
    rows: list[list[object]] = []
    for name, action, fields in tools:
        milliseconds, reply = timed(script, action, **fields)
        rows.append([name, milliseconds, timed(script, "undo")[0], reply["changed"]])
    rows.append(["Measure every label", timed(script, "measure")[0], None, None])
    print_table(["tool", "ms", "undo, ms", "voxels"], rows)
    dabs = [timed(script, "paint", label="new", voxel=[100 + step, j, k], radius_mm=10)[0] for step in range(0, 300, 2)]
    yield Figure("Dab of a 10 mm ball, p95, ms", np.percentile(dabs, 95), Target("<", 33))


def time_submits(script: Script, count: int) -> Iterator[Figure]:
    rows = []
    for _ in range(1, count):
        script.wait_for("next_ready")
        milliseconds, reply = timed(script, "submit", next=True)
        rows.append([reply["case"], milliseconds, reply["changed"]])
    print_table(["next case", "ms", "voxels proposed"], rows)
    yield Figure("Submit & next, slowest, ms", max(row[1] for row in rows), Target("<", 300))
    yield Figure("Peak memory, GB", script.peak_gigabytes())


def run(bench: Bench) -> Iterator[Figure]:
    case, labels, count = tall_abdomen(bench), abdomen_labels(bench), 2 if bench.quick else 5
    with Script(bench, bench.model or organ_model(bench), "--interactive") as script:
        script.do("open", study=study_of(bench, case, count), case="ct0", labels=labels)
        script.wait_for("next_ready")
        yield from time_tools(script, case, labels["liver"])
        yield from time_submits(script, count)
