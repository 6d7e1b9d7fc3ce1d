"""What prompts do with the real starter model, and with a trained one."""

import itertools

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support import Balls, dice, ellipsoid, save, session

LABELS = {"a": 3, "b": 400}
SHAPE, SPACING = (72, 64, 40), (1.0, 1.0, 1.5)
CENTRE = [30, 34, 18]


def organ(centre=CENTRE, radii_mm=(16, 12, 14)):
    return ellipsoid(SHAPE, SPACING, centre, radii_mm)


def scan_of(truth, noise=10):
    """A plain CT: structures 100 HU above their surroundings, a little blurred."""
    blurred = ndimage.gaussian_filter(100.0 * truth, 0.5)
    return (blurred + np.random.default_rng(0).normal(20, noise, truth.shape)).astype(np.float32)


def pieces(region):
    return ndimage.label(region, np.ones((3, 3, 3)))[1]


@pytest.fixture(scope="module")
def starter(limn):
    with session(limn) as ask:
        yield ask


@pytest.fixture
def opened(starter, tmp_path):
    def open_scan(image, mask=None, spacing=SPACING, turn=(0, 0, 0), ask=starter, labels=LABELS):
        affine = nib.affines.from_matvec(Rotation.from_euler("xyz", turn, degrees=True).as_matrix() * spacing)
        files = {"image": image} | ({} if mask is None else {"mask": mask.astype(np.uint16)})
        paths = {name: save(tmp_path / f"{name}.nii", values, affine) for name, values in files.items()}
        ask("open", labels=labels, **paths)
        return ask

    return open_scan


def test_a_click_on_a_full_size_scan_fills_a_missed_lesion_voxel_by_voxel(opened, tmp_path):
    shape, spacing, corner = (512, 512, 600), (0.8, 0.8, 1.0), np.array([390, 101, 503])
    near = tuple(slice(at, at + 40) for at in corner)
    lesion = ellipsoid((40, 40, 40), spacing, (20, 20, 20), 5)
    image = np.full(shape, 20, np.int16, order="F")
    image[near] = scan_of(lesion)
    ask = opened(image, spacing=spacing)
    changed = ask("click", label="a", voxel=(corner + 20).tolist())["changed"]
    mask = ask.mask(tmp_path)
    assert mask[tuple(corner + 20)] == 3 and np.count_nonzero(mask[near]) == changed == np.count_nonzero(mask)
    assert dice(mask[near] == 3, lesion) > 0.85
    for file in tmp_path.glob("*.nii"):
        file.unlink()


def test_an_exclude_click_removes_a_false_positive_and_adds_nothing(opened, tmp_path):
    truth, wrong = organ(), organ([50, 34, 18], 7) & ~organ()
    start = 3 * (wrong | (truth & ~organ([18, 34, 18], 6)))  # It also misses a piece, which must stay missed.
    ask = opened(scan_of(truth), start)
    ask("click", label="a", voxel=[52, 34, 18], include=False)
    mask = ask.mask(tmp_path)
    assert mask[52, 34, 18] == 0 and not mask[start == 0].any() and pieces(mask != start) == 1
    assert np.mean(mask[wrong] == 0) > 0.8 and np.mean(mask[truth] != start[truth]) < 0.03


@pytest.mark.parametrize(("slices", "thickness"), [(1, 1.0), (2, 1.0), (1, 2.0), (1, 3.0)])
def test_an_exclude_click_removes_a_thin_false_positive_that_stands_alone(opened, tmp_path, slices, thickness):
    spacing = (1.0, 1.0, thickness)
    truth, sheet = ellipsoid(SHAPE, spacing, (30, 34, 30 - 20 / thickness), 8), np.zeros(SHAPE, bool)
    sheet[20:44, 22:46, 30 : 30 + slices] = True
    ask = opened(scan_of(truth), 3 * (truth | sheet), spacing)
    ask("click", label="a", voxel=[32, 34, 30], include=False)
    mask = ask.mask(tmp_path) == 3
    assert mask[sheet].mean() < 0.05 and mask[truth].all()


def test_a_locked_neighbour_is_untouched_and_undo_restores_every_label(opened, tmp_path):
    a, b = organ([24, 32, 20], 12), organ([45, 32, 20], 12)
    ask = opened(scan_of(a | b), 3 * a)
    ask("lock", label="a")
    ask("click", label="b", voxel=[47, 32, 20])
    mask = ask.mask(tmp_path)
    assert np.array_equal(mask == 3, a) and dice(mask == 400, b & ~a) > 0.8
    ask("undo")
    ask("lock", label="a", on=False)
    assert ask("click", label="b", voxel=[24, 32, 20])["changed"] > 0
    ask("undo")
    assert np.array_equal(ask.mask(tmp_path), 3 * a)


