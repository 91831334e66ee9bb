import itertools

import numpy as np
import pytest

from sim.hand.coupling import NATURAL_LIMITS, Constraints, constrained, filled_in, with_angle
from tests.puppet import within_limits

FLAT = np.zeros((5, 3, 3))


def flexions(joint, degrees, **switches):
    return np.degrees(with_angle(FLAT, joint, np.radians(degrees), Constraints(**switches))[..., 0])


@pytest.mark.parametrize(("bone", "degrees", "expected"), [(1, 60, (60, 40)), (2, 40, (60, 40)), (2, 90, (110, 73.33))])
def test_the_outer_joints_lead_each_other(bone, degrees, expected):
    moved = flexions((2, bone, 0), degrees)
    assert moved[2, 1:] == pytest.approx(expected, abs=0.01)
    assert np.count_nonzero(moved) == 2


def test_neighbours_follow_the_middle_finger_and_the_little_one_less():
    thumb, index, middle, ring, little = flexions((2, 0, 0), 80)[:, 0]
    assert middle == pytest.approx(80)
    assert middle > index == ring > little > thumb == 0


def test_each_constraint_switches_off_alone():
    assert np.count_nonzero(flexions((2, 0, 0), 80, between_fingers=False)) == 1
    assert np.count_nonzero(flexions((2, 1, 0), 80, within_fingers=False)) == 1
    assert flexions((2, 0, 0), 100)[2, 0] == pytest.approx(90)
    assert flexions((2, 0, 0), 100, static=False)[2, 0] == pytest.approx(100)
    assert not FLAT.any()


def test_any_edits_leave_a_natural_hand():
    random, angles = np.random.default_rng(0), FLAT
    for _ in range(300):
        angles = with_angle(angles, tuple(random.integers((5, 3, 3))), random.uniform(-3, 3))
        assert np.allclose(constrained(angles), angles)
    assert within_limits(NATURAL_LIMITS[..., 0]) and within_limits(NATURAL_LIMITS[..., 1])
    wild = constrained(random.uniform(-3, 3, (5, 3, 3)))
    assert np.allclose(wild[1:, 2, 0], wild[1:, 1, 0] * 2 / 3) and within_limits(wild)


def test_filling_in_keeps_what_was_measured_and_ignores_the_rest():
    random = np.random.default_rng(1)
    for index in itertools.product([False, True], repeat=3):
        measured = np.array([index, index, [False] * 3, [False, True, False], [False] * 3])
        angles = random.uniform(0.1, 1, (5, 3, 3))
        blanked = angles.copy()
        blanked[..., 0] *= measured
        filled = filled_in(angles, measured)
        assert np.array_equal(filled[..., 0][measured], angles[..., 0][measured])
        assert np.allclose(filled[1:], filled_in(blanked, measured)[1:])
        assert filled[3, 2, 0] == pytest.approx(angles[3, 1, 0] * 2 / 3)
        assert 0 < filled[4, 1, 0] < filled[3, 1, 0]
