import numpy as np
import pytest
import trimesh

from sim.hand.capsules import capsules
from sim.hand.kinematics import angles_of, shape_of
from sim.hand.shape import SIDES
from sim.world.drawn_hand import drawn_joints
from sim.world.scene import SceneObject, Table
from tests.puppet import within_limits

BALL_M, BALL_AT = 0.045, np.array([0.0, 0.0, 0.3])


def drawn(frame, table=None):
    ((side, hand),) = frame.hands.items()
    return drawn_joints(hand.joints, SIDES.index(side), frame.near, frame.objects, frame.poses, table)


def depths_in_ball(joints):
    start, end, radius = np.split(capsules(joints), [3, 6], axis=1)
    axis = start + np.linspace(0, 1, 20)[:, None, None] * (end - start)
    return (BALL_M + radius[:, 0] - np.linalg.norm(axis - BALL_AT, axis=2)).max(axis=0)


@pytest.fixture(scope="module")
def ball(tmp_path_factory):
    trimesh.creation.icosphere(3, BALL_M).export(path := tmp_path_factory.mktemp("meshes") / "ball.stl")
    return SceneObject(str(path), position=tuple(BALL_AT), collision="hull")


@pytest.mark.parametrize("side", SIDES)
def test_a_squeezing_hand_rests_on_the_ball_with_its_own_bones(ball, hand_at, frame_of, side):
    path = [hand_at((-0.09, 0, 0.356), bend, side) for bend in range(0, 48, 3)]
    tracked, joints = path[-1].copy(), drawn(frame_of([ball], path, side))
    assert depths_in_ball(tracked).max() > 0.015
    assert depths_in_ball(joints).max() < 0.002
    for finger in (1, 2, 3):
        assert depths_in_ball(joints)[4 + 3 * finger :][:3].max() > -0.001
    np.testing.assert_allclose(shape_of(side, joints).lengths, shape_of(side, tracked).lengths, atol=1e-9)
    np.testing.assert_allclose(shape_of(side, joints).roots, shape_of(side, tracked).roots, atol=1e-9)
    assert within_limits(angles_of(side, joints))
    assert np.array_equal(path[-1], tracked)


def test_fingers_come_to_rest_without_a_jump(ball, hand_at, frame_of):
    path = np.array([hand_at((-0.09, 0, 0.356), bend) for bend in np.arange(10, 48, 0.5)])
    shown = np.array([drawn(frame_of([ball], [joints])) for joints in path])
    tracked_steps, drawn_steps = (np.linalg.norm(np.diff(p[..., :3], axis=0), axis=2) for p in (path, shown))
    assert (drawn_steps - tracked_steps).max() < 0.001


def test_a_finger_through_a_thin_wall_is_drawn_on_the_side_where_it_entered(tmp_path, hand_at, frame_of):
    trimesh.creation.box((0.08, 0.12, 0.004)).export(tmp_path / "wall.stl")
    wall = SceneObject(str(tmp_path / "wall.stl"), position=(0.0, 0.0, 0.3), collision="hull")
    path = [hand_at((-0.165, 0, 0.345), bend) for bend in np.arange(0, 22, 0.5)]
    assert capsules(path[-1])[12, 5] < 0.298
    assert capsules(drawn(frame_of([wall], path)))[12, 5] == pytest.approx(0.302 + 0.008, abs=0.002)


def test_a_hand_that_touches_nothing_is_drawn_as_tracked(ball, hand_at, frame_of):
    joints = hand_at((-0.09, 0, 0.37), 5)
    frame = frame_of([ball], [joints])
    assert len(frame.near)
    np.testing.assert_allclose(drawn(frame, Table()), joints, atol=1e-9)


def test_the_table_stops_fingers_but_not_a_hand_beside_or_below_it(hand_at, frame_of):
    pressing = hand_at((0, 0, 0.05), 25)
    assert pressing[:, 2].min() < -0.005
    rested = capsules(drawn(frame_of(path=[pressing]), Table()))
    assert (rested[:, 5] - rested[:, 6]).min() == pytest.approx(0, abs=0.001)
    for joints in (hand_at((0, -0.6, 0.05), 25), hand_at((0, 0, -0.2), 25)):
        np.testing.assert_allclose(drawn(frame_of(path=[joints]), Table()), joints, atol=1e-9)
