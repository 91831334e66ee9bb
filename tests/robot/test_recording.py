import dataclasses
import json
import shutil

import numpy as np
import pytest
import trimesh

from sim.cli import main
from sim.errors import InputError
from sim.frame import TICK_HZ, HeadSample, LabelEpisode, MarkEpisode, Reset, StartRecording
from sim.participant import Mailbox
from sim.record.lost_hands import is_lost
from sim.record.reader import Recording
from sim.record.writer import RecordingWriter
from sim.robot.model import load_robot
from sim.robot.motion import RobotMotion, save_motion
from sim.session.replay_clip import play_motion
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from tests.puppet import Puppet
from tests.robot.driving import block_scene, follow, lifting, run, use


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return block_scene(tmp_path_factory.mktemp("block"))


def writer(file, scene):
    return RecordingWriter(StartRecording(str(file)), scene, "caging")


def test_a_recording_carries_its_robot_and_replays_exactly(tmp_path, scene):
    package = tmp_path / "private package"
    for folder in ("urdf", "meshes"):
        (package / folder).mkdir(parents=True)
    trimesh.creation.box((0.09, 0.085, 0.026)).export(package / "meshes" / "palm.stl")
    text = load_robot("box_hand").path.read_text()
    text = text.replace(
        '<box size="0.09 0.085 0.026"/>', '<mesh filename="package://private package/meshes/palm.stl"/>'
    )
    (urdf := package / "urdf" / "my hand.urdf").write_text(text)
    urdf.with_suffix(".toml").write_text("torque = 0.5")
    frames = follow(scene, 1.0, robot=urdf, sinks=[writer(tmp_path / "a.mcap", scene)])
    shutil.rmtree(package)

    recording = Recording(tmp_path / "a.mcap")
    recording.check()
    track = recording.robot()
    assert load_robot(track.file.urdf).effort.max() == 0.5
    assert track.joint_names == load_robot("box_hand").joint_names
    for name in ("base", "angles", "target_base", "targets", "forces"):
        assert np.array_equal(getattr(track, name), [getattr(frame.robot, name) for frame in frames])
    assert np.array_equal(recording.frame_at(0.5).robot.links, frames[60].robot.links)
    assert recording.contacts()["held"].any()
    assert replay_recording(recording).differs_from is None
    assert b"private package" not in (tmp_path / "a.mcap").read_bytes()


def test_a_recording_that_starts_in_a_hold_keeps_it_and_replays_exactly(tmp_path, scene):
    with Session(scene, [Puppet(lifting)]) as session:
        run(session, 0.8, use())
        session.join(writer(tmp_path / "a.mcap", scene))
        last = run(session, 0.4, StartRecording())[-1]
    assert last.holds and last.poses[0, 2] > 0.15
    assert replay_recording(Recording(tmp_path / "a.mcap")).differs_from is None


@pytest.fixture(scope="module")
def motion(tmp_path_factory, scene):
    """A person lifts the block in two episodes. The robot does the same at half their speed."""
    file, head = tmp_path_factory.mktemp("source") / "person.mcap", Mailbox()
    with Session(scene, [Puppet(lambda time: lifting(time * 2 % 1.2)), head], [writer(file, scene)]) as session:
        run(session, 0.6, StartRecording())
        head.send(HeadSample(0.6, np.array([0, -0.5, 0.5, 0, 0, 0, 1.0])))
        run(session, 0.6, MarkEpisode("again"), LabelEpisode(success=True), Reset())
    states, robot = [frame.robot for frame in follow(scene, 1.2)[::4]] * 2, load_robot("box_hand")
    base, targets = np.array([own.target_base for own in states]), np.array([own.targets for own in states])
    times, none = np.arange(len(states)) / 60, np.zeros((0, 2), int)
    return RobotMotion(30.0, base, robot.joint_names[::-1], targets[:, ::-1], robot.path, file, times, none, none[:, 0])


def test_a_motion_plays_in_its_sources_scene_and_episodes(tmp_path, motion):
    result = play_motion(motion, record=StartRecording(str(tmp_path / "robot.mcap")))
    assert result.object_position[[35, 36, 71], 2] == pytest.approx([0.185, 0.035, 0.185], abs=0.03)
    recording = Recording(tmp_path / "robot.mcap")
    assert [(own.start, own.task, own.success) for own in recording.episodes] == [(0, "", None), (144, "again", None)]
    assert HeadSample in map(type, recording.frame_at(144 / TICK_HZ).samples)
    assert not recording.contacts()["inferred"].any()
    assert not any(is_lost(block.inferred[:, 1]).any() for block in recording.marked_blocks())
    assert replay_recording(recording).differs_from is None


def test_the_replay_command_takes_a_motion(tmp_path, motion, capsys):
    save_motion(motion, tmp_path / "motion.npz")
    assert main(["replay", "--json", str(tmp_path / "motion.npz")]) == 0
    assert json.loads(capsys.readouterr().out)["object_position"][-1][2] > 0.15


def test_a_motion_for_other_joints_is_refused(motion):
    with pytest.raises(InputError, match="joints are not the motion's"):
        play_motion(dataclasses.replace(motion, joint_names=("a", *motion.joint_names[1:])))
