"""The hand tools and the overwrite rule, through `limn script`, against SciPy and plain arithmetic."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage
from support import dice, ellipsoid, load, save, session

SHAPE, SPACING = (34, 29, 16), np.array([0.75, 1.0, 2.0])
TURN = np.array([[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, -1]])
AFFINE = np.block([[TURN * SPACING, np.array([[4.0], [-30], [12]])], [np.zeros((1, 3)), np.ones((1, 1))]])
LABELS = {"a": 1, "b": 2, "c": 300}
IMAGE = np.rint(1000 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=SHAPE), 1.5)).astype(np.int16)
EVERY_NEIGHBOUR = np.ones((3, 3, 3))


def blobs(seed):
    """Ragged and hollow, and cut by every side of the volume."""
    random = np.random.default_rng(seed)
    mask = np.zeros(SHAPE, np.uint16)
    for value, level in ((1, 0.01), (2, 0.06), (300, 0.07)):
        mask[ndimage.gaussian_filter(random.normal(size=SHAPE), 1.8) > level] = value
    mask[random.random(SHAPE) < 0.02] = 0
    mask[random.random(SHAPE) < 0.002] = 1
    return mask


class Desk:
    def __init__(self, ask, folder):
        self.ask, self.folder = ask, folder
        self.image = save(folder / "image.nii", IMAGE, AFFINE)

    def open(self, mask):
        start = save(self.folder / "start.nii", mask.astype(np.uint16), AFFINE)
        self.ask("open", image=self.image, mask=start, labels=LABELS)
        self.ask("overwrite", mode="all")
        return mask

    def mask(self):
        return self.ask.mask(self.folder)

    def check(self, expected, do, **fields):
        """The request must change something, give exactly this, and be one undo step."""
        before = self.mask()
        reply = self.ask(do, **fields)
        assert np.array_equal(self.mask(), expected)
        assert reply["changed"] == np.count_nonzero(expected != before) > 0
        self.ask("undo")
        assert np.array_equal(self.mask(), before)
        return reply


@pytest.fixture(scope="module")
def desk(limn, tmp_path_factory):
    with session(limn) as ask:
        yield Desk(ask, tmp_path_factory.mktemp("tools"))


def within(region, mm):
    return ndimage.distance_transform_edt(~region, SPACING) <= mm


def replaced(mask, value, region):
    return np.where(region, value, np.where(mask == value, 0, mask))


def winds_around(corners, x, y):
    """By the sum of the angles under which a point sees the edges."""
    rays = [(cx - x) + 1j * (cy - y) for cx, cy in [*corners, corners[0]]]
    return np.abs(sum(np.angle(b / a) for a, b in pairwise(rays))) > np.pi


def test_the_brush_keeps_to_an_intensity_range(desk):
    mask = desk.open(blobs(0))
    line = np.zeros(SHAPE, bool)
    line[3:30, 14, 8] = True
    covered = within(line, 4.1) & (IMAGE >= -20) & (IMAGE <= 35)
    stroke = {"points": [[3, 14, 8], [29, 14, 8]], "radius_mm": 4.1, "range": [-20, 35]}
    desk.check(np.where(covered, 2, mask), "paint", label="b", **stroke)
    desk.check(np.where(covered & (mask == 1), 0, mask), "paint", label="a", erase=True, **stroke)


@pytest.mark.parametrize("axis", range(3))
def test_an_outline_fills_what_it_winds_around(desk, axis):
    mask = desk.open(blobs(1))
    index = list(np.indices(SHAPE))
    on_slice = index.pop(axis) == 7
    for seed in range(4):
        corners = np.random.default_rng(seed).uniform(-5, 36, (7, 2))
        inside = on_slice & winds_around(corners, *index)
        outline = {"axis": axis, "points": np.insert(corners, axis, 6.8, axis=1).tolist()}
        desk.check(np.where(inside, 300, mask), "fill_outline", label="c", **outline)
    desk.check(np.where(inside & (mask == 1), 0, mask), "fill_outline", label="a", erase=True, **outline)
    desk.check(np.where(inside & (IMAGE >= 0), 2, mask), "fill_outline", label="b", range=[0, 1e99], **outline)


def test_an_outline_through_centres_takes_them_in(desk):
    i, j, k = np.indices(SHAPE)
    desk.open(np.zeros(SHAPE))
    triangle = (k == 3) & (i >= 2) & (j >= 2) & (i + j <= 12)
    desk.check(triangle, "fill_outline", label="a", axis=2, points=[[2, 2, 3], [10, 2, 3], [2, 10, 3]])


@pytest.mark.parametrize("axis", range(3))
def test_between_slices_a_slanting_cone_is_found_again(desk, axis):
    index = list(np.indices(SHAPE) * SPACING[:, None, None, None])
    along = np.rint(index.pop(axis) / SPACING[axis])
    cone = (np.hypot(index[0] - 9 - along / 3, index[1] - 14) <= 5 + along / 4) & (along >= 1) & (along <= 13)
    drawn = cone & np.isin(along, [1, 8, 13])
    desk.open(drawn)
    desk.ask("fill_between", label="a")
    filled = desk.mask() == 1
    assert min(dice(filled[along == at], cone[along == at]) for at in range(1, 14)) > 0.9
    assert np.array_equal(filled & ~np.isin(along, range(2, 13)) | filled & (along == 8), drawn)


def test_between_slices_only_shapes_over_each_other_are_joined(desk):
    mask = np.zeros(SHAPE)
    mask[3:12, 3:12, [2, 9]] = 1
    mask[6:9, 6:9, [2, 9]] = 0
    mask[20:25, 3:8, 2] = mask[20:25, 15:20, 9] = 1
    expected = desk.open(mask).copy()
    expected[:15, :, 3:9] = mask[:15, :, 2:3]
    desk.check(expected, "fill_between", label="a", axis=2)
    assert "nothing to fill" in desk.ask("fill_between", ok=False, label="b")["error"]


def test_threshold(desk):
    mask = desk.open(blobs(2))
    bright, box = (IMAGE >= 30) & (IMAGE <= 150), np.zeros(SHAPE, bool)
    box[4:, 2:21, :10] = True
    fields = {"range": [30, 150]}
    desk.check(np.where(bright, 2, mask), "threshold", label="b", **fields)
    fields["box"] = [[99, 2, 9], [4, 20, -3]]
    desk.check(np.where(bright & box & (mask == 1), 0, mask), "threshold", label="a", erase=True, **fields)
    pieces, count = ndimage.label(bright & box, EVERY_NEIGHBOUR)
    assert count > 1
    desk.check(np.where(pieces == 1, 2, mask), "threshold", label="b", voxel=np.argwhere(pieces)[0].tolist(), **fields)


def test_islands(desk):
    mask = desk.open(blobs(3))
    pieces, count = ndimage.label(mask == 2, EVERY_NEIGHBOUR)
    for number in (1, count // 2, count):
        island = pieces == number
        voxel = np.argwhere(island)[0].tolist()
        desk.check(replaced(mask, 2, island), "island", voxel=voxel, action="keep")
        desk.check(np.where(island, 0, mask), "island", voxel=voxel, action="remove")
        desk.check(np.where(island, 300, mask), "island", voxel=voxel, action="relabel", label="c")


@pytest.mark.parametrize("axis", [None, 0, 1, 2])
def test_fill_holes(desk, axis):
    mask = desk.open(blobs(4))
    faces = ndimage.generate_binary_structure(3, 1)
    if axis is not None:
        faces.swapaxes(0, axis)[[0, 2]] = False
    holes = ndimage.binary_fill_holes(mask == 1, faces) & (mask == 0)
    desk.check(np.where(holes, 1, mask), "fill_holes", label="a", axis=axis)


@pytest.mark.parametrize("sigma", [0.6, 1.3, 5])
def test_smooth(desk, sigma):
    for mask in (blobs(5), ellipsoid(SHAPE, SPACING, (17, 14, 8), (9, 11, 7)) & (blobs(5) != 2)):
        desk.open(mask)
        blurred = ndimage.gaussian_filter((mask == 1).astype(float), sigma / SPACING, mode="nearest")
        desk.ask("smooth", label="a", sigma_mm=sigma)
        sure = np.abs(blurred - 0.5) > 1e-5
        assert np.array_equal(desk.mask()[sure], replaced(mask, 1, blurred > 0.5)[sure])


@pytest.mark.parametrize("mm", [0.75, 2, 3.3, 40])
def test_margin(desk, mm):
    mask = desk.open(blobs(6))
    desk.check(np.where(within(mask == 2, mm), 2, mask), "margin", label="b", mm=mm, others="replace")
    desk.check(replaced(mask, 1, ~within(mask != 1, mm)), "margin", label="a", mm=-mm)


@pytest.mark.parametrize(("mm", "voxels"), [(1.9, [2, 1, 0]), (6, [8, 6, 3]), (-3, [-4, -3, -1]), (0.5, [0, 0, 0])])
def test_a_margin_says_what_it_came_to_along_each_axis(desk, mm, voxels):
    mask = np.zeros(SHAPE, int)
    mask[11:23, 10:19, 6:10] = 1
    desk.open(mask)
    reply = desk.ask("margin", label="a", mm=mm)
    assert np.array_equal(np.ptp(np.argwhere(desk.mask()), axis=0) - [11, 8, 3], 2 * np.array(voxels))
    assert reply["margin_mm"] == pytest.approx(voxels * SPACING)
    assert ("notices" in reply) == (mm != 6)


def test_scissors_cut_what_the_picture_shows(desk):
    mask = desk.open(blobs(7))
    points = np.concatenate([np.indices(SHAPE), np.ones((1, *SHAPE))])
    lps = np.diag([-1, -1, 1, 1]) @ AFFINE.astype(np.float32)
    for seed in range(9):
        random = np.random.default_rng(seed)
        view = np.eye(4)
        # Straight along the rows, then from anywhere, then in perspective with the eye inside the volume.
        view[:3, :3] = np.roll(np.linalg.inv(lps[:3, :3]), -1, 0) / 15 if seed == 0 else random.normal(0, 0.05, (3, 3))
        view[3, :3] = random.normal(0, 0.1, 3) if seed > 4 else 0
        view[:, 3] -= view[:, :3] @ (lps @ [17, 14, 8, 1])[:3]
        u, v, _, w = np.tensordot(view @ lps, points, 1)
        corners = random.uniform(-1, 1, (9, 2))
        inside = (w > 0) & winds_around(corners, u / w, v / w)
        cut = {"projection": view.ravel().tolist(), "points": corners.tolist()}
        desk.check(np.where(inside, 0, mask), "scissors", **cut)
        desk.check(np.where(~inside & (mask == 1), 0, mask), "scissors", label="a", inside=False, **cut)
    desk.ask("overwrite", mode="all", hidden=["b"])
    desk.ask("lock", label="c")
    reply = desk.check(np.where(~inside & (mask == 1), 0, mask), "scissors", inside=False, **cut)
    assert reply["blocked"] == {"voxels": np.count_nonzero(~inside & (mask == 300)), "label": "c", "by": "lock"}


@pytest.mark.parametrize(
    ("rule", "locked", "kept", "named"),
    [
        ({"mode": "all"}, "b", [2], "b"),
        ({"mode": "visible", "hidden": ["B", "a"]}, None, [2], "b"),
        ({"mode": "label", "label": "b"}, "c", [0, 300], "background"),
        ({"mode": "none"}, None, [2, 300], "b"),
    ],
)
def test_every_tool_obeys_the_one_rule_and_says_what_it_kept(desk, rule, locked, kept, named):
    mask = np.zeros(SHAPE)
    mask[8:16, 8:20], mask[16:20, 8:20], mask[19, 8:10] = 2, 2, 300
    mask[10:22, 6:14, [4, 6, 8]] = 1
    tools = [
        {"do": "paint", "voxel": [18, 9, 6], "radius_mm": 6},
        {"do": "fill_outline", "axis": 2, "points": [[0, 0, 5], [40, 0, 5], [20, 12, 5]]},
        {"do": "fill_between", "axis": 2},
        {"do": "threshold", "range": [0, 9999]},
        {"do": "margin", "mm": 4.5, "others": "replace"},
    ]
    for tool in tools:
        desk.open(mask)
        desk.ask(label="a", **tool)
        unhindered = desk.mask()
        desk.ask("undo")
        desk.ask("overwrite", **rule)
        if locked:
            desk.ask("lock", label=locked)
        stopped = np.isin(mask, kept) & (unhindered != mask)
        reply = desk.check(np.where(stopped, mask, unhindered), label="a", **tool)
        by = "lock" if locked == named else "rule"
        assert reply["blocked"] == {"voxels": np.count_nonzero(stopped), "label": named, "by": by}, tool
        assert named in reply["notices"][0]


RULES = [
    ({"mode": "all"}, []),
    ({"mode": "visible", "hidden": ["b"]}, [2]),
    ({"mode": "label", "label": "b"}, [0, 1, 300]),
    ({"mode": "none"}, [1, 2, 300]),
]


@pytest.mark.parametrize(("rule", "kept"), RULES)
def test_a_filter_takes_only_what_the_rule_lets_it_and_may_always_give_up_its_own(desk, rule, kept):
    mask = blobs(9)
    for tool in ({"do": "smooth", "sigma_mm": 1.3}, {"do": "fill_holes"}):
        desk.open(mask)
        desk.ask(label="a", **tool)
        unhindered = desk.mask()
        desk.ask("undo")
        desk.ask("overwrite", **rule)
        stopped = np.isin(mask, kept) & (mask != 1) & (unhindered != mask)
        reply = desk.ask(label="a", **tool)
        assert np.array_equal(desk.mask(), np.where(stopped, mask, unhindered)), tool
        assert reply.get("blocked", {"voxels": 0})["voxels"] == np.count_nonzero(stopped), tool
        assert stopped.any() == (0 in kept if tool["do"] == "fill_holes" else bool(kept))


@pytest.mark.parametrize(("rule", "kept"), RULES)
def test_islands_and_scissors_change_a_label_that_they_do_not_name_only_if_the_rule_lets_them(desk, rule, kept):
    mask = desk.open(blobs(3))
    desk.ask("overwrite", **rule)
    for name, value in LABELS.items():
        island = ndimage.label(mask == value, EVERY_NEIGHBOUR)[0] == 1
        at, other = {"voxel": np.argwhere(island)[0].tolist()}, "a" if name == "c" else "c"
        for action, expected in (("keep", replaced(mask, value, island)), ("remove", np.where(island, 0, mask))):
            desk.check(expected, "island", action=action, label=name, **at)
            for named in (None, other):
                if value in kept:
                    assert f'keeps "{name}"' in desk.ask("island", ok=False, action=action, label=named, **at)["error"]
                else:
                    desk.check(expected, "island", action=action, label=named, **at)
        relabel = {"action": "relabel", "label": other} | at
        if value in kept:
            assert desk.ask("island", **relabel)["blocked"] == {"voxels": island.sum(), "label": name, "by": "rule"}
        else:
            desk.check(np.where(island, LABELS[other], mask), "island", **relabel)

    everything = {"projection": np.eye(4).ravel().tolist(), "points": [[-999, -999], [999, -999], [0, 999]]}
    desk.check(np.where(mask == 1, 0, mask), "scissors", label="a", **everything)
    reply = desk.ask("scissors", **everything)
    left = np.where(np.isin(mask, kept), mask, 0)
    assert np.array_equal(desk.mask(), left)
    assert reply.get("blocked", {"voxels": 0})["voxels"] == (0 if "hidden" in rule else np.count_nonzero(left))


def any_request(random):
    def voxel():
        return random.integers(SHAPE).tolist()

    label, axis, erase = str(random.choice(list(LABELS))), int(random.integers(3)), bool(random.random() < 0.3)
    corners, view = random.uniform(-1, 1, (4, 2)).tolist(), [*random.normal(0, 0.03, 12), 0, 0, 0, 1]
    requests = [
        {"do": "paint", "points": [voxel(), voxel()], "radius_mm": random.uniform(0, 5), "erase": erase},
        {"do": "fill_outline", "axis": axis, "points": [voxel() for _ in range(4)], "erase": erase},
        {"do": "fill_between", "axis": axis},
        {"do": "threshold", "range": sorted(random.normal(0, 60, 2)), "erase": erase},
        {"do": "island", "voxel": voxel(), "action": "relabel"},
        {"do": "fill_holes", "axis": axis},
        {"do": "smooth", "sigma_mm": random.uniform(0.5, 2)},
        {"do": "margin", "mm": random.uniform(-2, 3), "others": "replace"},
        {"do": "scissors", "projection": view, "points": corners},
        {"do": "grow", "inside": [[voxel()]], "outside": [[voxel()]]},
        {"do": "clear"},
        {"do": "lock", "on": erase},
        {"do": "overwrite", "mode": "label"},
    ]
    requests = [request | {"label": label} for request in requests]
    requests += [{"do": "island", "voxel": voxel(), "action": action} for action in ("keep", "remove")]
    requests += [{"do": "overwrite", "mode": mode, "hidden": [label]} for mode in ("all", "visible", "none")]
    return requests[random.integers(len(requests))]


def test_any_sequence_undoes_to_the_start_and_redoes_to_the_end(desk, tmp_path):
    def mask():
        desk.ask("save", path=str(tmp_path / "now.nii"))
        return load(tmp_path / "now.nii", AFFINE)

    for seed in range(8):
        random, study = np.random.default_rng(seed), tmp_path / str(seed)
        save(study / "case.nii", IMAGE, AFFINE)
        save(study / "labels/final/case.nii", blobs(seed), AFFINE)
        desk.ask("open", study=str(study), labels=LABELS)
        states = [mask()]
        while len(states) < 25:
            request = any_request(random)
            if desk.ask(ok=None, **request)["ok"] and request["do"] not in ("lock", "overwrite"):
                states.append(mask())
        assert len({state.tobytes() for state in states}) > 5
        for do, expected in (("undo", states[-2::-1]), ("redo", states[1:])):
            desk.ask("open", study=str(study))  # So that the history is the stored one.
            for state in expected:
                desk.ask(do)
                assert np.array_equal(mask(), state), seed
            assert desk.ask(do)["changed"] == 0


def test_bad_settings_change_nothing(desk):
    mask = desk.open(blobs(8))
    desk.ask("lock", label="c")
    triangle, view = [[0, 0, 1], [9, 0, 1], [0, 9, 1]], np.eye(4).ravel().tolist()
    nothing, locked = (np.argwhere(mask == value)[0].tolist() for value in (0, 300))
    bad = {
        "fill_outline": [{"axis": 3, "points": triangle}, {"axis": 2, "points": triangle[:2]}]
        + [{"axis": 2, "points": [[0, 0, far], *triangle]} for far in (16, -1, 1e300, "1")],
        "fill_between": [{"axis": 7}, {"axis": -1}],
        "threshold": [{"range": [2, 1]}, {"range": [1]}, {"range": [1, 2], "channel": 1}, {"range": [1, 2], "box": []}]
        + [{"range": [5000, 6000], "voxel": voxel} for voxel in ([0, 0, 0], [99, 0, 0])],
        "island": [{"voxel": voxel, "action": "keep"} for voxel in (nothing, locked, [99, 0, 0])] + [{"action": "x"}],
        "fill_holes": [{"axis": 3}, {"label": "c"}],
        "smooth": [{"sigma_mm": 0}, {"sigma_mm": 1e9}, {"sigma_mm": 1, "label": "c"}],
        "margin": [{"mm": 1e9}, {"mm": "1"}, {"mm": 1, "label": "none"}],
        "scissors": [{"projection": matrix, "points": [[0, 0], [1, 0], [0, 1]]} for matrix in ([0] * 16, view[:9])],
        "clear": [{"label": "c"}],
        "overwrite": [{"mode": "some"}, {"mode": "label", "label": "none"}, {"mode": "all", "hidden": "a"}],
    }
    for do, requests in bad.items():
        for fields in requests:
            desk.ask(do, ok=False, **{"label": "a"} | fields)
    assert desk.ask("undo")["changed"] == 0 and np.array_equal(desk.mask(), mask)
