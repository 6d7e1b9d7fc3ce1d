"""Tuned MONAI on the same card and the same cases."""

import statistics

import numpy as np
import torch

from tests.gpu.proof import cases
from tests.gpu.proof.run import Figures, Run, StageSkipped, require
from tests.gpu.proof.stages import each, hearts, large_ct
from tests.peers.fast_monai import CachedDeepEdit, FastTraining
from tests.peers.nnunet_in_monai import hundred_labels


def peer(run: Run) -> None:
    if not run.rehearse and not torch.cuda.is_available():
        raise StageSkipped("This Python's PyTorch cannot use the GPU.")
    device = torch.device("cpu" if run.rehearse else "cuda")

    def training() -> Figures:
        patch, seconds = (32, 3) if run.rehearse else (96, 45)
        trainer = FastTraining(list(cases.read(hearts(run))), device, patch)
        curve = trainer.train(seconds, scores=2 if run.rehearse else 15)
        reached, best = max(curve, key=lambda point: (point[1], -point[0]))
        figures = {
            "samples_per_second": trainer.samples_per_second,
            "patch": patch,
            "dice": best,
            "dice_by_seconds": curve,
        }
        own = run.figures("training").get("hearts", {}).get("dice_by_seconds", [])
        needed = next((seconds for seconds, dice in own if dice >= best), None)
        return figures | {"limn_seconds_to_that_dice": needed, "limn_time_ratio": needed and needed / reached}

    def click() -> Figures:
        (scan,) = cases.read(large_ct(run))
        voxels = np.argwhere(scan["label"][0] == scan["label"].max())
        pipeline = CachedDeepEdit(scan["image"], device, 32 if run.rehearse else 128)
        chosen = voxels[np.random.default_rng(1).integers(len(voxels), size=2 if run.rehearse else 23)]
        times = [1000 * pipeline.click(voxel) for voxel in chosen][1 if run.rehearse else 3 :]
        require(pipeline.mask.shape == scan["label"].shape[1:], "The peer's mask is not on the scan's grid.")
        own = run.figures("clicks").get("deepedit", {}).get("median_ms")
        median = statistics.median(times)
        return {"median_ms": median, "p95_ms": np.percentile(times, 95), "limn_time_ratio": own and own / median}

    def nnunet() -> Figures:
        (scan,) = cases.read(large_ct(run))
        mm, side, levels = (12, 16, 3) if run.rehearse else (3, 128, 6)
        seconds, gigabytes = hundred_labels(scan, device, mm, side, levels)
        own = run.figures("nnunet").get("nnunet", {}).get("seconds")
        return {"seconds": seconds, "device_gigabytes": gigabytes, "limn_time_ratio": own and own / seconds}

    each(run, "peer", deepedit_click=click, training=training, nnunet=nnunet)
