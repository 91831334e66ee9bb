"""Each chip's own yaw error, followed by a Kalman filter.

A chip finds up from gravity but only integrates its heading, so bone = Rz(heading) · chip · mount with a heading that
drifts. Joints hardly twist, and hardly spread beyond the way that they habitually lean:

    x_bone · y_parent = lean + spread        z_bone · y_parent = twist

The state holds every heading, its rate, and those three for every joint. Spread and twist are small, and are
forgotten as the joint moves: so a pose that is held is never mistaken for many poses that agree.

A gyroscope also misreads each turn by a few percent about each of its axes, which adds gain · (up ∘ turn) to the
heading, with both vectors in the sensor's frame. The state holds those three gains for every chip too.

A heading error δ changes a·b by δ ẑ·(a × b). With the hinge axis y vertical that is zero, the error looks just like
flexion, and the filter learns nothing and grows unsure. The tracker gives the palm's heading outright.
"""

import numpy as np

from sim.hand.imus import IMUS, PARENT, unbent
from sim.rig.rotations import IDENTITY, Quat, inverse, multiply, nlerp, quat, rotate, turn_between, unrotate
from sim.rig.vectors import cross, dot, norm, store, vec
from sim.runtime.compiled import inlined, kernel

CORRECT_EVERY_S = 0.2
# Standard deviations.
ZEROED = np.radians(1.2)
RATE = np.radians(1.5) / 60
RATE_WALK = np.radians(0.4) / 60 / 60**0.5  # for each √s
HEADING_WALK = np.radians(0.1) / 60**0.5
GAIN = 0.02
LEAN, LEAN_WALK = np.radians(8), np.radians(0.2) / 60**0.5
_SPREAD = np.radians([0, 25, 8, *[14, 6, 6] * 4])  # the palm, the thumb's two IMUs, then each finger's three
_TWIST = np.radians([0, 12, 4, *[4, 2.5, 2.5] * 4])
SENSOR = np.radians(1.5)
TRACKER = np.radians(4)  # mostly because its pose is fresher than the IMU's
TRACKED_WALK = np.radians(0.4)  # for each √s: with a tracker to check it, the palm's heading may even jump

MOVED = np.radians(4)  # a joint's change that is more than noise
NEW_POSE, NEW_POSE_S = np.radians(25), 300.0  # spread and twist are forgotten over this much movement, or time
LEAST_SENSITIVITY = 0.25  # below this, errors in the mounts outweigh what a constraint says about heading
OUTLIER = 2.0  # innovations beyond this many deviations count for less

_MIDDLE_KNUCKLE = 6
_RATES, _LEANS, _SPREADS, _TWISTS, _GAINS = range(IMUS, 6 * IMUS, IMUS)
_STATES = _GAINS + 3 * IMUS
_AT_FIRST = np.r_[np.repeat([ZEROED, RATE, LEAN], IMUS), _SPREAD, _TWIST, np.full(3 * IMUS, GAIN)] ** 2
_WALK = np.repeat([HEADING_WALK, RATE_WALK, LEAN_WALK, 0, 0, 0, 0, 0], IMUS) ** 2


