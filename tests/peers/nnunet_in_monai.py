"""nnU-Net's network and windows in MONAI, for a GPU machine that lacks nnU-Net. All of it stays on the device."""

import time
from typing import Any

import numpy as np
import torch
from monai.inferers import sliding_window_inference
from monai.networks.nets import DynUNet
from torch.nn.functional import interpolate


def hundred_labels(scan: Any, device: torch.device, mm: float, side: int, levels: int) -> tuple[float, float]:
    """The seconds of a second, warm prediction, and the device's peak gigabytes."""
    strides, shape, on_card = [1] + [2] * (levels - 1), scan["image"].shape[1:], device.type == "cuda"
    network = DynUNet(3, 1, 101, [3] * levels, strides, strides[1:]).to(device, memory_format=torch.channels_last_3d)
    size = np.rint(np.multiply(shape, scan["spacing"][::-1]) / mm).astype(int).tolist()
    if on_card:
        torch.cuda.reset_peak_memory_stats()
    for _ in range(2):
        began = time.perf_counter()
        with torch.inference_mode(), torch.autocast("cuda", enabled=on_card):
            image = interpolate(torch.tensor(scan["image"], device=device)[None], size, mode="trilinear")
            image = (image - image.mean()) / image.std()
            logits = sliding_window_inference(image, side, 1, network.eval(), 0.5, "gaussian")
            fine = torch.cat([interpolate(part, shape, mode="trilinear") for part in logits.split(16, 1)], 1)
            fine.argmax(1).byte().cpu()
            del fine
    return time.perf_counter() - began, torch.cuda.max_memory_allocated() / 1e9 if on_card else 0
