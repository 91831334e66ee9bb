"""Cameras for a recording, against rays cast on the recorded meshes."""

import json

import numpy as np
import pytest
import trimesh
import yourdfpy
from PIL import Image
from scipy.spatial.transform import Rotation

from sim.cli import main
from sim.frame import (
    Dent,
    DiscardEpisode,
    HeadSample,
    MarkEpisode,
    Presculpt,
    RobotFile,
    RobotState,
    SessionState,
    StartRecording,
)
from sim.hand.shape import SIDES
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import skin_bones
from sim.inputs.source import Source
from sim.record.reader import Recording
from sim.record.writer import RecordingWriter
from sim.rig.skinning import skinned_vertices
from sim.robot.model import load_robot
from sim.robot.motion import RobotMotion, save_motion
from sim.sculpt.soft_body import rebuilt
from sim.session.session import Session
from sim.view.camera import Camera, look_at, perspective
from sim.view.camera_rig import CameraRig
from sim.view.image import Photographer
from sim.view.labels import label_names
from sim.view.mounts import Mounts, choose_cameras
from sim.world.drawn_hand import drawn_joints
from sim.world.meshes.reader import load_geometry
from sim.world.scene import Scene, SceneObject, Table
from sim.world.scene_file import load_scene
from tests.puppet import FLAT, Puppet, pinching, placed
from tests.truth.ray_casts import assert_agreement, cast, moved

SCENE = """
[[object]]
name = "clay"
mesh = "block"
softness = 1
position = [-0.1, 0]
[[object]]
mesh = "mug"
collision = "hull"
position = [0.02, 0.1]
[[object]]
name = "lid"
shape = "box"
size = [0.1, 0.08, 0.01]
position = [-0.15, 0.14, 0.1]
joint = [{ type = "hinge", axis = [1, 0, 0], spring = 0.05, rest = 60, damping = 0.005 }]
[[camera]]
name = "close"
position = [-0.1, -0.2, 0.3]
target = [-0.05, 0.05, 0.04]
"""
HEAD = np.r_[0.05, -0.35, 0.35, Rotation.from_euler("xyz", (50, 10, 8), degrees=True).as_quat()]
DENTS = (Dent(0, "press", (0.0, 0.0, 0.04), (0.0, 0.0, -1.0), (0.0, 0.0, 1.0), 0.01, 0.008), Dent(0, "end"))
TABLE = trimesh.creation.box(bounds=[(-0.8, -0.45, -0.03), (0.8, 0.45, 0)])


