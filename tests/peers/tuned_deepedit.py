"""MONAI's DeepEdit, tuned for the hippocampus: its transforms, CacheDataset, ThreadDataLoader and a small UNet.

The loop stands in for MONAI's Interaction, which at batch 2 leaves the second sample's clicks in a click-free step.
"""

import logging
import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai import transforms
from monai.apps.deepedit import transforms as deepedit
from monai.data import CacheDataset, ThreadDataLoader, set_track_meta
from monai.losses import DiceCELoss
from monai.networks.nets import UNet
from monai.utils import set_determinism

SIZE, BATCH, RATE, CLICK_SHARE = (40, 56, 40), 2, 3e-3, 0.4
BOTH = ("image", "label")
Sample = dict[str, Any]

deepedit.logger.setLevel(logging.WARNING)  # It would log every simulated click.


class TunedDeepEdit:
    def __init__(self, labels: Mapping[str, int], *, bfloat16: bool = False, norm: str = "instance") -> None:
        """The labels' values must be 1, 2 and so on. `bfloat16` adds autocast and the channels-last layout."""
        set_determinism(0)
        self.labels = {**labels, "background": 0}
        self.samples = 0
        self._bfloat16, self._rate = bfloat16, RATE
        self._layout = torch.channels_last_3d if bfloat16 else torch.contiguous_format
        count = len(self.labels)
        self._network = UNet(3, 1 + count, count, (16, 32, 64, 128), strides=(2, 2, 2), num_res_units=2, norm=norm)
        self._network.to(memory_format=self._layout)
        self._loss = DiceCELoss(to_onehot_y=True, softmax=True)
        self._add_signal = deepedit.AddGuidanceSignalDeepEditd("image")
        self._corrections = [
            deepedit.FindDiscrepancyRegionsDeepEditd("label"),
            deepedit.AddRandomGuidanceDeepEditd("NA"),
            self._add_signal,
        ]

    def train(self, cases: Sequence[tuple[Path, Path]], seconds: float) -> None:
        """The clock starts once MONAI is imported and the cases are cached."""
        optimiser = torch.optim.AdamW(self._network.parameters(), self._rate, fused=True)
        batches = self._batches(self._cache(cases))
        began = time.perf_counter()
        while (progress := (time.perf_counter() - began) / seconds) < 1:
            optimiser.param_groups[0]["lr"] = self._rate * (1 + math.cos(math.pi * progress)) / 2
            batch = next(batches)
            images = self._inputs(batch, progress * seconds)
            self._network.train()
            optimiser.zero_grad()
            self._loss(self._logits(images), stack(batch, "label")).backward()
            optimiser.step()
            self.samples += len(batch)

    def segment(self, image: np.ndarray, clicks: Sequence[tuple[int, Sequence[int]]] = ()) -> np.ndarray:
        """Each click is a label's value and a voxel. A volume larger than those of training is padded, never cut."""
        shape = np.array(image.shape)
        spare = np.maximum(SIZE, -(-shape // 8) * 8) - shape
        before = spare // 2
        normal = np.asarray(transforms.NormalizeIntensity()(image.astype(np.float32)))
        guidance = {
            name: [[1, *(before + voxel)] for clicked, voxel in clicks if clicked == value]
            for name, value in self.labels.items()
        }
        padded = np.pad(normal, np.transpose([before, spare - before]))[None]
        (mask,) = self._predict([self._add_signal({"image": padded, "guidance": guidance})])
        return mask[0][tuple(map(slice, before, before + shape))]

    def _cache(self, cases: Sequence[tuple[Path, Path]]) -> CacheDataset:
        steps = [
            transforms.LoadImaged(BOTH, ensure_channel_first=True),
            deepedit.NormalizeLabelsInDatasetd("label", self.labels),
            transforms.NormalizeIntensityd("image"),
            transforms.ResizeWithPadOrCropd(BOTH, SIZE),
            transforms.EnsureTyped(BOTH, dtype=torch.float32, track_meta=False),
            deepedit.FindAllValidSlicesMissingLabelsd("label"),
            # From here on, at every step. DeepEdit's other flips and turns are left out: no hippocampus lies that way.
            transforms.RandFlipd(BOTH, prob=0.1, spatial_axis=0),
            transforms.RandShiftIntensityd("image", offsets=0.1, prob=0.5),
            deepedit.AddInitialSeedPointMissingLabelsd("label"),
            deepedit.AddGuidanceSignalDeepEditd("image"),
        ]
        set_track_meta(True)
        files = [dict(zip(BOTH, case, strict=True)) for case in cases]
        dataset = CacheDataset(files, transforms.Compose(steps), copy_cache=False, progress=False)
        set_track_meta(False)  # As MONAI's guide to fast training advises.
        return dataset

    @staticmethod
    def _batches(dataset: CacheDataset) -> Iterator[list[Sample]]:
        loader = ThreadDataLoader(dataset, batch_size=BATCH, shuffle=True, num_workers=0, collate_fn=list)
        while True:
            yield from loader

    def _inputs(self, batch: list[Sample], elapsed: float) -> torch.Tensor:
        if random.random() < CLICK_SHARE:
            return stack(self._with_corrective_clicks(batch), "image")
        images = stack(batch, "image")
        images[:, 1:] = 0
        return images

    def _with_corrective_clicks(self, batch: list[Sample]) -> list[Sample]:
        corrected = []
        for sample, mask in zip(batch, self._predict(batch), strict=True):
            clicked = {**sample, "pred": mask, "probability": 1.0}
            for step in self._corrections:
                clicked = step(clicked)
            corrected.append(clicked)
        return corrected

    def _predict(self, batch: list[Sample]) -> np.ndarray:
        self._network.eval()
        with torch.no_grad():
            # NumPy's argmax is several times quicker than PyTorch's over so few channels.
            return self._logits(stack(batch, "image")).numpy().argmax(axis=1, keepdims=True)

    def _logits(self, images: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=self._bfloat16):
            return self._network(images.contiguous(memory_format=self._layout)).float()


def stack(batch: list[Sample], key: str) -> torch.Tensor:
    return torch.stack([torch.as_tensor(sample[key]) for sample in batch])
