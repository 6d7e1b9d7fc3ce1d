"""`limn register`: found and given transforms, what it writes, and what it refuses."""

import json

import dicoms
import nibabel as nib
import numpy as np
import pytest
from dicoms import decimals, item, pydicom, uid
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support import dice, load, save

SHAPE = (48, 44, 36)
PLACE = np.diag([3.0, 3, 4, 1])
"""From indices to LPS."""
TO_RAS = np.diag([-1.0, -1, 1, 1])
POINTS = np.vstack([np.indices(SHAPE).reshape(3, -1), np.ones(np.prod(SHAPE))])


def tissues(seed, shape=SHAPE):
    """Air around a body of three tissues."""
    blobs = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2.5)
    radius = sum((2 * index / side - 1) ** 2 for index, side in zip(np.indices(shape), shape, strict=True))
    return np.where(radius < 0.9, 1 + np.digitize(blobs, np.quantile(blobs, [0.4, 0.8])), 0)


def scan(classes, values):
    noise = np.random.default_rng(values[1] % 7).normal(0, 8, classes.shape)
    return (ndimage.gaussian_filter(np.array(values, float)[classes], 0.6) + noise).astype(np.float32)


BODY = tissues(1)
CT, MR = scan(BODY, [-1000, -100, 40, 500]), scan(BODY, [30, 900, 300, 100])


def move(degrees, shift, stretch=(1, 1, 1)):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([Rotation.from_rotvec(degrees, degrees=True).as_matrix() * stretch, shift])
    return matrix


def matrix_in(done):
    return np.reshape([*json.loads(done.stdout)["matrix"], 0, 0, 0, 1], (4, 4))


def worst_mm(found, truth):
    return np.linalg.norm((found - truth) @ PLACE @ POINTS[:, BODY.ravel() > 0], axis=0).max()


@pytest.fixture
def register(limn, tmp_path):
    def run(fixed, moving, place, *options, out="out.nii", **how):
        files = save(tmp_path / "ct.nii", fixed, TO_RAS @ PLACE), save(tmp_path / "mr.nii", moving, TO_RAS @ place)
        return limn("register", *files, "--out", tmp_path / out, *options, **how)

    return run


def test_recovers_a_rigid_move_between_unrelated_origins(register, tmp_path):
    truth = move([8, -9, 7], [400, -250, 1200])
    done = register(CT, MR, truth @ PLACE, "--json")
    assert worst_mm(matrix_in(done), truth) < 1
    assert np.corrcoef(load(tmp_path / "out.nii", TO_RAS @ PLACE).ravel(), MR.ravel())[0, 1] > 0.99
    assert register(CT, MR, truth @ PLACE, "--json").stdout == done.stdout

    (tmp_path / "found.json").write_text(done.stdout)
    assert "turns by 13.9 degrees" in register(CT, MR, truth @ PLACE, "--from", tmp_path / "found.json").stdout


def test_finds_a_small_scan_in_a_long_one_whose_axes_run_otherwise(register):
    long = tissues(2, (48, 44, 160))
    part = scan(long, [30, 900, 300, 100])[8:40, 6:38, 100:126][::-1].transpose(2, 0, 1)
    indices = np.array([[0, -1, 0, 39], [0, 0, 1, 6], [1, 0, 0, 100], [0, 0, 0, 1]])
    truth = move([0, 6, 5], [50, 0, -700])
    found = matrix_in(register(scan(long, [-1000, -100, 40, 500]), part, truth @ PLACE @ indices, "--json"))
    assert np.linalg.norm((found - truth) @ PLACE @ [24, 22, 113, 1]) < 1


def test_an_affine_recovers_a_stretch(register):
    truth = move([0, 5, 5], [10, 0, 0], (1.1, 0.93, 1))
    assert worst_mm(matrix_in(register(CT, MR, truth @ PLACE, "--kind", "affine", "--json")), truth) < 1.5


def test_a_start_reaches_a_turn_that_the_search_does_not(register, tmp_path):
    truth = move([0, 0, 170], [10, 0, 0])
    (tmp_path / "start.json").write_text(json.dumps({"matrix": move([0, 0, 180], [0, 0, 0])[:3].ravel().tolist()}))
    done = register(CT, MR, truth @ PLACE, "--from", tmp_path / "start.json", "--kind", "rigid", "--json")
    assert worst_mm(matrix_in(done), truth) < 1