class Head(Source):
    def poll(self, time):
        return [HeadSample(time, HEAD)] if round(120 * time) == 7 else []  # in a tick that is never drawn


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Its ticks 40 to 59 are a discarded episode."""
    path = tmp_path_factory.mktemp("cameras") / "scene.toml"
    path.write_text(SCENE)
    scene, start = load_scene(path), StartRecording(str(path.with_suffix(".mcap")))
    right = Puppet(lambda time: pinching(0.05, (0.08 + time / 10, -0.03, 0.06)))
    left = Puppet(lambda _: placed(FLAT, (-0.22, 0.0, 0.07), (0, 0, 80), "left"), "left")
    commands = {0: [Presculpt(DENTS)], 40: [MarkEpisode()], 60: [DiscardEpisode()]}
    with Session(scene, [right, left, Head()], [RecordingWriter(start, scene, "caging")]) as session:
        for tick in range(65):
            session.tick(commands.get(tick, ()))
    return Recording(start.path)


def shoot(recording, out, *options):
    assert main(["cameras", str(recording.path), "--out", str(out), "--size", "160x120", *map(str, options)]) == 0
    unit = json.loads((out / "cameras.json").read_text())["depth_unit_m"]
    views = [json.loads(line) for line in (out / "views.jsonl").read_text().splitlines()]
    for view in views:
        view |= {key: np.array(Image.open(out / view[key])) for key in ("image", "depth", "mask")}
        view["depth"] = view["depth"] * unit
    return views


@pytest.fixture(scope="module")
def views(recording):
    cameras = [f"--camera={name}" for name in ("close", "head", "wrist", "left_wrist")]
    return shoot(recording, recording.path.with_name("out"), "--fps", 4, *cameras)


def view_of(views, camera, frame):
    return next(view for view in views if (view["camera"], view["frame"]) == (camera, frame))


def skin_of(frame, side, table):
    joints = drawn_joints(frame.hands[side].joints, SIDES.index(side), frame.near, frame.objects, frame.poses, table)
    return skinned_vertices(hand_skin(side), skin_bones(side, joints)), hand_skin(side).faces


def test_depth_and_masks_agree_with_rays_within_a_millimetre_and_a_pixel(recording, views):
    assert len(views) == 3 * 4 and recording.frame_at(0.5).joints["lid"] > 0.5
    for view in views:
        frame = recording.frame_at(view["time"])
        clay = rebuilt(frame.objects[0].item, frame.dents.of_body(0)).clay
        shapes = [(clay.points, clay.faces)]
        shapes += [(mesh.vertices, mesh.faces) for mesh in (load_geometry(own.item) for own in frame.objects[1:])]
        meshes = [(moved(own[0], frame.poses[body]), own[1], 1000 + body) for body, own in enumerate(shapes)]
        meshes += [
            (*skin_of(frame, side, recording.scene.table), label) for side, label in zip(SIDES, (100, 200), strict=True)
        ]
        mask = np.where((view["mask"] > 100) & (view["mask"] < 300), view["mask"] // 100 * 100, view["mask"])
        mask[(mask == 1) & (height_of(view) < -0.031)] = 0  # the table's legs
        assert_agreement([*meshes, (TABLE.vertices, TABLE.faces, 1)], view, view["depth"], mask)


def height_of(view):
    rows, columns = np.indices(view["mask"].shape)
    in_camera = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(view["intrinsics"]).T
    to_world = np.linalg.inv(view["extrinsics"])
    return (in_camera * view["depth"][..., None]) @ to_world[2, :3] + to_world[2, 3]


def test_a_dent_is_in_the_depth(recording, views):
    view, frame = view_of(views, "close", 1), recording.frame_at(0.25)
    whole, (rows, columns) = load_geometry(frame.objects[0].item), np.nonzero(view["mask"] == 1000)
    _, undented = cast(moved(whole.vertices, frame.poses[0]), np.array(whole.faces), view, np.c_[columns, rows])
    assert np.nanmax(view["depth"][rows, columns] - undented) > 0.004


def test_each_part_of_a_hand_is_labelled_where_its_bone_is(recording, views):
    frames = [json.loads(line) for line in (recording.path.with_name("out") / "frames.jsonl").read_text().splitlines()]
    view = view_of(views, "left_wrist", 1)
    keypoints = np.array(frames[1]["hands"]["left"])
    assert frames[1]["objects"]["mug"]["pose"] == recording.frame_at(0.25).poses[1].tolist()
    assert set(view["labels"].values()) == set(np.unique(view["mask"]))
    for name, root in (("index_proximal", 5), ("middle_intermediate", 10)):
        label = view["labels"][f"left_hand/{name}"]
        rows, columns = np.nonzero(view["mask"] == label)
        in_camera = (
            np.c_[columns, rows, rows**0] @ np.linalg.inv(view["intrinsics"]).T * view["depth"][rows, columns, None]
        )
        bone = (np.array(view["extrinsics"]) @ [*keypoints[root : root + 2].mean(axis=0), 1])[:3]
        assert np.linalg.norm(in_camera.mean(axis=0) - bone) < 0.013


def test_cameras_ride_on_the_head_and_the_wrist(recording, views):
    stand_in, tracked = (np.linalg.inv(view_of(views, "head", frame)["extrinsics"]) for frame in (0, 1))
    assert tracked[:3, 3] == pytest.approx(HEAD[:3])
    assert tracked[:3, :3] == pytest.approx(Rotation.from_quat(HEAD[3:]).as_matrix() * (1, -1, -1))
    assert {"object/clay", "object/mug", "object/lid"} <= set(view_of(views, "head", 0)["labels"]) and stand_in[
        1, 3
    ] < -0.45
    first, last = (np.linalg.inv(view_of(views, "wrist", frame)["extrinsics"]) for frame in (0, 2))
    assert last[:3, 3] - first[:3, 3] == pytest.approx((0.05, 0, 0), abs=1e-4)


def test_a_seed_changes_only_the_colours_and_repeats(recording):
    frame = recording.frame_at(0.25)
    with (
        CameraRig(recording.scene, ["close"], (80, 60), seed=1) as rig,
        CameraRig(recording.scene, ["close"], (80, 60)) as plain,
    ):
        shots = [own.shoot(frame)["close"] for own in (plain, rig)]
        for seed in (2, 1, None):
            rig.reset(seed)
            shots.append([rig.shoot(frame)["close"] for _ in range(3)][-1])  # by then, shadows are kept
    assert all(np.array_equal(own.depth, shots[0].depth) and np.array_equal(own.mask, shots[0].mask) for own in shots)
    assert np.array_equal(shots[1].colour, shots[3].colour) and np.array_equal(shots[0].colour, shots[4].colour)
    for label in (1, 1000, 1001, 201):
        first, second = (own.colour[own.mask == label].mean(axis=0) for own in shots[1:3])
        assert np.abs(first - second).max() > 3


def test_another_scene_gives_the_cameras_and_discarded_episodes_are_left_out(recording, tmp_path):
    other = tmp_path / "top.toml"
    other.write_text('[[object]]\nmesh = "gone.obj"\n[[camera]]\nname = "Top"\nposition = [0, 0, 1]\nfov = 90')
    views = shoot(recording, tmp_path / "out", "--cameras-from", other, "--fps", 12, "--start", 0.2, "--quick")
    assert [(view["camera"], view["frame"]) for view in views] == [("top", 3), ("top", 6)]
    assert views[0]["intrinsics"] == pytest.approx(np.array([[60, 0, 79.5], [0, 60, 59.5], [0, 0, 1]]))
    assert views[0]["depth"][80, 100] == pytest.approx(1.0)


@pytest.mark.parametrize(
    ("options", "cameras", "words"),
    [
        (["--camera", "clos"], "", 'did you mean "close"'),
        (["--start", "9"], "", "no moment 9 s"),
        (["--start", "0.4", "--end", "0.45"], "", "no frame lies between"),
        (["--fps", "nan"], "", "--fps is nan"),
        ([], "version = 1", "it has no camera"),
        ([], '[[camera]]\nname = "../up"\nposition = [0, 0, 1]', 'as "up" can'),
        ([], '[[camera]]\nname = "a"\nposition = [0, 0, 0]', "looks nowhere"),
        ([], '[[camera]]\nname = "a"\nposition = [0, 0, 1]\n' * 2, "same name"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(recording, tmp_path, capsys, options, cameras, words):
    (tmp_path / "other.toml").write_text(cameras)
    more = ["--cameras-from", str(tmp_path / "other.toml")] * bool(cameras)
    assert main(["cameras", str(recording.path), "--out", str(tmp_path / "out"), *options, *more]) != 0
    error = capsys.readouterr().err
    assert words in error and error.count("\n") == 1 and not list(tmp_path.glob("out/*"))


@pytest.fixture(scope="module")
def with_robot(recording):
    robot = load_robot("box_hand")
    base = np.r_[-0.05, -0.02, 0.12, Rotation.from_euler("xyz", (20, 10, 40), degrees=True).as_quat()]
    angles, file = robot.neutral + 0.3 * (robot.upper - robot.neutral), RobotFile(str(robot.path))
    urdf = yourdfpy.URDF.load(robot.path)
    urdf.update_cfg({name: angles[robot.joint_names.index(name)] for name in urdf.actuated_joint_names})
    to_base = np.array([urdf.get_transform(link.name) for link in robot.links])
    turns = Rotation.from_quat(base[3:]) * Rotation.from_matrix(to_base[:, :3, :3])
    links = np.c_[moved(to_base[:, :3, 3], base), turns.as_quat()]
    state = RobotState(file, base, angles, links, base, angles, np.zeros((len(robot.fingers), 3)))
    frame = recording.frame_at(0.0)
    return frame._replace(
        objects=(), poses=frame.poses[:0], near=frame.near[:0], state=SessionState(robot=file), robot=state
    ), urdf


def test_a_robot_is_seen_link_by_link_in_place_of_the_hands(recording, with_robot):
    frame, urdf = with_robot
    labels, graph = {name: label for label, name in label_names(frame).items()}, urdf.scene.graph
    meshes = [(TABLE.vertices, TABLE.faces, 1)]
    for node in graph.nodes_geometry:
        mesh = urdf.scene.geometry[graph[node][1]]
        vertices = moved(trimesh.transform_points(mesh.vertices, graph[node][0]), frame.robot.base)
        meshes.append((vertices, mesh.faces, labels[f"robot/{graph.transforms.parents[node]}"]))
    with CameraRig(recording.scene, ["close", "wrist"], (160, 120)) as rig:
        shots = rig.shoot(frame)
    view = shots["close"]._asdict()
    assert_agreement(meshes, view, view["depth"], view["mask"])
    assert len(np.unique(view["mask"])) > 10
    assert 0.1 < np.mean(shots["wrist"].mask >= labels[f"robot/{urdf.base_link}"]) < 0.6


def test_beside_a_robot_a_live_view_shows_the_person_as_a_ghost(recording, with_robot):
    frame = with_robot[0]._replace(robot=None)
    camera = Camera(look_at((0.1, -0.1, 0.5), (0.1, 0, 0)), perspective(0.8, 1))
    with Photographer(recording.scene, (64, 64), 0, quick=True) as photographer:
        variants = frame._replace(hands={}), frame, frame._replace(state=SessionState()), with_robot[0]
        empty, ghost, solid, robot = (photographer.picture(own, camera).astype(int) for own in variants)
    assert 0 < np.abs(ghost - empty).mean() < np.abs(solid - empty).mean() / 2
    assert np.mean(np.abs(robot - ghost).max(axis=2) > 30) > 0.02


def test_a_robots_motion_is_played_for_the_cameras_and_for_render(recording, with_robot, tmp_path):
    robot, base = load_robot("box_hand"), with_robot[0].robot.base + np.outer((0.1, 0.1, 0.1), np.eye(7)[2])
    targets, times, none = np.tile(robot.neutral, (3, 1)), np.array([0.0, 0.4, 0.5]), np.zeros((0, 2), int)
    motion = RobotMotion(
        30.0, base, robot.joint_names, targets, robot.path, recording.path, times, none, none[:, 0] > 0
    )
    save_motion(motion, path := tmp_path / "motion.npz")
    small = ["--size", "80x60", "--quick"]
    assert main(["cameras", str(path), "--out", str(tmp_path / "out"), "--camera", "wrist", *small]) == 0
    assert main(["render", str(path), "--out", str(tmp_path / "robot.png"), *small]) == 0
    views, frames = ((tmp_path / "out" / name).read_text().splitlines() for name in ("views.jsonl", "frames.jsonl"))
    assert [json.loads(own)["frame"] for own in views] == [0, 2]  # the other is in the discarded episode
    assert f"robot/{robot.links[robot.palm_link].name}" in json.loads(views[-1])["labels"]
    assert json.loads(frames[0])["robot"]["links"][robot.links[0].name] == pytest.approx(base[0], abs=0.005)


@pytest.mark.parametrize("place", [(0.0, 0.0), (0.3, 0.2), (-0.2, -0.25), (2.0, 1.5)])
def test_with_no_headset_the_head_sees_a_lift_on_a_large_table(place):
    scene = Scene(table=Table(size=(6.0, 6.0)), objects=(SceneObject("mug", position=place),))
    camera = Mounts(scene).camera(*choose_cameras(["head"]), aspect=4 / 3)
    clip = np.array([(*place, height, 1) for height in (0.0, 0.3)]) @ (camera.projection @ camera.world_to_eye).T
    assert (np.abs(clip[:, :2]) < clip[:, 3:]).all()


def test_smoothing_brings_edges_nearer_to_a_picture_with_sixteen_samples_a_pixel(recording):
    def picture(size, antialias=False):
        with CameraRig(recording.scene, ["close"], size, antialias=antialias) as rig:
            return rig.shoot(recording.frame_at(0.25))["close"].colour.astype(float)

    true = picture((640, 480)).reshape(120, 4, 160, 4, 3).mean(axis=(1, 3))
    plain, smooth = (np.square(picture((160, 120), antialias) - true).mean() for antialias in (False, True))
    assert smooth < 0.75 * plain


def test_a_coarse_hand_is_within_a_millimetre_of_the_fine_one(recording):
    def shot(coarse):
        with CameraRig(recording.scene, ["wrist"], (160, 120), coarse=coarse) as rig:
            return rig.shoot(recording.frame_at(0.25))["wrist"]

    fine, coarse = shot(False), shot(True)
    gaps = np.abs(fine.depth - coarse.depth)[fine.mask // 100 == 2]
    assert 0 < np.percentile(gaps, 90) < 0.001 and (fine.mask == coarse.mask).mean() > 0.98
