"""Gathers headers and data for a machine that has a GPU, PyTorch and little else."""

import importlib.metadata
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PACK = ROOT / "build/gpu-pack"
ANATOMIES = PACK / "anatomies.xz"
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


def pack_anatomies(packer: Path, collections: Path, file: Path) -> None:
    if subprocess.run([packer, collections, file], check=False).returncode != 0:
        sys.exit(1)  # It has said why.
    file.write_bytes(lzma.compress(file.read_bytes()))


def used() -> int:
    listing = ["git", "-C", str(ROOT), "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    tree = [ROOT / name for name in subprocess.check_output(listing, text=True).split("\0")]
    return size_of([*tree, *PACK.rglob("*")])


def pack_for_proof() -> str:
    wanted = [f"{name}=={importlib.metadata.version(name)}" for name in ("monai", "nibabel", "packaging")]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--dest", PACK / "wheels", *wanted], check=True)
    data = Path(os.environ["LIMN_DATA"])
    necks = add_cases(data / "openkbp-neck", NECKS, LIMIT - used())
    hearts = add_cases(data / "msd-heart", 13, LIMIT - used())
    return f"{hearts} hearts and {necks} necks"


def main(environment: Path, collections: Path | None = None) -> None:
    shutil.rmtree(PACK, ignore_errors=True)
    for part in ("include/nlohmann", "share/cmake/nlohmann_json"):
        shutil.copytree(environment / part, PACK / part)
    shutil.copyfile(environment / "include/xxhash.h", PACK / "include/xxhash.h")
    if collections:
        pack_anatomies(ROOT / "build/cpu/tests/limn-gpu-pack", collections, ANATOMIES)
    content = f"the anatomies of {collections}" if collections else pack_for_proof()
    print(f"{PACK} holds {content}. With the checkout that is {used() / 2**20:.1f} MiB.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
