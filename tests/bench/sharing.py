"""Samples a second of two trainings at once, and of one beside a busy program, against one alone.

Each fine-tunes the same network on 16 hippocampi. Only the epochs count that ran while all the runs were training.
A repeatable run, with `--seed` and `--epochs`, must keep its threads; one with `--seconds` may give some up.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.splits import HIPPOCAMPI

KINDS = {"--seconds": ("--seconds", 3600), "repeatable": ("--epochs", 1000, "--seed", 1)}


def start(stack: ExitStack, *command: object) -> subprocess.Popen[str]:
    process = stack.enter_context(
        subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    )
    stack.callback(process.kill)
    return process


def speed_of(run: subprocess.Popen[str], seconds: float) -> float:
    """Of the epochs after the first, which also reads the cases. The run goes on, for the others' sake."""
    assert run.stdout and run.stderr
    samples, began = 0, None
    for line in run.stdout:
        if began is None:
            began = time.perf_counter()
            continue
        samples += int(json.loads(line)["samples"])
        if (spent := time.perf_counter() - began) >= seconds:
            return samples / spent
    raise BenchError(run.stderr.read())


def speed(bench: Bench, kind: str, runs: int = 1, *, busy: bool = False) -> float:
    """Summed over the runs."""
    dataset = HIPPOCAMPI.dataset(HIPPOCAMPI.training_cases(bench)[:16]).write(bench.work / "sharing-dataset")
    common = [bench.limn, "train", dataset, "--validation", 0, "--log", "/dev/stdout", *KINDS[kind], *bench.compute]
    parent = bench.work / "sharing.safetensors"  # Or each run would plan a network of another size.
    if not parent.exists():
        bench.run("train", dataset, "--out", parent, "--epochs", 1, *bench.compute)
    common += ["--init", parent]
    models = [bench.work / f"sharing{run}.safetensors" for run in range(runs)]
    bench.remove(*models)
    with ThreadPoolExecutor(runs) as readers, ExitStack() as stack:
        if busy:
            start(stack, sys.executable, "-c", "while True: pass")
        started = [start(stack, *common, "--out", model) for model in models]
        return sum(readers.map(speed_of, started, [0 if bench.quick else 30 if bench.long else 6] * runs))


def run(bench: Bench) -> Iterator[Figure]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[: bench.threads])
    try:
        alone = speed(bench, "--seconds")
        yield Figure("One run alone, samples a second", alone)
        for kind in KINDS:
            yield Figure(f"Two runs ({kind}) together, of that", speed(bench, kind, 2) / alone, Target(">=", 0.9))
        # The busy program takes a core, or its half of the only one.
        due = Target(">=", round(0.9 * max(1 - 1 / bench.threads, 0.5), 2))
        for kind in KINDS:
            yield Figure(f"One run ({kind}) beside a busy loop, of that", speed(bench, kind, busy=True) / alone, due)
    finally:
        os.sched_setaffinity(0, cores)
