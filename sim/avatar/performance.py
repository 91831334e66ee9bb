"""From key poses to motion: lerp for the pelvis's position and slerp for every rotation (Patil and Chai, eq. 1 and 2).

Those alone would sink the feet and slide them, since a knee bends on an arc while the pelvis goes straight. So between
two poses that touch the floor the pelvis is raised or lowered to keep the body on it. It is shifted, and the legs
are swung a little, to keep still any foot that is down.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.body import lowest_points
from sim.avatar.motions import Motion
from sim.avatar.poses import joint_rotations, mirrored
from sim.avatar.skeleton import JOINT, joint_poses, tip_offsets
from sim.errors import InputError
from sim.files.settings import unknown
from sim.hand.shape import SIDES
from sim.rig.implicit import smooth_step
from sim.rig.keyframes import Keyframe, interpolate
from sim.rig.pose_library import NamedPose, PoseLibrary

FPS = 30
LONGEST_S = 600
DIRECT_S = 1.0  # from the start pose to the end pose, when there is no gesture between
STANCE_M = np.array([(-0.12, 0.123), (0.12, 0.123)])  # where the balls of the feet belong
DOWN_M = 0.04  # a ball any higher is off the floor
FEET = [JOINT[f"{side}_ankle"] for side in SIDES]
BALL = 0.65  # of the way from ankle to toes: what stays put as a heel rises
MOST_SHIFT_M = 0.08  # a foot that is further out is on its way somewhere else


class Frames(NamedTuple):
    positions: np.ndarray  # (frames, 3): of the pelvis
    rotations: np.ndarray  # (frames, 18, 4)

    def joints(self) -> np.ndarray:
        return joint_poses(*self)


class _Key(NamedTuple):
    time: float
    pose: NamedPose
    stop: bool = True
    heading: float = 0.0  # radians turned since the start


class Performance:
    """The start pose, the steps of each motion in turn, and the end pose."""

    def __init__(self, poses: PoseLibrary, start: str, motions: Sequence[Motion], end: str) -> None:
        keys = _keys(poses, start, motions, end)
        self.seconds = keys[-1].time
        if self.seconds > LONGEST_S:
            raise InputError(f"these motions last {self.seconds:.0f} s, and the limit is {LONGEST_S}; give fewer")
        self._headings = np.array([(0, 0, key.heading) for key in keys])
        self._keys = [Keyframe(key.time, np.zeros(3), joint_rotations(key.pose.angles), key.stop) for key in keys]
        places = np.array([np.zeros(3) if key.pose.position is None else key.pose.position for key in keys])
        placed = _placed(_turned(np.array([key.rotations for key in self._keys]), self._headings), places)
        self._pelvis, self._balls = placed.positions, balls_of(placed.joints())
        self._grounded, self._down = places[:, 2] <= 0, self._balls[..., 2] < DOWN_M

    def at(self, times: np.ndarray) -> Frames:
        positions, rotations = self._between(self._pelvis, times)
        frames = Frames(positions, _turned(rotations, self._between(self._headings, times)[0]))
        joints = frames.joints()
        after = np.searchsorted([key.time for key in self._keys], times).clip(1, len(self._keys) - 1)
        planted = self._down[after - 1] & self._down[after]
        wanted = np.stack([self._between(self._balls[:, foot], times)[0] for foot in range(len(FEET))], axis=1)
        balls = balls_of(joints)
        drift = _mean((wanted - balls)[..., :2], planted)
        positions[:, :2] += drift
        # A foot that is leaving the floor, or coming down, stays over its mark for as long as it is low.
        grounded = self._grounded[after - 1] & self._grounded[after]
        stepping = (self._down[after - 1] ^ self._down[after]) & grounded[:, None]
        marks = np.where(self._down[after, :, None], self._balls[after], self._balls[after - 1])
        low = smooth_step(balls[..., 2] - lowest_points(joints)[:, None], DOWN_M, DOWN_M / 4)
        shifts = (np.where(planted[..., None], wanted, marks) - balls)[..., :2] - drift[:, None]
        rotations = with_feet_shifted(frames.rotations, joints, shifts * (planted + stepping * low)[..., None])
        gaps = lowest_points(joint_poses(positions, rotations))
        positions[:, 2] -= np.where(grounded, gaps, gaps.clip(max=0))
        return Frames(positions, rotations)

    def frames(self, fps: int = FPS) -> Frames:
        """From the start pose to the end pose, both included."""
        return self.at(np.arange(np.ceil(round(self.seconds * fps, 6)) + 1) / fps)

    def _between(self, values: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return interpolate([key._replace(position=at) for key, at in zip(self._keys, values, strict=True)], times)


def standing(pose: NamedPose) -> Frames:
    """One pose by itself, where a performance would put it."""
    place = np.zeros(3) if pose.position is None else pose.position
    return _placed(joint_rotations(pose.angles)[None], place[None])


def _keys(poses: PoseLibrary, start: str, motions: Sequence[Motion], end: str) -> list[_Key]:
    keys = [_Key(0.0, poses[start])]
    for motion in motions:
        for step in motion.steps:
            if step.pose not in poses:
                raise InputError(f"motion {motion.name!r}: {unknown('pose', step.pose, [pose.name for pose in poses])}")
            pose, last = poses[step.pose], keys[-1]
            if step.mirror:
                position = None if pose.position is None else pose.position * (-1, 1, 1)
                pose = pose._replace(angles=mirrored(pose.angles), position=position)
            keys.append(_Key(last.time + step.seconds, pose, step.stop, last.heading + np.radians(step.turn)))
    finish, whole_turns = motions[-1].finish if motions else DIRECT_S, round(keys[-1].heading / (2 * np.pi))
    return [*keys, _Key(keys[-1].time + finish, poses[end], heading=2 * np.pi * whole_turns)]


def _turned(rotations: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """A turn is kept apart from the slerp, which would take the short way round."""
    pelvis = Rotation.from_rotvec(headings) * Rotation.from_quat(rotations[:, 0])
    return np.concatenate([pelvis.as_quat()[:, None], rotations[:, 1:]], axis=1)


def _placed(rotations: np.ndarray, places: np.ndarray) -> Frames:
    """Each pose with the feet that are down at its place, and its lowest point at that place's height."""
    joints = joint_poses(np.zeros_like(places), rotations)
    heights, balls = places[:, 2].clip(0) - lowest_points(joints), balls_of(joints)
    down = balls[..., 2] + heights[:, None] < DOWN_M
    return Frames(np.c_[places[:, :2] + _mean(STANCE_M - balls[..., :2], down), heights], rotations)


