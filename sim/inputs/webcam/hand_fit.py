"""Fitting one hand to the landmarks of picture after picture.

Each picture is one robust least-squares problem, solved by Gauss-Newton from the last answer. Its terms are:

- each landmark's place in the picture;
- each landmark's depth within the hand, which MediaPipe gives far less well;
- how unusual the posture is, by the mean and covariance of the simulator's own poses;
- how far the hand has moved from where it was expected.

The hand's length is given, so its size in the picture says how far away it is. Its proportions are learnt by recursive
least squares, with each picture's pose eliminated. The spreads below were tuned on rendered videos and one real one.
"""

import functools
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.transform import Rotation

from sim.hand import MIDDLE_KNUCKLE
from sim.hand.kinematics import pose_hand
from sim.hand.limits import LIMITS
from sim.hand.shape import TYPICAL_LENGTH_M, HandShape, thumbward
from sim.inputs.reaches.postures import POSTURES
from sim.inputs.webcam.depth_filter import DepthFilter
from sim.inputs.webcam.linearised_hand import ANGLES, ROOTS, TURN, linearised
from sim.rig.rotations import Quat, from_rotation_vector, multiply, quat, turn_between, unrotate
from sim.rig.vectors import vec
from sim.studio.posture import FINGERS, hand_poses

# How far along its bone each landmark lies from the keypoint: MediaPipe marks the pads, not the ends of the fingers.
OFFSETS_M = np.array([15, 0, -4, -4, -10, *[-2, -2, -2, -5] * 4]) / 1000
# MediaPipe's errors. A bone's error moves all the landmarks beyond it.
POINT_M, BONE_M, THUMB_FACTOR = 0.002, 0.001, 3.0
DEPTH_POINT_M, DEPTH_BONE_M, DEPTH_THUMB_FACTOR = 0.00125, 0.012, 4.0
DEPTH_GAIN, DEPTH_SLOPES = 0.77, np.array([0.3, 0.3, 0.075])  # its depths are too large, and are tilted and stretched
OUTLIER = 2.0  # standard deviations, for Cauchy's loss
# The posture's prior.
POSE_VARIANCE_SHARE, OWN_ANGLE_DEG, GRIP_WEIGHT = 2.0, 3.0, 6.0
STRAIGHT, BACKWARDS_DEG = np.radians([-15, -15, -15, *[-10, 0, 0] * 4]), 2.0  # flexions, and how far past them
# How far from the expected pose a hand may be after 1/30 s.
ACROSS_M, DEPTH_M, TURN_DEG, BEND_DEG = 0.03, 0.015, 6.0, 20.0
MOMENTUM, LONGEST_GAP_S = 0.7, 0.3
RESTART_INTERVAL_S, RESTART_COST_SHARE = 0.33, 0.75  # a picture has a second answer, with the depths reversed
FINGER_LAG_S = 1.5  # at 1 m/s, and by the speed's square: MediaPipe's fingers twitch while the hand moves fast
# How far proportions differ between people, and how much one second of pictures says about them.
LENGTH_SHARE, ROOT_M, LEARNING_PER_S = 0.04, (0.0024, 0.0016, 0.0008), 1.2
PROPORTION_SHARE = 0.05  # for all the fingers against the palm, and for the palm's width
LEARNING_S = 10.0  # of seeing the hand, after which its bones are fixed

