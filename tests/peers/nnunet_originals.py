"""nnU-Net, TotalSegmentator and nnInteractive themselves, on the CPU and from file to file.

As a program it takes a function's name and its arguments. It prints the seconds that it took, without the imports.
"""

import json
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import torch
from nnInteractive.inference.inference_session import nnInteractiveInferenceSession
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from scipy import ndimage
from totalsegmentator.python_api import totalsegmentator

CPU = torch.device("cpu")


def nnunet(folder: Path | str, images: Path | str, out: Path | str, probabilities: bool = False) -> None:
    """In one process, which on few cores is quicker than starting its workers."""
    Path(out).mkdir()
    predictor = nnUNetPredictor(perform_everything_on_device=False, device=CPU, allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(str(folder), None)
    predictor.predict_from_files_sequential(str(images), str(out), save_probabilities=probabilities)


def total(home: Path | str, image: Path | str, out: Path | str, task: str = "total", fast: str = "") -> None:
    os.environ["TOTALSEG_HOME_DIR"] = str(home)
    if json.loads(Path(home, "config.json").read_text())["send_usage_stats"]:
        raise ValueError(f"{home} would have its use reported.")
    totalsegmentator(image, out, ml=True, task=task, fast=bool(fast), device="cpu", quiet=True, nr_thr_saving=1)


class Interactive:
    """Arrays are in the file's own axis order. Each answer is put under Limn's rules before the next prompt."""

    def __init__(self, folder: Path | str, image: Path | str) -> None:
        self.scan = nibabel.load(image)
        self.mask = np.zeros(self.scan.shape, bool)
        self._session = nnInteractiveInferenceSession(CPU, torch_n_threads=torch.get_num_threads(), enable_undo=False)
        self._session.initialize_from_trained_model_folder(str(folder))
        self._session.set_image(self.scan.get_fdata(dtype=np.float32).T[None])
        self._answer = np.zeros(self.scan.shape[::-1], np.uint8)
        self._session.set_target_buffer(self._answer)

    def click(self, voxel: Sequence[int], include: bool = True) -> np.ndarray:
        self._session.add_point_interaction(tuple(voxel[::-1]), include)
        forced = np.zeros_like(self.mask)
        forced[tuple(voxel)] = True
        return self._change(np.equal(self._answer.T, include) | forced, forced, include)

    def scribble(self, path: np.ndarray, stroke: np.ndarray) -> np.ndarray:
        self._session.add_scribble_interaction(stroke.T.astype(np.uint8), True)
        return self._change((self._answer.T == 1) | path, path, True)

    def enclose(self, inside: np.ndarray, *, as_box: bool) -> np.ndarray:
        """`inside` lies in one slice of the last axis."""
        (box,) = ndimage.find_objects(inside.view(np.uint8))
        if as_box:
            self._session.add_bbox_interaction([[along.start, along.stop] for along in box[::-1]], True)
        else:
            self._session.add_lasso_interaction(inside.T.astype(np.uint8), True)
        advice = self._answer.T == 1
        advice[..., box[2]] &= inside[..., box[2]]
        pieces = ndimage.label(advice, np.ones((3, 3, 3)))[0]
        return self._change(advice, pieces == 1 + np.bincount(pieces[inside], minlength=2)[1:].argmax(), True)

    def _change(self, advice: np.ndarray, roots: np.ndarray, include: bool) -> np.ndarray:
        pieces = ndimage.label(advice & (self.mask != include), np.ones((3, 3, 3)))[0]
        self.mask[np.isin(pieces, pieces[roots & (pieces > 0)])] = include
        self._answer[...] = self.mask.T
        self._session._write_interactions_channel(self._session._get_prev_seg_channel(), torch.tensor(self._answer))
        return self.mask.copy()


def interactive(folder: str, image: str, out: str, *voxel: str) -> None:
    session = Interactive(folder, image)
    nibabel.save(nibabel.Nifti1Image(session.click([*map(int, voxel)]).astype(np.uint8), session.scan.affine), out)


if __name__ == "__main__":
    tools: dict[str, Any] = {"nnunet": nnunet, "total": total, "interactive": interactive}
    began = time.perf_counter()
    tools[sys.argv[1]](*sys.argv[2:])
    print(f"\n{time.perf_counter() - began}")
