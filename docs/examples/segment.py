"""Segments a NIfTI scan with an exported model of Limn's own network, as `limn segment` does on a CPU.

Usage: python segment.py MODEL IMAGE OUT

It needs NumPy, SciPy and nibabel, and ONNX Runtime for a .onnx model or else PyTorch. Arrays run to the patient's left,
posterior and superior. A box is an array of two rows: its first indices, and those beyond its last.
"""

import itertools
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import nibabel
import numpy as np
from scipy import ndimage

Description = dict[str, Any]
Network = Callable[[np.ndarray], np.ndarray]


def load(file: str) -> tuple[Network, Description]:
    """The network and the model's description. Any channels beyond the image's are for clicks, and stay zero."""
    if file.lower().endswith(".onnx"):
        import onnxruntime

        session = onnxruntime.InferenceSession(file)
        channels = session.get_inputs()[0].shape[1]

        def run(batch: np.ndarray) -> np.ndarray:
            padded = np.pad(batch, [(0, 0), (0, channels - batch.shape[1]), (0, 0), (0, 0), (0, 0)])
            return np.asarray(session.run(None, {"image": padded})[0])

        return run, json.loads(session.get_modelmeta().custom_metadata_map["limn"])
    import torch

    files = {"limn.json": ""}
    module = torch.jit.load(file, _extra_files=files)
    return lambda batch: module(torch.from_numpy(batch)).numpy(), json.loads(files["limn.json"])


@dataclass(frozen=True)
class Grid:
    """Evenly spaced points, placed by the scan's voxel indices."""

    size: np.ndarray
    origin: np.ndarray
    step: np.ndarray

    @staticmethod
    def over(shape: np.ndarray, ratio: np.ndarray) -> "Grid":
        step = np.where(abs(ratio - 1) < 0.03, 1, ratio)
        size = np.maximum(np.floor(shape / step + 0.5), 1).astype(int)
        return Grid(size, (shape - 1 - (size - 1) * step) / 2, step)

    def part(self, box: np.ndarray) -> "Grid":
        return Grid(box[1] - box[0], self.origin + box[0] * self.step, self.step)

    def points_within(self, other: "Grid") -> np.ndarray:
        ends = other.origin + (np.array([0 * other.size, other.size]) - 0.5) * other.step
        return np.asarray(np.clip(np.ceil((ends - self.origin) / self.step), 0, self.size), int)


def slices_of(box: np.ndarray) -> tuple[slice, ...]:
    return tuple(map(slice, *box))


def sample(volume: np.ndarray, grid: Grid, most: int = 4) -> np.ndarray:
    """Each point is the mean over its cell, from at most `most` voxels along each axis."""
    for size, origin, step, length in zip(grid.size, grid.origin, grid.step, volume.shape, strict=True):
        width, weights = max(1, step), np.zeros((size, length), np.float32)
        low = origin + step * np.arange(size) - width / 2
        covering = 1 if step == 1 and origin % 1 == 0 else int(np.ceil(width)) + 1
        for tap in range(min(covering, most)):
            if covering <= most:
                voxel = np.floor(low + 0.5) + tap
                share = (np.minimum(low + width, voxel + 0.5) - np.maximum(low, voxel - 0.5)).clip(0) / width
            else:
                at = low + width * (tap + 0.5) / most
                voxel, share = np.floor(at + 0.5) if 2 * tap < most else np.ceil(at - 0.5), 1 / most
            weights[np.arange(size), voxel.clip(0, length - 1).astype(int)] += share
        volume = np.tensordot(volume, weights, (0, 1))
    return volume


def centre_and_spread(channel: np.ndarray, preprocessing: Description) -> tuple[float, float]:
    if preprocessing["intensity"] == "fixed":
        return preprocessing["centre"], preprocessing["spread"]
    size = np.minimum(channel.shape, 32)
    values = sample(channel, Grid(size, (channel.shape / size - 1) / 2, channel.shape / size), 1).ravel()

    def quantile(of: np.ndarray, share: float) -> float:
        return float(np.sort(of)[int(share * (len(of) - 1) + 0.5)])

    median = quantile(values, 0.5)
    if preprocessing.get("robust") and len(others := values[values != median]):
        low, high = min(quantile(others, 0.01), median), max(quantile(others, 0.99), median)
        values = values.clip(low - (high - low) / 2, high + (high - low) / 2)
    return values.mean(dtype=float), values.std(dtype=float) or 0.5