def test_a_click_at_one_edge_of_a_good_mask_changes_nothing_far_away(opened, tmp_path):
    truth = organ(radii_mm=(26, 14, 14))
    start = truth & ~organ([56, 34, 18], 7) & ~organ([4, 34, 18], 7)
    ask = opened(scan_of(truth), 3 * start)
    ask("click", label="a", voxel=[53, 34, 18])
    changed = (ask.mask(tmp_path) == 3) != start
    assert pieces(changed) == 1 and not changed[:42].any()
    assert changed[truth & organ([56, 34, 18], 7)].mean() > 0.7


def test_hand_edits_survive_a_click_and_its_undo(opened, tmp_path):
    ask = opened(scan_of(organ()))
    ask("paint", label="b", voxel=[38, 34, 18], radius_mm=3)
    painted = ask.mask(tmp_path)
    ask("click", label="a", voxel=CENTRE)
    mask = ask.mask(tmp_path)
    assert np.array_equal(mask == 400, painted == 400) and dice(mask > 0, organ()) > 0.85
    ask("undo")
    assert np.array_equal(ask.mask(tmp_path), painted)


@pytest.mark.parametrize("diameter_mm", [3, 4, 5])
def test_one_click_outlines_a_small_faint_lesion(opened, tmp_path, diameter_mm):
    shape, spacing, centre = (256, 256, 60), (0.7, 0.7, 1.0), [180, 71, 33]
    lesion = ellipsoid(shape, spacing, centre, diameter_mm / 2)
    image = np.random.default_rng(0).normal(100, 15, shape) - 60 * lesion
    ask = opened(image.astype(np.int16), spacing=spacing)
    ask("click", label="a", voxel=centre)
    assert dice(ask.mask(tmp_path) == 3, lesion) > (0.7 if diameter_mm >= 4 else 0.5)


def test_other_lesions_of_the_label_far_away_do_not_change_what_a_click_outlines(opened, tmp_path):
    shape, spacing, centre = (256, 256, 60), (0.7, 0.7, 1.0), [130, 121, 33]
    lesion = ellipsoid(shape, spacing, centre, 2)
    others = ellipsoid(shape, spacing, (15, 20, 8), 4) | ellipsoid(shape, spacing, (240, 235, 52), 4)
    image = np.random.default_rng(0).normal(100, 15, shape) - 60 * (lesion | others)
    outlined = []
    for start in (None, 3 * others):
        ask = opened(image.astype(np.int16), start, spacing)
        ask("click", label="a", voxel=centre)
        outlined.append((ask.mask(tmp_path) == 3) & ~others)
    assert np.array_equal(*outlined) and dice(outlined[1], lesion) > 0.7


@pytest.mark.parametrize("model", ["starter", "trained"])
def test_all_48_axis_orders_give_one_mask(limn, request, tmp_path, model):
    image, truth = Balls.case(50)
    plain = nib.Nifti1Image(image, np.diag([0.875, 1.125, 1.5, 1]))  # Not the trained model's spacing.
    clicks = [
        ("bright", np.argwhere(truth == Balls.BRIGHT).mean(0).round(), True),
        ("bright", np.argwhere(truth == Balls.BRIGHT)[5], False),
    ]
    masks = []
    with session(limn, *(["--model", request.getfixturevalue(model)] if model == "trained" else [])) as ask:
        for axes, flips in itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)):
            stored = plain.as_reoriented(np.column_stack([axes, flips]))
            nib.save(stored, tmp_path / "image.nii")
            ask("open", image=str(tmp_path / "image.nii"), labels=Balls.labels())
            for label, voxel, include in clicks:
                there = nib.affines.apply_affine(np.linalg.inv(stored.affine) @ plain.affine, voxel).round()
                ask("click", label=label, voxel=there.tolist(), include=include)
            masks.append(nib.as_closest_canonical(nib.Nifti1Image(ask.mask(tmp_path), stored.affine)).get_fdata())
    assert [order for order, mask in enumerate(masks) if not np.array_equal(mask, masks[0])] == []
    assert len(masks) == 48 and dice(masks[0] > 0, truth == Balls.BRIGHT) > 0.5


