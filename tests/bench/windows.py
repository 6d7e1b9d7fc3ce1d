"""Sliding-window inference: its logits against MONAI's, and the batch that it picks against a sweep.

MONAI runs the same weights in PyTorch. Both sides pad with zeros and compute in float32 for that comparison.
Each time is the quicker of two rounds, each in a new process, so that the search and its first runs count.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from monai.inferers import sliding_window_inference

from tests.bench.harness.bench import Bench, output_of
from tests.bench.harness.report import Figure, Target, print_table
from tests.bench.harness.scans import read_voxels
from tests.bench.harness.splits import HIPPOCAMPI
from tests.bench.harness.training import trained_model
from tests.peers.folded_unet import FoldedUnet

STEPS = 2048
"""To a unit of intensity, in the 16-bit images that Limn's networks read."""


@dataclass(frozen=True)
class Windows:
    """Arrays and windows are in C order, so their last axis is Limn's x."""

    bench: Bench
    model: Path
    image: np.ndarray

    def limn(self, roi: Sequence[int], overlap: float, blend: str, *mode: object) -> tuple[float, int, int]:
        """The seconds, the batch and the number of windows."""
        self.image.tofile(self.bench.work / "image")
        float32 = ["env", "ONEDNN_MAX_CPU_ISA=AVX2"] if mode[0] == "logits" else []
        program = [*float32, self.bench.program("SlideWindows"), self.model, self.bench.work]
        settings = [*self.image.shape[::-1], *roi[::-1], overlap, blend, self.bench.threads]
        seconds, batch, count = output_of(*program, *settings, *mode).split()
        return float(seconds), int(batch), int(count)

    def difference(self, roi: Sequence[int], overlap: float, blend: str) -> float:
        """The largest of any logit, as a share of the largest logit."""
        self.limn(roi, overlap, blend, "logits")
        with torch.no_grad(), warnings.catch_warnings(action="ignore", category=UserWarning):
            image = torch.from_numpy(self.image).float()[None, None] / STEPS
            theirs = sliding_window_inference(image, roi, 4, FoldedUnet(self.model), overlap, blend)[0].numpy()
        ours = np.fromfile(self.bench.work / "logits", np.float32).reshape(theirs.shape)
        return float(np.abs(ours - theirs).max() / np.abs(theirs).max())

    def batches(self) -> Iterator[Figure]:
        sweep = (1, 8) if self.bench.quick else (1, 2, 4, 8, 16, 32, 128)
        modes: dict[str, tuple[object, ...]] = {f"fixed at {batch}": ("fixed", batch) for batch in sweep}
        measured = {"no request": ("measured",), "a request for 20,000": ("measured", 20000)}
        rounds = [
            {name: self.limn((32, 32, 32), 0.25, "gaussian", *mode) for name, mode in (modes | measured).items()}
            for _ in range(1 if self.bench.quick else 2)
        ]
        quickest = {name: min(runs[name] for runs in rounds) for name in modes | measured}
        print_table(["batch", "seconds", "ended on", "windows"], [[name, *run] for name, run in quickest.items()])
        best = min(quickest[name][0] for name in modes)
        for name in measured:
            yield Figure(f"Time with {name}, over the sweep's best", quickest[name][0] / best, Target("<=", 1.1))


def run(bench: Bench) -> Iterator[Figure]:
    model = trained_model(bench, HIPPOCAMPI.training_set(bench), 3)
    scan = read_voxels(HIPPOCAMPI.scoring_cases(bench)[0].image).T.astype(float)
    image = np.ascontiguousarray(np.clip((scan - scan.mean()) / scan.std(), -15, 15) * STEPS, np.int16)

    small = Windows(bench, model, image)
    # The second window is wider than the scan, which is then padded.
    layouts = [((16, 24, 20), 0.25), ((24, 16, 48), 0.6)]
    for blend in ("constant", "gaussian"):
        worst = np.max([small.difference(roi, overlap, blend) for roi, overlap in layouts])
        yield Figure(f"Largest difference from MONAI, {blend}, ppm", 1e6 * worst, Target("<=", 20))

    shape = (104, 128, 128) if bench.quick else (284, 344, 344)
    large = np.pad(image, [(0, side - own) for side, own in zip(shape, image.shape, strict=True)], "reflect")
    yield from Windows(bench, model, large).batches()
