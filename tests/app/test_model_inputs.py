"""A model is given only scans of its own kind, with their channels in its own order."""

import json
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from support import ONE_THREAD, Balls, dice, ellipsoid, load, save, session

SHAPE, AFFINE = (20, 16, 16), np.diag([2.0, 2, 2, 1])
RELEASED = Path(__file__).parent.parent / "released/0.1"


def ball(centre, radius):
    return ellipsoid(SHAPE, (1, 1, 1), centre, radius)


def case(seed, kind):
    """A body in air, with an organ."""
    random = np.random.default_rng(seed)
    organ, body = ball(random.uniform((9, 7, 7), (11, 9, 9)), 3.5), ball((9.5, 7.5, 7.5), 9)
    levels = {"CT": (130, 30, -1000), "MR": (700, 400, 0), "ADC": (100, 400, 0)}[kind]
    image = np.select([organ, body], levels[:2], levels[2]) + random.normal(0, 12, SHAPE)
    return (image if kind == "CT" else np.abs(image)).astype(np.float32), organ


def nnunet(folder, cases, channels, labels=None):
    for number, (images, truth) in enumerate(cases):
        for channel, image in enumerate(images):
            save(folder / f"imagesTr/c{number}_{channel:04}.nii", image, AFFINE)
        save(folder / f"labelsTr/c{number}.nii", truth.astype(np.uint8), AFFINE)
    described = {"channel_names": dict(enumerate(channels)), "labels": {"background": 0} | (labels or {"organ": 1})}
    (folder / "dataset.json").write_text(json.dumps(described | {"file_ending": ".nii"}))
    return folder


def scans(kinds):
    return [([case(seed, kind)[0]], case(seed, kind)[1]) for seed, kind in enumerate(kinds)]


def info(limn, model):
    return json.loads(limn("model", "info", model, "--json").stdout)


@pytest.fixture(scope="module")
def train(limn, tmp_path_factory):
    def run(dataset, *options, steps=1, model=None, status=0):
        folder = tmp_path_factory.mktemp("model")
        recipe = json.loads(limn("recipe", "study").stdout) | {"epoch_steps": steps}
        recipe["model"] |= model or {}
        (folder / "recipe.json").write_text(json.dumps(recipe))
        own = ("--recipe", folder / "recipe.json", "--epochs", 1, "--seed", 1, "--validation", 0, *ONE_THREAD)
        done = limn("train", dataset, "--out", folder / "m.safetensors", *own, *options, status=status)
        assert (folder / "m.safetensors").exists() == (status == 0)
        return done.stderr if status else folder / "m.safetensors"

    return run


@pytest.fixture(scope="module")
def ct_model(train, tmp_path_factory):
    return train(nnunet(tmp_path_factory.mktemp("ct"), scans(["CT"] * 3), ["zscore"]))


@pytest.fixture
def segment(limn, tmp_path_factory):
    def run(model, image, status=0):
        folder = tmp_path_factory.mktemp("scan")
        source = image if isinstance(image, Path) else save(folder / "scan.nii", image, AFFINE)
        done = limn("segment", source, "--model", model, "--out", folder / "out.nii", *ONE_THREAD, status=status)
        assert (folder / "out.nii").exists() == (status == 0)
        return done.stderr if status else np.asarray(nib.load(folder / "out.nii").dataobj) > 0

    return run


def test_a_ct_model_stops_on_anything_but_hounsfield_units(limn, ct_model, segment):
    assert info(limn, ct_model)["inputs"][0]["modality"] == "CT"
    ct = case(9, "CT")[0]
    segment(ct_model, ct)
    for other in (case(9, "MR")[0], ct + 1024, np.clip((ct + 160) / 400, 0, 1), (ct - ct.mean()) / ct.std()):
        assert "scan.nii: The scan " in segment(ct_model, other, status=1)