def _mean(shifts: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Over the feet that count; zero where neither does."""
    return (shifts * counted[..., None]).sum(axis=1) / counted.sum(axis=1, keepdims=True).clip(1)


def balls_of(joints: np.ndarray) -> np.ndarray:
    """The balls of the feet, (frames, 2, 3), for (frames, 18, 7) poses."""
    ankles, ball = joints[:, FEET].reshape(-1, 7), tip_offsets()[FEET[0]] * (1, BALL, 1)
    return (ankles[:, :3] + Rotation.from_quat(ankles[:, 3:]).apply(ball)).reshape(-1, len(FEET), 3)


def with_feet_shifted(rotations: np.ndarray, joints: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Each leg swung at the hip, so that its foot moves along the floor by (frames, 2, 2) and does not turn."""
    rotations, pelvis = rotations.copy(), Rotation.from_quat(joints[:, 0, 3:])
    shifts = shifts * MOST_SHIFT_M / np.linalg.norm(shifts, axis=2, keepdims=True).clip(MOST_SHIFT_M)
    for side, shift in zip(SIDES, shifts.swapaxes(0, 1), strict=True):
        hip, knee, ankle = (JOINT[f"{side}_{name}"] for name in ("hip", "knee", "ankle"))
        leg = joints[:, ankle, :3] - joints[:, hip, :3]
        aimed = leg + np.pad(shift, ((0, 0), (0, 1)))
        product_of_lengths = np.linalg.norm([leg, aimed], axis=2).prod(axis=0)
        swing = Rotation.from_quat(np.c_[np.cross(leg, aimed), product_of_lengths + (leg * aimed).sum(1)])
        thigh, shin, foot = (Rotation.from_quat(joints[:, joint, 3:]) for joint in (hip, knee, ankle))
        rotations[:, hip] = (pelvis.inv() * swing * thigh).as_quat()
        rotations[:, ankle] = ((swing * shin).inv() * foot).as_quat()
    return rotations
