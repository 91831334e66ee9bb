"""The fit on landmarks that are made from a known hand, with no MediaPipe."""

import gc
import multiprocessing

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.hand.kinematics import pose_hand, shape_of
from sim.hand.shape import SIDES, HandShape, thumbward
from sim.inputs.reaches.postures import RELAXED
from sim.inputs.webcam.hand_fit import DEPTH_GAIN, OFFSETS_M, warm_up
from sim.inputs.webcam.hand_tracker import HandTracker
from sim.inputs.webcam.landmarks import Landmarks
from sim.inputs.webcam.linearised_hand import ANGLES, LENGTHS, ROOTS, linearised
from sim.inputs.webcam.messages import CameraSetup
from sim.runtime.compiler import Kernel
from sim.studio.posture import FINGERS, hand_poses

SETUP = CameraSetup()
PALM_TO_CAMERA = Rotation.from_euler("z", -90, degrees=True).as_quat()  # fingers up, and the palm towards it


def posture(name):
    return hand_poses()[name].angles[FINGERS].reshape(5, 3, 3)


def raised(side, angles=RELAXED, place=(0, 0.08, 0.55)):
    return pose_hand(HandShape.typical(side), angles, np.r_[place, PALM_TO_CAMERA])


def seen(side, joints, random, shrunk=1.0):
    """With a millimetre of noise across the picture, and five in depth."""
    points = linearised(joints, np.zeros((5, 3, 3)), thumbward(side), OFFSETS_M)[0]
    points = points[0] + (points - points[0]) * shrunk + random.normal(0, (0.001, 0.001, 0.005), (21, 3))
    depths = (points - points[0]) @ points[9] / np.linalg.norm(points[9]) / points[:, 2].mean() / DEPTH_GAIN
    return Landmarks(np.c_[points[:, :2] / points[:, 2:], depths] * SETUP.focal_length, float(side == "right"))


def tracked_live(pictures):
    tracker = HandTracker(SETUP)
    return [tracker.fit(number / 30, tracker.identify(number / 30, found)) for number, found in enumerate(pictures)]


@pytest.mark.parametrize("side", SIDES)
def test_the_jacobian_is_that_of_the_kinematics(side):
    shape, step = HandShape.typical(side), 1e-6
    values = np.r_[RELAXED.ravel() + 0.05, shape.roots.ravel(), shape.lengths.ravel()]

    def at(values):
        angles, roots, lengths = np.split(values, (ROOTS - ANGLES, LENGTHS - ANGLES))
        own, angles = HandShape(side, roots.reshape(5, 3), lengths.reshape(5, 3)), angles.reshape(5, 3, 3)
        return linearised(pose_hand(own, angles, np.r_[0, 0, 1, PALM_TO_CAMERA]), angles, thumbward(side), OFFSETS_M)

    points, jacobian = at(values)
    differences = np.stack([at(values + nudge)[0] - points for nudge in step * np.eye(len(values))], axis=1)
    np.testing.assert_allclose(jacobian[:, ANGLES:], differences / step, atol=1e-6)


@pytest.mark.parametrize("side", SIDES)
def test_a_hand_that_comes_nearer_and_pinches_is_followed(side):
    random, shares = np.random.default_rng(0), np.linspace(-1, 2, 90).clip(0, 1)
    truth = [
        raised(side, RELAXED + share * (posture("index pinch") - RELAXED), (0.1 * share, 0.08, 0.6 - 0.15 * share))
        for share in shares
    ]
    fitted = np.array([hands[side] for hands in tracked_live([[seen(side, joints, random)] for joints in truth])])
    assert np.linalg.norm((fitted - truth)[-15:, 4::4, :3], axis=2).mean() < 0.02
    assert fitted[-15:, 9, 2].std() < 0.003
    gaps = [np.linalg.norm(joints[4, :3] - joints[8, :3]) for joints in (fitted[-1], truth[-1])]
    assert gaps[0] < gaps[1] + 0.008


def test_a_fist_whose_landmarks_shrink_stays_where_the_hand_is():
    random, shares = np.random.default_rng(1), np.linspace(-3, 3, 48).clip(0, 1)
    hands = [(raised("right", RELAXED + share * (posture("fist") - RELAXED)), 1 - 0.2 * share) for share in shares]
    fitted = tracked_live([[seen("right", joints, random, shrunk)] for joints, shrunk in hands])
    assert abs(fitted[-1]["right"][0, 2] - fitted[20]["right"][0, 2]) < 0.04  # by its size, it is 14 cm further away


def test_two_hands_keep_their_sides_through_wrong_labels_and_any_order():
    random, places = np.random.default_rng(2), {"right": (-0.15, 0.08, 0.5), "left": (0.15, 0.08, 0.6)}
    pictures = [[seen(side, raised(side, place=places[side]), random) for side in SIDES] for _ in range(30)]
    for number in (14, 15, 16, 25):
        pictures[number] = [hand._replace(right=1 - hand.right) for hand in reversed(pictures[number])]
    for hands in tracked_live(pictures)[10:]:
        for side in SIDES:
            np.testing.assert_allclose(hands[side][0, :3], places[side], atol=0.03)


def test_a_whole_video_has_one_set_of_bones_and_no_brief_second_hand():
    random = np.random.default_rng(3)
    pictures = [[seen("right", raised("right"), random)] for _ in range(30)]
    pictures[0] = [pictures[0][0]._replace(right=0.1)]
    for number in (10, 11, 12):
        pictures[number].append(seen("left", raised("left", place=(0.2, 0.1, 0.6)), random))
    hands = HandTracker(SETUP).whole_video([(number / 30, found) for number, found in enumerate(pictures)])
    assert all(list(own) == ["right"] for own in hands)
    assert np.ptp([shape_of("right", own["right"]).lengths for own in hands], axis=0).max() < 1e-9


@pytest.mark.parametrize("points", [np.zeros((21, 3)), np.full((21, 3), np.nan), np.arange(63.0).reshape(21, 3)])
def test_impossible_landmarks_do_no_lasting_harm(points):
    good = [seen("right", raised("right"), np.random.default_rng(4))]
    fitted = tracked_live([good] * 5 + [[Landmarks(points, 1.0)]] + [good] * 10)
    assert all(np.isfinite(joints).all() for hands in fitted for joints in hands.values())
    np.testing.assert_allclose(fitted[-1]["right"][:, :3], fitted[4]["right"][:, :3], atol=0.02)


def loaded_kernels_before_and_after_tracking():
    def loaded():
        return sum(len(each.signatures) for each in gc.get_objects() if issubclass(type(each), Kernel))

    warm_up()
    before, random = loaded(), np.random.default_rng(0)
    assert all(tracked_live([[seen(side, raised(side), random)] for side in SIDES for _ in range(12)]))
    return before, loaded()


def test_after_the_warm_up_no_picture_waits_for_the_compiler():
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        before, after = fresh.apply(loaded_kernels_before_and_after_tracking)
    assert 0 < before == after
