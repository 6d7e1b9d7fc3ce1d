"""Random work in the real window while learning runs: no crash, no hang, no lost edit and no growth in memory.

For 2 minutes, or 30 with --long, mouse and key events use every tool on a study of 100 hippocampi, of which 8 start
submitted. They also undo, change labels, layouts and cases, and submit. A fifth of the steps are bursts of such acts
that do not wait for the engine. The seed fixes the dice; since acts follow what is on the screen, timing still counts.
One label overlaps the others, and one is derived. A second reader, in a process of their own, paints and submits in
the study's last ten cases meanwhile.

A step that takes a minute is a hang. An edit is lost if a case does not come back as the window last showed it, if
undo or redo gives another mask than before, or if a voxel that was pointed at does not take its label. Afterwards
another process opens every draft from the disk, and nibabel reads every submitted label.

The window's and the trainer's resources are read every second. Growth is the median of the last fifth of the run less
that of its second fifth. Memory is what is resident or swapped out, less mapped files. It is judged only with
--long: each process keeps up to 192 MB of freed tensors for reuse, and that store is still filling after two minutes.
"""

import json
import os
import re
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from tests.app.kills import read
from tests.bench.harness.bench import Bench, BenchError
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import read_voxels
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI

NONE, SOME = Target("<=", 0), Target(">=", 1)
MEMORY = "memory, MB"
ALLOWED_GROWTH = {MEMORY: 40, "threads": 3, "open files": 3, "child processes": 1}
# What the engine rightly says to a user who acts at random.
FAIR_REFUSALS = re.compile(
    "locked|case is done|No model can propose|nothing to fill|that the threshold takes|no label at that voxel"
    "|A lasso needs three|has no prompt|another label to combine"
    "|No lesion stands out|The uptake there reaches|is not drawn in this case"
)

Samples = dict[tuple[str, str], list[tuple[float, float]]]
"""By process and resource: the share of the run that has passed, and the reading."""


def make_study(bench: Bench, study: Path) -> None:
    (study / "labels/final").mkdir(parents=True)
    for number, case in enumerate(HIPPOCAMPI.all_cases(bench)[:100]):
        shutil.copyfile(case.image, study / case.image.name)
        if number < 8:
            shutil.copyfile(case.label, study / "labels/final" / case.image.name)
    with Script(bench, None) as script:
        script.do("open", study=study, labels=HIPPOCAMPI.labels)
        script.do("add_label", label="Overlapping", overlaps=True)


def layers_in(script: Script, labels: dict[str, int], folder: Path) -> np.ndarray:
    script.do("save", path=folder / "layers.seg.nrrd", force=True)
    return read(folder / "layers.seg.nrrd", labels.__getitem__)


class SecondReader:
    """Keeps what each of their cases must hold, worked out with NumPy. The hippocampi's voxels are 1 mm."""

    def __init__(self, bench: Bench, study: Path) -> None:
        self.bench, self.study, self.random = bench, study, np.random.default_rng(bench.seed)
        self.script = Script(bench, None, "--interactive", "--reader", "second")
        self.labels = self.script.do("open", study=study)["labels"]
        cases = [case["id"] for case in self.script.do("cases")["cases"][-10:]]
        self.masks = {case: np.zeros(read_voxels(study / f"{case}.nii.gz").shape, np.uint8) for case in cases}
        self.submits = 0

    def work(self) -> None:
        case, label = (str(self.random.choice(names)) for names in (list(self.masks), list(self.labels)))
        mask, bit, overlapping = self.masks[case], 1 << self.labels[label], 1 << self.labels["Overlapping"]
        voxel = self.random.integers(mask.shape).tolist()
        self.script.do("open", study=self.study, case=case)
        self.script.do("paint", label=label, voxel=voxel, radius_mm=2.5)
        ball = sum((axis - at) ** 2 for axis, at in zip(np.indices(mask.shape), voxel, strict=True)) <= 2.5**2
        mask[ball] = (mask[ball] if bit == overlapping else mask[ball] & overlapping) | bit
        if self.random.random() < 0.1:
            self.script.do("submit", next=False)
            self.submits += 1

    def lost(self) -> Iterator[str]:
        with Script(self.bench, None, "--reader", "second") as script:
            for case, mask in self.masks.items():
                labels = script.do("open", study=self.study, case=case)["labels"]
                if not np.array_equal(layers_in(script, labels, self.study.parent), mask):
                    yield f"The second reader's draft of {case} is not what they painted."


def resources_of(process: Path) -> dict[str, float]:
    """Empty if it has ended."""
    try:
        status = dict(re.findall(r"(\w+):\s*(\d+)", (process / "status").read_text()))
        megabytes = sum(int(status[part]) for part in ("RssAnon", "RssShmem", "VmSwap")) * 1024 / 1e6
        return {
            MEMORY: megabytes,
            "threads": int(status["Threads"]),
            "open files": len(os.listdir(process / "fd")),
        }
    except (OSError, KeyError):
        return {}


def children_of(pid: int) -> Iterator[Path]:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n" in (process / "status").read_text():
                yield process