_PALM = [0, 1, 5, 9, 13, 17]
_FLEXIONS = np.arange(ANGLES, ROOTS, 3)
_ROW = np.arange(21)
_BEYOND = (_ROW[:, None] >= _ROW) & ((_ROW[:, None] + 3) // 4 == (_ROW + 3) // 4) & (_ROW > 0)  # landmark, bone's end
_IS_THUMB = np.isin(_ROW, (2, 3, 4))


class _Pose(NamedTuple):
    place: np.ndarray  # of `MIDDLE_KNUCKLE`
    turn: Quat
    angles: np.ndarray  # (45,)


class _Solution(NamedTuple):
    pose: _Pose
    cost: float  # without the term for movement
    residuals: np.ndarray
    jacobian: np.ndarray
    hessian: tuple[np.ndarray, bool]  # factored, and only for the pose


class HandFit:
    """`shape` is a first guess, which is improved for `learning_s` more seconds. Poses are in the camera's frame."""

    def __init__(self, shape: HandShape, focal_length: float) -> None:
        self.shape, self.learning_s = shape, LEARNING_S
        self._focal_length, self._offsets = focal_length, OFFSETS_M * shape.length / TYPICAL_LENGTH_M
        self._shape_information = _shape_prior(shape)
        self._whitener = _whitener(_error_covariance(POINT_M, BONE_M, THUMB_FACTOR))
        self._depth_covariance = _error_covariance(DEPTH_POINT_M, DEPTH_BONE_M, DEPTH_THUMB_FACTOR) + 1  # any offset
        self._last: _Pose | None = None
        self._angles = np.zeros(ROOTS - ANGLES)  # as last shown
        self._depth: DepthFilter | None = None
        self._velocity, self._time, self._restarted = np.zeros(3), 0.0, 0.0

    def fit(self, time: float, landmarks: np.ndarray) -> np.ndarray | None:
        """The (21, 7) joints for a picture's `Landmarks.points`, or None if no hand before the camera fits them."""
        rays, seconds = landmarks / self._focal_length, time - self._time
        last, self._last, self._time = self._last if 0 < seconds < LONGEST_GAP_S else None, None, time
        try:
            with np.errstate(divide="raise", invalid="raise", over="raise"):
                solution = self._follow(last, rays, seconds) if last else self._solve(self._first_guess(rays), rays, 10)
        except (np.linalg.LinAlgError, FloatingPointError, ValueError):
            return None
        if not solution.pose.place[2] > self.shape.length / 2:
            return None
        if not last:
            self._velocity, self._restarted, self._depth = np.zeros(3), time, None
        elif self.learning_s > 0:
            self.learning_s -= seconds
            self._learn(solution, LEARNING_PER_S * seconds)
        self._last = solution.pose
        return self._steadied(solution.pose, seconds)

    def _follow(self, last: _Pose, rays: np.ndarray, seconds: float) -> _Solution:
        expected = last._replace(place=last.place + MOMENTUM * self._velocity * seconds)
        solution = self._solve(expected, rays, 2, _movement_information(expected.place, seconds))
        self._velocity = (self._velocity + (solution.pose.place - last.place) / seconds) / 2
        if self._time - self._restarted >= RESTART_INTERVAL_S:
            self._restarted, fresh = self._time, self._solve(self._first_guess(rays), rays, 6)
            if fresh.cost < RESTART_COST_SHARE * solution.cost:
                return fresh
        return solution

    def _first_guess(self, rays: np.ndarray) -> _Pose:
        """The usual posture, with its palm laid on the landmarks."""
        angles = _posture_prior()[0]
        palm = pose_hand(self.shape, angles.reshape(5, 3, 3))[_PALM, :3]
        palm, seen = palm - palm.mean(axis=0), rays[_PALM] - rays[_PALM].mean(axis=0)
        place = np.r_[rays[MIDDLE_KNUCKLE, :2], 1] * palm.std() / seen.std()
        return _Pose(place, quat(Rotation.align_vectors(seen, palm)[0].as_quat()), angles)

    def _solve(self, start: _Pose, rays: np.ndarray, steps: int, movement: np.ndarray | None = None) -> _Solution:
        """`movement` is the information matrix that holds the answer near `start`."""
        usual, posture = _posture_prior()
        spread = (rays - rays.mean(axis=0)) * start.place[2] * DEPTH_SLOPES
        whiteners = np.array([self._whitener, self._whitener, _whitener(self._depth_covariance + spread @ spread.T)])
        pose = start
        for _ in range(steps):
            residuals, jacobian, cost = self._weighted_errors(pose, rays, whiteners)
            by_pose, unusual = jacobian[:, :ROOTS], pose.angles - usual
            hessian, gradient = by_pose.T @ by_pose, by_pose.T @ residuals
            hessian[ANGLES:, ANGLES:] += posture
            gradient[ANGLES:] += posture @ unusual
            backwards = np.minimum(pose.angles[::3] - STRAIGHT, 0)  # in a picture, it looks like bending forwards
            hessian[_FLEXIONS, _FLEXIONS] += (backwards < 0) / np.radians(BACKWARDS_DEG) ** 2
            gradient[_FLEXIONS] += backwards / np.radians(BACKWARDS_DEG) ** 2
            cost += unusual @ posture @ unusual + backwards @ backwards / np.radians(BACKWARDS_DEG) ** 2
            if movement is not None:
                moved = pose.place - start.place, turn_between(start.turn, pose.turn), pose.angles - start.angles
                hessian, gradient = hessian + movement, gradient + movement @ np.concatenate(moved)
            factored = cho_factor(hessian)
            step = -cho_solve(factored, gradient)
            pose = _Pose(
                pose.place + step[:TURN],
                multiply(from_rotation_vector(vec(step[TURN:])), pose.turn),
                (pose.angles + step[ANGLES:]).clip(*LIMITS.reshape(-1, 2).T),
            )
        return _Solution(pose, cost, residuals + by_pose @ step, jacobian, factored)

    def _weighted_errors(
        self, pose: _Pose, rays: np.ndarray, whiteners: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The landmarks' 63 residuals, their Jacobian, and their cost."""
        mirror = thumbward(self.shape.side)
        points, moves = linearised(self._posed(pose), pose.angles.reshape(5, 3, 3), mirror, self._offsets)
        moves, depths, distance = moves.transpose(2, 0, 1), points[:, 2], points[:, 2].mean()
        projected = points[:, :2].T / depths
        sight = pose.place / np.linalg.norm(pose.place)  # MediaPipe sees only a crop, so its depth runs along this
        depth_errors = points @ sight - DEPTH_GAIN * rays[:, 2] * distance
        errors = np.vstack([(projected - rays[:, :2].T) * distance, depth_errors])
        across = (moves[:2] - projected[..., None] * moves[2]) * (distance / depths)[:, None]
        jacobian = whiteners @ np.concatenate([across, np.tensordot(sight[None], moves, 1)])
        residuals = whiteners @ errors[..., None]
        squares = residuals**2
        squares[:2] = squares[:2].mean(axis=0)
        weights = 1 / np.sqrt(1 + squares / OUTLIER**2)
        cost = -2 * OUTLIER**2 * np.log(weights).sum()
        return (residuals * weights).ravel(), (jacobian * weights).reshape(63, -1), cost

    def _learn(self, solution: _Solution, weight: float) -> None:
        by_shape = solution.jacobian[:, ROOTS:]
        shared = solution.jacobian[:, :ROOTS].T @ by_shape
        self._shape_information += weight * (by_shape.T @ by_shape - shared.T @ cho_solve(solution.hessian, shared))
        step = np.linalg.solve(self._shape_information, weight * by_shape.T @ solution.residuals)
        roots, lengths = step.reshape(2, 5, 3)
        self.shape = HandShape(self.shape.side, self.shape.roots - roots, self.shape.lengths - lengths)

    def _steadied(self, pose: _Pose, seconds: float) -> np.ndarray:
        across = np.cross(self._velocity, pose.place) / np.linalg.norm(pose.place)
        lag = FINGER_LAG_S * across @ across
        self._angles = pose.angles + (self._angles - pose.angles) * lag / (lag + abs(seconds) + 1e-9)
        joints, angles = self._posed(pose._replace(angles=self._angles)), pose.angles.reshape(5, 3, 3)
        wrist, measured = joints[0, :3], float(np.linalg.norm(joints[0, :3]))
        view = unrotate(pose.turn, vec(wrist / measured))
        posture = np.r_[angles[..., 0].sum(axis=1), 4 * angles[0, 0, 1], view]  # the thumb's spread cups the palm
        self._depth = self._depth or DepthFilter(posture)
        joints[:, :3] += wrist * (self._depth.distance(measured, posture, wrist[:2] / wrist[2], seconds) / measured - 1)
        return joints

    def _posed(self, pose: _Pose) -> np.ndarray:
        joints = pose_hand(self.shape, pose.angles.reshape(5, 3, 3), np.array([0, 0, 0, *pose.turn]))
        joints[:, :3] += pose.place - joints[MIDDLE_KNUCKLE, :3]
        return joints


def warm_up() -> None:
    """Compile the fit's kernels now. Otherwise the first picture with a hand would stop the tracker for seconds."""
    shape = HandShape.typical("right")
    fit, landmarks = HandFit(shape, 1.0), 2 * pose_hand(shape, np.zeros((5, 3, 3)))[:, :3]  # half a metre away
    for time in (0.0, 1 / 30):  # finding a hand, and following it
        fit.fit(time, landmarks)


@functools.cache
def _posture_prior() -> tuple[np.ndarray, np.ndarray]:
    """The mean of the 45 angles, and their information matrix."""
    poses = [pose.angles[FINGERS].ravel() for pose in hand_poses()]
    grips = [angles.ravel() for posture in POSTURES.values() for angles in (posture.open, posture.closed)]
    examples, weights = np.array(poses + grips), [1.0] * len(poses) + [GRIP_WEIGHT] * len(grips)
    covariance = POSE_VARIANCE_SHARE * np.cov(examples.T, aweights=weights)
    covariance += np.radians(OWN_ANGLE_DEG) ** 2 * np.eye(45)
    return np.average(examples, 0, weights), np.linalg.inv(covariance)


def _shape_prior(shape: HandShape) -> np.ndarray:
    """The information matrix of the roots and lengths. It holds the hand's size, which one camera cannot measure."""
    size, fingers, width = np.zeros((3, 2, 5, 3))
    size[0, 1:4, 0] = size[1, 1:4] = 1
    fingers[0, 1:, 0], fingers[1, 1:] = -shape.roots[1:, 0], shape.lengths[1:]
    width[0, :, 1] = shape.roots[:, 1]
    spreads = np.r_[np.tile(ROOT_M, 5), LENGTH_SHARE * shape.lengths.ravel()]
    covariance = np.diag(spreads**2) + PROPORTION_SHARE**2 * (np.outer(fingers, fingers) + np.outer(width, width))
    return np.linalg.inv(covariance) + np.outer(size, size) / 1e-4**2


def _movement_information(place: np.ndarray, seconds: float) -> np.ndarray:
    information = np.diag(np.r_[[ACROSS_M] * 3, np.radians([TURN_DEG] * 3 + [BEND_DEG] * 45)] ** -2)
    information[:TURN, :TURN] += np.outer(place, place) / (place @ place) * (DEPTH_M**-2 - ACROSS_M**-2)
    return information / (30 * seconds) ** 2


def _error_covariance(point: float, bone: float, thumb_factor: float) -> np.ndarray:
    variances = np.where(_IS_THUMB, thumb_factor**2, 1)
    return point**2 * np.diag(variances) + bone**2 * (_BEYOND * variances) @ _BEYOND.T


def _whitener(covariance: np.ndarray) -> np.ndarray:
    return np.linalg.inv(np.linalg.cholesky(covariance))