class Headings:
    def __init__(self, angles: np.ndarray) -> None:
        self._state = np.r_[angles, np.zeros(_STATES - IMUS)]
        self._covariance = np.diag(_AT_FIRST)
        self._poses = np.tile(IDENTITY, (IMUS, 1))  # each joint's rotation when it last moved
        self._turns, self._followed = np.tile(IDENTITY, (IMUS, 1)), 0  # the chips at the last `follow`
        self._yawed = np.zeros((IMUS, 3))  # since the last `correct`: what each gain is multiplied by
        self.angles = self._state[:IMUS]
        self.loosen()

    def loosen(self) -> None:
        """The headings fit each other, but only a tracker can say which way they all point."""
        self._covariance[:IMUS, :IMUS] += np.pi**2

    def set(self, imu: int, angle: float, doubt: float) -> None:
        """Start one chip afresh, from a heading that was found from its neighbour's."""
        covariance, neighbour = self._covariance, PARENT[imu] if imu else _MIDDLE_KNUCKLE
        covariance[imu, :] = covariance[neighbour, :]
        covariance[:, imu] = covariance[:, neighbour]
        covariance[imu, imu] += doubt**2
        self.angles[imu] = angle

    def follow(self, turns: np.ndarray, usable: int) -> None:
        """Take each new set of the chips' own orientations, and make up for the gains that are known so far."""
        _follow(self._state, self._yawed, self._turns, turns, usable & self._followed)
        self._followed = usable

    def correct(self, elapsed: float, bones: np.ndarray, usable: int, mirror: float, palm_error: float) -> None:
        """`palm_error` is the heading that the tracker would add to the palm's, or NaN."""
        if not np.isnan(palm_error):
            self._covariance[0, 0] += TRACKED_WALK**2 * elapsed
        _predict(self._state, self._covariance, self._poses, self._yawed, elapsed, bones, mirror)
        _correct(self._state, self._covariance, bones, usable, mirror, palm_error)

    def see_palm(self, error: float, noise: float) -> None:
        """Something less sure than a tracker would add this heading to the palm's."""
        _see_palm(self._state, self._covariance, error, noise)

    def see_bones(self, bones: np.ndarray, usable: int, directions: np.ndarray, noise: float) -> None:
        """`directions` are the bones' in the palm's frame as a camera sees them, and zero where it does not."""
        _see_bones(self._state, self._covariance, bones, usable, directions, noise)

    def deviations(self) -> np.ndarray:
        """The standard deviation of each IMU's heading relative to its parent's; the palm has none."""
        own, parent, covariance = np.arange(IMUS), np.maximum(PARENT, 0), self._covariance
        return np.sqrt(np.abs(covariance[own, own] + covariance[parent, parent] - 2 * covariance[own, parent]))


@inlined
def about_vertical(angle: float) -> Quat:
    return 0.0, 0.0, np.sin(angle / 2), np.cos(angle / 2)


@inlined
def heading_between(start: Quat, end: Quat) -> float:
    """The turn about the vertical that brings `start` nearest to `end`."""
    turn = multiply(end, inverse(start))
    return 2 * np.arctan2(turn[2] * np.copysign(1.0, turn[3]), abs(turn[3]))


@kernel
def _follow(state: np.ndarray, yawed: np.ndarray, before: np.ndarray, turns: np.ndarray, usable: int) -> None:
    for imu in range(IMUS):
        if usable >> imu & 1:
            start, end = quat(before[imu]), quat(turns[imu])
            midway = nlerp(start, end, 0.5)
            turn, up = unrotate(midway, turn_between(start, end)), unrotate(midway, (0.0, 0.0, 1.0))
            for axis in range(3):
                yawed[imu, axis] += up[axis] * turn[axis]
                state[imu] += state[_GAINS + 3 * imu + axis] * up[axis] * turn[axis]
    before[:] = turns


@inlined
def _add_to_heading(covariance: np.ndarray, imu: int, other: int, factor: float) -> None:
    """The covariance after heading += factor × another state."""
    for i in range(_STATES):
        covariance[imu, i] += covariance[other, i] * factor
    for i in range(_STATES):
        covariance[i, imu] += covariance[i, other] * factor