def watch(window: subprocess.Popen[bytes], seconds: int, reader: SecondReader) -> Samples:
    samples: Samples = defaultdict(list)
    began = time.monotonic()
    while window.poll() is None:
        children = [resources_of(child) for child in children_of(window.pid)]
        # The other child, if there is one, only ranks cases.
        trainer = max(children, key=lambda child: child.get(MEMORY, 0), default={})
        own = resources_of(Path(f"/proc/{window.pid}")) | {"child processes": len(children)}
        for who, readings in (("Window", own), ("Trainer", trainer)):
            for resource, value in readings.items():
                samples[who, resource].append(((time.monotonic() - began) / seconds, value))
        reader.work()
        time.sleep(1)
    return samples


def by_fifths(readings: list[tuple[float, float]]) -> list[float]:
    fifths = [[value for share, value in readings if int(share * 5) == fifth] for fifth in range(5)]
    return [float(np.median(values)) if values else float("nan") for values in fifths]


def lost_on_disk(bench: Bench, study: Path, masks: Path) -> Iterator[str]:
    def holds(voxels: np.ndarray, shown: Path) -> bool:
        return bool(np.array_equal(voxels.ravel(order="F"), np.fromfile(shown, np.uint16)))

    # Copied first, since opening the study would write a label that is still owed.
    final = shutil.copytree(study / "labels/final", masks.parent / "final")
    with Script(bench, None) as script:
        labels = script.do("open", study=study)["labels"]
        for label in labels:
            script.do("lock", label=label, on=False)
        readings = {case["id"]: case for case in script.do("cases")["cases"]}
        for shown in masks.glob("*.draft"):
            script.do("open", study=study, case=shown.stem)
            if not holds(layers_in(script, labels, masks.parent), shown):
                yield f"The stored draft of {shown.stem} is not what the window showed."
        for shown in masks.glob("*.submitted"):
            if readings[shown.stem]["readings"] > 1:  # It has no final label until it is reviewed.
                script.do("open", study=study, case=shown.stem)
                first = next(
                    event["reader"] for event in script.do("history")["history"] if event["reader"] != "second"
                )
                script.do("take", reader=first)
                found = [layers_in(script, labels, masks.parent)]
            else:
                found = [read(file, labels.__getitem__) for file in final.glob(f"{shown.stem}.*")]
            if len(found) != 1 or not holds(found[0], shown):
                yield f"The submitted label of {shown.stem} is not what the window showed."


def work_in_window(bench: Bench, folder: Path, seconds: int, reader: SecondReader) -> tuple[Any, Samples]:
    command = [bench.program("WindowSoak"), folder / "study", folder / "masks", seconds, bench.seed, bench.threads]
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    with (folder / "report.json").open("w+") as report:
        with subprocess.Popen([str(word) for word in command], stdout=report, env=environment) as window:
            samples = watch(window, seconds, reader)
        if window.returncode != 0:
            raise BenchError(f"The window ended with status {window.returncode}. Its study is in {folder}.")
        report.seek(0)
        return json.load(report), samples


def run(bench: Bench) -> Iterator[Figure]:
    if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY")):
        raise BenchError("There is no display for the window.")
    seconds = 10 if bench.quick else 1800 if bench.long else 120
    print(f"{seconds} s with --seed {bench.seed}.\n", flush=True)
    folder = bench.work / "soak"
    study, masks = folder / "study", folder / "masks"
    shutil.rmtree(folder, ignore_errors=True)
    masks.mkdir(parents=True)
    make_study(bench, study)
    reader = SecondReader(bench, study)
    with reader.script:
        report, samples = work_in_window(bench, folder, seconds, reader)

    errors = [message for message in report["refusals"] if not FAIR_REFUSALS.search(message)]
    on_disk = {f"a {kind} mask is on the disk": len(list(masks.glob(f"*.{kind}"))) for kind in ("draft", "submitted")}
    acts, growth = report["acts"], {key: by_fifths(readings) for key, readings in sorted(samples.items())}
    print_table(
        ["act", "times", "voxels changed"],
        [[name, act["times"], act["voxels"] if act["edits"] else None] for name, act in acts.items()],
    )
    print_table(["checked that", "times"], (report["checks"] | on_disk).items())
    print_table(["median by fifth of the run", *"12345"], [[" ".join(key), *row] for key, row in growth.items()])
    lost = [*report["faults"], *reader.lost(), *lost_on_disk(bench, study, masks)]
    for problem in (*lost, *errors, *report["trainer_failures"]):
        print(problem, end="\n\n")

    yield Figure("Acts", sum(act["times"] for act in acts.values()))
    yield Figure("The second reader's submits", reader.submits)
    yield Figure("Longest step, s", report["longest_step"])
    yield Figure("Lost edits", len(lost), NONE)
    yield Figure("Kinds of unexpected error", len(errors), NONE)
    yield Figure("Tools that changed no voxel", sum(act["edits"] and not act["voxels"] for act in acts.values()), NONE)
    yield Figure("Epochs", report["epochs"], SOME)
    yield Figure("Versions", report["versions"], SOME)
    yield Figure("Kinds of trainer failure", len(report["trainer_failures"]), NONE)
    for (who, resource), fifths in growth.items():
        target = Target("<=", ALLOWED_GROWTH[resource]) if bench.long or resource != MEMORY else None
        yield Figure(f"{who}'s growth in {resource}", fifths[4] - fifths[1], target)
