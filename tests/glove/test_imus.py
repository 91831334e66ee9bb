import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim.hand.imus import KEYPOINT, PAPER_COMPENSATION, flat_bones, imu_angles
from sim.hand.kinematics import angles_of, pose_hand
from sim.hand.limits import LIMITS
from sim.hand.shape import HandShape
from tests.puppet import within_limits


@pytest.mark.parametrize("side", ["left", "right"])
def test_fingers_come_back_from_their_orientations_in_any_frame(side):
    shape, dice = HandShape.typical(side), np.random.default_rng(0)
    for _ in range(20):
        angles = dice.uniform(LIMITS[..., 0], LIMITS[..., 1])
        angles[0] *= 0.3
        true = pose_hand(shape, angles)
        bones = (Rotation.random(rng=dice) * Rotation.from_quat(true[KEYPOINT, 3:])).as_quat()
        solved = pose_hand(shape, imu_angles(side, bones * dice.choice([-1, 1], (15, 1))))
        np.testing.assert_allclose(solved[5:, :3], true[5:, :3], atol=1e-9)
        # Wherever the unsensed bone is put, the thumb's two sensed ones keep their orientations.
        assert (Rotation.from_quat(solved[2:4, 3:]).inv() * Rotation.from_quat(true[2:4, 3:])).magnitude().max() < 1e-6


def test_the_papers_compensation_is_its_line_and_is_off_by_default():
    bones = flat_bones("right")
    np.testing.assert_allclose(imu_angles("right", bones), 0, atol=1e-9)
    bones[7:9] = Rotation.from_euler("y", 90, degrees=True).as_quat()
    flexion = np.degrees(imu_angles("right", bones, compensation=PAPER_COMPENSATION)[2, :, 0])
    np.testing.assert_allclose(flexion, [3.9068, 90 + 0.0249 * 90 + 3.9068, 3.9068])


def test_a_real_gloves_poses_give_hands_whose_fingers_point_as_that_glove_said(data):
    recorded, cosines = np.load(data / "imu_glove" / "poses.npz"), []
    for bones, positions in zip(recorded["quaternion_xyzw"].astype(float), recorded["position"], strict=True):
        joints = pose_hand(HandShape.typical("right"), imu_angles("right", Rotation.from_quat(bones).as_quat()))
        assert within_limits(angles_of("right", joints))
        ours, theirs = (
            np.diff(joints[5:, :3].reshape(4, 4, 3)[:, :3], axis=1),
            np.diff(positions[3:].reshape(4, 3, 3), axis=1),
        )
        cosines.append((ours * theirs).sum(axis=2) / np.linalg.norm(ours, axis=2) / np.linalg.norm(theirs, axis=2))
    assert np.percentile(cosines, 5) > np.cos(np.radians(5))