@kernel
def _predict(
    state: np.ndarray,
    covariance: np.ndarray,
    poses: np.ndarray,
    yawed: np.ndarray,
    elapsed: float,
    bones: np.ndarray,
    mirror: float,
) -> None:
    kept = np.ones(_STATES)
    for imu in range(1, IMUS):
        joint = multiply(inverse(unbent(bones, imu, mirror)), quat(bones[imu]))
        moved = norm(turn_between(quat(poses[imu]), joint))
        if moved > MOVED:
            store(poses[imu], joint)
        kept[_SPREADS + imu] = kept[_TWISTS + imu] = np.exp(-moved * (moved > MOVED) / NEW_POSE - elapsed / NEW_POSE_S)
    for i in range(_STATES):
        state[i] *= kept[i]
        for j in range(_STATES):
            covariance[i, j] *= kept[i] * kept[j]
        covariance[i, i] += _WALK[i] * elapsed + (1 - kept[i] ** 2) * _AT_FIRST[i]
    for imu in range(IMUS):
        state[imu] += state[_RATES + imu] * elapsed
        _add_to_heading(covariance, imu, _RATES + imu, elapsed)
        for axis in range(3):
            _add_to_heading(covariance, imu, _GAINS + 3 * imu + axis, yawed[imu, axis])
    yawed[:] = 0.0


@inlined
def _observe(state: np.ndarray, covariance: np.ndarray, row: np.ndarray, measured: float, noise: float) -> None:
    """One measurement of row · state. It leaves `row` zero."""
    gain, own = np.zeros(_STATES), 0.0
    for i in range(_STATES):
        if row[i]:
            measured -= row[i] * state[i]
            for j in range(_STATES):
                gain[j] += row[i] * covariance[i, j]
    for i in range(_STATES):
        own, row[i] = own + row[i] * gain[i], 0.0
    total = own + noise**2
    total *= max(1.0, abs(measured) / (OUTLIER * np.sqrt(total)))
    for i in range(_STATES):
        share = gain[i] / total
        state[i] += share * measured
        for j in range(_STATES):
            covariance[i, j] -= share * gain[j]


@kernel
def _see_palm(state: np.ndarray, covariance: np.ndarray, error: float, noise: float) -> None:
    row = np.zeros(_STATES)
    row[0] = 1.0
    _observe(state, covariance, row, state[0] + error, noise)


@kernel
def _see_bones(
    state: np.ndarray, covariance: np.ndarray, bones: np.ndarray, usable: int, directions: np.ndarray, noise: float
) -> None:
    """The nearer a bone is to the vertical, the less its direction says about its heading."""
    used, row = state[:IMUS].copy(), np.zeros(_STATES)
    for imu in range(1, IMUS):
        own, seen = rotate(quat(bones[imu]), (1.0, 0.0, 0.0)), rotate(quat(bones[0]), vec(directions[imu]))
        level = min(np.hypot(own[0], own[1]), np.hypot(seen[0], seen[1]))
        if usable >> imu & 1 and level > LEAST_SENSITIVITY:
            error = np.arctan2(cross(own, seen)[2], own[0] * seen[0] + own[1] * seen[1])
            row[imu], row[0] = 1.0, -1.0
            _observe(state, covariance, row, used[imu] - used[0] + error, noise / level)


@kernel
def _correct(
    state: np.ndarray, covariance: np.ndarray, bones: np.ndarray, usable: int, mirror: float, palm_error: float
) -> None:
    used, row = state[:IMUS].copy(), np.zeros(_STATES)  # the headings behind `bones`
    if not np.isnan(palm_error):
        row[0] = 1.0
        _observe(state, covariance, row, used[0] + palm_error, TRACKER)
    for imu in range(1, IMUS):
        parent = PARENT[imu]
        if usable >> imu & usable >> parent & 1:
            hinge = rotate(unbent(bones, imu, mirror), (0.0, 1.0, 0.0))
            for along in (0.0, 1.0):
                axis = rotate(quat(bones[imu]), (along, 0.0, 1 - along))
                sensitivity = cross(axis, hinge)[2]
                if abs(sensitivity) > LEAST_SENSITIVITY:
                    row[imu], row[parent] = sensitivity, -sensitivity
                    row[_LEANS + imu], row[_SPREADS + imu], row[_TWISTS + imu] = -along, -along, along - 1
                    _observe(
                        state, covariance, row, sensitivity * (used[imu] - used[parent]) - dot(axis, hinge), SENSOR
                    )
