"""Recording from the present state."""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import sim
from sim import Recording
from sim.frame import TICK_HZ, Reset, Restore, StartRecording, UseHaptics
from sim.inputs.clip import ClipSource
from sim.participant import Participant
from sim.record.writer import RecordingWriter
from sim.session.live.recorder import Recorder
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.world.scene import Scene
from sim.world.snapshot import copy_fields
from tests.puppet import box, events, track
from tests.record.sessions import clip


class Keeping(Participant):
    def __init__(self):
        self.frames = []

    def take(self, frame):
        self.frames.append(frame)


def run(scene, sources, ticks, start=None, path=None, grasp="caging", commands=()):
    """All the frames of a session whose recording begins at the tick `start`, along with `commands`."""
    with Session(scene, sources, [kept := Keeping()], grasp) as session:
        for tick in range(ticks):
            if tick == start:
                session.join(RecordingWriter(StartRecording(str(path)), scene, grasp))
            session.tick([*commands, StartRecording()] * (tick == start))
    return kept.frames


def assert_replays_exactly(path, frames):
    played = replay_recording(Recording(path), sinks=[kept := Keeping()])
    assert played.differs_from is None
    assert np.array_equal([frame.poses for frame in kept.frames], [frame.poses for frame in frames])


def highest(frames):
    return int(track(frames)[:, 2].argmax())


@pytest.mark.parametrize("grasp", ["caging", "centroid", "attach", "friction"])
def test_a_held_object_stays_held_and_nothing_buzzes(tmp_path, grasp):
    rim = clip("mug/rim")
    alone = run(rim.scene, [ClipSource(rim)], round(len(rim.keypoints) / rim.fps * TICK_HZ / 2), grasp=grasp)
    start = int(np.argmax(track(alone)[:, 2] > track(alone)[0, 2] + 0.05))
    frames = run(rim.scene, [ClipSource(rim)], start + 20, start, tmp_path / "a.mcap", grasp)[start:]
    assert all(frame.holds for frame in frames) and not events(frames, "grasp", "release", "pulse")
    assert track(frames) == pytest.approx(track(alone[start : start + 20]), abs=0.003 if grasp == "friction" else 1e-4)
    assert_replays_exactly(tmp_path / "a.mcap", frames)


def test_falling_objects_go_on_falling_and_others_stay_asleep(tmp_path):
    places = [(0, 0, 0.3), (0.02, 0, 0.4), (0.4, 0.2)]
    scene = Scene(objects=tuple(box(tmp_path, (0.05, 0.05, 0.05), position=own) for own in places))
    alone, frames = run(scene, [], 22), run(scene, [], 90, 12, tmp_path / "a.mcap")
    assert frames[21].poses == pytest.approx(alone[21].poses, abs=1e-6) and frames[21].poses[0, 2] < 0.2
    assert_replays_exactly(tmp_path / "a.mcap", frames[12:])


def test_commands_in_the_same_tick_come_after_the_snapshot(take, tmp_path):
    start, commands = highest(take.frames), [Reset(), UseHaptics(False)]
    frames = run(clip().scene, [ClipSource(clip())], start + 9, start, tmp_path / "a.mcap", commands=commands)
    assert frames[start].poses == pytest.approx(frames[0].poses, abs=1e-3)
    assert not Recording(tmp_path / "a.mcap").frame_at(0).state.haptics
    assert_replays_exactly(tmp_path / "a.mcap", frames[start:])


def test_a_replay_under_a_rule_that_holds_nothing_drops_the_object(take, tmp_path, monkeypatch):
    start = highest(take.frames)
    run(clip().scene, [ClipSource(clip())], start + 15, start, tmp_path / "a.mcap")
    find, nothing = sim.runtime.plugins.find, type("Nothing", (), {"holds": lambda *_: ()})
    monkeypatch.setattr("sim.runtime.plugins.find", lambda group, name: nothing if name == "no" else find(group, name))
    heights = sim.replay(tmp_path / "a.mcap", grasp="no").object_position[:, 2]
    assert heights[-1] < sim.replay(tmp_path / "a.mcap").object_position[-1, 2] - 0.01


def test_stored_records_fit_a_version_with_other_fields():
    old = np.array([(1.0, 2, (3, 4))], [("kept", "f4"), ("gone", "i8"), ("grown", "f8", 2)])
    new = np.array([(7, 7, (7, 7, 7))], [("added", "f8"), ("kept", "f8"), ("grown", "f8", 3)])
    copy_fields(old, new)
    assert (new["added"], new["kept"], new["grown"].tolist()) == (7, 1, [[7, 7, 7]])


def test_a_version_1_file_that_began_in_mid_session_replays_with_its_dents():
    """Never make this file again. Its session had a Recentre, a wider sigma and half a stroke before it began."""
    recording, kept = Recording(Path(__file__).with_name("version-1-late.mcap")), Keeping()
    assert Restore not in map(type, recording.frame_at(0).commands) and recording.header.first_tick == 40
    assert np.array_equal(replay_recording(recording, sinks=[kept]).poses, recording.objects().poses)
    recorded, played = recording.frame_at(9).dents, kept.frames[-1].dents
    assert recorded.total == played.total > recording.frame_at(0).dents.total > 0
    assert [dent.depth for dent in played.log] == pytest.approx([dent.depth for dent in recorded.log], abs=1e-6)
    assert np.isnan(recording.contacts()["force"]).all()


def test_sessions_that_start_in_one_second_get_a_file_each(tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda form: "noon.mcap")
    scene = replace(clip().scene, objects=())
    with Session(scene, [Recorder(scene, "caging")]) as one, Session(scene, [Recorder(scene, "caging")]) as other:
        for session, name in ((one, "Ana"), (other, "Bo")):
            session.tick([StartRecording(str(tmp_path), name)])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["noon-2.mcap", "noon.mcap"]
    assert sorted(Recording(path).header.participant for path in tmp_path.iterdir()) == ["Ana", "Bo"]


def test_replay_takes_a_recording(take):
    result = sim.replay(take.path)
    assert np.array_equal(result.object_position, track(take.frames))
    assert np.array_equal(result.object_quaternion_xyzw[-1], take.frames[-1].poses[0, 3:])
    with pytest.raises(sim.InputError, match="through their device already"):
        sim.replay(take.path, via="glove")
