"""A headset's tracked hands, or controllers worn on the wrists, in place of a glove's Vive trackers."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np

from sim.frame import HandSample
from sim.hand.flesh import REST_JOINTS
from sim.hand.imus import KEYPOINT
from sim.hand.shape import SIDES, Side
from sim.inputs.optical.sight import hide_behind_hand
from sim.inputs.steamvr.trackers import Tracked
from sim.inputs.webxr.headset import Anchor, Headset
from sim.inputs.webxr.source import NO_HEADSET, SILENT_S, HeadsetListener
from sim.inputs.webxr.tracking import IN_ROOM, Tracking, keypoints_in_world, pose_in_world
from sim.participant import drained
from sim.rig.poses import pose, untransform
from sim.rig.vectors import store, sub, unit, vec
from sim.runtime.compiled import kernel

FINGERS_EVERY_S = 0.2


class HeadsetTrackers(HeadsetListener):
    """Each side's serial number is its name, "left" or "right"."""

    def __init__(self, headset: Headset, device: Literal["hands", "controller"]) -> None:
        super().__init__(headset)
        self._device, self._fingers_at = device, dict.fromkeys(SIDES, -math.inf)
        _visible_fingers(REST_JOINTS.copy(), IN_ROOM.copy())  # loads its compiled loops

    def poll(self, time: float, wanted: Iterable[str | None] = ()) -> dict[str, Tracked]:
        for tracking in drained(self._reports):
            self._newest, self._heard = tracking, time
            for side in SIDES:
                if (joints := self._joints(tracking, side)) is not None:
                    self._playouts[side].add(HandSample(tracking.time, side, joints), time)
        anchor: Anchor = "palm" if self._device == "hands" else "controller"
        seen: dict[str, Tracked] = {}
        for side, playout in self._playouts.items():
            if hand := playout.next(time):
                self._headset.anchors[side] = anchor, hand.time
                seen[side] = Tracked(self._device, hand.joints[0], self._fingers(hand, time))
        return seen

    def fault(self, side: str, time: float) -> str:
        """Why that side is not tracked, if the wearer could not tell. A hand that is out of view is no fault."""
        if time - self._heard > SILENT_S:
            return f"{NO_HEADSET}; open the page in it, and press Enter VR"
        if self._device == "controller" and side not in self._newest.controllers:
            return f"the {side} controller is not tracked; wake it, and strap it to the wrist"
        if self._device == "hands" and side in self._newest.controllers:
            return "the headset tracks controllers, not hands; put them down, or use --input glove:tracker=controller"
        return ""

    def _joints(self, tracking: Tracking, side: Side) -> np.ndarray | None:
        """In the room. A controller's pose stands for every joint."""
        if self._device == "hands" and side in tracking.hands:
            return self._fits[side].fit(keypoints_in_world(tracking.hands[side], IN_ROOM))
        if self._device == "controller" and side in tracking.controllers:
            return np.tile(pose_in_world(tracking.controllers[side].grip, IN_ROOM), (21, 1))
        return None

    def _fingers(self, hand: HandSample, time: float) -> tuple[float, ...]:
        head = self._newest.head
        if self._device != "hands" or not head or 0 <= time - self._fingers_at[hand.side] < FINGERS_EVERY_S:
            return ()
        self._fingers_at[hand.side] = time
        return tuple(_visible_fingers(hand.joints, pose_in_world(head, IN_ROOM)).round(4).ravel().tolist())


def _visible_fingers(joints: np.ndarray, head: np.ndarray) -> np.ndarray:
    """WebXR does not say which joints it has only guessed, so those count as guessed that the hand itself hides."""
    hidden = np.zeros(21, bool)
    hide_behind_hand(joints, head, hidden)
    return _directions_in_palm(joints) * ~hidden[KEYPOINT + 1, None]


@kernel
def _directions_in_palm(joints: np.ndarray) -> np.ndarray:
    directions, palm = np.zeros((len(KEYPOINT), 3)), pose(joints[0])
    for imu in range(1, len(KEYPOINT)):
        start, end = untransform(palm, vec(joints[KEYPOINT[imu]])), untransform(palm, vec(joints[KEYPOINT[imu] + 1]))
        store(directions[imu], unit(sub(end, start)))
    return directions
