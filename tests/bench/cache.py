"""A step's cost with ten times the cases, and memory with a dataset four times the cache's size.

The first trains on 16 and on 160 hippocampi in turn, twice, from one model, and takes the quicker of each. The second
makes cases from the 3 mm CT. Its memory is the process's peak, mapped pages included, above that of the same training
on two cases, less those two. All of these validate one window at a time: more cases would otherwise lead validation to
try larger batches, whose memory is not the cache's. The spilled cases were just written, so the system's page cache
serves them and the wait is not that of a disk.
"""

import json
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import Case, abdomen, affine_of, read_voxels, write_voxels
from tests.bench.harness.splits import HIPPOCAMPI


@dataclass(frozen=True)
class Run:
    step_ms: float
    wait_percent: float
    start_seconds: float
    peak_mb: float
    held_mb: float


def train(bench: Bench, cases: list[Case], *options: object) -> Run:
    dataset, log = HIPPOCAMPI.dataset(cases).write(bench.work / "cache-dataset"), bench.work / "cache.log"
    model = bench.work / "cache.safetensors"
    bench.remove(model, log)
    command = [bench.limn, "train", dataset, "--out", model, "--log", log, *bench.compute]
    command += ["--epochs", 1 if bench.quick else 4, "--cache-dir", bench.work / "cache", *options]
    said = bench.work / "cache.stderr"
    began, start_seconds, peak_kib = time.perf_counter(), 0.0, 0
    with said.open("w") as stream, subprocess.Popen(list(map(str, command)), stdout=stream, stderr=stream) as run:
        # The peak that wait4 gives would count this process's own, from before the exec.
        while run.poll() is None:
            if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text()):
                peak_kib = int(found[1])
            if "On CPU" not in said.read_text():
                start_seconds = time.perf_counter() - began
            time.sleep(0.02)
    if run.returncode != 0:
        raise BenchError(said.read_text())

    epochs = [json.loads(line) for line in log.read_text().splitlines()]
    epochs = epochs[1:] or epochs  # The first also reads the files.
    seconds = [epoch["seconds"] - epoch["stages"]["validate"] - epoch["stages"]["save"] for epoch in epochs]
    return Run(
        step_ms=median(1000 * spent / epoch["steps"] for spent, epoch in zip(seconds, epochs, strict=True)),
        wait_percent=100 * sum(epoch["stages"]["wait"] for epoch in epochs) / sum(seconds),
        start_seconds=start_seconds,
        peak_mb=peak_kib * 1024 / 1e6,
        held_mb=sum(map(float, re.findall(r"\((\d+) MB\)", said.read_text()))),
    )


def more_cases(bench: Bench) -> Iterator[Figure]:
    cases, plan = HIPPOCAMPI.training_cases(bench), bench.work / "cache-plan.safetensors"
    train(bench, cases[: len(cases) // 10], "--validation", 0)
    shutil.copy(bench.work / "cache.safetensors", plan)
    turns = [cases[: len(cases) // 10], cases] * 2
    runs = [train(bench, some, "--validation", 0, "--init", plan) for some in turns]
    few, many = (min(runs[first::2], key=lambda run: run.step_ms) for first in (0, 1))
    yield Figure(f"A step with {len(cases) // 10} cases, ms", few.step_ms)
    yield Figure(f"A step with {len(cases)} cases, ms", many.step_ms)
    # Two runs of one training differ by a few percent.
    yield Figure("A step with ten times the cases, times as long", many.step_ms / few.step_ms, Target("<=", 1.05))


def shifted_abdomens(bench: Bench, count: int) -> list[Case]:
    """Each has a content of its own, and so an entry of its own in the cache."""
    source, folder = abdomen(bench), bench.work / "abdomens"
    folder.mkdir(exist_ok=True)
    image, affine = read_voxels(source.image).astype(np.int16), affine_of(source.image)
    label = write_voxels(folder / "label.nii", np.isin(source.truth(), (1, 5)).astype(np.uint8), affine)
    files = (write_voxels(folder / f"ct{index:03}.nii", image + np.int16(index), affine) for index in range(count))
    return [Case(file, label) for file in files]


def small_cache(bench: Bench) -> Iterator[Figure]:
    cases = shifted_abdomens(bench, 10 if bench.quick else 200)
    singly = ("--window-batch", 1)
    for _ in range(2):  # A second start, as the limited run is: reading a scan takes memory too.
        bare = train(bench, cases[:2], "--validation", 0.5, "--cache-rate", 1, *singly)
    whole = train(bench, cases, "--cache-rate", 1, *singly)
    base_mb = bare.peak_mb - bare.held_mb
    limit = whole.held_mb / 4
    spilled = train(bench, cases, "--cache-memory", limit / 1000, *singly)
    yield Figure("The dataset, MB", whole.held_mb)
    yield Figure("Memory with all of it held, MB", whole.peak_mb - base_mb)
    yield Figure("Memory with a quarter as the limit, MB", spilled.peak_mb - base_mb, Target("<=", limit))
    yield Figure("A step with all of it held, ms", whole.step_ms)
    yield Figure("A step with the limit, ms", spilled.step_ms)
    yield Figure("Waiting with the limit, % of a step", spilled.wait_percent)
    yield Figure("First start, s", whole.start_seconds)
    yield Figure("Second start, s", spilled.start_seconds)
    shutil.rmtree(bench.work / "abdomens")


def run(bench: Bench) -> Iterator[Figure]:
    shutil.rmtree(bench.work / "cache", ignore_errors=True)
    yield from more_cases(bench)
    yield from small_cache(bench)
    shutil.rmtree(bench.work / "cache")
