"""Time and memory of a proposal for the noisy 512 x 512 x 300 CT, with few labels and with many."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass

import numpy as np

from tests.bench.harness.bench import Bench, fastest
from tests.bench.harness.noise import with_scanner_noise
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import (
    FULL_SIZE,
    Case,
    abdomen,
    abdomen_labels,
    affine_of,
    enlarged_abdomen,
    write_voxels,
)
from tests.bench.harness.script import RefusedError, Script
from tests.bench.harness.training import Dataset, trained_model

FEW = ("liver", "spleen", "kidney_right", "kidney_left", "gallbladder", "adrenal_gland_right")
MANY = 90


@dataclass(frozen=True)
class Proposal:
    opening_seconds: float
    seconds: float
    gigabytes: float
    model_megabytes: float
    dice: float
    labels_found: int


def with_more_labels(mask: np.ndarray, count: int) -> np.ndarray:
    """Cuts the largest structures in two, across the last axis, until there are `count`."""
    mask, sizes = mask.copy(), np.bincount(mask.ravel(), minlength=256)
    sizes[0] = 0
    unused = np.flatnonzero(sizes == 0)[1:][: max(count - np.count_nonzero(sizes), 0)]
    for value, new in zip(np.argsort(-sizes), unused, strict=False):
        inside = mask == value
        mask[inside & (np.arange(mask.shape[2]) > np.nonzero(inside)[2].mean())] = new
    return mask


def overlaps(truth: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The Dice of every value up to 255, in one pass: one for each label would take minutes at this size."""
    counts = np.zeros((3, 256))
    for wanted, held in zip(truth.T, mask.T, strict=True):
        counts += [np.bincount(part.ravel(), minlength=256) for part in (wanted[wanted == held], wanted, held)]
    return np.asarray(2 * counts[0] / np.maximum(counts[1] + counts[2], 1))


def dataset_of(bench: Bench, name: str, mask: np.ndarray) -> Dataset:
    """The enlarged CT, so that the plan is free to choose a spacing as fine as a scanner's."""
    source = abdomen(bench).image
    label = write_voxels(bench.work / f"{name}.nii", mask, affine_of(source))
    enlarged = enlarged_abdomen(bench, (128, 128, 75) if bench.quick else FULL_SIZE, Case(source, label))
    labels = {f"structure {value}": value for value in np.unique(mask)[1:].tolist()}
    return Dataset(name, "CT", labels, [with_scanner_noise(bench, enlarged)])


def measure(bench: Bench, dataset: Dataset) -> Proposal:
    model, (case,) = trained_model(bench, dataset, 4 if bench.quick else 30), dataset.cases
    with Script(bench, model) as script:
        with suppress(RefusedError):
            script.do("status")  # Any reply shows that the program has started.
        began = time.perf_counter()
        script.open(case.image, dataset.labels)
        opened = time.perf_counter() - began
        script.do("propose")
        seconds, gigabytes = time.perf_counter() - began, script.peak_gigabytes()
        scores = overlaps(case.truth(), script.mask())[list(dataset.labels.values())]
    return Proposal(opened, seconds, gigabytes, model.stat().st_size / 1e6, scores.mean(), int(np.sum(scores > 0)))


def proposal_figures(bench: Bench) -> Iterator[Figure]:
    from tests.peers import stock_deepedit  # Not above, because it takes seconds.

    truth, values = abdomen(bench).truth(), abdomen_labels(bench)
    masks = {"few": truth * np.isin(truth, [values[name] for name in FEW]), "many": with_more_labels(truth, MANY)}
    datasets = [dataset_of(bench, f"{name}-labels", mask) for name, mask in masks.items()]
    results = {len(dataset.labels): measure(bench, dataset) for dataset in datasets}
    header = ["labels", "opening, s", "with the proposal, s", "peak GB", "model MB", "Dice", "labels found"]
    print_table(header, [[count, *astuple(result)] for count, result in results.items()])

    peer = fastest(stock_deepedit.forward_pass(32 if bench.quick else 128), repeats=2)
    for count, result in results.items():
        name = f"Large CT, {count} labels"
        yield Figure(f"{name}: proposal, s", result.seconds, Target(">", 1, "ratio"), peer, lower_is_better=True)
        yield Figure(f"{name}: peak memory, GB", result.gigabytes, Target("<", 2))
    (few, small), (many, large) = results.items()
    name, linear = f"From {few} labels to {many}, times the", Target("<=", many / few)
    yield Figure(f"{name} time", large.seconds / small.seconds, linear)
    yield Figure(f"{name} memory", large.gigabytes / small.gigabytes, linear)
    yield Figure(f"{name} model's size", large.model_megabytes / small.model_megabytes, linear)
