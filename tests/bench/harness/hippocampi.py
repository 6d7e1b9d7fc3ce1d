"""The hippocampus split (the first 160 cases in name order to learn from, the last 40 to score), and its models."""

import json
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.bench.harness.bench import Bench
from tests.bench.harness.scans import Case

LABELS = {"Anterior": 1, "Posterior": 2}
VALUES = list(LABELS.values())


def all_cases(bench: Bench) -> list[Case]:
    folder = bench.data("msd-hippocampus")
    return [Case(image, folder / "labelsTr" / image.name) for image in sorted(folder.glob("imagesTr/[!.]*.nii.gz"))]


def training_cases(bench: Bench) -> list[Case]:
    return all_cases(bench)[: 20 if bench.quick else 160]


def scoring_cases(bench: Bench) -> list[Case]:
    return all_cases(bench)[-4 if bench.quick else -40 :]


def write_dataset(folder: Path, cases: Sequence[Case]) -> Path:
    """A Decathlon folder that names the cases where they lie."""
    folder.mkdir(exist_ok=True)
    labels = {0: "background"} | {value: name for name, value in LABELS.items()}
    training = [{"image": str(case.image), "label": str(case.label)} for case in cases]
    (folder / "dataset.json").write_text(json.dumps({"labels": labels, "training": training}))
    return folder


@dataclass(frozen=True)
class Training:
    model: Path
    wall_seconds: float
    epochs: list[dict[str, Any]]


def model_file(bench: Bench, seconds: int, *, fresh: bool = False) -> Path:
    return bench.work / f"hippocampus-{seconds}s{'-fresh' * fresh}.safetensors"


def train(bench: Bench, seconds: int, *, fresh: bool = False) -> Training:
    """With `limn train`'s defaults and an empty cache. The model takes its name only once it is finished."""
    dataset = write_dataset(bench.work / "hippocampus", training_cases(bench))
    model = model_file(bench, seconds, fresh=fresh)
    unfinished, log = bench.work / "unfinished.safetensors", model.with_suffix(".log")
    bench.remove(unfinished, log)
    with tempfile.TemporaryDirectory(dir=bench.work) as cache:
        options = ["--seconds", seconds, "--log", log, "--cache-dir", cache, *["--fresh"] * fresh]
        began = time.perf_counter()
        bench.run("train", dataset, "--out", unfinished, *options, *bench.compute)
        wall_seconds = time.perf_counter() - began
    epochs = [entry for entry in map(json.loads, log.read_text().splitlines()) if entry["event"] == "epoch"]
    return Training(unfinished.replace(model), wall_seconds, epochs)


def trained_model(bench: Bench, seconds: int) -> Path:
    """One that this build of Limn has already trained, or else a new one."""
    model = model_file(bench, seconds)
    if model.exists() and model.stat().st_mtime > bench.limn.stat().st_mtime:
        return model
    return train(bench, seconds).model