@pytest.mark.parametrize(
    ("shape", "spacing", "turn"),
    [
        pytest.param((90, 80, 11), (0.7, 0.7, 6), (0, 0, 0), id="thick slices"),
        pytest.param((11, 90, 80), (6, 0.7, 0.7), (0, 0, 0), id="thick sagittal slices"),
        pytest.param((64, 60, 30), (1, 1, 2), (25, -35, 45), id="oblique"),
        pytest.param((64, 60, 1), (1, 1, 1), (0, 0, 0), id="one slice"),
        pytest.param((64, 60, 1), (1, 1, 8), (0, 0, 0), id="one thick slice"),
    ],
)
def test_one_click_outlines_a_plain_organ(opened, tmp_path, shape, spacing, turn):
    centre = [extent // 2 for extent in shape]
    truth = ellipsoid(shape, spacing, centre, (16, 12, 14))
    ask = opened(scan_of(truth), spacing=spacing, turn=turn)
    ask("click", label="a", voxel=centre)
    assert dice(ask.mask(tmp_path) == 3, truth) > 0.85


@pytest.mark.parametrize(("step", "radii_mm"), [(0.8, (42, 32, 37)), (3, (125, 80, 100))])
def test_one_click_zooms_out_of_an_organ_that_the_first_window_does_not_hold(opened, tmp_path, step, radii_mm):
    shape, spacing, centre = (130, 120, 110), (step,) * 3, [65, 60, 55]
    truth = ellipsoid(shape, spacing, centre, radii_mm)
    ask = opened(scan_of(truth), spacing=spacing)
    ask("click", label="a", voxel=centre)
    assert dice(ask.mask(tmp_path) == 3, truth) > 0.85


@pytest.mark.parametrize("model", ["starter", "trained"])
@pytest.mark.parametrize(("shape", "noise"), [((21, 14, 9), 0), ((21, 14, 9), 50), ((30, 1, 1), 50), ((1, 1, 1), 0)])
def test_corner_clicks_obey_where_there_is_nothing_to_see(limn, request, opened, tmp_path, model, shape, noise):
    with session(limn, *(["--model", request.getfixturevalue(model)] if model == "trained" else [])) as ask:
        opened(scan_of(np.zeros(shape), noise), ask=ask, labels=Balls.labels())
        before = ask.mask(tmp_path) > 0
        for index, corner in enumerate(sorted(set(itertools.product(*[(0, extent - 1) for extent in shape])))):
            include = index % 3 != 1
            ask("click", label="bright", voxel=corner, include=include)
            after = ask.mask(tmp_path) > 0
            assert after[corner] == include and np.all(after[after != before] == include)
            touched = after != before
            touched[corner] = True
            assert pieces(touched) == 1
            before = after


FLAT_BOX = ("box", {"points": [[13, 21, 18], [47, 47, 18]]})
DEEP_BOX = ("box", {"points": [[13, 21, 8], [47, 47, 28]]})
LASSO = ("lasso", {"points": [[round(30 + 19 * np.cos(t)), round(34 + 15 * np.sin(t)), 18] for t in np.arange(12) / 2]})
SCRIBBLE = ("scribble", {"points": [[20, 32, 18], [30, 38, 18], [40, 33, 18]]})


@pytest.mark.parametrize(
    ("do", "fields"),
    [
        SCRIBBLE,
        FLAT_BOX,
        DEEP_BOX,
        LASSO,
        ("grow", {"inside": [[[22, 34, 18], [38, 34, 18]]]}),
        ("grow", {"inside": [[[27, 34, 18], [33, 34, 18]]], "outside": [[[8, 15, 18], [52, 15, 18], [52, 52, 18]]]}),
    ],
)
def test_each_kind_of_prompt_outlines_the_organ_and_not_what_touches_it(opened, tmp_path, do, fields):
    neighbour = organ([53, 34, 18], 9) & ~organ()
    assert pieces(organ() | neighbour) == 1
    ask = opened(scan_of(organ() + 0.5 * neighbour))
    ask(do, label="a", **fields)
    mask = ask.mask(tmp_path) == 3
    assert dice(mask, organ()) > 0.85 and mask[neighbour].mean() < 0.1


@pytest.mark.parametrize(("do", "fields"), [FLAT_BOX, DEEP_BOX, LASSO])
def test_a_box_or_lasso_adds_both_missing_ends_of_a_labelled_organ(opened, tmp_path, do, fields):
    start = organ()
    start[:, :, :15] = start[:, :, 22:] = False
    ask = opened(scan_of(organ()), 3 * start)
    ask(do, label="a", **fields)
    mask = ask.mask(tmp_path) == 3
    assert mask[start].all() and dice(mask & ~start, organ() & ~start) > 0.85


def test_a_box_adds_the_rest_with_a_trained_model_too(limn, trained, opened, tmp_path):
    image, truth = Balls.case(50)
    ball = truth == Balls.BRIGHT
    voxels = np.argwhere(ball)
    start = ball & (np.indices(ball.shape)[0] <= voxels[:, 0].mean() + 1)
    with session(limn, "--model", trained) as ask:
        opened(image, Balls.BRIGHT * start, Balls.SPACING, ask=ask, labels=Balls.labels())
        ask("box", label="bright", points=[voxels.min(0).tolist(), voxels.max(0).tolist()])
        assert np.mean(ask.mask(tmp_path)[ball & ~start] == Balls.BRIGHT) > 0.7


def test_a_scribble_from_the_mask_into_a_missed_part_fills_it(opened, tmp_path):
    start = organ()
    start[36:] = False
    ask = opened(scan_of(organ()), 3 * start)
    ask(SCRIBBLE[0], label="a", **SCRIBBLE[1])
    assert dice((ask.mask(tmp_path) == 3) & ~start, organ() & ~start) > 0.85


@pytest.mark.parametrize("locked", [True, False])
def test_a_box_outlines_an_organ_around_another_label_at_its_centre(opened, tmp_path, locked):
    cyst = organ(radii_mm=5)
    ask = opened(scan_of(organ() & ~cyst), 400 * cyst)
    ask("lock", label="b", on=locked)
    ask(FLAT_BOX[0], label="a", **FLAT_BOX[1])
    mask = ask.mask(tmp_path)
    assert dice(mask == 3, organ() & ~cyst) > 0.85 and (not locked or np.array_equal(mask == 400, cyst))


@pytest.mark.parametrize("channel", [0, 1])
def test_growing_finds_the_outside_in_any_channel(opened, tmp_path, channel):
    truth = ellipsoid((30, 30, 24), SPACING, (15, 15, 12), 10)  # The scan is too small for the window to have faces.
    image = np.random.default_rng(1).normal(20, 10, (*truth.shape, 2)).astype(np.float32)
    image[..., channel] = scan_of(truth)
    ask = opened(image)
    ask("grow", label="a", inside=[[[7, 15, 12], [23, 15, 12]]])
    assert dice(ask.mask(tmp_path) == 3, truth) > 0.85


def test_an_exclude_click_on_a_loaded_mask_takes_a_leak_and_spares_the_real_organ(starter, data, tmp_path):
    image = data / "totalseg/ct_abdomen_3mm/image.nii.gz"
    labels = np.asarray(nib.load(image.with_name("label.nii.gz")).dataobj)
    random, taken = np.random.default_rng(0), []
    for value in (1, 2, 3, 4):  # The spleen, the kidneys and the gallbladder.
        truth = labels == value
        beside = np.argwhere(ndimage.binary_dilation(truth, iterations=2) & ~ndimage.binary_dilation(truth))
        for voxel in random.choice(beside, 3):
            leak = ellipsoid(truth.shape, (3, 3, 3), voxel, 15) & ~truth
            start = save(tmp_path / "start.nii", (truth | leak).astype(np.uint8), nib.load(image).affine)
            starter("open", image=str(image), mask=start, labels={"organ": 1})
            starter("click", label="organ", voxel=voxel.tolist(), include=False)
            gone = starter.mask(tmp_path) == 0
            taken.append([gone[leak].mean(), gone[truth].mean()])
    of_leak, of_organ = np.mean(taken, axis=0)
    assert of_leak > 0.8 and of_organ < 0.15


def test_one_click_outlines_a_real_kidney(starter, data, tmp_path):
    folder = data / "totalseg/ct_abdomen_3mm"
    labels = np.asarray(nib.load(folder / "label.nii.gz").dataobj)
    for value in (2, 3):  # The right kidney, and the left.
        depth = ndimage.distance_transform_edt(labels == value)
        starter("open", image=str(folder / "image.nii.gz"), labels={"kidney": 1})
        starter("click", label="kidney", voxel=[int(at) for at in np.unravel_index(depth.argmax(), depth.shape)])
        assert dice(starter.mask(tmp_path) == 1, labels == value) > 0.6
