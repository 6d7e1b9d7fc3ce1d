"""Trained-model folders with random weights, as nnU-Net, TotalSegmentator and nnInteractive keep them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from nnunetv2.utilities.get_network_from_plans import get_network_from_plans
from nnunetv2.utilities.plans_handling.plans_handler import PlansManager
from totalsegmentator import map_tasks_config, map_to_binary, python_api


def plans_of(
    patch: Sequence[int] = (16, 16, 16),
    spacing: Sequence[float] = (2, 1.5, 1.5),
    *,
    features: Sequence[int] = (8, 16, 24),
    blocks: Sequence[int] = (),
    schemes: Sequence[str] = ("CTNormalization",),
    norm: str = "InstanceNorm",
    **others: Any,
) -> Any:
    """Of one configuration. `blocks` makes the encoder residual, and `others` replace keys at the top."""
    rank, stages = len(patch), len(features)
    arguments = {
        "n_stages": stages,
        "features_per_stage": features,
        "conv_op": f"torch.nn.modules.conv.Conv{rank}d",
        "kernel_sizes": [[3] * rank for _ in features],
        "strides": [[2 if stage else 1] * rank for stage in range(stages)],
        "n_blocks_per_stage" if blocks else "n_conv_per_stage": blocks or [2] * stages,
        "n_conv_per_stage_decoder": [1 if blocks else 2] * (stages - 1),
        "conv_bias": True,
        "norm_op": f"torch.nn.{norm}{rank}d",
        "norm_op_kwargs": {"eps": 1e-5, "affine": True},
        "dropout_op": None,
        "dropout_op_kwargs": None,
        "nonlin": "torch.nn.LeakyReLU",
        "nonlin_kwargs": {"inplace": True},
    }
    configuration = {
        "data_identifier": "plans",
        "preprocessor_name": "DefaultPreprocessor",
        "patch_size": patch,
        "spacing": spacing,
        "normalization_schemes": schemes,
        "use_mask_for_norm": [scheme == "ZScoreNormalization" for scheme in schemes],
        "architecture": {
            "network_class_name": "dynamic_network_architectures.architectures.unet."
            + ("ResidualEncoderUNet" if blocks else "PlainConvUNet"),
            "arch_kwargs": arguments,
            "_kw_requires_import": ["conv_op", "norm_op", "dropout_op", "nonlin"],
        },
    }
    for what, order in (("data", 3), ("seg", 1), ("probabilities", 1)):
        settings = {"is_seg": what == "seg", "order": order, "order_z": 0, "force_separate_z": None}
        configuration |= {f"resampling_fn_{what}": "resample_data_or_seg_to_shape"}
        configuration |= {f"resampling_fn_{what}_kwargs": settings}
    intensities = {"mean": 40, "std": 150, "percentile_00_5": -900, "percentile_99_5": 700}
    return {
        "dataset_name": "Dataset001_Scans",
        "plans_name": "nnUNetPlans",
        "image_reader_writer": "SimpleITKIO",
        "transpose_forward": [0, 1, 2],
        "transpose_backward": [0, 1, 2],
        "label_manager": "LabelManager",
        "foreground_intensity_properties_per_channel": {str(index): intensities for index in range(len(schemes))},
        "configurations": {"2d" if rank == 2 else "3d_fullres": configuration},
    } | others


def dataset_of(labels: int | Mapping[str, Any] = 3, channels: Sequence[str] = ("CT",), **others: Any) -> Any:
    named = {f"organ {value}": value for value in range(1, labels + 1)} if isinstance(labels, int) else labels
    return {
        "channel_names": {str(index): name for index, name in enumerate(channels)},
        "labels": {"background": 0, **named},
        "numTraining": 1,
        "file_ending": ".nii.gz",
    } | others


def random_network(plans: Any, configuration: str, inputs: int, outputs: int, seed: int) -> Any:
    torch.manual_seed(seed)
    chosen = PlansManager(plans).get_configuration(configuration)
    network = get_network_from_plans(
        chosen.network_arch_class_name,
        chosen.network_arch_init_kwargs,
        chosen.network_arch_init_kwargs_req_import,
        inputs,
        outputs,
        deep_supervision=True,
    )
    with torch.no_grad():  # Norms and biases start at 1 or 0, which would hide a mistake in them.
        for values in (*network.parameters(), *network.buffers()):
            if values.ndim == 1:
                values.add_(0.2 * torch.rand(values.shape) + 0.05)
    return network


def write_folder(
    folder: Path,
    plans: Any,
    dataset: Any,
    *,
    configuration: str = "",
    folds: Sequence[int] = (0,),
    mirrored: Sequence[int] | None = None,
    trainer: str = "nnUNetTrainer",
    more_inputs: int = 0,
    background_lead: float = 0,
    seed: int = 0,
) -> Path:
    configuration = configuration or next(iter(plans["configurations"]))
    outputs = PlansManager(plans).get_label_manager(dataset).num_segmentation_heads
    for fold in folds:
        inputs = len(dataset["channel_names"]) + more_inputs
        network = random_network(json.loads(json.dumps(plans)), configuration, inputs, outputs, seed + fold)
        network.decoder.seg_layers[-1].bias.data[0] += background_lead
        checkpoint = {
            "network_weights": network.state_dict(),
            "optimizer_state": torch.optim.SGD(network.parameters(), 0.01).state_dict(),
            "init_args": {"plans": plans, "configuration": configuration, "fold": fold, "device": torch.device("cpu")},
            "_best_ema": torch.tensor([0.5]).numpy()[0],  # A NumPy scalar, as in real checkpoints.
            "trainer_name": trainer,
            "inference_allowed_mirroring_axes": mirrored and tuple(mirrored),
        }
        (folder / f"fold_{fold}").mkdir(parents=True, exist_ok=True)
        torch.save(checkpoint, folder / f"fold_{fold}/checkpoint_final.pth")
    (folder / "plans.json").write_text(json.dumps(plans))
    (folder / "dataset.json").write_text(json.dumps(dataset))
    return folder


def write_task(home: Path, plans: Any, task: str, *, fast: bool = False, background_lead: float = 0) -> Path:
    """TotalSegmentator's home, set so that it neither downloads anything nor reports its use."""
    settings = python_api.get_task_config(task, fast=fast, quiet=True)
    parts = settings["task_id"] if isinstance(settings["task_id"], list) else [settings["task_id"]]
    for number in parts:
        if len(parts) == 1:
            names = map_to_binary.class_map[task]
        elif task == "total_mr":
            names = map_to_binary.class_map_parts_mr[map_to_binary.map_taskid_to_partname_mr[number]]
        else:
            names = map_to_binary.class_map_5_parts[map_to_binary.map_taskid_to_partname_ct[number]]
        dataset = home / "nnunet/results" / map_tasks_config.TASK_ID_WEIGHTS_CONFIGS[number]["foldername"]
        write_folder(
            dataset / f"{settings['trainer']}__nnUNetPlans__3d_fullres",
            plans | {"image_reader_writer": "NibabelIOWithReorient"},
            dataset_of({name: value for value, name in names.items()}),
            configuration="3d_fullres",
            background_lead=background_lead,
            seed=number,
        )
    quiet = {"totalseg_id": "", "send_usage_stats": False, "statistics_disclaimer_shown": True, "prediction_counter": 0}
    (home / "config.json").write_text(json.dumps(quiet))
    return home


def write_interactive(folder: Path, plans: Any, background_lead: float = 0, **settings: Any) -> Path:
    dataset, trainer = dataset_of({"object": 1}, ["nonCT"]), "nnInteractiveTrainer_stub"
    write_folder(folder, plans, dataset, trainer=trainer, more_inputs=7, background_lead=background_lead)
    (folder / "inference_info.json").write_text(json.dumps(settings))
    return folder
