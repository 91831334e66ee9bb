"""Everything that poses a hand: 17 joints, each with flexion, spread and twist, and the wrist's place.

With every angle zero the hand lies flat and palm down, and points along +Y, away from its owner. The `arm` turns the
forearm in the world; the `wrist` twists the forearm and bends the palm on it; the rest are as in `sim.hand.limits`.
The same angles give the mirror image on the other hand.
"""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from sim.hand.coupling import Constraints, constrained, with_angle
from sim.hand.kinematics import angles_of, bend, bend_angles
from sim.hand.shape import DIGITS, Side, thumbward
from sim.rig.pose_library import NamedPose, PoseLibrary
from sim.rig.rotations import Quat, inverse, multiply, quat

ARM, WRIST, FINGERS = 0, 1, slice(2, None)
JOINTS = (
    "arm",
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip")),
    *(f"{digit}_{joint}" for digit in DIGITS[1:] for joint in ("mcp", "pip", "dip")),
)
AXES = ("flexion", "spread", "twist")
FARTHEST_M = 10.0  # from the origin along any axis; more means another unit

_ARM_DEG = [(-180, 180)] * 3
_NATURAL_WRIST_DEG = [(-70, 80), (-35, 20), (-90, 90)]
_FREE_WRIST_DEG = [(-90, 90), (-60, 60), (-180, 180)]
_AWAY = (0.0, 0.0, 0.5**0.5, 0.5**0.5)  # from +X, along which bones lie, to +Y


def joint_limits(constraints: Constraints) -> np.ndarray:
    """Joint, axis, (low, high)."""
    wrist = _NATURAL_WRIST_DEG if constraints.static else _FREE_WRIST_DEG
    return np.r_[np.radians([_ARM_DEG, wrist]), constraints.limits.reshape(15, 3, 2)]


WIDEST = joint_limits(Constraints(static=False))


class HandPosture(NamedTuple):
    """Never changed in place."""

    angles: np.ndarray  # (17, 3) in radians, in the order of `JOINTS`
    position: np.ndarray  # (3,): of the wrist, in the world

    @classmethod
    def of_hand(cls, side: Side, joints: np.ndarray) -> Self:
        """From a tracked hand's (21, 7) joints. Nothing tracks the forearm, so the wrist is straight."""
        arm = bend_angles(multiply(inverse(_AWAY), quat(joints[0, 3:])), thumbward(side))
        angles = np.r_[[arm, (0, 0, 0)], angles_of(side, joints).reshape(15, 3)]
        return cls(angles.clip(WIDEST[..., 0], WIDEST[..., 1]), joints[0, :3].copy())

    @property
    def fingers(self) -> np.ndarray:
        """The (5, 3, 3) angles that `sim.hand` takes."""
        return self.angles[FINGERS].reshape(5, 3, 3)

    def with_fingers(self, fingers: np.ndarray) -> "HandPosture":
        return HandPosture(np.r_[self.angles[: FINGERS.start], fingers.reshape(15, 3)], self.position)

    def with_pose(self, pose: NamedPose) -> "HandPosture":
        """A pose with no position leaves the arm and the wrist as they are, unless it bends them."""
        angles = pose.angles.copy()
        for joint in (ARM, WRIST):
            if pose.position is None and not angles[joint].any():
                angles[joint] = self.angles[joint]
        angles[ARM] -= 2 * np.pi * np.round(angles[ARM] / (2 * np.pi))
        position = self.position if pose.position is None else pose.position.clip(-FARTHEST_M, FARTHEST_M)
        return HandPosture(angles.clip(WIDEST[..., 0], WIDEST[..., 1]), position)

    def as_pose(self, name: str, group: str, whole: bool = False) -> NamedPose:
        """Only the fingers, unless `whole`."""
        if whole:
            return NamedPose(name, group, self.angles, self.position)
        return NamedPose(name, group, np.r_[np.zeros((FINGERS.start, 3)), self.angles[FINGERS]])

    def with_angle(self, joint: int, axis: int, value: float, constraints: Constraints) -> "HandPosture":
        """One angle moved as near to `value` as it can go, and the joints that it draws along."""
        if joint >= FINGERS.start:
            digit, bone = divmod(joint - FINGERS.start, 3)
            return self.with_fingers(with_angle(self.fingers, (digit, bone, axis), value, constraints))
        angles = self.angles.copy()
        angles[joint, axis] = np.clip(value, *joint_limits(constraints)[joint, axis])
        return HandPosture(angles, self.position)

    def constrained(self, constraints: Constraints) -> "HandPosture":
        limits = joint_limits(constraints)
        held = HandPosture(self.angles.clip(limits[..., 0], limits[..., 1]), self.position)
        return held.with_fingers(constrained(self.fingers, constraints))

    def forearm_and_palm(self, side: Side) -> tuple[Quat, Quat]:
        """Their rotations in the world."""
        (flexion, spread, twist), mirror = self.angles[WRIST], thumbward(side)
        forearm = multiply(multiply(_AWAY, bend(tuple(self.angles[ARM]), mirror)), bend((0.0, 0.0, twist), mirror))
        return forearm, multiply(forearm, bend((flexion, spread, 0.0), mirror))


# Held up, with the palm towards its owner.
UPRIGHT = HandPosture(np.radians([(-90, 0, 180)] + [(0, 0, 0)] * 16), np.array([0.0, 0.0, 0.3]))


def hand_poses(path: Path | None = None) -> PoseLibrary:
    """The built-in poses, and the user's own from `path`."""
    return PoseLibrary(JOINTS, Path(__file__).with_name("hand_poses.toml"), path)
