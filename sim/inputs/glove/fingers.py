"""From the chips' orientations to the bones', making up for those that are lost."""

import math

import numpy as np

from sim.hand.coupling import DIP_PER_PIP
from sim.hand.imus import BONE, DIGIT, IMUS, PARENT, bend_at, flat_bones, unbent
from sim.hand.kinematics import FLAT_ANGLES, bend
from sim.hand.limits import LIMITS, limited
from sim.hand.shape import Side, thumbward
from sim.inputs.glove.headings import CORRECT_EVERY_S, Headings, about_vertical, heading_between
from sim.inputs.glove.streams import Streams
from sim.rig.rotations import Quat, inverse, multiply, quat
from sim.rig.vectors import store, vec
from sim.runtime.compiled import inlined, kernel

ALL, PALM_BIT = (1 << IMUS) - 1, 1  # masks, with a bit for each IMU
THUMB_BASE, THUMB_TIP = 1, 2  # IMUs; the fingers' follow
REALIGNED = math.radians(25)  # how far out a heading taken from an inferred bone may be
PAST_LIMIT = math.radians(3)  # as far as noise takes a joint
MANY = 6  # so many chips with random headings would hardly ever be within the joint limits
_NEIGHBOUR = np.array([0, 0, 0, 6, 7, 8, 9, 10, 11, 6, 7, 8, 9, 10, 11])  # the joint that each finger joint follows
_OTHER_NEIGHBOUR = np.array([0, 0, 0, 9, 10, 11, 3, 4, 5, 12, 13, 14, 6, 7, 8])


class Fingers:
    """`bones` are in the room. `measured` has a bit for each that comes from its own IMU; the rest are inferred."""

    def __init__(
        self, side: Side, bone_to_sensor: np.ndarray, headings: np.ndarray, aligned: int, correcting: bool
    ) -> None:
        self._correcting = correcting
        self.bones = flat_bones(side)
        self.measured = 0
        self.headings = Headings(headings)
        self._mirror, self._bone_to_sensor = thumbward(side), bone_to_sensor
        self._aligned = aligned  # the IMUs whose heading is known
        self._angles = np.zeros((IMUS, 3))  # at each IMU's joint, as last measured or inferred
        self._corrected = math.nan

    def unalign(self, imus: int) -> None:
        self._aligned &= ~imus

    def palm(self, streams: Streams) -> Quat | None:
        """The palm's orientation according to its own IMU."""
        if not streams.working & self._aligned & ~streams.restarted & PALM_BIT:
            return None
        return _bone(streams.turns, self._bone_to_sensor, self.headings.angles, 0)

    def update(self, streams: Streams, tracked_palm: Quat | None) -> None:
        """`tracked_palm` is the palm's orientation according to the tracker."""
        self.unalign(streams.restarted)
        streams.restarted = 0
        self.headings.follow(streams.turns, streams.working & self._aligned)
        if not streams.working & self._aligned & PALM_BIT:
            self.bones[0] = tracked_palm or self._palm_behind_fingers(streams)
        self._place(streams)
        if (returned := streams.working & ~self._aligned) and not self._kept_origins(returned, streams):
            for imu in range(IMUS):  # from the wrist outwards, so that each joins a parent that is in place
                if returned >> imu & 1:
                    self._realign(imu, streams)
        elapsed = streams.time - self._corrected
        if self._correcting and elapsed >= CORRECT_EVERY_S:
            error = heading_between(quat(self.bones[0]), tracked_palm) if tracked_palm else math.nan
            error = error if self.measured & PALM_BIT else math.nan
            self.headings.correct(elapsed, self.bones, self.measured, self._mirror, error)
        if not 0 <= elapsed < CORRECT_EVERY_S:
            self._corrected = streams.time

    def _place(self, streams: Streams) -> None:
        self.measured = streams.working & self._aligned
        _place(
            streams.turns,
            self._bone_to_sensor,
            self.headings.angles,
            self.measured,
            self._mirror,
            self._angles,
            self.bones,
        )

    def _palm_behind_fingers(self, streams: Streams) -> Quat:
        """With neither its IMU nor the tracker, the palm follows a finger whose knuckle is taken to stay as it was."""
        for imu in (6, 9, 3, 12):  # the first bones of the middle, ring, index and little fingers
            if (streams.working & self._aligned) >> imu & 1:
                bone = _bone(streams.turns, self._bone_to_sensor, self.headings.angles, imu)
                flat, bent = (
                    bend(vec(FLAT_ANGLES[DIGIT[imu]]), self._mirror),
                    bend(vec(self._angles[imu]), self._mirror),
                )
                return multiply(bone, inverse(multiply(flat, bent)))
        return quat(self.bones[0])

    def _kept_origins(self, returned: int, streams: Streams) -> bool:
        """When the agent restarts, every chip may have a new origin. None has if the old ones still make a hand."""
        if returned.bit_count() < MANY:
            return False
        bones, angles = self.bones.copy(), self._angles.copy()
        _place(streams.turns, self._bone_to_sensor, self.headings.angles, streams.working, self._mirror, angles, bones)
        limits = LIMITS[DIGIT, BONE]
        possible = np.all(np.abs(angles - angles.clip(limits[..., 0], limits[..., 1])) < PAST_LIMIT, axis=1)
        if sum(not possible[imu] for imu in range(2, IMUS) if returned >> imu & 1) > 1:
            return False
        self._aligned |= returned
        self.headings.loosen()
        self._place(streams)
        return True

    def _realign(self, imu: int, streams: Streams) -> None:
        unturned = multiply(quat(streams.turns[imu]), quat(self._bone_to_sensor[imu]))
        heading = heading_between(unturned, quat(self.bones[imu]))
        self.headings.set(imu, heading, REALIGNED)
        self._aligned |= 1 << imu
        self._place(streams)


