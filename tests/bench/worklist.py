"""A study of 5,000 cases, and memory over 200 case changes.

The cases are links to the hippocampus scans, half of them with a label. Times are those of `limn script --interactive`,
from the request to the reply, with the files in the system's cache. Memory is the resident size while 200 cases of the
3 mm CT are painted and submitted, each with its thumbnail.
"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import Case, abdomen
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI


def study_of(folder: Path, cases: Sequence[Case], count: int) -> Path:
    (folder / "labels/final").mkdir(parents=True)
    for number in range(count):
        case, name = cases[number % len(cases)], f"case{number:04}.nii.gz"
        (folder / name).symlink_to(case.image)
        if number % 2:
            (folder / "labels/final" / name).symlink_to(case.label)
    return folder


def listing(bench: Bench, study: Path) -> Iterator[Figure]:
    for when in ("first", "again"):
        with Script(bench, None, "--interactive") as script:
            script.do("status")
            began = time.perf_counter()
            script.do("open", study=study, labels=HIPPOCAMPI.labels)
            count = len(script.do("cases")["cases"])
            yield Figure(f"Open and list {count} cases, {when}, s", time.perf_counter() - began, Target("<", 2))
            if when == "again":
                for action, fields in (("status", {}), ("submit", {"next": True})):
                    times = [script.do(action, **fields)["ms"] for _ in range(20)]
                    yield Figure(f"{action} among them, median, ms", np.median(times))


def memory(bench: Bench, study: Path, changes: int) -> Iterator[Figure]:
    sizes = []
    with Script(bench, None, "--interactive") as script:
        case = script.do("open", study=study, labels={"marked": 200})["case"]
        for _ in range(changes):
            script.do("paint", label="marked", voxel=[50, 50, 50], radius_mm=20)
            script.do("thumbnails", cases=[case])
            case = script.do("submit", next=True)["case"]
            sizes.append(script.resident_megabytes())
    early, late = (np.median(part) for part in np.array_split(sizes, 5)[::4])
    yield Figure(f"Memory over the first fifth of {changes} case changes, MB", early)
    yield Figure("Growth by the last fifth, MB", late - early, Target("<", 10))


def run(bench: Bench) -> Iterator[Figure]:
    cases, changes = (100, 10) if bench.quick else (5000, 200)
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        yield from listing(bench, study_of(Path(folder, "many"), HIPPOCAMPI.scoring_cases(bench), cases))
        yield from memory(bench, study_of(Path(folder, "long"), [abdomen(bench)], 2 * changes + 2), changes)
