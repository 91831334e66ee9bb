"""A palm that a headset places, by its cameras or by a controller on the wrist. Its own IMU turns it.

An IMU is the better at every turn but drifts about the vertical, and the headset is the reverse. So the headset's
directions for the palm and for each bone in sight only correct the IMUs' headings, slowly.
"""

import math

import numpy as np

from sim.frame import TrackerSample
from sim.hand.imus import IMUS
from sim.inputs.calibration.profile import TrackerMount
from sim.inputs.glove.fingers import PALM_BIT, Fingers
from sim.inputs.glove.headings import CORRECT_EVERY_S, about_vertical, heading_between
from sim.inputs.glove.palm import Palm
from sim.rig.poses import Pose, compose, invert, pose
from sim.rig.rotations import IDENTITY, Quat, quat, rotate
from sim.rig.vectors import ZERO, sub

KEPT_S = 0.1  # a pose stands for this long, as they come unevenly
# Standard deviations of one look. A camera's error lasts about a second, so looks that share it each count for less.
BONE = math.radians(9.6) * math.sqrt(2 / CORRECT_EVERY_S)
PALM = {"hands": math.radians(10), "controller": math.radians(120)}  # a wrist may stay bent for many seconds
CONTROLLER_IN_FLAT_PALM = (-0.05, 0.0, 0.05)  # its handle, on the back of the wrist


class HeadsetPalm(Palm):
    """Make one while the hand lies flat. A controller's handle must then point along the forearm, top first."""

    def __init__(self, device: str) -> None:
        super().__init__(TrackerMount("", device, ZERO, IDENTITY), prefer_imu=True)
        self._device, self._corrected = device, -math.inf
        self._palm_to_device: Pose | None = (ZERO, IDENTITY) if device == "hands" else None
        self._seen: TrackerSample | None = None  # with the palm's pose in place of the device's
        self._raw: TrackerSample | None = None
        self._fingers: tuple[float, ...] = ()
        self._placed: np.ndarray | None = None

    def orientation(self, time: float, tracker: TrackerSample | None, imu: Quat | None) -> Quat | None:
        """The headset's, but only while the palm's IMU has none."""
        if tracker and tracker is not self._raw and tracker.role == self._device:
            device_to_room = pose(tracker.tracker_to_room.tolist())
            self._palm_to_device = self._palm_to_device or _flat_palm_to_controller(device_to_room)
            position, turn = compose(device_to_room, self._palm_to_device)
            self._raw, self._fingers = tracker, tracker.fingers or self._fingers
            self._seen = tracker._replace(serial="", tracker_to_room=np.array(position + turn))
        seen = self._seen
        turn_seen = super().orientation(time, seen and seen._replace(time=seen.time + KEPT_S), None)
        return None if imu else turn_seen

    def correct(self, time: float, fingers: Fingers) -> None:
        if (
            not (self._seen and self.tracked and fingers.measured & PALM_BIT)
            or 0 <= time - self._corrected < CORRECT_EVERY_S
        ):
            return
        self._corrected, directions, self._fingers = time, self._fingers, ()
        error = heading_between(quat(fingers.bones[0]), quat(self._seen.tracker_to_room[3:]))
        fingers.headings.see_palm(error, PALM[self._device])
        if directions:
            fingers.headings.see_bones(fingers.bones, fingers.measured, np.reshape(directions, (IMUS, 3)), BONE)

    def place(self, time: float, imu: Quat, room_to_world: np.ndarray) -> np.ndarray | None:
        self._placed = super().place(time, imu, room_to_world)
        return self._placed

    def earlier(self, time: float, imu: Quat, room_to_world: np.ndarray) -> np.ndarray:
        """A headset's pose is no fresher than the fingers', so the newest goes with them."""
        assert self._placed is not None
        return self._placed


def _flat_palm_to_controller(controller_to_room: Pose) -> Pose:
    x, y, _ = rotate(controller_to_room[1], (0.0, 0.0, -1.0))
    turn = about_vertical(math.atan2(y, x))
    wrist = sub(controller_to_room[0], rotate(turn, CONTROLLER_IN_FLAT_PALM))
    return compose(invert(controller_to_room), (wrist, turn))
