import math

import numpy as np
import pytest

from glove_pi.emulator.faults import Fault, random_faults
from glove_pi.wiring import load_wiring
from sim.frame import TICK_HZ, Recentre
from sim.hand.kinematics import angles_of, pose_hand
from sim.inputs.glove.performance import play_clip
from sim.inputs.glove.sensor_model import SensorModel
from sim.inputs.glove.solver import DRIFT_PROMPT, Solving
from sim.inputs.glove.via import calibrated
from sim.inputs.reaches.clips import reach_clip
from sim.inputs.steamvr.emulator import HELD_ROLE, EmulatedDevice
from sim.session.session import Session
from tests.glove.wearing import SHAPE, faults_in, performance, play, posed, tip_errors_mm, waving
from tests.puppet import within_limits

WAVING = performance(waving, 12)


@pytest.mark.parametrize(
    ("target", "parts", "meanwhile_mm"),
    [
        ("index_tip", [6], 8),
        ("middle_middle", [8], 8),
        ("ring_base", [10], 10),
        ("little", [13, 14, 15], 10),
        ("thumb_base", [1, 2], 8),
        ("palm", [], 10),
    ],
)
def test_a_lost_imu_is_inferred_flagged_and_realigned(target, parts, meanwhile_mm):
    source = calibrated(WAVING, SHAPE, faults=[Fault("unplug", 1.0, 2.0, target)])
    play(source, 0, 1.2, 40)
    hands, statuses = play(source, 1.2, 3.5, 40)
    assert {hand.inferred for hand in hands.values()} == {sum(1 << part for part in parts)}
    assert target in faults_in(statuses) and "does not answer" in faults_in(statuses)
    assert np.median(tip_errors_mm(hands, waving, slice(4, None, 4))) < meanwhile_mm
    play(source, 3.5, 7, 40)
    hands, _ = play(source, 7, 9, 40)
    assert not any(hand.inferred for hand in hands.values())
    assert np.median(tip_errors_mm(hands, waving, slice(4, None, 4))) < 7


@pytest.mark.parametrize(
    ("kind", "said"), [("freeze", "has frozen"), ("brown-out", "no orientation"), ("self-test", "self-test")]
)
def test_a_chip_that_is_restarted_is_named_and_its_first_samples_are_not_used(kind, said):
    source = calibrated(WAVING, SHAPE, faults=[Fault(kind, 1.0, 2.0 * (kind == "self-test"), "index_tip")])
    hands, statuses = play(source, 0, 7, 40)
    assert said in faults_in(statuses) and not statuses[-1].faults
    errors = tip_errors_mm(hands, waving)
    assert errors.max() < 15 and np.median(errors[-40:]) < 6


def test_chips_with_no_stored_offsets_give_a_worse_hand_and_the_status_says_so():
    errors = {}
    for stored in (True, False):
        hands, statuses = play(calibrated(WAVING, SHAPE, offsets=None if stored else {}), 0, 8, 40)
        errors[stored] = np.median(tip_errors_mm(hands, waving))
        assert ("every IMU has no stored offsets" in faults_in(statuses)) != stored
    assert errors[False] > 2 * errors[True]


def test_a_bone_that_is_lost_for_long_does_not_creep():
    angles = np.zeros((5, 3, 3))
    angles[1] = np.radians([[30, 15, 0], [50, 12, 0], [30, 12, 0]])
    held = pose_hand(SHAPE, angles, posed(0)[0])
    source = calibrated(performance(lambda _: held, 1), SHAPE, faults=[Fault("no-ack", 1.0, 99, "index_middle")])
    last = [*play(source, 0, 8)[0].values()][-1]
    assert last.inferred and np.degrees(np.abs(angles_of("right", last.joints) - angles)[1]).max() < 6


def test_a_finger_that_came_back_in_another_pose_than_was_guessed_is_put_right():
    def motion(time):
        joints = waving(time)
        joints[5:9] = joints[5:9] if time < 1.5 else waving_index(time)[5:9]
        return joints

    def waving_index(time):
        return posed(
            0.5 + 0.5 * np.cos(1.3 * time),
            0.6 * np.sin(0.7 * time),
            0.4 * np.sin(0.4 * time),
            1 + 0.3 * np.sin(time),
            (0.1 * np.sin(0.5 * time), 0.0, 0.2),
        )

    source = calibrated(performance(motion, 12), SHAPE, faults=[Fault("unplug", 1.0, 1.0, "index")])
    assert tip_errors_mm(play(source, 0, 2.8, 40)[0], motion).max() > 40
    play(source, 2.8, 9, 40)
    assert np.median(tip_errors_mm(play(source, 9, 12, 40)[0], motion)) < 7


@pytest.mark.parametrize(
    "faults",
    [
        [Fault("agent-restart", 1.0, 1.5)],
        [Fault("wifi-gap", 1.0, 1.5)],
        [Fault("bit-flips", 1.0, 2.0, "index"), Fault("sign-flip", 2.0, 0, "palm")],
        [Fault("stuck-sda", 1.0, 1.0, "ring_tip")],
    ],
    ids=lambda faults: faults[0].kind,
)
def test_faults_that_leave_the_chips_fusing_cost_nothing_afterwards(faults):
    source = calibrated(WAVING, SHAPE, faults=faults)
    play(source, 0, 3.2, 40)
    assert np.median(tip_errors_mm(play(source, 3.2, 4, 40)[0], waving)) < 6


def test_a_glove_that_lost_all_power_finds_its_headings_again():
    parts = ("palm", "thumb", "index", "middle", "ring", "little")
    source = calibrated(WAVING, SHAPE, faults=[Fault("unplug", 1.0, 0.5, part) for part in parts])
    play(source, 0, 10, 40)
    assert np.median(tip_errors_mm(play(source, 10, 12, 40)[0], waving)) < 8


