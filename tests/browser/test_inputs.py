"""The page's reports as hands, and as a glove's tracker, with no browser and on the session's clock."""

import contextlib

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.frame import TICK_HZ, HandSample, Pulse, Recentre, Status
from sim.hand.imus import IMUS, KEYPOINT
from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape
from sim.inputs.glove.headings import CORRECT_EVERY_S, Headings
from sim.inputs.glove.headset_palm import BONE, CONTROLLER_IN_FLAT_PALM
from sim.inputs.glove.performance import GloveMotion
from sim.inputs.reaches import reach_clip
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Headset
from sim.inputs.webxr.playout import Playout
from sim.inputs.webxr.source import WebXrSource
from sim.inputs.webxr.tracking import Controller, Tracking
from sim.session.replay_clip import play, replay
from tests.browser.headset_glove import SEATED_HEAD, handshake, headset_glove, pose_in_xr, three_ways, tip_errors
from tests.browser.rig import in_xr
from tests.browser.wifi import POOR_WIFI, ClipOverNetwork, Network

SHAPE = HandShape.typical("right")
FLAT = pose_hand(SHAPE, np.zeros((5, 3, 3)), np.array([0.1, -0.2, 0.3, 0, 0, 0, 1.0]))
SEEN = {"right": tuple(in_xr(FLAT[:, :3]).ravel())}
HELD = {"left": Controller((0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0), 0.5)}


def of_kind(kind, samples):
    return [sample for sample in samples if type(sample) is kind]


# The stalls come as it closes, and as it carries.
@pytest.mark.parametrize("network", [Network(), *(POOR_WIFI._replace(first_stall_s=at) for at in (1.5, 2.5))])
def test_a_reach_through_the_page_moves_the_mug_as_it_does_directly(network):
    clip = reach_clip("mug/handle")
    source = ClipOverNetwork(clip, network)
    direct, remote = replay(clip), play(clip.scene, [source], np.arange(len(clip.keypoints)) / clip.fps)
    assert [event.kind for event in remote.events if event.kind != "pulse"] == ["grasp", "release"]
    assert np.linalg.norm(remote.object_position[-1] - direct.object_position[-1]) < 0.003


def test_hands_on_time_move_at_every_tick_with_no_delay_and_a_stall_is_made_up_gently():
    playout, sent, played = Playout(), 0, {}
    for tick in range(240):
        now = tick / TICK_HZ
        while sent / 72 <= now and not 60 <= tick < 84:
            playout.add(HandSample(sent / 72, "right", FLAT + np.r_[sent / 72, [0] * 6]), now)  # at 1 m/s
            sent += 1
        if hand := playout.next(now):
            played[tick] = hand.joints[0, 0] - FLAT[0, 0]
    for tick in (*range(5, 60), *range(220, 240)):
        assert played[tick] == pytest.approx(tick / TICK_HZ, abs=0.001)
    assert np.diff(list(played.values()))[5:].max() < 1.5 / TICK_HZ
    playout.add(HandSample(-50.0, "right", FLAT), 2.0)  # another page's clock
    assert playout.next(2.0).time == -50
    playout.add(HandSample(-49.99, "right", leapt := FLAT + np.r_[0.5, [0] * 6]), 2.01)
    assert playout.next(2.01).joints == pytest.approx(leapt) and playout.next(2.02).joints == pytest.approx(leapt)


@pytest.mark.parametrize(
    ("devices", "sides"),
    [(["hands"], ["right"]), (["controllers"], ["left"]), (["hands", "controllers"], ["left", "right"])],
)
def test_each_input_takes_only_its_own_devices(devices, sides):
    source = WebXrSource(headset := Headset(), devices)
    assert of_kind(Status, source.poll(0.0))[0].interruption
    headset.report(Tracking(5.0, None, SEEN, HELD))
    assert [hand.side for hand in of_kind(HandSample, source.poll(0.1))] == sides


