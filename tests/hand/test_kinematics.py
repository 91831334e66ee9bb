import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.hand.capsules import capsules
from sim.hand.keypoints import KeypointFit
from sim.hand.kinematics import FLAT_ANGLES, angles_of, pose_hand, shape_of
from sim.hand.limits import LIMITS
from sim.hand.shape import SIDES, HandShape
from sim.world.bullet import pybullet
from tests.puppet import within_limits

PALM = np.r_[0.1, -0.2, 0.3, Rotation.random(rng=1).as_quat()]


def some_angles(seed):
    return np.random.default_rng(seed).uniform(LIMITS[..., 0], LIMITS[..., 1])


@pytest.mark.parametrize("digit", range(5))
def test_a_digit_matches_the_same_chain_in_pybullet(digit):
    shape, angles, client = HandShape.typical("right", 0.2), some_angles(digit), pybullet.connect(pybullet.DIRECT)
    offsets, turns = np.zeros((10, 3)), [[0, 0, 0, 1]] * 10
    offsets[0], offsets[3::3, 0] = shape.roots[digit], shape.lengths[digit]
    turns[0] = Rotation.from_euler("YZX", FLAT_ANGLES[digit]).as_quat().tolist()
    chain = pybullet.createMultiBody(
        0, -1, -1, PALM[:3], PALM[3:], linkMasses=[1] * 10, linkCollisionShapeIndices=[-1] * 10,
        linkVisualShapeIndices=[-1] * 10, linkPositions=offsets.tolist(), linkOrientations=turns,
        linkInertialFramePositions=[[0, 0, 0]] * 10, linkInertialFrameOrientations=[[0, 0, 0, 1]] * 10,
        linkParentIndices=list(range(10)), linkJointTypes=[pybullet.JOINT_REVOLUTE] * 10,
        linkJointAxis=[[0, 1, 0], [0, 0, 1], [1, 0, 0]] * 3 + [[1, 0, 0]], physicsClientId=client,
    )  # fmt: skip
    for joint, angle in enumerate(angles[digit].ravel()):
        pybullet.resetJointState(chain, joint, angle, physicsClientId=client)
    expected = [pybullet.getLinkState(chain, link, physicsClientId=client)[0] for link in (2, 5, 8, 9)]
    pybullet.disconnect(client)
    assert pose_hand(shape, angles, PALM)[1 + 4 * digit : 5 + 4 * digit, :3] == pytest.approx(
        np.array(expected), abs=1e-6
    )


@pytest.mark.parametrize("side", SIDES)
def test_angles_and_measurements_come_back_from_a_posed_hand(side):
    shape = HandShape.typical(side, 0.16)
    joints = pose_hand(shape, some_angles(7), PALM)
    assert angles_of(side, joints) == pytest.approx(some_angles(7))
    assert shape_of(side, joints).roots == pytest.approx(shape.roots)
    assert shape_of(side, joints).length == pytest.approx(0.16)


def test_a_left_hand_is_a_right_hand_in_a_mirror():
    left, right = (pose_hand(HandShape.typical(side), some_angles(3))[:, :3] for side in SIDES)
    assert left == pytest.approx(right * [1, -1, 1])


def test_joints_stop_at_their_limits():
    assert angles_of("right", pose_hand(HandShape.typical("right"), np.full((5, 3, 3), 3.0))) == pytest.approx(
        LIMITS[..., 1]
    )


def test_capsules_grow_with_the_hand_and_end_on_the_skin():
    small, large = (pose_hand(HandShape.typical("right", length), some_angles(0)) for length in (0.12, 0.24))
    assert capsules(large) == pytest.approx(2 * capsules(small))
    assert np.linalg.norm(capsules(large)[6::3, 3:6] - large[4::4, :3], axis=1) == pytest.approx(
        capsules(large)[6::3, 6]
    )


@pytest.mark.parametrize("side", SIDES)
def test_the_fit_learns_bone_lengths_through_noise(side):
    noise, fit, true = np.random.default_rng(0), KeypointFit(side), HandShape.typical(side, 0.21)
    true.lengths[1] *= 1.15
    for frame in range(200):
        keypoints = pose_hand(true, some_angles(frame) * [0.7, 0.3, 0], PALM)[:, :3].copy()
        joints = fit.fit(keypoints + noise.normal(0, 0.001, (21, 3)))
        assert within_limits(angles_of(side, joints))
    assert fit.shape.lengths == pytest.approx(true.lengths, abs=0.0005)
    assert np.linalg.norm(joints[:, :3] - keypoints, axis=1).mean() < 0.003


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0])
def test_frames_with_no_hand_teach_the_fit_nothing(value):
    fit = KeypointFit("left")
    assert fit.fit(np.full((21, 3), value)) is None
    assert fit.shape.lengths == pytest.approx(HandShape.typical("left").lengths)


def test_real_fingertips_are_fitted_within_a_millimetre(data):
    errors = []
    for file in sorted((data / "grasps").glob("*.npz"))[::40]:
        clip = np.load(file)
        fit = KeypointFit(str(clip["side"]))
        for keypoints in clip["joints"].astype(float):
            if (joints := fit.fit(keypoints)) is not None:
                errors.append(np.linalg.norm(joints[4::4, :3] - keypoints[4::4], axis=1))
    assert np.median(errors) < 0.001
