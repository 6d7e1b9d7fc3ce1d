"""Trains and scores the peers and release 0.1. Each result is kept in the work folder, for later runs to reuse."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from tests.bench.harness import corrections
from tests.bench.harness.bench import Bench
from tests.bench.harness.corrections import Corrections
from tests.bench.harness.scans import read_voxels
from tests.bench.harness.splits import HIPPOCAMPI, Split
from tests.bench.harness.training import train
from tests.bench.harness.user import label_dice

CLICKS = 10
ROOT = Path(__file__).parents[3]


@dataclass(frozen=True)
class PeerRun(Corrections):
    samples: int
    setup: str


def kept(
    bench: Bench, part: str, split: Split, seconds: int, sources: Sequence[Path], measure: Callable[[], PeerRun]
) -> PeerRun | None:
    """An earlier result for the same sources and settings, or else a new one if the part is selected."""
    digest = hashlib.sha256(repr((split, bench.quick, bench.precision)).encode())
    for source in sources:
        digest.update(source.read_bytes())
    file = bench.work / "results" / f"{part}-{split.name}-{seconds}s-{bench.threads}t-{digest.hexdigest()[:12]}.json"
    if file.exists():
        stored = json.loads(file.read_text())
        print(f"Reused {file.name}, after which the load average was {stored['load']:.1f}.", flush=True)
        return PeerRun(**stored["run"])
    if part not in bench.selection.parts:
        return None
    run = measure()
    file.parent.mkdir(exist_ok=True)
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps({"run": asdict(run), "load": os.getloadavg()[0]}))
    partial.replace(file)
    return run


def sources(*names: str) -> list[Path]:
    """Those files of tests/peers, and the lists that pin the peers' versions."""
    return [*(ROOT / f"tests/peers/{name}.py" for name in names), *sorted(ROOT.glob("packaging/peers*"))]


def proposals(bench: Bench, split: Split, segment: Callable[[Path], np.ndarray]) -> list[list[list[float]]]:
    return [[label_dice(case.truth(), segment(case.image), split.values)] for case in split.scoring_cases(bench)]


def files(bench: Bench, split: Split) -> list[tuple[Path, Path]]:
    return [(case.image, case.label) for case in split.training_cases(bench)]


def monai(bench: Bench, split: Split, seconds: int) -> PeerRun | None:
    """The peers are imported late, here and below, because that takes seconds."""
    bfloat16 = bench.precision == "bfloat16"

    def on_crops() -> PeerRun:
        from tests.peers.tuned_deepedit import TunedDeepEdit

        peer = TunedDeepEdit(split.labels, bfloat16=bfloat16)
        peer.train(files(bench, split), seconds)
        return PeerRun(proposals(bench, split, lambda file: peer.segment(read_voxels(file))), peer.samples, "crops")

    def on_whole_scans() -> PeerRun:
        from tests.peers.scan_plan import plan_for
        from tests.peers.whole_scan_deepedit import WholeScanDeepEdit

        plan = plan_for(files(bench, split), split.labels, split.modality, seconds)
        peer = WholeScanDeepEdit(plan, bfloat16=bfloat16)
        peer.train(files(bench, split), seconds)
        return PeerRun(proposals(bench, split, peer.segment_file), peer.samples, peer.setup)

    code = sources("tuned_deepedit", "whole_scan_deepedit", "scan_plan")
    return kept(bench, "monai", split, seconds, code, on_crops if split == HIPPOCAMPI else on_whole_scans)


def nnunet(bench: Bench, split: Split, seconds: int) -> PeerRun | None:
    def measure() -> PeerRun:
        from tests.peers.scan_plan import plan_for
        from tests.peers.tuned_nnunet import TunedNnUnet

        plan = plan_for(files(bench, split), split.labels, split.modality, seconds)
        peer = TunedNnUnet(plan, bench.work / f"nnunet-{split.name}", bfloat16=bench.precision == "bfloat16")
        peer.train(files(bench, split), seconds)
        return PeerRun(proposals(bench, split, peer.segment_file), peer.samples, peer.setup)

    return kept(bench, "nnunet", split, seconds, sources("tuned_nnunet", "scan_plan"), measure)


def baseline(bench: Bench, split: Split, seconds: int) -> PeerRun | None:
    """With its own answers to the clicks."""

    def measure() -> PeerRun:
        training = train(bench, split.training_set(bench), seconds, baseline=True)
        scores = corrections.by_model(bench, split, training.model, CLICKS, bench.baseline).scores
        return PeerRun(scores, training.samples, f"took {training.wall_seconds:.1f} s")

    return kept(bench, "baseline", split, seconds, [bench.baseline], measure) if bench.baseline else None
