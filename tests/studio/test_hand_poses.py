"""The built-in poses and the hand's shapes, measured on the skin that is drawn."""

import functools
import itertools

import igl
import numpy as np
import pytest

from sim.hand.coupling import NATURAL
from sim.hand.skin import hand_skin
from sim.rig.skinning import skinned_vertices
from sim.studio.animation import Animation, Hand, Key
from sim.studio.pose_fit import fitted, with_hand
from sim.studio.posture import UPRIGHT, hand_poses

POSES = hand_poses()
MEETING = {"OK": [1], "index pinch": [1], "middle pinch": [2], "ring pinch": [3], "little pinch": [4]}
MEETING |= {"tripod pinch": [1, 2], "key pinch": [1], "letter O": [1]}


@functools.cache
def digit_faces(digit):
    """Those beyond the digit's web."""
    skin = hand_skin("right")
    bones = 1 + 3 * digit + np.arange(3)
    outer = np.isin(skin.bones, [*bones[1:], *bones[1:] + 15])
    own = (skin.weights * (outer | (skin.bones == bones[0]) * bool(digit))).sum(axis=1) > 0.9
    return skin.faces[own[skin.faces].all(axis=1)].astype(int)


def gaps(name, hand=Hand()):  # noqa: B008
    """Millimetres between the skins of each two digits, negative where they overlap."""
    vertices = skinned_vertices(hand_skin("right"), hand.posed(UPRIGHT.with_pose(fitted(POSES[name], hand))).bones)
    found = {}
    for first, second in itertools.combinations(range(5), 2):
        points, faces = vertices[np.unique(digit_faces(first))], digit_faces(second)
        distances = np.sqrt(igl.point_mesh_squared_distance(points, vertices, faces)[0])
        near = distances < 0.01
        if near.any():
            distances[near] *= np.where(igl.winding_number(vertices, faces, points[near]) > 0.5, -1, 1)
        found[first, second] = 1000 * distances.min()
    return found


def test_there_are_many_distinct_poses_in_groups():
    assert len(list(POSES)) >= 20 and len(POSES.groups()) >= 4
    assert min(abs(a.angles - b.angles).max() for a, b in itertools.combinations(POSES, 2)) > np.radians(5)


@pytest.mark.parametrize("name", [pose.name for pose in POSES])
def test_a_pose_is_natural_its_pinches_meet_and_no_digit_is_in_another(name):
    posture, between = UPRIGHT.with_pose(POSES[name]), gaps(name)
    assert posture.constrained(NATURAL).angles == pytest.approx(posture.angles, abs=1e-6)
    assert min(between.values()) > -2.5  # as far as soft pads give
    assert all(between[0, finger] < 0.5 for finger in MEETING.get(name, ()))


@pytest.mark.parametrize("thickness", [0.75, 1.15, 1.3])
@pytest.mark.parametrize("name", ["OK", "little pinch", "tripod pinch", "fist", "together"])
def test_so_it_is_on_thin_and_thick_hands(name, thickness):
    hand = Hand(thickness=thickness)
    posture, between = UPRIGHT.with_pose(fitted(POSES[name], hand)), gaps(name, hand)
    assert posture.constrained(NATURAL).angles == pytest.approx(posture.angles, abs=1e-6)
    assert min(between.values()) > -2.5 and all(between[0, finger] < 0.6 for finger in MEETING.get(name, ()))


def test_another_hand_refits_only_the_keys_that_hold_a_built_in_pose():
    ok, thick = UPRIGHT.with_pose(POSES["OK"]), Hand(thickness=1.3)
    own = ok.with_angle(6, 0, 0.9, NATURAL)
    changed = with_hand(Animation((Key(0, ok), Key(1, own))), thick)
    assert changed.keys[0].posture.angles == pytest.approx(UPRIGHT.with_pose(fitted(POSES["OK"], thick)).angles)
    assert changed.keys[1].posture is own
    assert with_hand(changed, Hand()).keys[0].posture.angles == pytest.approx(ok.angles)


@pytest.mark.parametrize(("length", "thickness"), [(0.185, 0.75), (0.185, 1.3), (0.13, 1.0), (0.23, 1.1)])
def test_a_hand_has_the_length_and_thickness_asked_for(length, thickness):
    def measured(hand):
        posed = hand.posed(UPRIGHT)
        middle = skinned_vertices(hand_skin("right"), posed.bones)[np.unique(digit_faces(2))]
        outer = middle[middle[:, 2] > posed.joints[10, 2]]
        return middle[:, 2].max() - UPRIGHT.position[2], np.ptp(outer[:, 0])

    long, wide = measured(Hand("right", length, thickness))
    assert long == pytest.approx(length, abs=0.0015)
    assert wide / measured(Hand())[1] == pytest.approx(thickness * length / 0.185, rel=0.02)
