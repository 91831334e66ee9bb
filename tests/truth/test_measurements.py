"""The exported files, against rays cast on the CPU, PyBullet's matrices and the animation's own text."""

import igl
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from sim.hand.skin import hand_skin
from sim.rig.skinning import skinned_vertices
from sim.studio.animation_file import load_animation
from sim.view.stage.stage import staged_skin
from sim.world.bullet import pybullet
from tests.truth import ray_casts
from tests.truth.ray_casts import rays

DEPTH_UNIT_M = 1e-4
ANIMATION = """
side = "{side}"
thickness = {thickness}
length = {length}
fps = 1
[[key]]
time = 0
[[key]]
time = 1
position = [0.02, -0.03, 0.31]
[key.joints]
wrist = [30, -10, 40]
thumb_mcp = 30
index_mcp = [10, 8]
middle_mcp = 70
middle_pip = 90
ring_mcp = 60
ring_pip = 80
ring_dip = 50
"""


@pytest.fixture(
    scope="module", params=[("right", 0.75, 0.15, "201x150"), ("left", 1.3, 0.21, "150x200")], ids=["thin", "thick"]
)
def views(request, record, tmp_path_factory):
    side, thickness, length, size = request.param
    path = tmp_path_factory.mktemp("truth") / "curl.toml"
    path.write_text(ANIMATION.format(side=side, thickness=thickness, length=length))
    views = record(path, path.with_name("out"), "--size", size, "--style", "coloured", "--background", "black")
    assert len(views) == 2 * 9
    for view in views:
        view["bones"] = load_animation(path).frame(view["frame"]).bones
    return views


def mesh_of(view, skin=staged_skin):
    return skinned_vertices(skin(view["side"]), view["bones"]), skin(view["side"]).faces.astype(int)


def cast(view, pixels):
    return ray_casts.cast(*mesh_of(view), view, pixels)


def surface(view):
    rows, columns = np.nonzero(view["mask"])
    eye, steps = rays(view, np.c_[columns, rows])
    return eye + steps * view["depth"][rows, columns, None] * DEPTH_UNIT_M


def test_keypoints_agree_with_the_opengl_and_opencv_matrices(views):
    for view in views:
        (height, width), points = view["mask"].shape, np.c_[view["keypoints_3d"], np.ones(21)].T
        x, y, _, w = view["projection"] @ view["model_view"] @ points
        window = np.c_[(x / w + 1) / 2 * width, (y / w + 1) / 2 * height]  # as gluProject gives
        assert np.allclose(window * (1, -1) + (-0.5, height - 0.5), view["keypoints_2d"], atol=1e-4)
        in_camera = (view["extrinsics"] @ points)[:3]
        assert np.allclose(in_camera.T, view["keypoints_camera"], atol=1e-7)
        assert np.allclose((view["intrinsics"] @ in_camera / in_camera[2])[:2].T, view["keypoints_2d"], atol=1e-4)
        assert np.linalg.det(view["extrinsics"]) == pytest.approx(1)


def test_the_fixed_cameras_stand_at_the_corners_that_they_are_named_for(views):
    eyes = {view["camera"]: np.linalg.inv(view["model_view"])[:3, 3] for view in views[:9]}
    del eyes["movable"]
    centre = np.mean(list(eyes.values()), axis=0)
    for view, (name, eye) in zip(views, eyes.items(), strict=False):
        corner = np.where(["right" in name, "back" in name, "top" in name], 1, -1)
        assert np.allclose((eye - centre) / np.linalg.norm(eye - centre), corner / 3**0.5)
        theirs = np.reshape(pybullet.computeViewMatrix(eye, centre, (0, 0, 1)), (4, 4)).T
        assert np.allclose(view["model_view"], theirs, atol=1e-5)


def assert_on_the_mask(view):
    assert view["visibility"].all()
    for keypoint, (column, row) in enumerate(np.rint(view["keypoints_2d"]).astype(int)):
        labels = set(view["mask"][row - 1 : row + 2, column - 1 : column + 2].flat) - {0}
        digit, joint = divmod(keypoint - 1, 4)
        bones = [1, 2 + 3 * digit, 3 + 3 * digit, 4 + 3 * digit]  # the palm, and then outwards
        assert labels
        assert view["visibility"][keypoint] == 1 or labels & set(bones[joint : joint + 2] if keypoint else (1, 17))


def test_keypoints_lie_on_the_mask_and_visible_ones_on_their_own_parts(views):
    for view in views:
        assert_on_the_mask(view)


