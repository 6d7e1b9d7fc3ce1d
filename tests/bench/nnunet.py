"""nnU-Net, TotalSegmentator and nnInteractive in Limn, beside the originals with the same weights.

Each runs from file to file in a process of its own. Limn's time is that of its whole command, and the original's leaves
out Python's start and imports. Memory is the peak that is resident in the largest process.

- nnU-Net, trained: a small one learns the hippocampi for a minute, and predicts 40 others.
- nnU-Net, random: the plans of a FLARE 2023 entry, on 30 slices of a CT.
- TotalSegmentator: its 3 mm model of 117 labels, on an abdominal CT.
- nnInteractive: one click in that CT's liver, with a patch of 96 voxels a side on a crop of 48, or with --long its own
  192 on the whole CT. On more than that it places some refinements at random, and no two of its runs agree.
- 100 labels: a 3 mm model, on that CT enlarged to 384 x 384 x 150, or with --long to 512 x 512 x 300, where
  nnU-Net's logits alone take 16 GB.
"""

import json
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tests.bench.harness import scans
from tests.bench.harness.bench import Bench, output_of
from tests.bench.harness.peer_runs import files
from tests.bench.harness.report import Figure, Target
from tests.bench.harness.script import Script
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.user import label_dice, mean_dice

# A process inherits its parent's peak, so a small one stands between.
PEAK_OF = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9)"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def by_original(*arguments: object) -> Cost:
    printed = output_of(sys.executable, "-c", PEAK_OF, sys.executable, "-m", "tests.peers.nnunet_originals", *arguments)
    return Cost(*map(float, printed.split()[-2:]))


def by_limn(bench: Bench, model: Path, images: Path, out: Path) -> Cost:
    began, options = time.perf_counter(), ["--model", model, "--out", out, "--force", *bench.compute]
    printed = output_of(sys.executable, "-c", PEAK_OF, bench.limn, "segment", images, *options)
    return Cost(time.perf_counter() - began, float(printed.split()[-1]))


def imported(bench: Bench, source: Path) -> Path:
    model = source.with_suffix(".safetensors")
    bench.run("model", "import", source, "--out", model)
    return model


def figures(name: str, ours: Cost, theirs: Cost, pairs: Sequence[tuple[Path, Path]], least: float) -> Iterator[Figure]:
    same = np.concatenate([(scans.read_voxels(one) == scans.read_voxels(other)).ravel() for one, other in pairs])
    yield Figure(f"{name}: voxels that differ, %", 100 * (1 - same.mean()), Target("<=", 100 - least))
    yield Figure(f"{name}: seconds", ours.seconds, Target(">=", 2, "ratio"), theirs.seconds, lower_is_better=True)
    third = Target(">=", 3, "ratio") if name == "100 labels" else None
    yield Figure(f"{name}: peak GB", ours.gigabytes, third, theirs.gigabytes, lower_is_better=True)


def beside_nnunet(bench: Bench, name: str, folder: Path, images: Sequence[Path], least: float) -> Iterator[Figure]:
    inputs, ours, theirs = (folder.with_name(f"{folder.name}-{part}") for part in ("images", "ours", "theirs"))
    inputs.mkdir()
    for index, image in enumerate(images):
        scans.write_voxels(inputs / f"{index}_0000.nii.gz", scans.read_voxels(image), scans.affine_of(image))
    costs = by_limn(bench, imported(bench, folder), inputs, ours), by_original("nnunet", folder, inputs, theirs)
    pairs = [(ours / f"{index}_0000.nii.gz", theirs / f"{index}.nii.gz") for index in range(len(images))]
    yield from figures(name, *costs, pairs, least)


def trained(bench: Bench, work: Path) -> Iterator[Figure]:
    from tests.peers.scan_plan import ScanPlan
    from tests.peers.tuned_nnunet import TunedNnUnet

    peer = TunedNnUnet(ScanPlan(HIPPOCAMPI.labels, "MRI", (1.0, 1.0, 1.0), [], 1), work / "training", bfloat16=False)
    peer.train(files(bench, HIPPOCAMPI), 5 if bench.quick else 60)
    cases = HIPPOCAMPI.scoring_cases(bench)
    folder = peer.save(work / "hippocampus")
    yield from beside_nnunet(bench, "nnU-Net, trained", folder, [case.image for case in cases], 99.9)
    ours, theirs = (
        mean_dice(
            [
                label_dice(case.truth(), scans.read_voxels(work / pattern.format(index)), HIPPOCAMPI.values)
                for index, case in enumerate(cases)
            ]
        )
        for pattern in ("hippocampus-ours/{}_0000.nii.gz", "hippocampus-theirs/{}.nii.gz")
    )
    yield Figure("nnU-Net, trained: Dice", ours, peer=theirs)


