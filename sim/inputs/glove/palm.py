"""Where the palm is: from the tracker (Liu et al. 2019, §III-A), with the palm's IMU to fall back on (§II-B)."""

import math

import numpy as np

from sim.frame import TrackerSample
from sim.inputs.calibration.profile import TrackerMount
from sim.rig.pose_filter import Steadier
from sim.rig.poses import compose, pose, store_pose, untransform
from sim.rig.rotations import IDENTITY, Quat, inverse, multiply, nlerp, normalised, quat, rotate, unrotate
from sim.rig.vectors import Vec, dot, lerp, store, sub, vec
from sim.runtime.compiled import kernel

TYPICAL_POSITION = (0.05, 0.0, 0.03)  # of a tracker on the back of the hand
UNTRACKED_POSITION = (0.0, -0.25, 0.25)  # in the world, over the table's near edge
HIDDEN_AFTER_S = 0.05
GIVE_UP_S = 0.7  # a hand whose tracker is hidden stays in place for this long, then goes
GLIDE_S = 0.15  # back to the tracker, as a jump would knock things away
# A tracker and an IMU that disagree this much about where up is, for this long, no longer share a mount.
TILT_APART = math.radians(30)
APART_FOR_S = 0.3
REMOUNT_S = 1.0
_UP = (0.0, 0.0, 1.0)
SMOOTHING_S = 0.018  # the deviation of the fit's Gaussian weights; it leaves about a third of the tracker's noise
KEPT_POSES = 24  # 0.2 s at the session's rate


class Palm:
    """On each tick, give `orientation` the newest tracker sample, and then ask `place` and `earlier` for poses."""

    def __init__(self, mount: TrackerMount | None, prefer_imu: bool) -> None:
        self.remounted = False  # the tracker's frame has turned, and was found again from the palm's IMU
        self.tracked = False
        self._prefer_imu = prefer_imu
        self._offset = mount.position if mount else TYPICAL_POSITION
        self._palm_to_tracker = inverse(mount.tracker_to_palm) if mount else None
        self._identity = (mount.serial, mount.role) if mount else None
        self._in_room = np.array([*UNTRACKED_POSITION, *IDENTITY])
        self._turn: Quat | None = None
        self._tracker: TrackerSample | None = None
        self._ever_tracked = mount is not None
        self._placed_at = self._returned = self._remounting = -math.inf
        self._agreed = math.inf
        self._remounts = 0
        self._steadier, self._history = Steadier(), PalmHistory()

    def orientation(self, time: float, tracker: TrackerSample | None, imu: Quat | None) -> Quat | None:
        """Take the newest tracker sample, and give the orientation that it shows, if it can be believed."""
        was_tracked, self._tracker = self.tracked, tracker
        self.tracked, self._turn = tracker is not None and time - tracker.time < HIDDEN_AFTER_S, None
        if tracker is None or not self.tracked:
            self._agreed = time
            return None
        if not was_tracked and self._ever_tracked and time - self._placed_at < GIVE_UP_S:
            self._returned = time
        self._ever_tracked = True
        identity = (tracker.serial, tracker.role)
        own: Quat = tuple(tracker.tracker_to_room[3:].tolist())
        if imu and (identity != self._identity or time - self._agreed > APART_FOR_S):
            self.remounted = self._identity is not None
            self._identity, self._remounting, self._remounts = identity, time, 0
        if imu and time - self._remounting < REMOUNT_S:
            self._remounts += 1
            found = multiply(inverse(own), imu)
            self._palm_to_tracker = nlerp(self._palm_to_tracker or found, found, 1 / self._remounts)
            self._agreed = time
        elif self._palm_to_tracker and identity == self._identity:
            turn, agreement = _palm_turn(own, self._palm_to_tracker, imu or IDENTITY)
            if imu is None or agreement > math.cos(TILT_APART):
                self._agreed, self._turn = time, turn
        return self._turn

    def place(self, time: float, imu: Quat, room_to_world: np.ndarray) -> np.ndarray | None:
        """The palm's pose in the world, or None once a tracker has been hidden for too long."""
        turn = imu if self._turn is None or self._prefer_imu else self._turn
        tracker, share = self._in_room, 0.0
        if self._tracker is not None and self.tracked:
            left = self._returned + GLIDE_S - time
            step = time - max(self._placed_at, self._returned)
            tracker, share = self._tracker.tracker_to_room, 1.0 if left <= 0 else step / (step + left)
            self._placed_at = time
        elif not self._ever_tracked:
            _stand_over_table(room_to_world, self._in_room)
        elif time - self._placed_at > GIVE_UP_S:
            self._steadier, self._history = Steadier(), PalmHistory()
            return None
        _place(tracker, turn, self._offset, share, self._in_room)
        self._history.add(time, self._in_room)
        palm = self._in_room.copy()
        self._steadier.steady(time, palm)  # in the room, so that a new `room_to_world` is not taken for motion
        _move(palm, room_to_world)
        return palm

    def earlier(self, time: float, imu: Quat, room_to_world: np.ndarray) -> np.ndarray:
        """Its pose in the world at a time shortly before the last `place`. `imu` is as of that time already."""
        palm = self._history.at(time)
        if self._turn is None or self._prefer_imu:
            palm[3:] = imu
        _move(palm, room_to_world)
        return palm