def test_fingertips_are_at_the_edge_of_the_mask_even_in_a_large_picture(record, tmp_path):
    (view,) = record("flat", tmp_path, "--size", "1600x1600", "--camera", "movable", "--style", "wireframe")
    assert_on_the_mask(view)
    for column, row in np.rint(view["keypoints_2d"][8::4]).astype(int):
        assert not view["mask"][row - 4 : row + 5, column - 4 : column + 5].all()  # 0.7 mm


def test_mask_and_depth_are_what_rays_through_the_pixels_meet(views):
    for view in views[::3]:
        faces, depths = cast(view, np.indices(view["mask"].shape).reshape(2, -1)[::-1].T)
        hit, on_mask = faces >= 0, view["mask"].ravel() > 0
        assert np.array_equal(view["mask"] > 0, view["depth"] > 0)
        assert hit.sum() > 1000
        assert (hit != on_mask).sum() <= 4  # a slip of half a pixel would give hundreds
        errors = abs(view["depth"].ravel() * DEPTH_UNIT_M - depths)[hit & on_mask]
        assert np.percentile(errors, 99) < 0.6 * DEPTH_UNIT_M


def test_unprojected_depth_lies_on_the_skin(views):
    for view in views[1::3]:
        for skin, most in ((staged_skin, 0.0001), (hand_skin, 0.001)):
            assert igl.point_mesh_squared_distance(surface(view), *mesh_of(view, skin))[0].max() < most**2


def test_each_label_is_on_the_flesh_round_its_own_bone(views):
    """A blend of two labels would name a bone that is somewhere else."""
    seen = set()
    for view in views:
        points, labels, girth = surface(view), view["mask"][view["mask"] > 0], view["bones"][0, 8]
        seen |= set(labels.tolist())
        for label in range(2, 17):
            digit, bone = divmod(label - 2, 3)
            start, end = view["keypoints_3d"][1 + 4 * digit + bone :][:2]
            offsets, axis = points[labels == label] - start, end - start
            gaps = np.linalg.norm(offsets - np.clip(offsets @ axis / (axis @ axis), 0, 1)[:, None] * axis, axis=1)
            assert np.all(gaps < girth * (0.015 if bone and digit else 0.035))
    assert seen == set(range(1, 18))


def test_the_image_shows_the_hand_where_the_mask_does(views):
    for view in views:
        drawn, mask, around = view["image"].any(axis=2), view["mask"] > 0, np.ones((3, 3))
        assert drawn[ndimage.binary_erosion(mask, around)].all()
        assert not drawn[~ndimage.binary_dilation(mask, around)].any()


def test_a_fingertip_is_hidden_when_the_ray_to_it_meets_other_flesh(views):
    counts = np.zeros(3)
    for view in views:
        _, depths = cast(view, view["keypoints_2d"][4::4])
        buried = (view["keypoints_camera"][4::4, 2] - depths) / view["bones"][0, 8]
        assert np.all(view["visibility"][4::4][buried > 0.03] == 1)
        counts += np.bincount(view["visibility"][4::4][buried < 0.001], minlength=3)
        counts[0] += np.sum(buried > 0.03)
    hidden, missed, seen = counts
    assert hidden >= 3
    assert missed <= 0.05 * seen  # just beside another finger's edge, the pixel and the exact ray can differ


def test_a_flat_hand_seen_from_the_front_has_every_keypoint_visible(views):
    assert (views[8]["camera"], views[8]["frame"]) == ("movable", 0)
    assert np.all(views[8]["visibility"] == 2)


def test_angles_and_poses_are_those_of_the_file(views):
    view = views[-1]
    assert (view["frame"], view["time"]) == (1, 1.0)
    assert np.allclose(np.degrees(view["angles"][3, :, 0]), (60, 80, 50), atol=1e-4)
    assert np.allclose(np.degrees(view["angles"][1, 0]), (10, 8, 0), atol=1e-4)
    assert np.allclose(np.degrees(view["wrist_angles"]), (30, -10), atol=1e-4)
    assert np.allclose(view["palm_pose"][:3], (0.02, -0.03, 0.31))
    to_knuckle = view["keypoints_3d"][9] - view["keypoints_3d"][0]
    along_palm = Rotation.from_quat(view["palm_pose"][3:]).apply((1, 0, 0))
    assert np.allclose(along_palm, to_knuckle / np.linalg.norm(to_knuckle))
    assert np.allclose(Rotation.from_quat(view["forearm_pose"][3:]).apply((1, 0, 0)), (0, 0, 1), atol=1e-6)
