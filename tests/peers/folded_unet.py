"""Limn's network in plain PyTorch and float32, from a model file. It takes images alone: no clicks, no mask."""

import json
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional


class FoldedUnet:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        start = 8 + int.from_bytes(content[:8], "little")
        header = json.loads(content[8:start])
        description = json.loads(header.pop("__metadata__")["limn"])
        self.levels, self.classes = description["architecture"]["levels"], len(description["labels"]) + 1
        self.prompted = description["architecture"]["prompts"] == "limn"
        self.weights = {}
        for name, entry in header.items():
            begin, end = entry["data_offsets"]
            values = np.frombuffer(content[start + begin : start + end], {"F32": "<f4", "F16": "<f2"}[entry["dtype"]])
            self.weights[name] = torch.from_numpy(values.astype(np.float32)).reshape(entry["shape"])

    def layer(self, name: str, x: torch.Tensor, stride: int = 1) -> torch.Tensor:
        weight = self.weights[f"{name}.weight"]
        return functional.conv3d(x, weight, self.weights[f"{name}.bias"], stride, weight.shape[-1] // 2)

    def residuals(self, name: str, x: torch.Tensor, count: int) -> torch.Tensor:
        for index in range(count):
            x = x + self.layer(f"{name}.{index}", x).relu()
        return x

    def __call__(self, image: torch.Tensor) -> torch.Tensor:
        batch, _, depth, height, width = image.shape
        half = depth // 2, height // 2, width // 2
        inputs = torch.cat([image, torch.zeros(batch, self.prompted * (2 * self.classes - 1), depth, height, width)], 1)
        cells = inputs.reshape(batch, -1, half[0], 2, half[1], 2, half[2], 2)
        x = folded = cells.permute(0, 1, 3, 5, 7, 2, 4, 6).reshape(batch, -1, *half)
        skips = []
        for index, level in enumerate(self.levels):
            x = self.layer(f"down.{index}", x, 2) if index else self.layer("stem", x)
            x = self.residuals(f"encode.{index}", x.relu(), level["encoders"])
            skips.append(x)
        for index in reversed(range(len(skips) - 1)):
            x = functional.interpolate(self.layer(f"up.{index}", x), skips[index].shape[2:]) + skips[index]
            x = self.residuals(f"decode.{index}", x, self.levels[index]["decoders"])
        cells = (self.layer("head", x) + self.layer("shortcut", folded)).reshape(batch, -1, 2, 2, 2, *half)
        return cells.permute(0, 1, 5, 2, 6, 3, 7, 4).reshape(batch, -1, depth, height, width)
