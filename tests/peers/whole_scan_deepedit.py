"""The tuned DeepEdit, on patches of whole scans at the spacing of `scan_plan`.

A CT gets DeepEdit's own window, and any other scan its z-score. Resampled cases are cached. Two small patches in three
are centred on a label, and the rest on other tissue. Nothing is mirrored, since sides tell labels apart. Batch norm is
quicker than instance norm on a CPU. MONAI's simulated clicks take longer than a step, so they get a fifth of the time,
not a share of the steps. Sliding windows give logits, which are resampled to the image's grid.
"""

import random
import time
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai import transforms
from monai.apps.deepedit import transforms as deepedit
from monai.data import CacheDataset, MetaTensor, set_track_meta
from monai.inferers import sliding_window_inference
from monai.losses import DiceCELoss

from tests.peers.scan_plan import BACKGROUND_BIAS, ScanPlan
from tests.peers.tuned_deepedit import BATCH, BOTH, Sample, TunedDeepEdit, stack

SIDE, RATE, CLICK_TIME_SHARE = 32, 1e-2, 0.2

warnings.filterwarnings("ignore", "Using a non-tuple sequence", module="monai")


class WholeScanDeepEdit(TunedDeepEdit):
    def __init__(self, plan: ScanPlan, *, bfloat16: bool) -> None:
        super().__init__(plan.labels, bfloat16=bfloat16, norm="batch")
        self._patch = [max(SIDE, 8 * round(SIDE * plan.detail ** (1 / 3) / 8))] * 3
        self.setup = plan.describe(self._patch)
        self._plan, self._rate, self._click_seconds = plan, RATE, 0.0
        *_, last_bias = self._network.parameters()
        last_bias.data[0] = BACKGROUND_BIAS
        self._loss = DiceCELoss(include_background=False, to_onehot_y=True, softmax=True, batch=True)

    def segment_file(self, file: Path) -> np.ndarray:
        """On the file's grid, in its axis order."""
        set_track_meta(True)
        source = transforms.LoadImage(ensure_channel_first=True)(file)
        image = transforms.Compose(self._preparation(["image"]))({"image": source})["image"]
        self._network.eval()
        with torch.no_grad():
            logits = sliding_window_inference(
                image.as_tensor()[None],
                self._patch,
                4,
                lambda x: self._logits(self._without_clicks(x)),
                0.5,
                "gaussian",
            )
        restored = transforms.ResampleToMatch(dtype=torch.float32)(MetaTensor(logits[0], image.affine), source)
        return self._plan.cleaned(restored.numpy().argmax(axis=0))

    def _preparation(self, keys: Sequence[str]) -> list[Any]:
        window = transforms.ScaleIntensityRanged("image", -175, 250, 0, 2, clip=True)
        return [
            window if self._plan.modality == "CT" else transforms.NormalizeIntensityd("image"),
            transforms.Spacingd(keys, self._plan.spacing, mode=("bilinear", "nearest")[: len(keys)], dtype=np.float32),
            transforms.Orientationd(keys, "RAS", labels=(("L", "R"), ("P", "A"), ("I", "S"))),
        ]

    def _cache(self, cases: Sequence[tuple[Path, Path]]) -> CacheDataset:
        count = len(self._plan.labels)
        steps = [
            transforms.LoadImaged(BOTH, ensure_channel_first=True),
            *self._preparation(BOTH),
            transforms.SpatialPadd(BOTH, self._patch),
            transforms.EnsureTyped(BOTH, dtype=torch.float32, track_meta=False),
            transforms.ClassesToIndicesd("label", num_classes=count + 1, image_key="image", image_threshold=0),
            # From here on, at every step.
            transforms.RandCropByLabelClassesd(
                BOTH,
                "label",
                self._patch,
                [count, *[2] * count],
                count + 1,
                indices_key="label_cls_indices",
                warn=False,
            ),
            transforms.RandAffined(
                BOTH,
                self._patch,
                prob=0.3,
                rotate_range=[0.2] * 3,
                scale_range=[0.15] * 3,
                translate_range=[4] * 3,
                mode=("bilinear", "nearest"),
                cache_grid=True,
            ),
            transforms.RandScaleIntensityd("image", factors=0.1, prob=0.5),
            transforms.RandShiftIntensityd("image", offsets=0.1, prob=0.5),
        ]
        set_track_meta(True)
        files = [dict(zip(BOTH, case, strict=True)) for case in cases]
        dataset = CacheDataset(files, transforms.Compose(steps), copy_cache=False, progress=False)
        set_track_meta(False)
        return dataset

    @staticmethod
    def _batches(dataset: CacheDataset) -> Iterator[list[Sample]]:
        """A loader would start a thread for every epoch, which is four steps with eight cases."""
        while True:
            yield [dataset[random.randrange(len(dataset))][0] for _ in range(BATCH)]

    def _inputs(self, batch: list[Sample], elapsed: float) -> torch.Tensor:
        images = self._without_clicks(stack(batch, "image"))
        if self._click_seconds < CLICK_TIME_SHARE * elapsed:
            began = time.perf_counter()
            seed = transforms.Compose(
                [
                    deepedit.FindAllValidSlicesMissingLabelsd("label"),
                    deepedit.AddInitialSeedPointMissingLabelsd("label"),
                    self._add_signal,
                ]
            )
            seeded = [seed({key: each[key].numpy() for key in BOTH} | {"label_names": self.labels}) for each in batch]
            images = stack(self._with_corrective_clicks(seeded), "image")
            self._click_seconds += time.perf_counter() - began
        return images

    def _without_clicks(self, images: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.pad(images, (0, 0, 0, 0, 0, 0, 0, len(self.labels)))
