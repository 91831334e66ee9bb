"""Files that earlier releases wrote still open whole. Never make one again: each stands for those that users have.

Other folders keep version 1 of the recording, the gesture library, the study's files and the glove's messages.
"""

import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import numpy as np
import pytest

import sim
from glove_pi.chip_offsets import load_offsets
from glove_pi.pairing import load_agent_keys, load_pairings, public_key
from glove_pi.wiring import load_wiring
from sim.avatar.motions import MotionLibrary
from sim.avatar.poses import body_poses
from sim.cli import main
from sim.environment import TaskEnv
from sim.hand.shape import HandShape
from sim.inputs.calibration.measurements import measured
from sim.inputs.calibration.profile import load_profile, load_stored
from sim.inputs.flex import calibration as flex
from sim.inputs.flex.setup import read_setup
from sim.inputs.steamvr import table_place
from sim.robot.model import load_robot
from sim.robot.motion import load_motion
from sim.session.live.sculpture_journal import SculptureJournal
from sim.session.replay_clip import play_motion
from sim.studio.animation_file import animation_text, load_animation
from sim.studio.posture import hand_poses
from sim.study.journal import Journal
from sim.tasks.task_file import load_task
from sim.world.meshes.reader import load_geometry

HERE = Path(__file__).parent


def assert_kept(stored, opened):
    """Every stored value is in what was opened, which may have more."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_kept(value, opened[key])
    elif isinstance(stored, list):
        for value, own in zip(stored, opened, strict=True):
            assert_kept(value, own)
    else:
        assert opened in (stored, (stored,))  # one name is a list of one


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("0.2/glove-profile.json", load_profile),
        ("0.2/flex-profile.json", lambda path: load_stored(path, flex.FlexProfile, flex.VERSION)),
        ("0.2/flex-setup.toml", lambda path: read_setup("serial", str(path))),
        ("0.2/animation.toml", lambda path: tomllib.loads(animation_text(load_animation(path)))),
        ("robot/gripper.toml", lambda path: load_robot(path.with_suffix(".urdf")).settings),
        ("0.3/task.toml", lambda path: {"version": 1} | msgspec.to_builtins(load_task(path).task)),
    ],
)
def test_settings_keep_every_value(name, load):
    stored = (json if name.endswith(".json") else tomllib).loads((HERE / name).read_text("utf-8"))
    assert_kept(stored, msgspec.to_builtins(load(HERE / name)))


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_a_scene_keeps_its_objects_and_joints(release):
    stored = tomllib.loads((path := HERE / release / "scene.toml").read_text("utf-8"))
    for item in stored["object"]:
        for made_into_a_file in ("mesh", "shape", "size", "part", "collider"):
            item.pop(made_into_a_file, None)
    assert_kept(stored, msgspec.to_builtins(sim.load_scene(path)))


@pytest.mark.parametrize(("name", "load"), [("hand", hand_poses), ("body", body_poses)])
def test_poses(name, load):
    pose = load(HERE / f"0.2/{name}-poses.toml")["Zoë"]
    assert (pose.group, *pose.position) == ("own", 0.1, 0.2, 0.3)
    assert np.degrees(pose.angles).ravel() == pytest.approx(np.arange(pose.angles.size) / 4 + 1)


def test_an_avatars_motions():
    (stored,) = tomllib.loads((path := HERE / "0.2/body-motions.toml").read_text("utf-8"))["motion"]
    assert_kept(stored, msgspec.to_builtins(MotionLibrary(path)["bow"]))


def test_a_hands_measurements():
    shape = measured(HandShape.typical("right", 0.15), HERE / "0.2/hand.toml")
    assert [*shape.lengths[1], *shape.roots[1]] == pytest.approx([0.039, 0.023, 0.022, 0.089, 0.023, -0.002])


def test_a_gloves_wiring_keys_and_offsets():
    """The keys come from a code of zeros, and belong to no glove."""
    wiring = load_wiring(HERE / "0.2/wiring.toml")
    assert (len(wiring.imus), wiring.buses["b"].sda, wiring.hc4051.z, len(wiring.motors)) == (15, 17, 26, 6)
    (pairing,), keys = load_pairings(HERE / "0.2"), load_agent_keys(HERE / "0.2")
    assert (pairing.name, pairing.host, pairing.port, keys.port) == ("left", "glove.invalid", 5570, 5570)
    assert (pairing.agent_public, keys.pc_public) == (public_key(keys.agent_secret), public_key(pairing.pc_secret))
    assert load_offsets(HERE / "0.3") == {"0a1b": {"palm": bytes(range(22))}}


def test_a_clip_still_lifts_its_block():
    assert sim.replay(HERE / "0.2/clip.npz").object_position[:, 2].max() > 0.1


def test_the_tables_place(monkeypatch):
    monkeypatch.setattr(table_place, "place_path", lambda: HERE / "0.3/table.toml")
    assert table_place.load_place().room_to_world == pytest.approx((0.5, -1, 2, 0, 0, 0.6, 0.8), abs=1e-5)


def test_an_unsaved_sculpture():
    item, dents = SculptureJournal(HERE / "0.3/sculpture").read()
    assert (item.name, item.softness, load_geometry(item).area > 0.005) == ("clay", 0.5, True)
    assert [(dent.kind, dent.sigma, dent.depth) for dent in dents] == [("press", 0.01, 0.004), ("end", 0, 0)]


def test_a_version_2_study(tmp_path):
    folder = shutil.copytree(HERE / "0.3/study", tmp_path / "study")
    design, *results = map(json.loads, (folder / "journal.jsonl").read_text("utf-8").splitlines())
    assert_kept([design, results], msgspec.to_builtins([Journal(folder).design, Journal(folder).scored()]))


def test_a_version_2_recording(tmp_path):
    """It begins with a drawer already in the hand."""
    recording = sim.Recording(path := HERE / "0.3/recording.mcap")
    frames, header = list(recording.frames()), recording.header
    assert (len(frames), header.participant, header.notes, recording.damaged) == (60, "Zoë", "a note", set())
    assert [own[1:7] for own in recording.episodes] == [
        (0, 20, "Pull", False, False, "early"),
        (20, 60, "Open", False, True, ""),
    ]
    assert recording.joints()["drawer"][[0, -1]] == pytest.approx([0, 0.0971189], abs=1e-6)
    assert recording.contacts()["force"].sum(axis=0) == pytest.approx([-0.0117, -47.7656, 0.0576], abs=1e-3)
    assert recording.hand("right").keypoints[-1, 8] == pytest.approx([-0.0072629, -0.2888462, 0.129655], abs=1e-6)
    assert (len(recording.contacts()), frames[-1].holds[0].grasp_type, recording.robot()) == (449, "precision", None)
    assert sim.replay(path).object_position[-1] == pytest.approx(frames[-1].poses[0, :3], abs=0.002)
    assert main(["export", str(path), "--to", "parquet", "--out", str(tmp_path)]) == 0


def test_a_robots_motion_still_lifts_its_block():
    motion = load_motion(path := HERE / "robot/motion.npz")
    with np.load(path) as stored:
        for name in ("fps", "base", "joint_names", "targets", "source_time", "carries", "carry_verified"):
            assert np.array_equal(getattr(motion, name), stored[name])
    assert play_motion(motion).object_position[:, 2].max() > 0.1


def test_a_version_3_recording():
    recording = sim.Recording(HERE / "robot/recording.mcap")
    robot = recording.robot()
    assert (robot.joint_names, len(robot.time), recording.damaged) == (("close", "follow"), 60, set())
    assert [*robot.angles[-1], robot.base[-1, 2]] == pytest.approx([0.0177925, 0.2424873, 0.1405307], abs=1e-6)
    assert robot.forces[-1, :, 0] == pytest.approx([1.270783, -2.72121], abs=1e-5)
    assert len(recording.frame_at(0.4).robot.links) == 3


def test_the_environment_starts_from_an_export():
    """Only the files that glovesim reads are kept."""
    with TaskEnv(dataset=HERE / "robot/lerobot", robot=HERE / "robot/gripper.urdf") as env:
        assert env.reset()[0]["observation.objects"] == pytest.approx([0, 0, 0.025, 0, 0, 0, 1], abs=1e-3)
