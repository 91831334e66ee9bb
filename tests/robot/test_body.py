import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.robot.body import STEP_HZ, RobotBody
from sim.robot.kinematics import with_mimics
from sim.robot.model import load_robot
from sim.world.bullet import pybullet

BASE = np.r_[0.1, -0.2, 0.3, Rotation.from_euler("xyz", [0.3, 1.0, -2.0]).as_quat()]


@pytest.fixture
def client():
    number = pybullet.connect(pybullet.DIRECT)
    pybullet.setGravity(0, 0, -9.81, number)
    yield number
    pybullet.disconnect(number)


@pytest.fixture(params=["box_hand", "allegro_hand/allegro_hand_right.urdf", "leap_hand/leap_hand_right.urdf"])
def robot(request):
    name = request.param
    return load_robot(name if name == "box_hand" else request.getfixturevalue("data") / "robots" / name)


def bent(robot):
    return with_mimics(robot.tree, np.random.default_rng(0).uniform(robot.lower, robot.upper))


def test_its_shapes_are_where_pybullet_puts_those_of_the_original_file(robot, client):
    body = RobotBody(robot, client, BASE, bent(robot))
    original = pybullet.loadURDF(str(robot.path), BASE[:3], BASE[3:], physicsClientId=client)
    for link in range(pybullet.getNumJoints(original, client)):
        if (name := pybullet.getJointInfo(original, link, client)[1].decode()) in robot.joint_names:
            pybullet.resetJointState(original, link, bent(robot)[robot.joint_names.index(name)], 0, client)
    ball = pybullet.createMultiBody(
        0, pybullet.createCollisionShape(pybullet.GEOM_SPHERE, 0.001, physicsClientId=client), physicsClientId=client
    )
    for place in robot.link_poses(BASE, bent(robot))[:, :3] + [0.01, -0.02, 0.015]:
        pybullet.resetBasePositionAndOrientation(ball, place, (0, 0, 0, 1), client)
        ours, theirs = (
            min(point[8] for point in pybullet.getClosestPoints(own, ball, 1.0, physicsClientId=client))
            for own in (body.handle, original)
        )
        assert -2e-4 < ours - theirs < 1.6e-3  # PyBullet makes a mesh a millimetre larger, which ours allow for


def test_it_goes_where_it_is_driven(robot, client):
    body, goal, targets = RobotBody(robot, client, BASE, robot.neutral), BASE + np.r_[0.05, [0] * 6], bent(robot)
    body.drive(goal, targets)
    for _ in range(STEP_HZ // 2):
        pybullet.stepSimulation(client)
    base, angles = body.read()
    assert base[:3] == pytest.approx(goal[:3], abs=0.002)
    assert abs(base[3:] @ goal[3:]) > 0.9999
    assert angles == pytest.approx(targets, abs=0.03)