def test_a_palm_whose_heading_jumps_is_put_right_by_the_tracker():
    source = calibrated(performance(waving, 22), SHAPE, faults=[Fault("heading-step", 1.0, 0, "palm")])
    assert tip_errors_mm(play(source, 0, 20, 40)[0], waving).max() > 12
    assert np.median(tip_errors_mm(play(source, 20, 22, 40)[0], waving)) < 7


@pytest.mark.parametrize("gap", ["wifi", "tracker"])
def test_a_held_object_stays_held_through_half_a_second(gap):
    def events(lost_from):
        motion, shape = play_clip(clip := reach_clip("mug/body"))
        if gap == "tracker":
            motion.seen[(motion.times > lost_from) & (motion.times < lost_from + 0.5)] = False
        source = calibrated(motion, shape, faults=[Fault("wifi-gap", lost_from, 0.5)] * (gap == "wifi"))
        with Session(clip.scene, [source]) as session:
            frames = [session.tick() for _ in range(round(motion.times[-1] * TICK_HZ))]
        return [event for frame in frames for event in frame.events if event.kind != "pulse"]

    grasp, release = events(1000)
    assert release.time - grasp.time > 1
    again = events(grasp.time + 0.3)
    assert [event.kind for event in again] == ["grasp", "release"]
    assert again[1].time == pytest.approx(release.time, abs=0.15)


def test_a_hidden_tracker_leaves_the_hand_turning_in_place_and_it_glides_back():
    source = calibrated(performance(waving, 4, hidden=(0.95, 1.55)), SHAPE)
    hands, statuses = play(source, 0, 2.5)
    hidden = [hands[tick / TICK_HZ] for tick in range(130, 185)]
    assert all(hand.inferred == 1 for hand in hidden) and "is hidden" in faults_in(statuses)
    assert np.ptp([hand.joints[0, :3] for hand in hidden], axis=0).max() < 0.0005
    assert abs(hidden[-1].joints[0, 3:] @ waving(hidden[-1].time)[0, 3:]) > math.cos(math.radians(2) / 2)
    assert np.linalg.norm(np.diff([hand.joints[0, :3] for hand in hands.values()], axis=0), axis=1).max() < 0.008
    assert tip_errors_mm(hands, waving)[-60:].max() < 9
    assert max(play(calibrated(performance(waving, 4, hidden=(1, 9)), SHAPE), 0, 3)[0]) < 2


@pytest.mark.parametrize("role", ["vive_tracker", HELD_ROLE])
def test_a_tracker_may_come_back_under_another_index_and_role(role):
    source = calibrated(WAVING, SHAPE)
    play(source, 0, 1)
    devices = source.steamvr.devices
    tracker = devices.pop(3)
    play(source, 1, 1.1)
    tracker.role, devices[9], devices[3] = (
        role,
        tracker,
        EmulatedDevice("other", lambda _: np.r_[3.0, 3, 3, 0, 0, 0, 1]),
    )
    hands, statuses = play(source, 1.1, 4)
    errors = tip_errors_mm(hands, waving)
    assert errors.max() < 40 and np.median(errors[-120:]) < (16 if role == HELD_ROLE else 6)
    assert ("role or mount has changed" in faults_in(statuses)) == (role == HELD_ROLE)


def test_steamvr_quitting_is_a_fault_and_no_crash():
    source = calibrated(WAVING, SHAPE)
    source.steamvr.events.append(source.steamvr.VREvent_Quit)
    assert "SteamVR has quit" in faults_in(play(source, 0, 1)[1]) and not source.steamvr.running


@pytest.mark.parametrize("orientation", ["tracker", "imu"])
def test_recentring_moves_the_whole_hand_at_once(orientation):
    source = calibrated(WAVING, SHAPE, solving=Solving(orientation, pace=0.2))
    source.apply(Recentre((0.0, 0.6, -0.75, 0.0, 0.0, 1.0, 0.0)))
    assert np.median(tip_errors_mm(play(source, 0, 2)[0], lambda time: waving(time) * [-1, -1, 1, 0, 0, 0, 0])) < 8


def test_drift_is_corrected_while_the_hand_moves():
    motion, model, errors = performance(waving, 122), SensorModel(drift=math.radians(5) / 60), {}
    for drift in ("corrected", "ignored"):
        source = calibrated(motion, SHAPE, 1, model, Solving(drift=drift, pace=0.2))
        play(source, 0, 118, 10)
        hands = play(source, 118, 122, 40)[0].values()
        errors[drift] = np.degrees(
            np.std([angles_of("right", h.joints)[1:] - angles_of("right", waving(h.time))[1:] for h in hands])
        )
    assert errors["corrected"] < 1 and errors["ignored"] > 2.5


def test_with_the_hinges_vertical_it_guesses_nothing_and_asks_for_a_re_zero():
    source = calibrated(performance(lambda _: posed(0.4, roll=math.pi / 2), 1), SHAPE, model=SensorModel(drift=0))
    hands, statuses = play(source, 0, 180, 10)
    assert statuses[-1].prompt.endswith(DRIFT_PROMPT) and not statuses[0].prompt
    assert np.median(tip_errors_mm(hands, lambda _: posed(0.4, roll=math.pi / 2))[-50:]) < 6


def test_a_storm_of_faults_always_gives_a_possible_hand():
    faults = random_faults(load_wiring(), 30, seed=1, mean_gap_s=0.7)
    hands, _ = play(calibrated(performance(waving, 30), SHAPE, faults=faults), 0, 30, 40)
    assert len(hands) > 800
    assert all(within_limits(angles_of("right", hand.joints)) for hand in hands.values())
