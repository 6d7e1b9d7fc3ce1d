"""The arithmetic of Limn's network, counted from what `limn model info --json` says of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tests.bench.harness.bench import BenchError


@dataclass(frozen=True)
class Convolution:
    inputs: int
    outputs: int
    kernel: int
    level: int
    """Of its output. Level 0 has half the patch's resolution, and each further one half of that."""
    reads_patch: bool = False

    @property
    def weights(self) -> int:
        return self.inputs * self.outputs * self.kernel**3


def convolutions(model: Any) -> Iterator[Convolution]:
    classes, levels = len(model["labels"]) + 1, model["architecture"]["levels"]
    guidance = 2 * classes - 1 if model["architecture"]["prompts"] == "limn" else 0
    inputs, outputs, top = 8 * (model["channels"] + guidance), 8 * classes, levels[0]["width"]
    yield Convolution(inputs, top, 1, 0, reads_patch=True)
    yield Convolution(inputs, outputs, 1, 0, reads_patch=True)
    yield Convolution(top, outputs, 1, 0)
    for index, level in enumerate(levels):
        width, deepest = level["width"], index == len(levels) - 1
        yield from [Convolution(width, width, 3, index)] * (level["encoders"] + (0 if deepest else level["decoders"]))
        if index > 0:
            yield Convolution(levels[index - 1]["width"], width, 3, index)
            yield Convolution(width, levels[index - 1]["width"], 1, index)


def training_flops(model: Any) -> int:
    """Of one sample: a forward pass, the weights' gradients, and the inputs' gradients except the patch's."""
    layers = list(convolutions(model))
    if sum(layer.weights + layer.outputs for layer in layers) != model["parameters"]:
        raise BenchError(f"The layers listed in {__file__} no longer add up to the model's parameter count.")

    def voxels(level: int) -> int:
        return math.prod(math.ceil(side / (2 << level)) for side in model["preprocessing"]["patch"])

    return sum(2 * layer.weights * voxels(layer.level) * (2 if layer.reads_patch else 3) for layer in layers)
