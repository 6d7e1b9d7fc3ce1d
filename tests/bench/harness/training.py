"""Runs of `limn train`, and the models that they leave in the work folder."""

import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.bench.harness.bench import Bench, output_of
from tests.bench.harness.scans import Case


@dataclass(frozen=True)
class Dataset:
    name: str
    modality: str
    labels: Mapping[str, int]
    cases: Sequence[Case]

    def write(self, folder: Path) -> Path:
        """A Decathlon folder that names the cases where they lie."""
        folder.mkdir(exist_ok=True)
        description = {
            "modality": {0: self.modality},
            "labels": {0: "background"} | {value: name for name, value in self.labels.items()},
            "training": [{"image": str(case.image), "label": str(case.label)} for case in self.cases],
        }
        (folder / "dataset.json").write_text(json.dumps(description))
        return folder


@dataclass(frozen=True)
class Training:
    model: Path
    wall_seconds: float
    epochs: list[dict[str, Any]]

    @property
    def samples(self) -> int:
        return sum(epoch["samples"] for epoch in self.epochs)


def model_file(bench: Bench, dataset: Dataset, seconds: int, variant: str = "") -> Path:
    return bench.work / f"{dataset.name}-{seconds}s-{bench.threads}t{'-quick' * bench.quick}{variant}.safetensors"


def train(bench: Bench, dataset: Dataset, seconds: int, *, fresh: bool = False, baseline: bool = False) -> Training:
    """With `limn train`'s defaults and an empty cache. The model takes its name only once it is finished."""
    folder = dataset.write(bench.work / dataset.name)
    model = model_file(bench, dataset, seconds, "-fresh" * fresh + "-baseline" * baseline)
    unfinished, log = bench.work / "unfinished.safetensors", model.with_suffix(".log")
    bench.remove(unfinished, log)
    with tempfile.TemporaryDirectory(dir=bench.work) as cache:
        options = ["--seconds", seconds, "--log", log, "--cache-dir", cache, *["--fresh"] * fresh, *bench.compute]
        began = time.perf_counter()
        output_of(bench.baseline if baseline else bench.limn, "train", folder, "--out", unfinished, *options)
        wall_seconds = time.perf_counter() - began
    epochs = [entry for entry in map(json.loads, log.read_text().splitlines()) if entry["event"] == "epoch"]
    return Training(unfinished.replace(model), wall_seconds, epochs)


def trained_model(bench: Bench, dataset: Dataset, seconds: int) -> Path:
    """One that this build of Limn has already trained, or else a new one."""
    model = model_file(bench, dataset, seconds)
    if model.exists() and model.stat().st_mtime > bench.limn.stat().st_mtime:
        print(f"Reused {model.name}, which is newer than the program.", flush=True)
    else:
        training = train(bench, dataset, seconds)
        print(f"Trained {model.name} on {training.samples} samples in {training.wall_seconds:.1f} s.", flush=True)
    return model
