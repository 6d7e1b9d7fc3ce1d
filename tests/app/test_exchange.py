"""Models and segmentations that come into a session from files, and segmentations that leave it."""

import numpy as np
from support import Balls, dice, load, save, session


def test_an_imported_model_becomes_the_studys_live_version(limn, trained, tmp_path):
    study = Balls.study(tmp_path / "study", 0, unlabelled=1)
    with session(limn) as script:
        script("open", study=str(study), case="c0", labels={"other": Balls.BRIGHT})
        assert "missing.pt" in script("import_model", ok=False, path=str(tmp_path / "missing.pt"))["error"]
        assert script("status")["versions"] == []
        script("import_model", path=str(trained))
    with session(limn) as script:
        script("open", study=str(study), case="c0")
        assert [version["promoted"] for version in script("status")["versions"]] == [True]
        script("propose")
        script("save", path=str(tmp_path / "out.nii"))
    found, truth = load(tmp_path / "out.nii", Balls.AFFINE), Balls.case(0)[1]
    assert dice(found == Balls.DARK, truth == Balls.DARK) > 0.8
    assert dice((found > 0) & (found != Balls.DARK), truth == Balls.BRIGHT) > 0.8 and Balls.BRIGHT not in found


def test_a_segmentation_travels_by_name_and_is_one_undo_step(limn, tmp_path):
    image, truth = Balls.case(0)
    scan, file = save(tmp_path / "scan.nii", image, Balls.AFFINE), str(tmp_path / "balls.seg.nrrd")
    with session(limn) as script:
        script("open", image=scan, mask=save(tmp_path / "mask.nii", truth, Balls.AFFINE), labels=Balls.labels())
        script("export", path=file)
        assert "image itself" in script("export", ok=False, path=scan)["error"]

        script("open", image=scan, labels={"dark": 1, "bright": 2, "mine": 3})
        script("paint", label="mine", voxel=[0, 0, 0], radius_mm=1)
        before = script.mask(tmp_path)
        script("import", path=file)
        assert np.array_equal(script.mask(tmp_path), before + (truth == Balls.DARK) + 2 * (truth == Balls.BRIGHT))
        script("undo")
        assert np.array_equal(script.mask(tmp_path), before)


def test_a_label_that_files_know_by_name_can_be_renamed(limn, tmp_path):
    study = Balls.study(tmp_path / "study", 1, unlabelled=1)
    (study / "labels/final/c0.ctbl").write_text("5 bright 1 2 3 255\n300 dark 4 5 6 255\n")
    for renames in (True, False):
        with session(limn) as script:
            script("open", study=str(study), case="c1")
            if renames:
                script("rename_label", label="dark", name="dim")
            script("open", study=str(study), case="c0")
            assert script("measure")["measures"]["dim"]["voxels"] == np.sum(Balls.case(0)[1] == Balls.DARK)


def test_a_slip_keeps_what_can_be_redone_and_a_corrected_case_comes_up_again(limn, tmp_path):
    with session(limn) as script:
        script("open", study=str(Balls.study(tmp_path / "study", 1, unlabelled=1)), case="c0", labels=Balls.labels())
        painted = script("paint", label="dark", voxel=[0, 0, 0], radius_mm=1)["changed"]
        script("undo")
        assert script("paint", label="dark", voxel=[0, 0, 0], radius_mm=1, erase=True)["changed"] == 0
        assert script("redo")["changed"] == painted > 0
        script("open", study=str(tmp_path / "study"), case="c1")
        assert script("submit", next=True)["case"] == "c0"
