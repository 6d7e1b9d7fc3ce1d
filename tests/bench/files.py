"""Opening a 512 x 512 x 600 .nii.gz and saving its label against SimpleITK, and listing large datasets.

The scan is a real 512 x 512 CT, whose 20 slices are repeated, so it compresses as real scans do. SimpleITK writes it.
The label is the 3 mm CT's, enlarged. Each time is the quickest of several, with the two sides taking turns and the
files in the page cache. Limn also converts to floats, finds the range, and syncs what it saves.
"""

import json
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK

from tests.bench.harness.bench import Bench, BenchError, output_of
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.scans import abdomen, write_voxels


def large_case(bench: Bench) -> tuple[Path, Path]:
    slices = 40 if bench.quick else 600
    image, label = (bench.work / f"files-{name}-{slices}.nii.gz" for name in ("ct", "label"))
    if not label.exists():
        bench.run("convert", bench.data("totalseg/ct_dicom/series"), image, "--force")
        ct = SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(image))
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(np.resize(ct, (slices, 512, 512))), image, True)
        truth = abdomen(bench).truth().T
        nearest = (np.arange(count) * own // count for count, own in zip((slices, 512, 512), truth.shape, strict=True))
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(truth[np.ix_(*nearest)]), label, True)
    return image, label


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    kept = work()
    seconds = time.perf_counter() - began
    del kept
    return seconds


def limn_seconds(bench: Bench, *arguments: object) -> float:
    return float(output_of(bench.program("TimeFiles"), *arguments))


def large_volume(bench: Bench) -> Iterator[Figure]:
    image, label = large_case(bench)
    labels, ours, theirs = SimpleITK.ReadImage(label), bench.work / "ours.nii.gz", bench.work / "theirs.nii.gz"
    races = {
        "Open the scan, s": (1, ("open", image), partial(SimpleITK.ReadImage, image)),
        "Save its label, s": (2, ("save", image, label, ours), partial(SimpleITK.WriteImage, labels, theirs, True)),
    }
    for name, (ratio, arguments, peer) in races.items():
        rounds = [(limn_seconds(bench, *arguments), seconds_of(peer)) for _ in range(1 if bench.quick else 4)]
        limn, simpleitk = np.min(rounds, axis=0)
        yield Figure(name, limn, Target(">=", ratio, "ratio"), simpleitk, lower_is_better=True)
    if SimpleITK.Hash(SimpleITK.ReadImage(ours)) != SimpleITK.Hash(labels):
        raise BenchError("SimpleITK reads other voxels from Limn's label.")
    yield Figure("The saved label, MB", ours.stat().st_size / 1e6, None, theirs.stat().st_size / 1e6, True)


def dataset_of(bench: Bench, layout: str, count: int) -> Path:
    """Every case is labelled. A bare study has no names, so all of its labels are read to find their values."""
    folder = bench.work / f"files-{layout}-{count}"
    shutil.rmtree(folder, ignore_errors=True)
    image, label = {
        "bare study": ("{}.nii.gz", "labels/final/{}.nii.gz"),
        "datastore": ("{}.nii.gz", "labels/final/{}.nii.gz"),
        "nnU-Net": ("imagesTr/{}_0000.nii.gz", "labelsTr/{}.nii.gz"),
    }[layout]
    content = write_voxels(bench.work / "tiny.nii.gz", np.ones((8, 8, 8), np.uint8), np.eye(4)).read_bytes()
    ids = [f"case{number}" for number in range(count)]
    for pattern in (image, label):
        (folder / pattern).parent.mkdir(parents=True, exist_ok=True)
        for name in ids:
            (folder / pattern.format(name)).write_bytes(content)
    if layout == "nnU-Net":
        (folder / "dataset.json").write_text(json.dumps({"channel_names": {"0": "CT"}, "labels": {"liver": 1}}))
    if layout == "datastore":
        entry = {"labels": {"final": {"info": {"label_info": [{"name": "liver", "idx": 1}]}}}}
        (folder / "datastore_v2.json").write_text(json.dumps({"objects": dict.fromkeys(ids, entry)}))
    return folder


def listings(bench: Bench) -> Iterator[Figure]:
    count = 200 if bench.quick else 5000
    for layout in ("bare study", "datastore", "nnU-Net"):
        folders = [dataset_of(bench, layout, size) for size in (count // 10, count)]
        few, many = (min(limn_seconds(bench, "list", folder) for _ in range(5)) for folder in folders)
        yield Figure(f"List {count} cases, {layout}, s", many, Target("<=", 1))
        yield Figure("  over a tenth of them", many / few, Target("<=", 13))
        for folder in folders:
            shutil.rmtree(folder)


def run(bench: Bench) -> Iterator[Figure]:
    yield from large_volume(bench)
    yield from listings(bench)