def test_real_scans_are_told_apart(limn, data, ct_model, trained):
    cts = ["totalseg/ct_dicom/series", "slicer-chest/CTChest4.nrrd", "openkbp-neck/imagesTr/kbp_020.nii.gz"]
    cts += ["sarcoma/STS_002/CT_image.nii.gz", "totalseg/ct_abdomen_3mm/image.nii.gz"]
    others = ["sarcoma/STS_002/MR_T1_image.nii.gz", "sarcoma/STS_002/PET_image.nii.gz"]
    others += ["msd-hippocampus/imagesTr/hippocampus_001.nii.gz", "msd-heart/imagesTr/la_003.nii.gz"]
    for model, own in ((ct_model, cts), (trained, others)):
        with session(limn, "--model", model) as ask:
            for scan in cts + others:
                ask("open", image=str(data / scan))
                assert ask("status")["can_propose"] == (scan in own), scan


def test_on_a_foreign_scan_nothing_is_proposed_or_scored_and_clicks_still_work(limn, ct_model, tmp_path):
    image, organ = case(9, "MR")
    with session(limn, "--model", ct_model) as ask:
        replies = [ask("open", image=save(tmp_path / "mr.nii", image, AFFINE)), ask("propose", ok=False)]
        replies.append(ask("click", label="organ", voxel=np.argwhere(organ).mean(0).round().astype(int).tolist()))
        assert "Hounsfield" in replies[1]["error"] and "the starter model answers clicks" in str(replies)
        assert dice(ask.mask(tmp_path) == 1, organ) > 0.8
    said = limn("evaluate", nnunet(tmp_path / "set", scans(["MR"]), ["T2"]), "--model", ct_model, status=1).stderr
    assert "c0_0000.nii: The scan is MR, and the model is for CT." in said


@pytest.mark.parametrize(("usual", "odd", "name"), [("CT", "MR", "CT"), ("MR", "CT", "MRI"), ("CT", "MR", "image")])
def test_training_stops_on_a_scan_that_does_not_belong(train, tmp_path, usual, odd, name):
    dataset = nnunet(tmp_path, scans([odd, usual, usual]), [name])
    for _ in ("read", "cached"):
        assert "c0_0000.nii: does not belong" in train(dataset, status=1)
    train(dataset, model={"intensity": "per-scan"})


def test_the_dataset_names_the_modality(limn, train, tmp_path):
    cropped = [([np.maximum(image, 20)], truth) for (image,), truth in scans(["CT"] * 2)]
    for name, intensity in (("CT", "fixed"), ("T1", "per-scan")):
        model = train(nnunet(tmp_path / name, cropped, [name]))
        assert info(limn, model)["preprocessing"]["intensity"] == intensity


def test_stray_voxels_and_brightness_do_not_change_an_mr(train, segment, tmp_path):
    cases = scans(["MR"] * 4)
    for (image,), _ in cases:
        image[0, 0, 0] = -200
    model, (image, organ) = train(nnunet(tmp_path, cases, ["image"]), steps=60), case(9, "MR")
    image *= 3
    image[0, 0, :4] = 32500, -32767, 1e7, -32000
    assert dice(segment(model, image), organ) > 0.85


def test_channels_are_matched_by_name(limn, train, segment, tmp_path):
    def dataset(names, seeds):
        kinds = ["ADC" if name == "ADC" else "MR" for name in names]
        cases = [([case(seed, kind)[0] for kind in kinds], case(seed, "MR")[1]) for seed in seeds]
        return nnunet(tmp_path / "-".join(names), cases, names)

    model = train(dataset(["T2", "ADC"], range(4)), steps=60)
    expected = segment(model, np.stack([case(9, "MR")[0], case(9, "ADC")[0]], -1))
    assert dice(expected, case(9, "MR")[1]) > 0.85
    for names in (["ADC", "t2w"], ["DWI", "ADC", "T2"]):
        assert np.array_equal(segment(model, dataset(names, [9]) / "imagesTr/c0_0000.nii"), expected)
    swapped = tmp_path / "ADC-t2w"
    scores = json.loads(limn("evaluate", swapped, "--model", model, "--clicks", 0, "--json", *ONE_THREAD).stdout)
    assert scores["results"][0]["dice"] == pytest.approx(dice(expected, case(9, "MR")[1]))
    tuned = train(swapped, "--init", model, "--lr", 1e-9)
    assert dice(segment(tuned, swapped / "imagesTr/c0_0000.nii"), expected) > 0.99
    assert '"T2", "DWI"' in segment(model, dataset(["T2", "DWI"], [9]) / "imagesTr/c0_0000.nii", status=1)


