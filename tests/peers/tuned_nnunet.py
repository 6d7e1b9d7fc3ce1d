"""nnU-Net v2 with its own planner, preprocessing, trainer, augmentation and predictor, set up for minutes on a CPU.

Its default plan would make a handful of steps in that time. So it gets what a practised user would choose:

- The planner is given the spacing of `scan_plan`, a small memory target, and half its usual features.
- The plans are edited to batch norm, which halves the time of a step.
- It learns from all the cases with its Adam trainer, without mirroring, from heads that favour the background.
- The polynomial schedule follows the clock. It neither validates nor saves, and preprocessing is not counted.
- The network can run in bfloat16 and channels-last, as it would run in half precision on a GPU.

What it prints goes to log.txt in its folder.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from nnunetv2.experiment_planning import plan_and_preprocess_api as api
from nnunetv2.experiment_planning.experiment_planners.default_experiment_planner import ExperimentPlanner
from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor
from nnunetv2.training.nnUNetTrainer.variants.data_augmentation.nnUNetTrainerNoMirroring import nnUNetTrainerNoMirroring
from nnunetv2.training.nnUNetTrainer.variants.optimizer.nnUNetTrainerAdam import nnUNetTrainerAdam

from tests.peers.scan_plan import BACKGROUND_BIAS, ScanPlan

MEMORY_TARGET_GB, FEATURES = 0.06, 16
DATASET, CONFIGURATION = "Dataset001_Scans", "3d_fullres"


class Trainer(nnUNetTrainerAdam, nnUNetTrainerNoMirroring):  # type: ignore[misc]
    pass


def use_bfloat16(network: torch.nn.Module) -> None:
    """Its outputs stay float32, since autocast on a CPU would leave the loss's sums in bfloat16."""
    forward = network.to(memory_format=torch.channels_last_3d).forward

    def in_bfloat16(images: torch.Tensor) -> Any:
        with torch.autocast("cpu", torch.bfloat16):
            outputs = forward(images)
        return [output.float() for output in outputs] if isinstance(outputs, list) else outputs.float()

    network.forward = in_bfloat16


class TunedNnUnet:
    def __init__(self, plan: ScanPlan, folder: Path, *, bfloat16: bool) -> None:
        """The folder is emptied."""
        self.samples, self.setup = 0, ""
        self._plan, self._folder, self._bfloat16 = plan, folder, bfloat16
        self._predictor = nnUNetPredictor(
            use_mirroring=False, perform_everything_on_device=False, device=torch.device("cpu"), allow_tqdm=False
        )
        shutil.rmtree(folder, ignore_errors=True)
        for name in ("raw", "preprocessed", "results"):
            (folder / name).mkdir(parents=True)
            os.environ[f"nnUNet_{name}"] = str(folder / name)

    def train(self, cases: Sequence[tuple[Path, Path]], seconds: float) -> None:
        torch.manual_seed(0)
        np.random.seed(0)
        with self._logged():
            trainer = self._trained = self._trainer(self._write_dataset(cases))
            trainer.network.train()
            began = time.perf_counter()
            while (progress := (time.perf_counter() - began) / seconds) < 1:
                trainer.lr_scheduler.step(progress * trainer.num_epochs)
                loss = trainer.train_step(next(trainer.dataloader_train))["loss"]
                print(f"{progress * seconds:.1f} s: loss {loss:.3f}")
                self.samples += trainer.batch_size
            trainer.set_deep_supervision_enabled(False)
            plans, configuration, network = trainer.plans_manager, trainer.configuration_manager, trainer.network
            self._predictor.manual_initialization(
                network, plans, configuration, [network.state_dict()], trainer.dataset_json, "Trainer", None
            )
        self.setup = self._plan.describe([configuration.patch_size[axis] for axis in plans.transpose_backward][::-1])

    def segment_file(self, file: Path) -> np.ndarray:
        """On the file's grid, in its axis order."""
        image, properties = self._predictor.plans_manager.image_reader_writer_class().read_images([str(file)])
        with self._logged():
            return self._plan.cleaned(self._predictor.predict_single_npy_array(image, properties).T)

    def save(self, folder: Path) -> Path:
        """As a trained-model folder."""
        (folder / "fold_0").mkdir(parents=True)
        self._trained.save_checkpoint(str(file := folder / "fold_0/checkpoint_final.pth"))
        # nnU-Net finds only its own trainers, and this one builds the same network.
        torch.save(torch.load(file, weights_only=False) | {"trainer_name": "nnUNetTrainer"}, file)
        for name in ("plans.json", "dataset.json"):
            shutil.copy(Path(self._trained.output_folder_base, name), folder)
        return folder

    def _write_dataset(self, cases: Sequence[tuple[Path, Path]]) -> dict[str, Any]:
        description = {
            "channel_names": {"0": self._plan.modality},
            "labels": {"background": 0, **self._plan.labels},
            "numTraining": len(cases),
            "file_ending": ".nii.gz",
            "dataset": {f"case{n}": {"images": [str(case[0])], "label": str(case[1])} for n, case in enumerate(cases)},
        }
        (self._folder / "raw" / DATASET).mkdir()
        (self._folder / "raw" / DATASET / "dataset.json").write_text(json.dumps(description))
        return description

    def _trainer(self, description: dict[str, Any]) -> Trainer:
        """Ready for its first step."""
        threads = torch.get_num_threads()
        os.environ["nnUNet_n_proc_DA"] = str(threads)  # noqa: SIM112
        api.extract_fingerprint_dataset(1, num_processes=threads, verbose=False, show_progress_bar=False)
        memory = MEMORY_TARGET_GB * max(self._plan.detail, 1)
        planner = ExperimentPlanner(DATASET, memory, overwrite_target_spacing=self._plan.spacing[::-1])
        planner.UNet_base_num_features = FEATURES
        planner.lowres_creation_threshold = 0  # The spacing is coarse already.
        plans = planner.plan_experiment()
        chosen = plans["configurations"][CONFIGURATION]
        chosen["batch_dice"] = True  # As it plans for patches of a larger scan.
        chosen["architecture"]["arch_kwargs"]["norm_op"] = "torch.nn.BatchNorm3d"
        api.preprocess_dataset(1, configurations=[CONFIGURATION], num_processes=[threads], show_progress_bar=False)

        os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112  # Workers would take cores that the others do not get.
        trainer = Trainer({**plans, "continue_training": False}, CONFIGURATION, "all", description, torch.device("cpu"))
        trainer.initialize()
        for head in trainer.network.decoder.seg_layers:
            head.bias.data[0] = BACKGROUND_BIAS
        if self._bfloat16:
            use_bfloat16(trainer.network)
        trainer.on_train_start()
        return trainer

    @contextmanager
    def _logged(self) -> Iterator[None]:
        with (self._folder / "log.txt").open("a") as log, redirect_stdout(log):
            yield
