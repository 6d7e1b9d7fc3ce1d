"""MONAI tuned for a GPU, as its guide to fast training advises: the cases stay on the device, where their random
transforms also run, with no metadata, a thread in place of worker processes, and mixed precision."""

import math
import time
from collections.abc import Generator, Sequence
from typing import Any

import numpy as np
import torch
from monai import transforms
from monai.data import CacheDataset, ThreadDataLoader, set_track_meta
from monai.inferers import sliding_window_inference
from monai.losses import DiceCELoss
from monai.networks.layers import GaussianFilter
from monai.networks.nets import UNet
from monai.utils import set_determinism

from tests.peers.stock_deepedit import random_network

BOTH = ("image", "label")
RATE = 3e-3


def mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda")


def now(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


class FastTraining:
    """A residual UNet for one label in MR, on the cases' own spacing."""

    def __init__(self, cases: Sequence[dict[str, Any]], device: torch.device, patch: int) -> None:
        set_determinism(0)
        torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = False, True
        set_track_meta(False)
        self._device, self._patch = device, (patch,) * 3
        once = [
            transforms.NormalizeIntensityd("image"),
            transforms.SpatialPadd(BOTH, self._patch),
            transforms.EnsureTyped(BOTH, device=device, track_meta=False),
        ]
        each_step = [
            transforms.FgBgToIndicesd("label"),
            transforms.RandCropByPosNegLabeld(
                BOTH,
                "label",
                self._patch,
                num_samples=4,
                fg_indices_key="label_fg_indices",
                bg_indices_key="label_bg_indices",
            ),
            transforms.SelectItemsd(BOTH),
            transforms.RandScaleIntensityd("image", 0.1, prob=0.5),
            transforms.RandShiftIntensityd("image", 0.1, prob=0.5),
        ]
        pairs = [
            [{key: case[key] for key in BOTH} for case in cases if case["held_out"] == held] for held in (False, True)
        ]
        self._learned = CacheDataset(pairs[0], transforms.Compose(once + each_step), copy_cache=False, progress=False)
        self._held_out = [transforms.Compose(once)(pair) for pair in pairs[1]]
        self._network = UNet(3, 1, 2, channels=(16, 32, 64, 128, 256), strides=(2, 2, 2, 2), num_res_units=2)
        self._network.to(device, memory_format=torch.channels_last_3d)
        self.samples_per_second = 0.0

    def train(self, seconds: float, scores: int) -> list[tuple[float, float]]:
        """Returns the held-out Dice by the seconds of training. Scoring and the first step are not counted."""
        loss = DiceCELoss(include_background=False, to_onehot_y=True, softmax=True, squared_pred=True, batch=True)
        optimiser = torch.optim.AdamW(self._network.parameters(), RATE, fused=True)
        batches = self._batches()

        def step(progress: float) -> int:
            optimiser.param_groups[0]["lr"] = RATE * (1 + math.cos(math.pi * min(progress, 1))) / 2
            batch = next(batches)
            optimiser.zero_grad()
            with mixed_precision(self._device):
                logits = self._network(batch["image"].contiguous(memory_format=torch.channels_last_3d))
            loss(logits.float(), batch["label"]).backward()
            optimiser.step()
            return len(logits)

        step(0)
        curve, trained, samples = [], 0.0, 0
        for part in range(1, scores + 1):
            start = now(self._device) - trained
            while (elapsed := time.perf_counter() - start) < seconds * part / scores:
                samples += step(elapsed / seconds)
            trained = now(self._device) - start
            curve.append((round(trained, 2), self._dice()))
        batches.close()
        self.samples_per_second = samples / trained
        return curve

    def _batches(self) -> Generator[dict[str, torch.Tensor], None, None]:
        # With so few cases, the end of each epoch would stall the loader.
        endless = torch.utils.data.RandomSampler(self._learned, replacement=True, num_samples=10**7)
        yield from ThreadDataLoader(self._learned, batch_size=2, sampler=endless, num_workers=0)

    def _dice(self) -> float:
        scores = []
        for case in self._held_out:
            with torch.no_grad(), mixed_precision(self._device):
                logits = sliding_window_inference(case["image"][None], self._patch, 4, self._network, mode="gaussian")
            found, truth = logits[0].argmax(0) == 1, case["label"][0] == 1
            scores.append(float(2 * (found & truth).sum() / (found.sum() + truth.sum())))
        return sum(scores) / len(scores)


class CachedDeepEdit:
    """DeepEdit's click, with all that can be kept between clicks kept, and every step on the device."""

    def __init__(self, image: np.ndarray, device: torch.device, side: int) -> None:
        torch.backends.cudnn.benchmark = True
        set_track_meta(False)
        self._device, self._shape, self._side = device, image.shape[1:], side
        scaled = transforms.ScaleIntensityRange(-175, 250, 0, 1, clip=True)(torch.as_tensor(image, device=device))
        self._image = transforms.Resize((side,) * 3, mode="area")(scaled)
        self._clicks = torch.zeros(1, 1, side, side, side, device=device)
        self._blur = GaussianFilter(3, 3.0).to(device)
        self._network = random_network().to(device, memory_format=torch.channels_last_3d)
        self.mask = np.zeros(0, np.uint8)

    def click(self, voxel: np.ndarray) -> float:
        """The seconds until the mask is on the host, on the scan's grid."""
        began = now(self._device)
        with torch.no_grad():
            self._clicks[(0, 0, *(voxel * self._side // self._shape))] = 1
            signal = self._blur(self._clicks)[0]
            inputs = torch.cat([self._image, signal / signal.max(), torch.zeros_like(signal)])[None]
            with mixed_precision(self._device):
                logits = self._network(inputs.contiguous(memory_format=torch.channels_last_3d))
            enlarged = transforms.Resize(self._shape, mode="area")(logits[0].float())
            self.mask = enlarged.argmax(0).byte().cpu().numpy()
        return now(self._device) - began
