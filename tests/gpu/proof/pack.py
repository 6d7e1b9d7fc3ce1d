"""Gathers headers, wheels and a few real cases for a machine that has a GPU, PyTorch and little else."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PACK = ROOT / "build/gpu-pack"
LIMIT = 62 << 20  # With the checkout's own files, and with some room below 64 MiB.
NECKS = 20


def size_of(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.is_file())


def add_cases(source: Path, most: int, room: int) -> int:
    """Copies the first cases of a dataset, as many as fit, and returns their number."""
    target, count = PACK / "data" / source.name, 0
    for folder in ("imagesTr", "labelsTr"):
        (target / folder).mkdir(parents=True)
    shutil.copyfile(source / "dataset.json", target / "dataset.json")
    for image in sorted((source / "imagesTr").glob("[!.]*.nii.gz"))[:most]:
        pair = [image, source / "labelsTr" / image.name]
        room -= size_of(pair)
        if room < 0:
            break
        for file in pair:
            shutil.copyfile(file, target / file.relative_to(source))
        count += 1
    return count


def main(environment: Path) -> None:
    shutil.rmtree(PACK, ignore_errors=True)
    for part in ("include/nlohmann", "share/cmake/nlohmann_json"):
        shutil.copytree(environment / part, PACK / part)
    shutil.copyfile(environment / "include/xxhash.h", PACK / "include/xxhash.h")
    wanted = [f"{name}=={importlib.metadata.version(name)}" for name in ("monai", "nibabel", "packaging")]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--dest", PACK / "wheels", *wanted], check=True)

    listing = ["git", "-C", str(ROOT), "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    tree = size_of([ROOT / name for name in subprocess.check_output(listing, text=True).split("\0")])

    def used() -> int:
        return tree + size_of(list(PACK.rglob("*")))

    data = Path(os.environ["LIMN_DATA"])
    necks = add_cases(data / "openkbp-neck", NECKS, LIMIT - used())
    hearts = add_cases(data / "msd-heart", 13, LIMIT - used())
    print(f"{PACK} holds {hearts} hearts and {necks} necks. With the checkout that is {used() / 2**20:.1f} MiB.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