def test_the_wrong_device_gets_a_prompt():
    source = WebXrSource(headset := Headset(), ["hands"])
    headset.report(Tracking(5.0, controllers=HELD))
    assert "Put the controllers down" in of_kind(Status, source.poll(0.0))[0].prompt


def test_hands_move_with_the_room():
    source = WebXrSource(headset := Headset())
    for time, shift in enumerate((0.0, 0.25)):
        source.apply(Recentre((shift, *ROOM_TO_WORLD[1:])))
        headset.report(Tracking(time / 72, hands=SEEN))
        (hand,) = of_kind(HandSample, source.poll(time / TICK_HZ))
        assert hand.joints[:, :3] == pytest.approx(FLAT[:, :3] + (shift, 0, 0), abs=1e-6)


def test_the_glove_under_cameras_is_nearer_the_truth_than_the_cameras_alone():
    rows = list(three_ways(handshake(SHAPE), SHAPE, SEATED_HEAD, 6, hertz=30))
    both, cameras = (
        np.mean([tip_errors(own[name], true) for _, true, own in rows], (0, 2)) for name in ("both", "cameras")
    )
    assert both[1] < 0.6 * cameras[1] and both[0] < cameras[0] + 2


def test_bones_that_cameras_see_do_not_drift_in_a_handshake_pose():
    true, dice = Rotation.from_quat(handshake(SHAPE).joints[0, KEYPOINT, 3:]), np.random.default_rng(0)
    rates, headings = np.radians(2) / 60 * np.r_[0, dice.choice((-1, 1), IMUS - 1)], Headings(np.zeros(IMUS))
    seen = np.arange(IMUS) < 12  # all but the little finger
    for time in np.arange(0, 300, CORRECT_EVERY_S):
        bones = (Rotation.from_rotvec(np.outer(errors := rates * time + headings.angles, (0, 0, 1))) * true).as_quat()
        directions = (true[0].inv() * true).apply((1, 0, 0)) + dice.normal(0, 0.2, (IMUS, 3))
        headings.see_bones(bones, 2**IMUS - 1, directions * seen[:, None], BONE)
        headings.correct(CORRECT_EVERY_S, bones, 2**IMUS - 1, 1.0, np.nan)
    errors = np.degrees(np.abs(errors - errors[0]))
    assert errors[3:12].max() < 2.5 and errors[12:].mean() > 6


def test_a_controller_on_the_wrist_places_the_glove_while_the_wrist_bends():
    forearm = Rotation.from_euler("z", 130, degrees=True)
    turns = forearm * Rotation.from_euler("y", [[0], [0], [45]], degrees=True)
    joints = np.array([pose_hand(SHAPE, np.zeros((5, 3, 3)), np.r_[FLAT[0, :3], turn]) for turn in turns.as_quat()])
    source, headset = headset_glove(GloveMotion("right", np.arange(3.0), joints, np.ones(3, bool)), SHAPE, "controller")
    along_forearm = forearm * Rotation.from_euler("y", -90, degrees=True)
    grip = pose_in_xr(np.r_[FLAT[0, :3] + forearm.apply(CONTROLLER_IN_FLAT_PALM), along_forearm.as_quat()])
    with contextlib.closing(source):
        for time in np.arange(0, 3, 1 / 60).tolist():
            headset.report(Tracking(time, controllers={"right": Controller(grip, 0.0)}))
            hands = of_kind(HandSample, source.poll(time))
        assert tip_errors(hands[0].joints, joints[-1])[0].max() < 15
        source.feel([Pulse(3.0, "right", ("index",), 1.0, 0.05, "touch")])
        faults = [
            fault
            for time in np.arange(3, 4.5, 1 / 60)
            for own in of_kind(Status, source.poll(time))
            for fault in own.faults
        ]
        assert source.chain.take_pulses() and not headset.pulses
        assert any("press Enter VR" in fault for fault in faults)
