"""What is observed in each frame, under LeRobot's names."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from sim.frame import Frame
from sim.learning.hands import POSE_NAMES, Embodiment
from sim.learning.start import EpisodeStart
from sim.runtime.compiled import inlined, kernel
from sim.world.editing import PARKED

FPS = 30
LAYOUT_VERSION = 1
DEFAULT_SIZE, MOST_PIXELS = (320, 240), 8192
ACTION, STATE, IMAGES = "action", "observation.state", "observation.images."
MAIN_OBJECT, OBJECTS, JOINTS = "observation.environment_state", "observation.objects", "observation.object_joints"
RIGHT_HAND, FORCES = "observation.right_hand", "observation.contact_forces"
_DELETED_BELOW_M = PARKED[2] / 2

Pixels = Annotated[int, Meta(ge=2, le=MOST_PIXELS)]


class FeatureLayout(Struct, frozen=True):
    """What all the episodes of one dataset or environment have in common."""

    objects: tuple[str, ...]
    joints: tuple[str, ...]  # of the objects
    cameras: tuple[str, ...] = ()
    size: tuple[Pixels, Pixels] = DEFAULT_SIZE  # of their pictures: width and height
    robot: str = ""  # its `fingerprint`
    version: int = LAYOUT_VERSION


def feature_names(layout: FeatureLayout, hand: Embodiment) -> dict[str, list[str]]:
    """The name of each number in each observation but the pictures."""
    names = {
        STATE: hand.state_names,
        MAIN_OBJECT: [f"object.{name}" for name in POSE_NAMES],
        RIGHT_HAND: ["right_hand"] * (len(hand.quaternions) == 1 and not layout.robot),
        OBJECTS: [f"{thing}.{name}" for thing in layout.objects for name in POSE_NAMES],
        JOINTS: list(layout.joints),
        FORCES: hand.force_names,
    }
    return {key: own for key, own in names.items() if own}


class Observer:
    """Give it one episode's frames in order, so that no quaternion jumps to its negative. What is absent is zero."""

    def __init__(self, layout: FeatureLayout, hand: Embodiment, start: EpisodeStart) -> None:
        self._hand, self._keys = hand, feature_names(layout, hand).keys()
        self._state, self._action = np.zeros(len(hand.state_names)), np.zeros(len(hand.action_names))
        self._objects, self._joints = np.zeros((len(layout.objects) + 1, 7), "f4"), np.zeros(len(layout.joints), "f4")
        self._rows = np.array([layout.objects.index(name) for name in start.object_names], int)
        self._main_row = self._rows[start.main_object] if len(self._rows) else -1  # the spare one
        joints = [joint.name for item in start.scene.objects for joint in item.joints]
        self._joint_columns = np.array([layout.joints.index(name) for name in joints], int)
        self._is_right = np.array([own.side == "right" for own in start.hands], "f4")

    def observe(self, frame: Frame) -> dict[str, np.ndarray]:
        """New arrays, in single precision."""
        _continue_hand(self._state, self._hand.state(frame), self._hand.quaternions)
        _continue_objects(self._objects, frame.poses, self._rows)
        if frame.joints:
            self._joints[self._joint_columns] = list(frame.joints.values())
        values = {
            STATE: self._state,
            MAIN_OBJECT: self._objects[self._main_row],
            RIGHT_HAND: self._is_right,
            OBJECTS: self._objects[:-1].ravel(),
            JOINTS: self._joints,
            FORCES: self._hand.forces(frame),
        }
        return {key: values[key].astype("f4") for key in self._keys}

    def action(self, frame: Frame) -> np.ndarray:
        """The action that led to this frame."""
        _continue_hand(self._action, self._hand.action(frame), self._hand.quaternions)
        return self._action.astype("f4")


@inlined
def nearer_sign(before: np.ndarray, values: np.ndarray, first: int) -> float:
    """The sign that brings the quaternion at `first` nearer to the one before, or makes its w positive if that is 0."""
    agreement = 0.0
    for index in range(first, first + 4):
        agreement += before[index] * values[index]
    return -1.0 if (agreement if agreement else values[first + 3]) < 0 else 1.0


@kernel
def _continue_hand(kept: np.ndarray, values: np.ndarray, quaternions: np.ndarray) -> None:
    for first in quaternions:
        sign = nearer_sign(kept, values, first)
        for index in range(first, first + 4):
            values[index] *= sign
    for index, value in enumerate(values):
        kept[index] = value


@kernel
def _continue_objects(kept: np.ndarray, poses: np.ndarray, rows: np.ndarray) -> None:
    for body, row in enumerate(rows):
        sign = nearer_sign(kept[row], poses[body], 3)
        for index in range(7 if poses[body, 2] > _DELETED_BELOW_M else 0):
            kept[row, index] = poses[body, index] * (1.0 if index < 3 else sign)
