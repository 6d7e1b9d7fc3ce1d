"""The stages after the build. Each fails if a result is wrong. A time is only reported."""

import itertools
import math
import shutil
import statistics
from pathlib import Path

from tests.gpu.proof import cases
from tests.gpu.proof.pack import ROOT
from tests.gpu.proof.run import Figures, Run, StageFailed, execute, require

STARTER = ROOT / "resources/models/starter.safetensors"


def hearts(run: Run) -> Path:
    chosen, shrink = (slice(4), 4) if run.rehearse else (slice(None), 1)
    return cases.write(run.dataset("msd-heart"), run.work / "hearts", chosen, shrink=shrink)


def necks(run: Run) -> Path:
    chosen, shrink = (slice(4), 2) if run.rehearse else (slice(None), 1)
    return cases.write(run.dataset("openkbp-neck"), run.work / "necks", chosen, shrink=shrink)


def large_ct(run: Run) -> Path:
    """The last neck, which no training sees, on the grid of a diagnostic CT."""
    shape = (60, 96, 96) if run.rehearse else (300, 512, 512)
    return cases.write(run.dataset("openkbp-neck"), run.work / "large-ct", slice(-1, None), shape=shape)


def neck_model(run: Run) -> Path:
    file = run.work / "necks.safetensors"
    require(file.exists(), "The training stage has left no model of the necks.")
    return file


def each(run: Run, stage: str, **parts: object) -> None:
    """Records what each function returns under its name. One that fails does not stop the others."""
    faults = []
    for name, part in parts.items():
        assert callable(part)
        try:
            run.record(stage, **{name: part()})
        except StageFailed as fault:
            faults.append(f"{name}: {fault}")
    require(not faults, " ".join(faults))


def checks(run: Run) -> None:
    program = run.program("limn-gpu-check")

    def count(*command: str | Path, **env: str) -> Figures:
        lines: list[str] = []
        execute(command, lines.append, **env)
        return {"passed": sum(line.startswith("ok ") for line in lines)}

    if run.rehearse:
        each(run, "checks", on_device=lambda: count(program, "stand-in"), warps=lambda: count(program, "warps"))
        return

    def sanitize() -> Figures:
        tool = shutil.which("compute-sanitizer") or "/usr/local/cuda/bin/compute-sanitizer"
        require(Path(tool).exists(), "compute-sanitizer was not found.")
        options = ["--error-exitcode", "1", "--report-api-errors", "no"]
        # LibTorch's cache of memory would hide a stray access among its other blocks.
        return count(tool, *options, program, "cuda", "small", PYTORCH_NO_CUDA_MEMORY_CACHING="1")

    each(run, "checks", on_device=lambda: count(program, "cuda"), sanitizer=sanitize)


def summarise(lines: list[Figures]) -> Figures:
    """The rates leave out validation, and a process's first epoch, in which it reads the cases."""
    epochs = [line for line in lines if "loss" in line]
    require(epochs and all(math.isfinite(epoch["loss"]) for epoch in epochs), "It has trained no epoch.")
    steady = [line for before, line in itertools.pairwise(lines) if "loss" in before and "loss" in line] or epochs
    stages = {name: sum(epoch["stages"][name] for epoch in steady) for name in steady[0]["stages"]}
    busy = [epoch["gpu_busy"] for epoch in steady if epoch["gpu_busy"] is not None]
    curve, elapsed = [], 0.0
    for line in lines:
        elapsed -= line.get("setup_seconds", 0)  # It counts in the next epoch's time. The peer's is left out too.
        if "loss" in line:
            elapsed += line["seconds"] - line["stages"]["validate"]
        if line.get("dice") is not None:
            curve.append([round(elapsed, 2), line["dice"]])
    require(curve, "No epoch was scored.")
    return {
        "plan": next(line["plan"] for line in lines if "plan" in line),
        "setup_seconds": next(line["setup_seconds"] for line in lines if "plan" in line),
        "warnings": [line["warning"] for line in lines if "warning" in line],
        "dice": curve[-1][1],
        "samples_per_second": sum(epoch["samples"] for epoch in steady) / (sum(stages.values()) - stages["validate"]),
        "seconds_by_stage": stages,
        "gpu_busy": statistics.mean(busy) if busy else None,
        "host_cores": statistics.mean(epoch["host_cores"] for epoch in steady),
        "first_and_last_loss": [epochs[0]["loss"], epochs[-1]["loss"]],
        "dice_by_seconds": curve,
    }