def plans_at_3_mm(bench: Bench) -> Any:
    """TotalSegmentator's published network, at the spacing of its fast model."""
    plans = json.loads(bench.data("nnunet-plans/psat-totalsegmentator/nnUNetPlans.json").read_text())
    chosen = plans["configurations"]["3d_fullres"] | {"spacing": [3, 3, 3]}
    return plans | {"configurations": {"3d_fullres": chosen | ({"patch_size": [64, 64, 64]} if bench.quick else {})}}


def with_real_plans(bench: Bench, work: Path) -> Iterator[Figure]:
    from tests.peers.nnunet_folders import write_folder

    plans, dataset = (
        json.loads(bench.data(f"nnunet-plans/flare23/{name}.json").read_text()) for name in ("plans", "dataset")
    )
    folder = write_folder(work / "flare", plans, dataset, configuration="3d_fullres")
    slab = bench.data("totalseg/ct_abdomen_3mm_30slices/image.nii.gz")
    yield from beside_nnunet(bench, "nnU-Net, random", folder, [slab], 99)


def totalsegmentator(bench: Bench, work: Path) -> Iterator[Figure]:
    from tests.peers.nnunet_folders import write_task

    image, ours, theirs = scans.abdomen(bench).image, work / "total-ours.nii.gz", work / "total-theirs.nii.gz"
    home = write_task(work / "total", plans_at_3_mm(bench), "total", fast=True)
    cost = by_limn(bench, imported(bench, home), image, ours)
    peer = by_original("total", home, image, theirs, "total", "fast")
    yield from figures("TotalSegmentator", cost, peer, [(ours, theirs)], 99)


def nninteractive(bench: Bench, work: Path) -> Iterator[Figure]:
    from tests.peers.nnunet_folders import plans_of, write_interactive

    plans = plans_of([192 if bench.long else 96] * 3, features=(32, 64, 128, 256, 320, 320), blocks=(1, 3, 4, 6, 6, 6))
    folder, ct = write_interactive(work / "interactive", plans), scans.abdomen(bench)
    image, ours, theirs = ct.image, work / "click-ours.nii.gz", work / "click-theirs.nii.gz"
    voxel = np.median(np.argwhere(ct.truth() == scans.abdomen_labels(bench)["liver"]), axis=0).astype(int)
    if not bench.long:
        first = (voxel - 24).clip(0)
        crop = scans.read_voxels(image)[*map(slice, first, first + 48)]
        image, voxel = scans.write_voxels(work / "crop.nii.gz", crop, scans.affine_of(image)), voxel - first
    model, began = imported(bench, folder), time.perf_counter()
    with Script(bench, model) as script:
        script.open(image, {"liver": 1})
        script.do("click", label="liver", voxel=voxel.tolist())
        script.do("save", path=ours)
        cost = Cost(time.perf_counter() - began, script.peak_gigabytes())
    peer = by_original("interactive", folder, image, theirs, *voxel)
    yield from figures("nnInteractive", cost, peer, [(ours, theirs)], 99)


def hundred_labels(bench: Bench, work: Path) -> Iterator[Figure]:
    from tests.peers.nnunet_folders import dataset_of, write_folder

    folder = write_folder(work / "hundred", plans_at_3_mm(bench), dataset_of(100))
    size = scans.FULL_SIZE if bench.long else (128, 128, 75) if bench.quick else (384, 384, 150)
    yield from beside_nnunet(bench, "100 labels", folder, [scans.enlarged_abdomen(bench, size).image], 99)
    if not bench.long and not bench.quick:
        image = scans.enlarged_abdomen(bench).image
        cost = by_limn(bench, folder.with_suffix(".safetensors"), image, work / "large.nii.gz")
        yield Figure("100 labels at 512 x 512 x 300: seconds", cost.seconds)
        yield Figure("100 labels at 512 x 512 x 300: peak GB", cost.gigabytes)


def run(bench: Bench) -> Iterator[Figure]:
    """The parts import their peers late, because that takes seconds."""
    shutil.rmtree(work := bench.work / "nnunet", ignore_errors=True)
    for part in (trained, with_real_plans, totalsegmentator, nninteractive, hundred_labels):
        yield from part(bench, work)
