import json
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation

from sim.cli import main
from sim.retarget.in_hand_pose import fitted_pose, gaps_to
from sim.retarget.retargeter import retarget
from sim.robot.model import load_robot
from sim.robot.motion import load_motion
from sim.world.bullet import pybullet
from sim.world.fields import field_shape
from tests.puppet import box, path, pinching
from tests.robot.driving import BLOCK

WIDTH = path((0.4, 0.11), (0.7, 0.044))
AT = path((0.0, [0, -0.15, 0.2]), (0.4, [0, 0, 0.05]), (0.8, [0, 0, 0.05]), (1.4, [0.1, 0.05, 0.25]))
CARRIED = np.array([0.1, 0.05, 0.2 + BLOCK[2] / 2])


def clip(folder, name, mass=0.2, width=WIDTH, side="right"):
    joints = [pinching(width(time), AT(time), BLOCK[0], side=side)[:, :3] for time in np.arange(45) / 30]
    place = {"object_position": [0, 0, BLOCK[2] / 2], "object_quaternion_xyzw": [0, 0, 0, 1.0]}
    mesh = box(folder, BLOCK).mesh
    np.savez(folder / name, joints=joints, fps=30, side=side, object_mesh=mesh, object_mass=mass, **place)
    return folder / name


def between(frames, at):
    return np.array([np.interp(at, np.arange(len(frames)), column) for column in frames.T])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("retarget")
    assert main(["retarget", "--robot", "box_hand", "--out", str(folder / "out"), str(clip(folder, "lift.npz"))]) == 0
    return folder


def test_the_motion_carries_the_block_in_plain_pybullet_from_the_original_urdf(folder):
    motion, client = load_motion(folder / "out/lift.npz"), pybullet.connect(pybullet.DIRECT)
    own = {"physicsClientId": client}
    pybullet.setGravity(0, 0, -9.81, client)
    table = pybullet.createMultiBody(0, pybullet.createCollisionShape(pybullet.GEOM_PLANE, **own), **own)
    shape = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=np.divide(BLOCK, 2), **own)
    block = pybullet.createMultiBody(0.2, shape, basePosition=(0, 0, BLOCK[2] / 2), **own)
    hand = pybullet.loadURDF(str(motion.robot), motion.base[0, :3], motion.base[0, 3:], **own)
    names = [pybullet.getJointInfo(hand, link, client)[1].decode() for link in range(len(motion.joint_names))]
    targets, joints = motion.targets[:, [motion.joint_names.index(name) for name in names]], range(len(names))
    pybullet.changeDynamics(block, -1, lateralFriction=1.0, **own)
    for joint in joints:
        pybullet.resetJointState(hand, joint, targets[0, joint], 0, client)
        pybullet.changeDynamics(hand, joint, lateralFriction=1.0, spinningFriction=0.005, **own)
    wrist = pybullet.createConstraint(hand, -1, -1, -1, pybullet.JOINT_FIXED, *[(0, 0, 0)] * 3, **own)
    for step in range(8 * len(targets)):
        base, angles = (between(frames, step / 8) for frames in (motion.base, targets))
        pybullet.changeConstraint(wrist, base[:3], base[3:] / np.linalg.norm(base[3:]), maxForce=200, **own)
        pybullet.setJointMotorControlArray(hand, joints, pybullet.POSITION_CONTROL, angles, forces=[0.7] * 17, **own)
        pybullet.stepSimulation(client)
        if step % 8 == 0 and step / 8 < motion.carries[0, 0] - 12:
            assert not any(pybullet.getClosestPoints(hand, other, 0.0, **own) for other in (table, block))
    position, turn = pybullet.getBasePositionAndOrientation(block, client)
    pybullet.disconnect(client)
    assert motion.verified
    assert np.linalg.norm(position - CARRIED) < 0.025
    assert Rotation.from_quat(turn).magnitude() < np.radians(25)


def test_it_keeps_to_the_robots_ranges_speeds_and_mimic_joints(folder):
    motion, robot = load_motion(folder / "out/lift.npz"), load_robot("box_hand")
    assert np.allclose(motion.targets, robot.within_limits(motion.targets))
    assert (np.abs(np.diff(motion.targets, axis=0)) * motion.fps <= robot.speed + 1e-6).all()


@pytest.mark.parametrize("degrees", [-25, 25])
def test_a_block_that_is_guessed_askew_is_fitted_between_the_pads(tmp_path, degrees):
    shape, hand = field_shape(box(tmp_path, BLOCK)), pinching(BLOCK[0], (0, 0, 0.02), BLOCK[0])[:, :3]
    guess = RigidTransform.from_rotation(Rotation.from_euler("z", degrees, degrees=True))
    fitted = fitted_pose(shape, guess, hand, gaps_to(shape, RigidTransform.identity(), hand))
    assert abs(Rotation.from_quat(fitted[3:]).as_rotvec(degrees=True)[2]) < 20 and np.linalg.norm(fitted[:3]) < 0.01


def test_it_is_the_same_every_time(folder):
    assert np.array_equal(retarget(folder / "lift.npz", "box_hand").base, load_motion(folder / "out/lift.npz").base)


def test_what_the_robot_cannot_lift_is_not_verified(folder, monkeypatch):
    monkeypatch.setattr("sim.retarget.search.MOST_STEPS", 500)
    shutil.copy(load_robot("box_hand").path, folder / "weak.urdf")
    (folder / "weak.toml").write_text("torque = 0.02")
    assert retarget(folder / "lift.npz", folder / "weak.urdf").carry_verified.tolist() == [False]


def test_a_batch_names_its_bad_files_and_overwrites_nothing(folder, capsys):
    files = [clip(folder, "left.npz", side="left"), clip(folder, "open.npz", width=lambda _: 0.13), folder / "lift.npz"]
    before = (folder / "out/lift.npz").read_bytes()
    assert main(["retarget", "--robot", "box_hand", "--json", "--out", str(folder / "out"), *map(str, files)]) == 1
    out, errors = capsys.readouterr()
    assert [json.loads(line)["carry_verified"] for line in out.splitlines()] == [[]]
    assert "no right hand" in errors and "already exists" in errors
    assert (folder / "out/lift.npz").read_bytes() == before


def test_a_clip_is_never_replaced_by_its_own_motion(folder, capsys):
    assert main(["retarget", "--robot", "box_hand", "--overwrite", "--out", str(folder), str(folder / "lift.npz")]) == 1
    assert "is not a robot's motion" in capsys.readouterr().err