def test_one_of_two_like_organs_is_learned_by_its_side(train, segment, tmp_path):
    def twins(seed):
        random = np.random.default_rng(seed)
        one, other = (ball((x, *random.uniform(6, 10, 2)), 3.5) for x in (4, 15))
        return [(np.where(one | other, 700, 300) + random.normal(0, 12, SHAPE)).astype(np.float32)], one

    model = train(nnunet(tmp_path, map(twins, range(5)), ["T1"], {"Niere": 1}), steps=160)
    assert dice(segment(model, twins(9)[0][0]), twins(9)[1]) > 0.85


def test_what_is_drawn_where_the_scan_has_no_data_is_neither_learned_nor_scored(limn, train, tmp_path):
    def dataset(name, drawn):
        cases = scans(["MR"] * 2)
        for (image,), truth in cases:
            image[:, :, :3] = np.nan
            truth[:, :, :3] = False
            truth[2:18, 2:14, :3] = drawn
        return nnunet(tmp_path / name, cases, ["T1"])

    drawn, undrawn = dataset("drawn", True), dataset("undrawn", False)
    model = train(drawn, steps=60)
    options = ("--model", model, "--clicks", 0, "--json", *ONE_THREAD)
    scores = [json.loads(limn("evaluate", each, *options).stdout)["results"] for each in (drawn, undrawn)]
    assert scores[0] == scores[1] and scores[0][0]["dice"] > 0.85
    limn("segment", drawn / "imagesTr/c0_0000.nii", "--model", model, "--out", tmp_path / "out.nii", *ONE_THREAD)
    assert load(tmp_path / "out.nii", AFFINE)[:, :, :3].mean() < 0.1


def without_voxel_size(path, image):
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {' '.join(map(str, SHAPE))}\nencoding: raw\nendian: little\n\n"
    )
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(header.encode() + image.astype("<f4").tobytes("F"))
    return path


def test_a_scan_with_no_voxel_size_goes_only_to_a_model_of_such_scans(train, ct_model, segment, tmp_path):
    for seed in range(2):
        image, organ = case(seed, "CT")
        scan = without_voxel_size(tmp_path / f"imagesTr/c{seed}_0000.nrrd", image)
        without_voxel_size(tmp_path / f"labelsTr/c{seed}.nrrd", organ)
    described = {"channel_names": {0: "CT"}, "labels": {"background": 0, "organ": 1}, "file_ending": ".nrrd"}
    (tmp_path / "dataset.json").write_text(json.dumps(described))
    assert "c1_0000.nrrd: The scan gives no voxel size" in segment(ct_model, scan, status=1)
    segment(train(tmp_path), scan)
    scan.with_suffix(".json").write_text('{"spacing": [2, 2, 2]}')
    segment(ct_model, scan)
    (tmp_path / "labelsTr/c1.json").write_text('{"spacing": [2, 2, 2]}')  # Neither volume changes, and both are cached.
    assert "c0_0000.nrrd: does not belong" in train(tmp_path, status=1)


def test_a_model_of_the_first_release_takes_ct_that_it_took_for_mr(segment, tmp_path):
    content = (RELEASED / "model.safetensors").read_bytes()
    model = tmp_path / "m.safetensors"
    model.write_bytes(content.replace(rb"recipe.json\"", rb"study\"      "))
    image, organ = case(9, "CT")
    dataset = nnunet(tmp_path / "set", [([np.clip(image, -100, 240)], organ)], ["CT"])
    segment(model, dataset / "imagesTr/c0_0000.nii")
    assert "Hounsfield" in segment(model, image, status=1)
    image[:2] = -32768
    segment(model, image)


def test_a_ct_window_is_not_trained_on_mr(limn, tmp_path):
    options = ("--recipe", "deepedit", "--out", tmp_path / "m.safetensors", *ONE_THREAD)
    assert "window for CT" in limn("train", Balls.dataset(tmp_path, 2), *options, status=1).stderr


