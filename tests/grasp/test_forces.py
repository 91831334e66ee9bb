"""What follows from bounded contact forces."""

import numpy as np
import pytest
import trimesh
from msgspec.structs import replace
from scipy.optimize import linprog

from sim import replay
from sim.hand.capsules import capsules
from sim.hand.kinematics import angles_of, pose_hand
from sim.hand.shape import HandShape
from sim.inputs.clip import ClipSource
from sim.inputs.reaches import grip_names, reach_clip
from sim.session.session import Session
from sim.world.bodies import SKIN_FRICTION
from sim.world.drawn_hand import drawn_joints
from sim.world.friction_cones import PAD, PAD_RADIUS_M, share_load
from sim.world.scene import SceneObject
from sim.world.scene_file import locate
from tests.puppet import FLAT, box, events, path, pinching, placed, play, solid, tilt, track

CUBE = (0.04, 0.06, 0.04)
RISE = path((0.7, [0, 0, 0.025]), (1.5, [0, 0, 0.225]))


def lifting(width, held=0.04, at=RISE, then=(), side="right"):
    closing = path((0, held + 0.03), (0.4, width), *then)
    return lambda time: pinching(closing(time), at(time), held, side=side)


def with_two_digits(hand):
    def posed(time):
        joints = hand(time)
        angles = angles_of("right", joints)
        angles[2:] = 0
        return pose_hand(HandShape.typical("right"), angles, joints[0])

    return posed


def weight_borne(frame):
    return frame.contacts["force"].sum(axis=0) / 9.81


def held_still(name, scene=None):
    clip = reach_clip(name)
    top = replay(clip).object_position[:, 2].argmax()
    still = np.concatenate([clip.keypoints[:top], np.repeat(clip.keypoints[top : top + 1], int(clip.fps), 0)])
    source = ClipSource(type(clip)(still, clip.fps, clip.side, clip.scene))
    with Session(scene or clip.scene, [source]) as session:
        return [session.tick() for _ in range(round(len(still) / clip.fps * 120))][-1]


@pytest.mark.parametrize("seed", range(20))
def test_the_solver_bears_what_a_linear_program_can_and_keeps_to_its_cones(seed):
    """The oracle inscribes a polytope in each cone, so it finds a little less than is possible."""
    random, pads = np.random.default_rng(seed), np.zeros(4, PAD)
    outward = np.array([[1, 0, 0], [-1, 0, 0], [-1, 0.5, 0], [0, 1, 0]]) + random.normal(0, 0.2, (4, 3))
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    pads["arm"], pads["inward"], pads["limit"] = 0.03 * outward, -outward, random.uniform(10, 60, 4)
    load, edges = random.normal(size=6) * [1, 1, 1, 0.03, 0.03, 0.03], []
    for pad in pads:
        sideways = random.normal(size=(600, 6))
        sideways[:, :3] -= np.outer(sideways[:, :3] @ pad["inward"], pad["inward"])
        sideways /= np.linalg.norm(sideways, axis=1, keepdims=True)
        forces = pad["inward"] + sideways[:, :3]
        edges.append(np.c_[forces, np.cross(pad["arm"], forces) + PAD_RADIUS_M * sideways[:, 3:]])
    totals = np.c_[np.kron(np.eye(4), np.ones(600)), np.zeros(4)]
    equal = np.c_[np.concatenate(edges).T, -load]
    most = linprog(np.r_[np.zeros(2400), -1], totals, pads["limit"], equal, np.zeros(6)).x[-1]
    for share, is_borne in ((0.9, True), (1.6, False)):
        wanted, dual = share * most * load, np.zeros(6)
        for _ in range(3):
            force, moment = share_load(pads, 1.0, tuple(wanted), (0.02,) * 3 + (2e-5,) * 3, dual)
        error = (np.r_[force, moment] - wanted) / [1, 1, 1, 0.03, 0.03, 0.03]
        assert (np.linalg.norm(error) < 0.03 * most) == is_borne
        assert pads["force"].sum(axis=0) == pytest.approx(force)
        normal = (pads["force"] * pads["inward"]).sum(axis=1)
        assert (normal <= pads["limit"] + 1e-9).all()
        assert (np.linalg.norm(pads["force"], axis=1) <= 2**0.5 * normal + 1e-9).all()


@pytest.mark.parametrize("name", grip_names())
def test_the_forces_on_a_still_object_are_its_weight_and_lie_in_their_cones(name):
    frame = held_still(name)
    item, contacts = frame.objects[0].item, frame.contacts
    assert weight_borne(frame) == pytest.approx([0, 0, item.mass], abs=0.03 * item.mass)
    normal = -(contacts["force"] * contacts["normal"]).sum(axis=1)
    friction = np.linalg.norm(contacts["force"] + normal[:, None] * contacts["normal"], axis=1)
    assert (friction <= SKIN_FRICTION * item.friction * normal + 1e-6).all()


