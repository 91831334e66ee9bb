"""What the three methods share: following the bones from one reading to the next."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from sim.avatar.limbs.axis import LimbAxis, PosedAxis
from sim.avatar.limbs.shape import LimbShape
from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import crosses, nearest_rotations

NORMAL_LEVER_M = 0.03  # how much a normal counts beside a position


class PlacedLimb(NamedTuple):
    """All in metres, in the tape's frame."""

    joints: np.ndarray  # (3, 3): the limb's middle where the tape begins, the joint, and its middle where the tape ends
    axis: LimbAxis


class Pose(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray  # anticlockwise from outside
    joints: np.ndarray


class Limb(ABC):
    same_faces = True  # whether every pose has the same faces, and as many vertices
    failures = 0  # poses in which the method's own mesh did not close, and a plain tube through its samples stood in

    def __init__(self, shape: LimbShape) -> None:
        self.shape = shape
        first, last = shape.span
        self.bone_lengths = (-first, last)
        self.joint_seen = shape.joint_seen
        """False until a bent reading is among those fitted: the joint is then only put where people's usually are."""

        axis, tape = shape.axis, shape.tape
        clear = np.abs(shape.along) / (axis.rounding + shape.girth.scale_m)
        weights = np.array([shape.along < 0, shape.along > 0]) * np.minimum(clear, 1) ** 4 + 1e-9
        self._weights = weights / weights.sum(axis=1, keepdims=True)
        beneath = tape.positions - shape.depths * tape.axes[:, 1]  # where skin that slides along a bone does not tip it
        middles = self._weights @ beneath
        self._levers = self._weights[..., None] * (beneath - middles[:, None])
        self._normal_levers = self._weights[..., None] * tape.axes[:, 1] * NORMAL_LEVER_M**2
        frames = axis.sections(np.array([-1.0, 1.0])).frames
        self._bone_frames = np.concatenate([frames, (axis.joint - middles)[:, None]], axis=1)
        self._stops = np.array([(first, 0), (0, 0), (0, last)])  # of each joint, along either bone

    def place(self, tape: Tape) -> PlacedLimb:
        """The bones alone. `tape` is mended."""
        beneath = tape.positions - self.shape.depths * tape.axes[:, 1]
        turns = nearest_rotations(beneath.T @ self._levers + tape.axes[:, 1].T @ self._normal_levers)
        (zero, _, upper, to_joint), (lower_zero, _, lower, back_to_joint) = self._bone_frames @ turns.mT
        above, below = self._weights @ beneath + (to_joint, back_to_joint)  # where each half puts the joint
        together, apart = upper + lower, upper - lower
        both = (below - above) @ together / (together @ together + 0.05)
        either = (below - above) @ apart / (apart @ apart + 0.2)
        gives = np.array([both + either, both - either])
        joint = (above + gives[0] * upper + below - gives[1] * lower) / 2
        axis = PosedAxis(joint, upper, lower, zero, float(self.shape.axis.rounding), gives)
        carried = zero - (zero @ lower) / (1 + upper @ lower + 1e-9) * (upper + lower)
        axis.twist = np.arctan2(crosses(carried, lower_zero) @ lower, carried @ lower_zero)
        points = joint + (self._stops + np.sign(self._stops) * axis.gives) @ np.array([upper, lower])
        return PlacedLimb(points, axis)

    def pose(self, tape: Tape) -> Pose:
        joints, axis = self.place(tape)
        return Pose(*self._mesh(tape, axis), joints)

    @abstractmethod
    def _mesh(self, tape: Tape, axis: LimbAxis) -> tuple[np.ndarray, np.ndarray]:
        """A closed mesh's vertices and faces."""
