"""Exports in ONNX Runtime, and the manual's way to use one."""

import json
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import onnxruntime
import pytest
import stock
import torch
from support import ONE_THREAD, Balls, dice, load, save

from tests.peers import nnunet_folders

EXAMPLE = Path(__file__).resolve().parents[3] / "docs/examples/segment.py"


def exported(limn, source, folder, *options):
    limn("model", "import", source, "--out", folder / "m.safetensors", *options)
    limn("model", "export", folder / "m.safetensors", "--out", folder / "m.onnx")
    return onnxruntime.InferenceSession(folder / "m.onnx")


def assert_same_logits(session, network, channels):
    for shape in ((1, channels, 16, 16, 16), (2, channels, 24, 16, 32)):
        inputs = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        with torch.no_grad():
            assert session.run(None, {"image": inputs.numpy()})[0] == pytest.approx(network(inputs).numpy(), abs=1e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: stock.dynunet(1, 2),
        lambda: stock.segresnet(1, 2),
        lambda: stock.unet(1, 2, (8, 16, 24)),
        lambda: stock.unet(1, 2, (8, 16, 24), norm="batch", num_res_units=0),
    ],
)
def test_monais_networks(limn, tmp_path, make):
    torch.save((network := make()).state_dict(), tmp_path / "m.pt")
    session = exported(limn, tmp_path / "m.pt", tmp_path, "--labels", "background=0,organ=1", "--prompts", "none")
    assert_same_logits(session, network, 1)


@pytest.mark.parametrize("blocks", [(), (1, 2, 1)])
def test_nnunets_networks(limn, tmp_path, blocks):
    plans = nnunet_folders.plans_of(blocks=blocks)
    folder = nnunet_folders.write_folder(tmp_path / "trained", plans, nnunet_folders.dataset_of(3))
    network = nnunet_folders.random_network(plans, "3d_fullres", 1, 4, 0).eval()
    assert_same_logits(exported(limn, folder, tmp_path), lambda inputs: network(inputs)[0], 1)


def test_a_2d_network_of_monais_is_refused_as_that(limn, tmp_path):
    torch.save(stock.UNet(2, 1, 2, (8, 16), (2,)).state_dict(), tmp_path / "m.pt")
    assert "2D" in limn("model", "import", tmp_path / "m.pt", "--out", tmp_path / "m.safetensors", status=1).stderr


def assert_example_is_limn(limn, model, image, folder, ending):
    limn("model", "export", model, "--out", folder / f"m.{ending}")
    subprocess.run([sys.executable, EXAMPLE, folder / f"m.{ending}", image, folder / "theirs.nii"], check=True)
    limn("segment", image, "--model", model, "--out", folder / "ours.nii", *ONE_THREAD)
    ours, theirs = (load(folder / name, nib.load(image).affine) for name in ("ours.nii", "theirs.nii"))
    assert ours.any()
    # Limn computes in bfloat16 where the processor has it.
    exact = json.loads(limn("doctor", "--json", "--device", "cpu").stdout)["convolution"]["precision"] == "float32"
    assert np.count_nonzero(ours != theirs) <= (0.002 if exact else 0.03) * np.count_nonzero(ours)
    return ours


@pytest.mark.parametrize(("ending", "copies"), [("onnx", (1, 1, 1)), ("onnx", (3, 1, 2)), ("pt", (1, 2, 1))])
def test_the_manuals_example_gives_limns_labels(limn, trained, tmp_path, ending, copies):
    values, truth = (np.tile(one, copies) for one in Balls.case(9))
    found = assert_example_is_limn(limn, trained, save(tmp_path / "a.nii", values, Balls.AFFINE), tmp_path, ending)
    assert dice(found > 0, truth > 0) > 0.7


def test_the_manuals_example_refines_and_leaves_strays_out(limn, trained, tmp_path):
    content = trained.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    model = json.loads(header["__metadata__"]["limn"])
    model["preprocessing"] |= {"spacing_mm": [1.4] * 3, "refinements": [{"spacing_mm": [0.9] * 3, "classes": [1]}]}
    text = json.dumps(header | {"__metadata__": {"limn": json.dumps(model)}}).encode()
    (tmp_path / "m.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + content[end:])
    values = np.random.default_rng(0).normal(300, 15, (70, 22, 20)).astype(np.float32)
    values[:16, :18, :15] = Balls.case(9)[0]
    values[60:64, 8:12, 8:12] = 500
    found = assert_example_is_limn(
        limn, tmp_path / "m.safetensors", save(tmp_path / "a.nii", values, Balls.AFFINE), tmp_path, "onnx"
    )
    assert model["labels"][0]["most_pieces"] == 1 and not (found[50:] == Balls.BRIGHT).any()