def test_a_loose_grip_slips_where_a_firm_one_holds(tmp_path):
    loose, firm = (play([box(tmp_path, CUBE, mass=5)], 2, lifting(width)) for width in (0.043, 0.026))
    assert track(loose)[-1, 2] < 0.03 and not loose[-1].holds
    assert track(firm)[-1, 2] == pytest.approx(0.22, abs=0.015)


def test_the_friction_baseline_reports_forces_that_bear_the_weight(tmp_path):
    frames = play([box(tmp_path, CUBE, mass=0.3)], 2, lifting(0.034), grasp="friction")[-30:]
    assert frames[-1].poses[0, 2] > 0.15
    assert np.mean([weight_borne(frame) for frame in frames], axis=0) == pytest.approx([0, 0, 0.3], abs=0.03)


def test_security_falls_as_the_load_rises(tmp_path):
    margins = [play([box(tmp_path, CUBE, mass=m)], 2, lifting(0.034))[-1].holds[0].security for m in (0.1, 1.5, 2.5)]
    assert margins[0] > 0.9 > margins[1] > margins[2] > 0


def test_a_grip_with_no_friction_has_no_security(tmp_path):
    frame = play([box(tmp_path, CUBE, friction=0.0)], 0.7, lifting(0.034))[-1]
    assert frame.holds[0].security < 0.05


def test_a_slippery_thing_is_harder_to_lift(tmp_path):
    ends = [track(play([box(tmp_path, CUBE, mass=1, friction=f)], 2, lifting(0.036)))[-1, 2] for f in (0.7, 0.03)]
    assert ends == pytest.approx([0.22, 0.02], abs=0.015)


def test_a_long_thing_swings_from_a_light_pinch_but_not_from_a_firm_one(tmp_path):
    rod = box(tmp_path, (0.02, 0.3, 0.02), position=(0, 0.13), mass=0.4)
    at = path((0.7, [0, 0, 0.012]), (1.5, [0, 0, 0.4]))
    light, firm = (play([rod], 2.5, with_two_digits(lifting(width, 0.02, at)))[-1] for width in (0.02, 0.002))
    assert tilt(light) > 40 and tilt(firm) < 8
    assert light.holds


def test_what_is_too_heavy_for_one_hand_takes_two(tmp_path):
    bar = box(tmp_path, (0.04, 0.12, 0.04), mass=22)
    hands = [
        lifting(0.026, at=lambda time, y=y: RISE(time) + np.array([0, y, 0]), side=side)
        for y, side in ((-0.02, "right"), (0.02, "left"))
    ]
    assert track(play([bar], 2, hands[0]))[-1, 2] < 0.03
    assert track(play([bar], 2, *hands))[-1, 2] > 0.2


def test_two_hands_that_both_ease_a_little_keep_what_they_hold(tmp_path):
    hands = [
        lifting(0.034, at=lambda t, y=y: RISE(t) + np.array([0, y, 0]), then=[(1.6, 0.034), (1.8, 0.042)], side=side)
        for y, side in ((-0.05, "right"), (0.05, "left"))
    ]
    assert len(play([box(tmp_path, (0.04, 0.2, 0.04))], 2.3, *hands)[-1].holds) == 2


@pytest.mark.parametrize(("each", "lifted"), [(0.1, True), (8, False)])
def test_contents_add_their_weight(each, lifted):
    scene = reach_clip("bowl/rim").scene
    bowl = replace(scene.objects[0], collision="parts")
    x, y = bowl.position[:2]
    blocks = [SceneObject("block", position=(x, y, z), mass=each, collision="hull") for z in (0.04, 0.09)]
    frame = held_still("bowl/rim", replace(scene, objects=(bowl, *map(locate, blocks))))
    assert (frame.poses[:, 2].min() > 0.06) == lifted
    if lifted:
        on_bowl = frame.contacts[frame.contacts["body"] == 0]["force"].sum(axis=0)
        assert on_bowl[2] / 9.81 == pytest.approx(bowl.mass + 2 * each, rel=0.1)


def test_a_thing_on_the_open_palm_presses_with_its_weight(tmp_path):
    item = box(tmp_path, (0.05, 0.05, 0.03), position=(0, -0.008, 0.25))
    frames = play([item], 1, lambda time: placed(FLAT, [0.02, 0, 0.2], (180, 0, 0)))
    assert weight_borne(frames[-1]) == pytest.approx([0, 0, 0.2], abs=0.02)


