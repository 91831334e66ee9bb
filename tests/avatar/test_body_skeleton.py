import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.skeleton import JOINT, JOINTS, PARENTS, joint_poses, rest_offsets, rest_positions, tip_offsets


def test_a_body_at_rest_stands_on_the_floor():
    rest, tips = rest_positions(), tip_offsets()
    assert len(JOINTS) == 18
    assert set(tips) == set(range(18)) - set(PARENTS)
    heights = [rest[joint, 2] + tip[2] for joint, tip in tips.items()]
    np.testing.assert_allclose([min(heights), max(heights)], [0, 1.75], atol=1e-9)
    assert rest[JOINT["right_wrist"], 0] == -rest[JOINT["left_wrist"], 0] > 0


def test_kinematics_agree_with_scipy():
    turns = Rotation.random(18, random_state=0)
    world, places = [turns[0]], [np.array([0.1, 0.2, 0.9])]
    for joint in range(1, 18):
        places.append(places[PARENTS[joint]] + world[PARENTS[joint]].apply(rest_offsets()[joint]))
        world.append(world[PARENTS[joint]] * turns[joint])
    poses = joint_poses(places[0], turns.as_quat())
    np.testing.assert_allclose(poses[:, :3], places, atol=1e-12)
    assert (Rotation.from_quat(poses[:, 3:]) * Rotation.concatenate(world).inv()).magnitude().max() < 1e-9