@pytest.mark.parametrize(
    "setting",
    [{"network": "dynunet"}, {"prompts": "none"}, {"patch": 64}, {"spacing_mm": 3}, {"intensity": "nonzero"}],
    ids=lambda setting: next(iter(setting)),
)
def test_what_a_parent_rules_out_is_refused(train, trained, setting):
    assert f"model.{next(iter(setting))}" in train(trained.parent, "--init", trained, model=setting, status=1)


def test_a_parent_is_never_passed_over(limn, train, trained, ct_model, tmp_path):
    starter = Path(limn.path).parents[1] / "share/limn/starter.safetensors"
    assert "model.network" in train(trained.parent, "--init", starter, model={"network": "unet"}, status=1)
    train(trained.parent, "--init", trained, model={"spacing_mm": info(limn, trained)["preprocessing"]["spacing_mm"]})
    shutil.copy(f"{trained}.checkpoint", tmp_path / "m.safetensors.checkpoint")
    resume = ("train", trained.parent, "--out", tmp_path / "m.safetensors", "--resume")
    assert "did not start from" in limn(*resume, "--init", ct_model, status=1).stderr
    assert "is not a unet" in limn(*resume, "--network", "unet", status=1).stderr


def test_evaluate_scores_a_datasets_regions(limn, train, tmp_path):
    def nested(seed):
        image, organ = case(seed, "MR")
        core = ball(np.argwhere(organ).mean(0), 2)
        return [image + 300 * core.astype(np.float32)], organ * 1 + core

    dataset = nnunet(tmp_path / "set", map(nested, range(2)), ["T1"], {"whole": [1, 2], "core": 2})
    model = train(dataset, steps=30)
    limn("segment", dataset / "imagesTr/c0_0000.nii", "--model", model, "--out", tmp_path / "out.nii", *ONE_THREAD)
    found, truth = load(tmp_path / "out.nii", AFFINE), nested(0)[1]

    def scores(*options):
        done = limn("evaluate", dataset, "--model", model, "--clicks", 0, "--json", *options, *ONE_THREAD)
        return {name: own["dice"] for name, own in json.loads(done.stdout)["per_case"]["c0"][0]["labels"].items()}

    expected = {"whole": dice(found > 0, truth > 0), "core": dice(found == 2, truth == 2)}
    assert scores() == pytest.approx(expected) and expected["whole"] > 0.5
    assert scores("--labels", "Whole") == pytest.approx({"whole": expected["whole"]})


@pytest.mark.parametrize("ending", ["", ".checkpoint"])
def test_a_damaged_model_or_checkpoint_is_refused(limn, trained, tmp_path, ending):
    content, damaged = Path(f"{trained}{ending}").read_bytes(), tmp_path / f"m.safetensors{ending}"
    damaged.write_bytes(content[:-4000] + bytes(4000))
    options = ("--resume",) if ending else ("--init", damaged)
    done = limn("train", trained.parent, "--out", tmp_path / "m.safetensors", *options, status=1)
    assert f"{damaged}: is damaged" in done.stderr


def test_a_model_of_the_first_release_keeps_its_normalisation_and_shows_damage(limn, tmp_path):
    found = info(limn, RELEASED / "model.safetensors")
    assert found["format"] == 1 and "robust" not in found["preprocessing"]
    content = bytearray((RELEASED / "model.safetensors").read_bytes())
    content[-1000] ^= 1
    (tmp_path / "m.safetensors").write_bytes(content)
    assert "is damaged" in limn("model", "info", tmp_path / "m.safetensors", status=1).stderr


def test_a_files_ending_is_never_a_lie(limn, trained, tmp_path):
    for name in ("m.engine", "m.safetensors", "m"):
        assert "only as TorchScript" in limn("model", "export", trained, "--out", tmp_path / name, status=1).stderr
    for name in ("m.onnx", "m.PT", "m.nii.gz"):
        for command in (("train", trained.parent), ("model", "import", trained)):
            assert "is a safetensors file" in limn(*command, "--out", tmp_path / name, status=1).stderr
    assert not list(tmp_path.iterdir())