def test_a_deformation_carries_outlines_that_no_affine_can(register, tmp_path):
    i, j, k = np.indices(SHAPE)
    bent = [i + 2.5 * np.sin(k / 5), j + 2 * np.sin(i / 7), k]
    fixed, truth = (
        ndimage.map_coordinates(CT, bent, order=1, mode="nearest"),
        ndimage.map_coordinates(BODY, bent, order=0),
    )
    outlines = save(tmp_path / "outlines.nii", 7 * (BODY == 3).astype(np.uint8), TO_RAS @ PLACE)

    def score(*options):
        done = register(fixed, MR, PLACE, "--carry", outlines, "--json", *options)
        (tmp_path / "found.json").write_text(done.stdout)
        return dice(load(tmp_path / "out.nii", TO_RAS @ PLACE) == 7, truth == 3)

    affine, deformable = score("--kind", "affine"), score("--kind", "deformable")
    assert affine < 0.82 and deformable > 0.88
    assert score("--from", tmp_path / "found.json") == pytest.approx(deformable, abs=0.002)


@pytest.mark.parametrize(
    ("moving", "cause"),
    [
        (np.full(SHAPE, 5, np.float32), "moving scan is blank"),
        (MR[:, :, 10:12], "fewer than 4 slices"),
        (np.random.default_rng(3).normal(size=SHAPE).astype(np.float32), "better than chance"),
        (scan(tissues(4, (60, 60, 50)), [30, 900, 300, 100])[12:48, 12:48, 10:40], "better than chance"),
        (np.tile(MR[20:26, 20:26], (1, 1, 20)), "overlap too little"),
    ],
    ids=["blank", "thin", "noise", "another body", "a rod"],
)
def test_a_failure_is_reported_and_writes_nothing(register, tmp_path, moving, cause):
    assert cause in register(CT, moving, PLACE, status=1).stderr
    assert not (tmp_path / "out.nii").exists()


def test_it_replaces_neither_scan(register, tmp_path):
    for name, values in (("ct.nii", CT), ("mr.nii", MR)):
        register(CT, MR, PLACE, out=name, status=1)
        assert np.array_equal(load(tmp_path / name, TO_RAS @ PLACE), values)


def test_a_real_pet_is_put_back_on_its_ct(limn, data, tmp_path):
    folder, truth = data / "sarcoma/STS_001", move([5, -8, 6], [-90, -70, 15])
    pet = nib.load(folder / "PET_image.nii.gz")
    moved = save(tmp_path / "pet.nii", pet.get_fdata(dtype=np.float32), TO_RAS @ truth @ TO_RAS @ pet.affine)
    done = limn("register", folder / "CT_image.nii.gz", moved, "--out", tmp_path / "out.nii", "--json")
    assert np.linalg.norm((matrix_in(done) - truth) @ [70, 12, -791, 1]) < pet.header.get_zooms()[0]


