"""What ten overlapping structures cost beside 100 organs, and oblique slices and slabs beside VTK's reslice viewer.

The scan and the steps are those of `viewing`. The ten largest organs each get a copy, grown by 5 mm, that overlaps.
The peer is the window with the organs alone: that of release 0.1 with --baseline, and otherwise this build's. Memory is
the process's peak. An oblique or slab step is in the axial view with all its labels, while vtkResliceImageViewer draws
the image alone, off the screen and at the same size. A slab is the maximum of 20 mm.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tests.bench.harness.bench import Bench, BenchError, output_of
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import Case, abdomen, enlarged_abdomen
from tests.bench.harness.script import Script
from tests.bench.viewing import make_study, with_labels


def with_targets(bench: Bench, case: Case, study: Path) -> Path:
    make_study(study, case, 2)
    (study / "labels/final/case0000.nii").unlink()
    counts = np.bincount(case.truth().ravel("K"))
    labels = {f"organ{value}": int(value) for value in np.flatnonzero(counts)[1:]}
    with Script(bench, None) as script:
        script.do("open", image=case.image, mask=case.label, labels=labels)
        for value in np.argsort(-counts)[1:11]:
            script.do("derive", label=f"target{value}", mm=5, **{"from": [f"organ{value}"]})
        script.do("export", path=study / "labels/final/case0000.seg.nrrd")
    return study


def view(program: Path, study: Path, repeats: int) -> tuple[dict[str, list[float]], float]:
    """The times, and the peak in MB."""
    with subprocess.Popen([program, study, study, str(repeats)], stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise BenchError(f"{program} failed.")
    return json.loads(printed), usage.ru_maxrss / 1024


def run(bench: Bench) -> Iterator[Figure]:
    small = with_labels(abdomen(bench), bench.work / "hundred-labels.nii")
    large = enlarged_abdomen(bench, (128, 128, 60) if bench.quick else (512, 512, 600), small)
    repeats, own = 10 if bench.quick else 110, bench.program("WindowViewing")
    plain = make_study(bench.work / "organs", large, 2)
    layered = with_targets(bench, large, bench.work / "layers")
    os.sync()
    resliced = json.loads(output_of(bench.program("WindowReslicing"), layered, repeats // 5))
    peer, peers_peak = view(
        bench.baseline.parent.parent / "bench" / own.name if bench.baseline else own, plain, repeats
    )
    times, peak = view(own, layered, repeats)
    for study in (plain, layered):
        shutil.rmtree(study)

    for name in ("step axial", "step coronal", "step sagittal", "dab"):
        before = float(np.median(peer[name]))
        yield Figure(
            f"{name}, median, ms", np.median(times[name]), Target("<=", 1.2 * before), before, lower_is_better=True
        )
    yield Figure("Peak memory, MB", peak, Target("<=", 1.3 * peers_peak), peers_peak, lower_is_better=True)
    for name, both in resliced.items():
        vtk = float(np.median(both["vtk"]))
        yield Figure(f"{name} step, median, ms", np.median(both["limn"]), Target("<=", vtk), vtk, lower_is_better=True)