def training(run: Run) -> None:
    def judged(name: str, lines: list[Figures], least_dice: float) -> Figures:
        """That Dice is far below a fair result, and far above a broken one."""
        figures = summarise(lines)
        run.record("training", **{name: figures})
        first, last = figures["first_and_last_loss"]
        require(last < first, f"The loss went from {first:.3f} to {last:.3f}.")
        require(figures["dice"] >= least_dice, f"Dice is only {figures['dice']:.3f}.")
        return figures

    def on_hearts() -> Figures:
        length = {"epochs": 3, "epoch_steps": 30} if run.rehearse else {"epochs": 12, "epoch_steps": 40}
        return judged("hearts", run.limn("train", None, cases=hearts(run), **length), 0.4)

    def on_necks() -> Figures:
        length = {"epochs": 3, "epoch_steps": 8} if run.rehearse else {"epochs": 5}
        settings = {"cases": necks(run), "out": run.work / "necks.safetensors", "checkpoints": True, **length}
        before = run.limn("train", lambda line: "loss" in line, **settings)
        after = run.limn("train", None, resume=True, **settings)
        resumed = next(line for line in after if "plan" in line)
        require(resumed["epochs_done"] >= 1, "The training started afresh after the kill.")
        require(after[-1]["epoch"] == length["epochs"], "The resumed training did not finish.")
        least_dice = 0 if run.rehearse else 0.2  # A rehearsal is too coarse and too short to find these organs.
        return judged("necks", before + after, least_dice) | {"resumed_after_steps": resumed["steps_done"]}

    each(run, "training", hearts=on_hearts, necks=on_necks)


def clicks(run: Run) -> None:
    settings: Figures = {"scan": large_ct(run), "clicks": 4 if run.rehearse else 40}

    def deepedit() -> Figures:
        model = run.work / "deepedit.safetensors"
        run.limn("deepedit", model=model, **settings)
        return run.limn("click", model=model, **settings)[0]

    each(
        run,
        "clicks",
        study_model=lambda: run.limn("click", model=neck_model(run), starter=STARTER, **settings)[0],
        starter=lambda: run.limn("click", model=STARTER, **settings)[0],
        deepedit=deepedit,
    )


def sharing(run: Run) -> None:
    settings: Figures = {"cases": necks(run), "scan": large_ct(run), "model": neck_model(run), "starter": STARTER}

    def beside_trainer() -> Figures:
        driver, timed = run.limn("share", clicks=2 if run.rehearse else 20, **settings)
        run.record("sharing", **driver)
        return dict(timed["beside_trainer"])

    def nvml() -> Figures:
        readings = dict(run.figures("sharing").get("nvml", {}))
        require(run.rehearse or readings.get("found_own"), "The driver's readings of this card were not found.")
        return readings

    def full_card() -> Figures:
        full, cramped = run.limn("full", cramped_bytes=12 << 20 if run.rehearse else 2 << 30, **settings)
        return {**full["full_card"], **cramped}

    each(run, "sharing", beside_trainer=beside_trainer, nvml=nvml, full_card=full_card)


def nnunet(run: Run) -> None:
    """The tests hold the CPU's answers to the original tools'. A card's mixed precision may change some voxels."""
    for line in run.limn("nnunet", scan=large_ct(run)):
        run.record("nnunet", **line)
    for name, figures in run.figures("nnunet").items():
        require(figures["labelled_voxels"] > 20, f"{name} has labelled next to nothing.")
        require(figures["agreement_with_cpu"] >= 0.97, f"{name} agrees in only {figures['agreement_with_cpu']:.1%}.")


def ranks(run: Run) -> None:
    run.record("ranks", **run.limn("rank", cases=necks(run))[-1])
