"""A frame of the Leap's JSON protocol, version 6: millimetres and microseconds, with +Y out of the device's face."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from sim.frame import HandSample
from sim.hand.keypoints import KeypointFit
from sim.hand.shape import SIDES, Side
from sim.rig.axes import turned_axes
from sim.rig.poses import Pose

FACE_UP = (0.5**0.5, 0.0, 0.0, 0.5**0.5)  # on a desk: its +Y is up, and its +Z towards the user
TIP_SHARE = 0.77  # `tipPosition` is this far along the last bone, whose end older software does not give
PALM_OVER_FINGER = 0.95  # nor does it give the wrist, which is this many middle fingers behind that knuckle

_Mm = Annotated[float, Meta(ge=-1e4, le=1e4)]
_Point = tuple[_Mm, _Mm, _Mm]


class LeapFinger(Struct, rename="camel"):
    """A thumb's joints are each named one further out than they are."""

    id: int  # ten times its hand's, plus 0 for the thumb to 4 for the little finger
    hand_id: int
    tip_position: _Point
    mcp_position: _Point | None = None  # tools have no joints
    pip_position: _Point | None = None
    dip_position: _Point | None = None
    btip_position: _Point | None = None


class LeapHand(Struct, rename="camel"):
    id: int
    type: Side
    direction: _Point
    confidence: float = 1.0
    wrist: _Point | None = None
    palm_normal: _Point | None = None  # out of the palm


class LeapFrame(Struct):
    timestamp: Annotated[float, Meta(ge=-1e19, le=1e19)]
    hands: list[LeapHand]
    pointables: list[LeapFinger]

    def keypoints(self) -> dict[Side, np.ndarray]:
        """Each whole hand's 21, in metres. Of two on one side, the surer."""
        found = {}
        for hand in sorted(self.hands, key=lambda hand: hand.confidence):
            fingers = {
                finger.id % 10: finger
                for finger in self.pointables
                if finger.hand_id == hand.id and finger.mcp_position and finger.pip_position and finger.dip_position
            }
            if sorted(fingers) == [0, 1, 2, 3, 4]:
                digits = np.array([_joints(fingers[digit]) for digit in range(5)])
                palm = PALM_OVER_FINGER * np.linalg.norm(np.diff(digits[2], axis=0), axis=1).sum()
                wrist = hand.wrist or digits[2, 0] - palm * np.array(hand.direction)
                found[hand.type] = np.vstack([wrist, *digits]) / 1000
        return found


def _joints(finger: LeapFinger) -> np.ndarray:
    joints = np.array([finger.mcp_position, finger.pip_position, finger.dip_position, finger.tip_position])
    joints[3] = finger.btip_position or joints[2] + (joints[3] - joints[2]) / TIP_SHARE
    return joints


class LeapHands:
    def __init__(self) -> None:
        self._fits = {side: KeypointFit(side) for side in SIDES}

    def samples(self, time: float, frame: LeapFrame, leap_to_world: Pose) -> list[HandSample]:
        axes = turned_axes(leap_to_world[1])
        fitted = {side: self._fits[side].fit(own @ axes + leap_to_world[0]) for side, own in frame.keypoints().items()}
        return [HandSample(time, side, joints) for side, joints in fitted.items() if joints is not None]