def test_a_slight_opening_lets_go_on_a_shelf_but_not_against_a_wall(tmp_path):
    shelf = box(tmp_path, (0.2, 0.2, 0.1), position=(0, 0.3), fixed=True)
    wall = box(tmp_path, (0.3, 0.02, 0.5), position=(0, 0.34), fixed=True)
    at = path((0.6, [0, 0, 0.025]), (1, [0, 0.05, 0.2]), (1.4, [0, 0.3, 0.2]), (1.8, [0, 0.3, 0.123]))
    hand = lifting(0.034, at=at, then=[(2, 0.034), (2.2, 0.041)])
    assert [bool(play([box(tmp_path, CUBE), other], 2.5, hand)[-1].holds) for other in (shelf, wall)] == [False, True]


def test_a_card_is_picked_up(tmp_path):
    card = box(tmp_path, (0.054, 0.086, 0.001), mass=0.005)
    at = path((0.7, [0, 0, 0.008]), (1.5, [0, 0, 0.2]))
    assert track(play([card], 2, lifting(0.042, 0.054, at)))[-1, 2] > 0.17


def posed(*changes):
    angles = FLAT.copy()
    for digit, bone, axis, degrees in changes:
        angles[digit, bone, axis] = np.radians(degrees)
    return angles


def test_a_rod_is_held_between_the_sides_of_two_fingers(tmp_path):
    spread, height = path((0, 15), (0.4, 5)), path((0.7, 0.06), (1.4, 0.26))
    hand = lambda time: placed(posed((1, 0, 1, spread(time)), (2, 0, 1, -spread(time))), [0, 0, height(time)])  # noqa: E731
    between = hand(0.5)[[7, 11], :2].mean(axis=0)
    rod = solid(tmp_path, trimesh.creation.cylinder(0.008, 0.1), position=tuple(between.tolist()), mass=0.02)
    frames = play([rod], 1.6, hand)
    assert [hold.grasp_type for hold in frames[-1].holds] == ["scissor"]
    assert track(frames)[-1, 2] > 0.23


def test_a_thing_is_held_between_thumb_and_palm(tmp_path):
    def hand(time):
        share = path((0.3, 0.0), (0.7, 1.0))(time)
        angles = posed((0, 0, 0, 60), (0, 0, 1, 10 - 40 * share), (0, 1, 0, 30 * share), (0, 2, 0, 40 * share))
        return placed(angles, [0, 0, 0.2], (path((1, 180), (1.6, 0))(time), 0, 0))

    item = box(tmp_path, (0.05, 0.04, 0.03), position=(-0.025, -0.004, 0.23), mass=0.05)
    frames = play([item], 2, hand)
    assert {"palm", "thumb"} <= set(frames[-1].holds[0].regions)
    assert track(frames)[-1, 2] > 0.15


def test_a_trembling_open_hand_holds_nothing(tmp_path):
    random = np.random.default_rng(0)
    widths = np.repeat(0.048 + random.normal(0, 0.002, 100), 4)
    at = path((2, [0, 0, 0.025]), (3, [0, 0, 0.2]))
    frames = play([box(tmp_path, CUBE)], 3, lambda time: pinching(widths[round(time * 120)], at(time)))
    assert not events(frames, "grasp")


def test_a_flat_hand_that_sinks_into_a_mug_does_not_carry_it_off():
    height = path((0, 0.2), (0.8, 0.075), (1.2, 0.075), (2, 0.3))
    frames = play([locate(SceneObject("mug"))], 2.2, lambda time: placed(FLAT, [0.03, 0, height(time)]))
    assert track(frames)[-1, 2] < track(frames)[0, 2] + 0.01


def test_the_drawn_fingers_touch_what_they_hold_across_a_gap(tmp_path):
    frame = play([box(tmp_path, CUBE)], 2, lifting(0.052))[-1]
    assert frame.holds and frame.near["depth"].max() < -0.001
    tips = capsules(drawn_joints(frame.hands["right"].joints, 1, frame.near, frame.objects, frame.poses))[[6, 9]]
    assert np.abs(tips[:, 3] - frame.poses[0, 0]) - tips[:, 6] == pytest.approx(0.02, abs=0.002)


@pytest.mark.parametrize(("rate", "most"), [(30, 0.01), (72, 0.001)])
def test_an_input_that_is_slower_than_the_tick_does_not_shake_things_loose(tmp_path, rate, most):
    at = path((0.7, [0, 0, 0.025]), (1.3, [0, 0, 0.3]), (1.9, [0.4, 0.2, 0.3]), (2.5, [0, 0, 0.225]))
    hand, item = lifting(0.034, at=at), box(tmp_path, (0.04, 0.12, 0.04), position=(0, 0.03), mass=0.8)
    frames = play([item], 2.8, lambda time: hand(np.floor(time * rate) / rate))
    in_hand = track(frames) - [frame.hands["right"].joints[0, :3] for frame in frames]
    assert np.ptp(in_hand[150:], axis=0).max() < most
    assert track(frames)[-1] == pytest.approx([0, 0.03, 0.22], abs=0.004)