@kernel
def _bone(turns: np.ndarray, bone_to_sensor: np.ndarray, headings: np.ndarray, imu: int) -> Quat:
    return multiply(multiply(about_vertical(headings[imu]), quat(turns[imu])), quat(bone_to_sensor[imu]))


@inlined
def _flexion(turn: Quat) -> float:
    """Its part about the hinge's axis, from −90° to 270°."""
    return (2 * np.arctan2(turn[1], turn[3]) + np.pi / 2) % (2 * np.pi) - np.pi / 2


@inlined
def _infer(bones: np.ndarray, imu: int, measured: int, mirror: float, angles: np.ndarray, flexed: np.ndarray) -> None:
    """Set a lost bone's joint: from the bone beyond it, else in step with the nearest joint that is measured."""
    flexion, spread, twist = vec(angles[imu])
    if imu > THUMB_TIP and BONE[imu] < 2 and measured >> (imu + 1) & 1:
        both = _flexion(multiply(inverse(unbent(bones, imu, mirror)), quat(bones[imu + 1])))
        # Not the sum of the two flexions: with any spread that differs a little, and the difference would add up.
        before = _flexion(multiply(bend(vec(angles[imu]), mirror), bend(vec(angles[imu + 1]), mirror)))
        flexion += (1 / (1 + DIP_PER_PIP) if BONE[imu] else 0.5) * (both - before)
    elif imu == THUMB_BASE and measured >> THUMB_TIP & 1:
        store(bones[imu], multiply(quat(bones[THUMB_TIP]), inverse(bend(vec(angles[THUMB_TIP]), mirror))))
        store(angles[imu], bend_at(bones, imu, mirror))
        return
    elif imu > THUMB_TIP and BONE[imu] == 2 and not np.isnan(flexed[imu - 1]):
        flexion += DIP_PER_PIP * flexed[imu - 1]
    elif not np.isnan(flexed[_NEIGHBOUR[imu]]):
        flexion += flexed[_NEIGHBOUR[imu]]
    elif not np.isnan(flexed[_OTHER_NEIGHBOUR[imu]]):
        flexion += flexed[_OTHER_NEIGHBOUR[imu]]
    bent = (flexion, spread, twist) if imu == THUMB_BASE else limited(DIGIT[imu], BONE[imu], (flexion, spread, twist))
    store(angles[imu], bent)
    store(bones[imu], multiply(unbent(bones, imu, mirror), bend(bent, mirror)))


@kernel
def _place(
    turns: np.ndarray,
    bone_to_sensor: np.ndarray,
    headings: np.ndarray,
    measured: int,
    mirror: float,
    angles: np.ndarray,
    bones: np.ndarray,
) -> None:
    for imu in range(IMUS):
        if measured >> imu & 1:
            store(bones[imu], _bone(turns, bone_to_sensor, headings, imu))
    flexed = np.full(IMUS, np.nan)  # by how much each fully measured joint has bent since last time
    for imu in range(1, IMUS):
        if measured >> imu & 1 and (PARENT[imu] == 0 or measured >> PARENT[imu] & 1):
            flexed[imu] = bend_at(bones, imu, mirror)[0] - angles[imu, 0]
    for imu in range(1, IMUS):
        if measured >> imu & 1:
            store(angles[imu], bend_at(bones, imu, mirror))
        else:
            _infer(bones, imu, measured, mirror, angles, flexed)