A, B, C = "1.2.3.10", "1.2.3.11", "1.2.3.12"
TURN = [[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
"""Takes x to y."""


def shifted(*by):
    return move([0, 0, 0], by)


def matrices(*each):
    return [item(FrameOfReferenceTransformationMatrix=decimals(matrix)) for matrix in each]


def rigid(*links):
    sequence = [
        item(FrameOfReferenceUID=frame, MatrixRegistrationSequence=[item(MatrixSequence=matrices(*each))])
        for frame, *each in links
    ]
    return item(SOPClassUID=uid.SpatialRegistrationStorage, RegistrationSequence=sequence)


def deformable(frame, vectors, size=(2, 1, 2), **more):
    grid = item(
        ImagePositionPatient=[1, 2, 3],
        ImageOrientationPatient=[0, 1, 0, 0, 0, 1],
        GridDimensions=list(size),
        GridResolution=[10.0, 20.0, 30.0],
        VectorGridData=np.array(vectors, "<f4").tobytes(),
    )
    link = item(SourceFrameOfReferenceUID=frame, DeformableRegistrationGridSequence=[grid], **more)
    return item(SOPClassUID=uid.DeformableSpatialRegistrationStorage, DeformableRegistrationSequence=[link])


@pytest.fixture
def through(limn, tmp_path):
    """Applies an object whose registered frame is A to two series that reach 100 mm around the origin."""

    def run(made, fixed, moving, **how):
        made.update({"SOPInstanceUID": "1.2.3.99", "Modality": "REG", "FrameOfReferenceUID": A})
        made.file_meta = pydicom.dataset.FileMetaDataset()
        made.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        pydicom.dcmwrite(tmp_path / "reg.dcm", made, enforce_file_format=True)
        for frame in {fixed, moving} - {folder.name for folder in tmp_path.iterdir()}:
            positions = [[-100, -100, z] for z in range(-100, 101, 50)]
            slices = dicoms.series(dicoms.noise((5, 5, 5)), positions, PixelSpacing=[50, 50], FrameOfReferenceUID=frame)
            dicoms.write(tmp_path / frame, slices)
        options = "--from", tmp_path / "reg.dcm", "--out", tmp_path / "out.nii", "--force", "--json"
        return limn("register", tmp_path / fixed, tmp_path / moving, *options, **how)

    return run


def test_a_dicom_matrix_leads_to_the_registered_frame_and_the_first_is_applied_first(through):
    made = rigid((A, np.eye(4)), (B, shifted(10, 0, 0), TURN), (C, shifted(0, 0, 5)))
    # (1, 2, 3) of B is shifted to (11, 2, 3), and turned to (-2, 11, 3) of A. That is (-2, 11, -2) of C.
    points = {A: [-2, 11, 3, 1], B: [1, 2, 3, 1], C: [-2, 11, -2, 1]}
    for fixed, moving in (A, B), (B, A), (B, C), (B, B):
        assert matrix_in(through(made, fixed, moving)) @ points[fixed] == pytest.approx(points[moving])


@pytest.mark.parametrize("source", [B, A], ids=["another frame", "the same frame"])
def test_a_dicom_deformation_lies_between_its_two_matrices(through, source):
    around = {
        "PreDeformationMatrixRegistrationSequence": matrices(shifted(10, 0, 0)),
        "PostDeformationMatrixRegistrationSequence": matrices(TURN),
    }
    made = deformable(source, [[1, 0, 0], [0, 2, 0], [0, 0, 3], [np.nan] * 3], **around)
    said = json.loads(through(made, A, source).stdout)
    assert said["matrix"] == [0, -1, 0, 0, 1, 0, 0, 10, 0, 0, 1, 0]
    assert said["field"] == {
        "size": [2, 1, 2],
        "matrix": [0, 0, 30, 1, 10, 0, 0, 2, 0, 20, 0, 3],
        "hundredths": [0, -200, 0, 0, 100, 0, 0, 0, 0, 0, 300, 0],
    }


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        (rigid((C, TURN)), "does not link"),
        (rigid((B, TURN), (B, np.eye(4))), "in several ways"),
        (rigid((B, np.diag([1, 1, 0, 1]))), "flattens space"),
        (rigid((B, np.transpose(shifted(1, 2, 3)))), "end in 0, 0, 0, 1"),
        (rigid((B,)), "has no matrix"),
        (rigid((B, shifted(900, 0, 0))), "lies nowhere within"),
        (deformable(B, np.zeros((4, 3))), "leads the other way"),
        (deformable(B, np.zeros((4, 3)), (60000, 60000, 60000)), "one vector for each node"),
        (deformable(B, np.full((4, 3), np.inf)), "many metres"),
        (item(SOPClassUID=uid.RTPlanStorage), "no spatial registration"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_dicom_registration_that_cannot_serve_is_refused(through, made, cause):
    assert cause in through(made, B, A, status=1).stderr


@pytest.mark.parametrize("seed", range(8))
def test_a_real_pet_that_fits_an_mr_in_several_places_is_refused(limn, data, tmp_path, seed):
    """The thigh has no landmark that both show, and lay otherwise in the MR."""
    folder, random = data / "sarcoma/STS_001", np.random.default_rng(seed)
    pet = nib.load(folder / "PET_image.nii.gz")
    turn = move(random.uniform(-9, 9, 3), [0, 0, 0])
    moved = save(tmp_path / "pet.nii", pet.get_fdata(dtype=np.float32), turn @ pet.affine)
    done = limn("register", folder / "MR_T1_image.nii.gz", moved, "--out", tmp_path / "out.nii", status=1)
    assert "better than chance" in done.stderr