def blended_logits(network: Network, image: np.ndarray, patch: np.ndarray, classes: int) -> np.ndarray:
    size = np.array(image.shape[1:])
    window = np.where((size > patch) & (size <= 1.25 * patch), (size + 7) // 8 * 8, patch)  # To save a second window.
    margin = (window - size).clip(0)
    image = np.pad(image, [(0, 0), *zip(margin // 2, margin - margin // 2, strict=True)], "edge")
    squares = [((np.arange(length) - (length - 1) / 2) / (0.125 * length)) ** 2 for length in window]
    weight = np.maximum(np.exp(-np.add.outer(np.add.outer(squares[0], squares[1]), squares[2]) / 2), 1e-3)
    sums, weights = np.zeros((classes, *image.shape[1:]), np.float32), np.zeros(image.shape[1:], np.float32)
    lasts = image.shape[1:] - window
    starts = [[*range(0, last, int(0.75 * length)), last] for last, length in zip(lasts, window, strict=True)]
    for corner in itertools.product(*starts):
        part = slices_of(np.array([corner, corner + window]))
        logits = network(np.ascontiguousarray(image[:, *part].transpose(0, 3, 2, 1)[None], np.float32))
        sums[:, *part] += weight * logits[0].transpose(0, 3, 2, 1)
        weights[part] += weight
    return (sums / weights)[:, *slices_of(np.array([margin // 2, margin // 2 + size]))]


def classes_on(voxels: np.ndarray, logits: np.ndarray, grid: Grid) -> np.ndarray:
    shape = tuple(voxels[1] - voxels[0])
    best, top = np.zeros(shape, np.uint8), np.full(shape, -np.inf, np.float32)
    for index, one in enumerate(logits):
        there = ndimage.affine_transform(
            one, 1 / grid.step, (voxels[0] - grid.origin) / grid.step, shape, order=1, mode="nearest"
        )
        best[there > top], top = index, np.maximum(top, there)
    return best


@dataclass(frozen=True)
class Piece:
    number: int
    size: int
    box: np.ndarray


def pieces_of(inside: np.ndarray, most: int, mm: np.ndarray) -> tuple[np.ndarray, list[Piece], list[Piece]]:
    """The numbered pieces, those that belong to a structure of `most` pieces, and the strays. The largest are first."""
    numbers = ndimage.label(inside, np.ones((3, 3, 3)))[0]
    sizes = np.bincount(numbers.ravel())
    pieces = [
        Piece(number, sizes[number], np.array([(along.start, along.stop) for along in box]).T)
        for number, box in enumerate(ndimage.find_objects(numbers), 1)
    ]
    pieces.sort(key=lambda piece: -piece.size)
    if not 0 < most < len(pieces):
        return numbers, pieces, []
    least, gap = pieces[most - 1].size, np.ceil(15 / mm) + 1
    around = [grown(piece.box, gap) for piece in pieces if piece.size >= least / 2]
    belongs = [piece.size >= 0.05 * least and any(meet(piece.box, box) for box in around) for piece in pieces]
    return numbers, [*itertools.compress(pieces, belongs)], [*itertools.compress(pieces, np.logical_not(belongs))]


def grown(box: np.ndarray, by: np.ndarray | int) -> np.ndarray:
    return np.array([box[0] - by, box[1] + by])


def meet(one: np.ndarray, other: np.ndarray) -> bool:
    return bool(np.all(np.maximum(one[0], other[0]) < np.minimum(one[1], other[1])))


def boxes_around(wanted: list[np.ndarray], patch: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
    """At least a patch each, and joined where they would overlap."""

    def enlarged(box: np.ndarray) -> np.ndarray:
        extent = np.minimum(np.maximum(box[1] - box[0], patch), size)
        first = np.clip(box[0] - (extent - box[1] + box[0]) // 2, 0, size - extent)
        return np.array([first, first + extent])

    apart: list[np.ndarray] = []
    while wanted:
        box = wanted.pop()
        if met := [index for index, other in enumerate(apart) if meet(enlarged(other), enlarged(box))]:
            other = apart.pop(met[0])
            wanted.append(np.array([np.minimum(box[0], other[0]), np.maximum(box[1], other[1])]))
        else:
            apart.append(box)
    return [*map(enlarged, apart)]


def segment(network: Network, model: Description, channels: Sequence[np.ndarray], mm: np.ndarray) -> np.ndarray:
    preprocessing, labels = model["preprocessing"], model["labels"]
    shape, patch = np.array(channels[0].shape), np.array(preprocessing["patch"])
    scales = [centre_and_spread(channel, preprocessing) for channel in channels]

    def logits_on(grid: Grid) -> np.ndarray:
        scores = [(sample(one, grid) - centre) / spread for one, (centre, spread) in zip(channels, scales, strict=True)]
        image = np.round(2 * np.arcsinh(np.array(scores) / 2) * 2048) / 2048
        return blended_logits(network, image, patch, len(labels) + 1)

    coarse_mm = np.array(preprocessing["spacing_mm"])
    coarse = Grid.over(shape, coarse_mm / mm)
    logits = logits_on(coarse)
    classes = classes_on(np.array([0 * shape, shape]), logits, coarse)

    for refinement in preprocessing.get("refinements", []):
        fine, own, wanted = Grid.over(shape, refinement["spacing_mm"] / mm), refinement["classes"], []
        for index in sorted(own):
            _, pieces, strays = pieces_of(logits.argmax(0) == index, labels[index - 1].get("most_pieces", 0), coarse_mm)
            pieces += [stray for stray in strays[:1] if 10 * stray.size >= pieces[-1].size]
            wanted += [grown(fine.points_within(coarse.part(grown(one.box, 1))), patch // 8) for one in pieces[:200]]
        for box in boxes_around(wanted, patch, fine.size):
            reach = np.array([box[0] - (box[0] == 0), box[1] + (box[1] == fine.size)])
            voxels = Grid.over(shape, np.ones(3)).points_within(fine.part(reach))
            closer, before = classes_on(voxels, logits_on(fine.part(box)), fine.part(box)), classes[slices_of(voxels)]
            np.copyto(before, closer, where=np.isin(closer, own) | np.isin(before, own))

    result = np.zeros(classes.shape, np.uint16)
    for index, label in enumerate(labels, 1):
        numbers, pieces, _ = pieces_of(classes == index, label.get("most_pieces", 0), mm)
        result[np.isin(numbers, [piece.number for piece in pieces])] = label["value"]
    return result


def main(model_file: str, image_file: str, out: str) -> None:
    network, model = load(model_file)
    kind, rule = model["architecture"], model["preprocessing"]["intensity"]
    planned = kind["kind"] == "folded-unet" and kind["prompts"] in ("evidence", "limn")
    if not planned or rule not in ("fixed", "per-scan"):
        sys.exit(f"{model_file} was not trained by Limn's study recipe. Give it its own tool's preprocessing.")
    scan = nibabel.load(image_file)
    stored, upright = nibabel.io_orientation(scan.affine), nibabel.orientations.axcodes2ornt("LPS")
    turned = scan.as_reoriented(nibabel.orientations.ornt_transform(stored, upright))
    channels = np.moveaxis(turned.get_fdata(dtype=np.float32).reshape(*turned.shape[:3], -1), 3, 0)
    labels = segment(network, model, list(channels), nibabel.affines.voxel_sizes(turned.affine))
    back = nibabel.apply_orientation(labels, nibabel.orientations.ornt_transform(upright, stored))
    nibabel.save(nibabel.Nifti1Image(back, scan.affine), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
