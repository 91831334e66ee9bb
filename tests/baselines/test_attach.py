"""The rule, and the controllers that drive it."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ, Buttons, HandSample, StartRecording
from sim.hand.shape import REGIONS
from sim.inputs.controller.controllers import Controllers
from sim.inputs.controller.source import open_controllers
from sim.inputs.device_log import log_scene
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedController, EmulatedDevice, EmulatedSteamVr
from sim.record.reader import Recording
from sim.session.replay_clip import play as play_source
from sim.session.replay_recording import replay_recording
from sim.session.session import Session
from sim.world.scene import Scene
from tests.puppet import FLAT, box, events, path, pinching, placed, play, track

CUBE = (0.04, 0.04, 0.04)
AHEAD = Rotation.from_euler("x", 90, degrees=True).as_quat()  # a controller that points along +Y, face up


def controller(at, trigger, side="right"):
    """`at` is where its handle is."""
    return EmulatedController(
        side, lambda time: np.r_[np.add(at(time), (0, 0.09, 0.01)), AHEAD], side=side, trigger=trigger
    )


def drive(objects, seconds, devices, quit_at=None, dashboard=lambda time: False):
    now = 0.0
    emulated, frames = EmulatedSteamVr(devices, lambda: now), []
    with Session(
        Scene(objects=tuple(objects)), [Controllers(open_steamvr(openvr=emulated))], grasp="attach"
    ) as session:
        for tick in range(round(seconds * TICK_HZ)):
            now = tick / TICK_HZ
            emulated.dashboard_open = dashboard(now)
            if now == quit_at:
                emulated.events.append(emulated.VREvent_Quit)
            frames.append(session.tick())
    assert emulated.application is None
    return frames, emulated


def in_palm(frame, side="right"):
    palm = frame.hands[side].joints[0]
    inward = Rotation.from_quat(palm[3:]).inv()
    return inward.apply(frame.poses[0, :3] - palm[:3]), inward * Rotation.from_quat(frame.poses[0, 3:])


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_trigger_takes_the_nearest_thing_and_the_controller_buzzes(tmp_path, side):
    items = [box(tmp_path, CUBE), box(tmp_path, CUBE, position=(0.3, 0))]
    at, trigger = path((0.4, [0, 0, 0.04]), (0.9, [0, 0, 0.3])), lambda time: float(0.2 <= time < 1.1)
    frames, emulated = drive(items, 1.8, {5: controller(at, trigger, side), 2: EmulatedDevice("LHR", lambda _: None)})
    grasped, released = events(frames, "grasp", "release")
    assert (grasped.time, grasped.side, grasped.body, released.time) == (0.2, side, 0, 1.1)
    assert track(frames)[125, 2] > 0.25 > 0.04 > track(frames)[-1, 2]
    pulse = next(pulse for pulse in events(frames, "pulse") if pulse.cause == "grasp")
    assert pulse.regions == REGIONS
    times, indices, lengths = np.array([buzz for buzz in emulated.buzzes if 0.2 <= buzz[0] < 0.32]).T
    assert (len(times), set(indices), lengths.max()) == (15, {5}, round(3999 * pulse.strength))
    assert np.diff([buzz[0] for buzz in emulated.buzzes]).min() >= 0.005
    pressed = [sample[1:] for frame in frames for sample in frame.samples if type(sample) is Buttons]
    assert pressed == [(side, ("trigger",)), (side, ())]


def test_the_pose_in_the_hand_is_the_same_wherever_it_was_taken_from(tmp_path):
    at, poses = path((0.2, [0, 0, 0.04]), (0.6, [0, 0, 0.3])), []
    for position, turn in (((0, 0), 0), ((-0.02, 0.015), 15)):
        item = box(tmp_path, CUBE, position=position, rotation=(20, 0, turn))
        poses.append(in_palm(drive([item], 0.9, {1: controller(at, lambda time: 1.0)})[0][-1]))
    assert poses[0][0] == pytest.approx(poses[1][0], abs=0.001)
    assert (poses[0][1] * poses[1][1].inv()).magnitude() < 0.02


def test_a_trigger_that_was_pulled_long_before_takes_nothing(tmp_path):
    at = path((0.4, [0, 0, 0.4]), (0.9, [0, 0, 0.06]))
    assert not events(drive([box(tmp_path, CUBE)], 1, {1: controller(at, lambda time: 1.0)})[0], "grasp")


def test_one_hand_takes_it_from_the_other(tmp_path):
    right = controller(path((0.1, [0, 0, 0.04]), (0.4, [0, 0, 0.2])), lambda time: 1.0)
    left = controller(lambda time: np.array([-0.03, 0, 0.2]), lambda time: float(time > 0.6), "left")
    frames, _ = drive([box(tmp_path, CUBE)], 0.9, {1: right, 2: left})
    story = [(event.kind, event.side) for event in events(frames, "grasp", "release")]
    assert story == [("grasp", "right"), ("release", "right"), ("grasp", "left")]


def test_the_dashboard_interrupts_and_the_object_stays_in_the_hand(tmp_path):
    devices = {5: controller(path((0.2, [0, 0, 0.04]), (0.4, [0, 0, 0.3])), lambda time: float(0.1 <= time < 0.9))}
    frames, _ = drive([box(tmp_path, CUBE)], 1.0, devices, dashboard=lambda time: 0.5 <= time < 0.7)
    assert [event.time for event in events(frames, "grasp", "release")] == [0.1, 0.9]
    interrupted = [frame.tick for frame in frames if frame.statuses["controllers"].interruption]
    assert interrupted == list(range(60, 84))
    assert sum(type(sample) is Buttons for frame in frames for sample in frame.samples) == 2


def test_a_tracker_that_is_classed_as_a_controller_is_not_a_hand():
    tracker = EmulatedController("LHR", lambda time: np.array([0, 0, 1, 0, 0, 0, 1.0]), role="vive_tracker_handed")
    assert not drive([], 0.1, {1: tracker})[0][-1].hands


def test_faults_are_named():
    assert "switch one on" in drive([], 0.1, {})[0][-1].statuses["controllers"].faults[0]
    frames, emulated = drive([], 0.6, {1: EmulatedController("A", lambda time: None)}, quit_at=0.25)
    assert frames[0].statuses["controllers"].health == "right out of sight"
    assert "has quit" in frames[-1].statuses["controllers"].faults[0]
    assert emulated.quit_acknowledged


def test_a_bare_hand_pulls_the_trigger_by_closing(tmp_path):
    width = path((0.1, 0.07), (0.4, 0.036), (1.2, 0.036), (1.4, 0.08))
    at = path((0.5, [0, 0, 0.025]), (1, [0, 0, 0.225]))
    frames = play([box(tmp_path, CUBE)], 1.5, lambda time: pinching(width(time), at(time)), grasp="attach")
    grasped, released = events(frames, "grasp", "release")
    assert 0.1 < grasped.time < 0.4 < 1.2 < released.time < 1.4
    assert track(frames)[140, 2] > 0.2


def test_a_bare_hand_that_only_leans_does_not(tmp_path):
    height = path((0, 0.1), (0.4, 0.045), (0.8, 0.2))
    frames = play([box(tmp_path, CUBE)], 0.8, lambda time: placed(FLAT, [0, 0, height(time)]), grasp="attach")
    assert events(frames, "pulse")
    assert not events(frames, "grasp")


@pytest.mark.parametrize("name", ["grabRight", "tracked-recording"])
def test_a_real_log_comes_through_the_driver_unchanged(data, name):
    file = data / f"vr_poses/{name}.json"
    log, source = json.loads(file.read_text()), open_controllers(str(file))
    start, samples = log["camera"]["poses"][0]["timestamp"], []
    for logged in log["right"]["poses"]:
        samples += source.poll((logged["timestamp"] - start) / 1000)
    source.close()
    for side in ("left", "right"):
        downs = [(e["timestamp"] - start) / 1000 for e in log[side]["events"] if e["name"] == "buttondown"]
        pulls = [s.time for s in samples if type(s) is Buttons and s.side == side and s.pressed]
        assert pulls == pytest.approx(downs, abs=0.03)
        # Only the room's heading and place may differ, so heights agree but for the wrist's offset.
        hands = np.array([s.joints[0] for s in samples if type(s) is HandSample and s.side == side])
        place, degrees = (
            [[p[key][axis] for axis in "xyz"] for p in log[side]["poses"]] for key in ("position", "rotation")
        )
        x, _, z = np.radians(degrees).T
        sideways_up = np.cos(x) * np.sin(z)  # the height of the controller's +X, from three.js's YXZ matrix
        backs = Rotation.from_quat(hands[:, 3:]).apply([0, 0, 1 if side == "right" else -1])
        assert backs[:, 2] == pytest.approx(sideways_up, abs=1e-4)
        assert np.ptp(hands[:, 2] - np.array(place)[:, 1]) < 0.35 < np.ptp(hands[:, 2])


def test_a_recording_keeps_the_trigger(data, tmp_path):
    log, file = open_controllers(str(data / "vr_poses/grabRight.json")), tmp_path / "grab.mcap"
    first = play_source(log_scene(), [log], log.times[:400], "attach", record=StartRecording(str(file)))
    again = replay_recording(Recording(file))
    assert again.differs_from is None
    assert "grasp" in [event.kind for event in again.events]
    assert again.poses[-1, 0, :3] == pytest.approx(first.object_position[-1])
