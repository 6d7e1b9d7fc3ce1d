"""Builds engine/core, engine/learn and the checks, against this Python's PyTorch or in a flavour's environment."""

import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.gpu.proof.pack import PACK, ROOT
from tests.gpu.proof.run import Run, StageSkipped, execute


def query_card(field: str) -> str | None:
    """Of the first card, as nvidia-smi names the field."""
    if not shutil.which("nvidia-smi"):
        return None
    asked = subprocess.run(
        ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"], capture_output=True, text=True, check=False
    )
    return asked.stdout.splitlines()[0].strip() if asked.returncode == 0 and asked.stdout else None


def options_for_own_torch(architecture: str) -> list[str]:
    spec = importlib.util.find_spec("torch")
    assert spec and spec.origin
    torch = Path(spec.origin).parent
    # The wheel of NCCL has its header. Of the other two folders, only what the compiler lacks is taken.
    flags = f"-O2 -DNDEBUG -idirafter {ROOT}/tests/gpu/compat -idirafter {torch}/include"
    options = [
        "-GNinja",
        "-DCMAKE_BUILD_TYPE=Release",
        f"-DCMAKE_PREFIX_PATH={torch}/share/cmake;{PACK}",
        f"-DCMAKE_CXX_FLAGS_RELEASE={flags} -isystem {torch.parent}/nvidia/nccl/include",
    ]
    if (torch / "lib/libtorch_cuda.so").exists():
        nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
        options += [
            "-DLIMN_CUDA=ON",
            f"-DCMAKE_CUDA_COMPILER={Path(nvcc).resolve()}",
            f"-DTORCH_CUDA_ARCH_LIST={architecture}",
        ]
    return options


def build_folder(preset: str | None) -> Path:
    return ROOT / "build" / (f"gpu-proof-{preset}" if preset else "gpu-proof")


def build(run: Run, target: str = "all") -> None:
    if run.programs:
        raise StageSkipped(f"The programs in {run.programs} are used.")
    architecture = query_card("compute_cap") or "9.0"
    if run.preset:
        # With the flags of ./run, so that ccache has most of it.
        options = [
            "--preset",
            run.preset,
            f"-DTORCH_CUDA_ARCH_LIST={architecture}",
            "-DCMAKE_COMPILE_WARNING_AS_ERROR=ON",
        ]
    else:
        options = options_for_own_torch(architecture)
    cores = len(os.sched_getaffinity(0))
    against = f"the {run.preset} flavour" if run.preset else f"PyTorch {importlib.metadata.version('torch')}"
    run.record("build", against=against, cores=cores, cold=not (run.build / ".ninja_log").exists())
    execute(["cmake", "-S", ROOT, "-B", run.build, "-DLIMN_PART=learn", *options])
    execute(["cmake", "--build", run.build, "--target", target, "--parallel", str(cores), "--", "-k", "0"])

    steps = re.findall(r"^(\d+)\t(\d+)\t\d+\t(\S+)", (run.build / ".ninja_log").read_text(), re.MULTILINE)
    seconds = {Path(name).name: (int(end) - int(start)) / 1000 for start, end, name in steps}
    slowest = sorted(seconds.items(), key=lambda step: -step[1])[:3]
    run.record("build", core_seconds=round(sum(seconds.values())), slowest_steps=dict(slowest))
