"""`limn model info`, and the model file as another program would read it."""

import json
import math
import struct
from pathlib import Path

import numpy as np
import pytest


def read_safetensors(path):
    """By the format's specification: the tensors must fill the file, with no gap and no overlap."""
    content = Path(path).read_bytes()
    (length,) = struct.unpack_from("<Q", content)
    header, data = json.loads(content[8 : 8 + length].decode()), content[8 + length :]
    metadata = header.pop("__metadata__")
    assert all(isinstance(value, str) for value in metadata.values())
    tensors, reached = {}, 0
    for name, entry in sorted(header.items(), key=lambda item: item[1]["data_offsets"]):
        assert entry["data_offsets"][0] == reached
        kind = np.dtype({"F32": "<f4", "F16": "<f2"}[entry["dtype"]])
        tensors[name] = np.frombuffer(data, kind, math.prod(entry["shape"]), reached).reshape(entry["shape"])
        reached += tensors[name].nbytes
        assert entry["data_offsets"][1] == reached
    assert reached == len(data)
    return json.loads(metadata["limn"]), tensors


def write_safetensors(path, description, tensors):
    header, data = {"__metadata__": {"limn": json.dumps(description)}}, b""
    for name, values in reversed(tensors.items()):
        offsets = [len(data), len(data) + 4 * values.size]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
        data += values.astype("<f4").tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)
    return path


@pytest.fixture
def starter(limn):
    return Path(limn.path).parents[1] / "share/limn/starter.safetensors"


@pytest.mark.parametrize("which", ["trained", "starter"])
def test_the_file_is_safetensors_and_info_tells_what_it_holds(limn, request, which):
    path = request.getfixturevalue(which)
    description, tensors = read_safetensors(path)
    description["architecture"].setdefault("prompts", "limn")
    parameters = sum(values.size for values in tensors.values())
    assert json.loads(limn("model", "info", path, "--json").stdout) == description | {"parameters": parameters}
    assert all(np.isfinite(values).all() and values.any() for values in tensors.values())


def test_info_reads_well(limn, trained):
    text = limn("model", "info", trained).stdout
    for part in ("bright = 5, validation Dice ", "dark = 300", "at 1 x 1 x 1.25 mm", "steps of the study recipe"):
        assert part in text


def test_info_says_what_each_channel_takes(limn, trained, tmp_path):
    description, tensors = read_safetensors(trained)
    for (name, modality, units), said in {
        ("CT", "CT", "hounsfield"): "CT, in HU",
        ("T2", "MR", "magnitude"): "T2, MR",
    }.items():
        description["inputs"] = [{"name": name, "modality": modality, "units": units}]
        model = write_safetensors(tmp_path / f"{name}.safetensors", description, tensors)
        assert f"Channels   1: {said}\n" in limn("model", "info", model).stdout


def test_the_starter_is_small_free_and_the_default(limn, starter):
    model = json.loads(limn("model", "info", "--json").stdout)
    assert (model["recipe"], model["labels"], model["licence"]) == ("starter", [], "Apache-2.0")
    assert starter.stat().st_size <= 8e6
    assert "any, from clicks" in limn("model", "info").stdout


def test_a_model_says_nothing_of_its_cases(trained):
    description = json.dumps(read_safetensors(trained)[0])
    assert trained.parent.name not in description and ".nii" not in description


def test_another_writers_file_is_read(limn, trained, tmp_path):
    copy = write_safetensors(tmp_path / "copy.safetensors", *read_safetensors(trained))
    assert limn("model", "info", copy).stdout == limn("model", "info", trained).stdout


def test_a_bad_file_gets_one_line_with_its_name_and_fault(limn, trained, tmp_path):
    description, tensors = read_safetensors(trained)
    bad = tmp_path / "bad.safetensors"

    def refusal():
        done = limn("model", "info", bad, status=1)
        assert not done.stdout and done.stderr.count("\n") == 1 and bad.name in done.stderr
        return done.stderr

    assert "cannot be read" in refusal()
    bad.write_bytes(trained.read_bytes()[:-1])
    assert "cut short" in refusal()
    write_safetensors(bad, description | {"format": 1000}, tensors)
    assert "newer Limn" in refusal()
    write_safetensors(bad, description | {"labels": description["labels"][:1]}, tensors)
    assert "head.weight has the shape" in refusal()
    write_safetensors(bad, description, tensors | {"stem.bias": tensors["stem.bias"] * np.nan})
    assert "not numbers" in refusal()