@kernel
def _palm_turn(tracker: Quat, palm_to_tracker: Quat, imu: Quat) -> tuple[Quat, float]:
    """And the cosine of the angle between its idea of up and the IMU's."""
    turn = multiply(tracker, palm_to_tracker)
    return turn, dot(unrotate(turn, _UP), unrotate(imu, _UP))


@kernel
def _place(tracker: np.ndarray, turn: Quat, offset: Vec, share: float, in_room: np.ndarray) -> None:
    store_pose(in_room, (lerp(vec(in_room), sub(vec(tracker), rotate(turn, offset)), share), turn))


@kernel
def _stand_over_table(room_to_world: np.ndarray, in_room: np.ndarray) -> None:
    store(in_room, untransform(pose(room_to_world), UNTRACKED_POSITION))


@kernel
def _move(palm: np.ndarray, room_to_world: np.ndarray) -> None:
    store_pose(palm, compose(pose(room_to_world), pose(palm)))


class PalmHistory:
    """The palm at the fingers' time, which is about 30 ms before the tracker's newest pose.

    Tracker samples on both sides of that time are known, so a local straight-line fit takes out noise with no lag.
    """

    def __init__(self) -> None:
        self._times, self._poses = np.full(KEPT_POSES, -np.inf), np.zeros((KEPT_POSES, 7))
        self._newest = 0

    def add(self, time: float, palm: np.ndarray) -> None:
        self._newest = (self._newest + 1) % KEPT_POSES
        self._times[self._newest], self._poses[self._newest] = time, palm

    def at(self, time: float) -> np.ndarray:
        """The pose at that time, or the first one if it is earlier than all."""
        return _fit(self._times, self._poses, time)


@kernel
def _fit(times: np.ndarray, poses: np.ndarray, time: float) -> np.ndarray:
    nearest = np.argmin(np.abs(times - time))
    time = max(time, times[np.isfinite(times)].min())
    total, first_moment, second_moment = 0.0, 0.0, 0.0
    mean, trend = np.zeros(7), np.zeros(7)
    for row in range(len(times)):
        offset = (times[row] - time) / SMOOTHING_S
        if abs(offset) < 5:
            weight = np.exp(-offset * offset / 2)
            total += weight
            first_moment += weight * offset
            second_moment += weight * offset * offset
            sign = np.sign((poses[row, 3:] * poses[nearest, 3:]).sum())  # q and −q are one orientation
            for column in range(7):
                value = weight * poses[row, column] * (sign if column >= 3 else 1.0)
                mean[column] += value
                trend[column] += value * offset
    determinant = total * second_moment - first_moment**2
    if determinant <= 1e-6 * total**2:  # one pose alone has no slope
        return poses[nearest].copy()
    fitted = (second_moment * mean - first_moment * trend) / determinant
    store(fitted[3:], normalised(quat(fitted[3:])))
    return fitted
