"""Whole reaches, one after another, as the motion of one hand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.hand.kinematics import pose_hand
from sim.hand.shape import HandShape, thumbward
from sim.inputs.clip_file import Clip
from sim.inputs.reaches.grips import forearm_direction
from sim.inputs.reaches.holds import HandOnObject, fits_of
from sim.inputs.reaches.posture_fit import over_the_table
from sim.inputs.reaches.postures import RELAXED
from sim.rig.keyframes import Keyframe, interpolate, minimum_jerk
from sim.rig.vectors import Vec
from sim.world.fields import field_shape
from sim.world.placement import bounds, start_pose
from sim.world.scene import Scene, SceneObject

FPS = 60
RIGHT_WRIST_AT_REST = (0.22, -0.5, 0.2)
ARC_M = 0.08  # a hand rises on its way between two places
OVER_THE_TOP_M = 0.15  # a found grip may be behind a tall part, so the wrist leaves this far above the object
CLOSING_S, OPENING_S, PAUSE_S = 0.4, 0.35, 0.15
_JOINT_AXES = "YZX"  # flexion, spread, twist


@dataclass(frozen=True)
class Reach:
    """Take an object from where its scene puts it, carry it without turning it, and set it down."""

    item: SceneObject  # as `load_scene` or `locate` gives it
    grip: str  # one of a built-in mesh's, such as "handle", or "" to find one
    move: Vec  # from where it starts to where it is set down
    via: Sequence[Vec] = ()  # places on the way, likewise from where it starts
    lift: float = 0.12
    seed: int | None = None  # the hand misses its aim by 1 cm and 10°, in directions drawn from this


class Phases(NamedTuple):
    """When each part of one reach starts, and when it is over."""

    approach: float
    close: float
    carry: float
    open: float
    withdraw: float
    end: float


class ReachMotion(NamedTuple):
    hand: HandShape
    joints: np.ndarray  # (frames, 21, 7), at `fps`
    fps: float
    phases: list[Phases]  # one for each reach

    def clip(self, scene: Scene) -> Clip:
        return Clip(self.joints[..., :3].copy(), self.fps, self.hand.side, scene)


def plan(reaches: Sequence[Reach], hand: HandShape) -> ReachMotion:
    """The hand leaves its resting place, makes each reach in turn, and goes back. It avoids no other object."""
    keys, phases = [_key(0, _rest(hand), RELAXED)], []
    for reach in reaches:
        hold = fits_of(reach.item, reach.grip, hand)[0].hold(reach.seed)
        phases.append(_add_reach(keys, reach, hold))
    _travel(keys, [(_rest(hand), RELAXED)])
    return ReachMotion(hand, _posed(keys, hand), FPS, phases)


def pick_up(hold: HandOnObject, hand: HandShape) -> tuple[np.ndarray, np.ndarray]:
    """The keypoints of two movements: from rest to being lined up, and from there to being closed on the object."""
    keys = [_key(0, _rest(hand), RELAXED)]
    lined_up = round(FPS * _travel(keys, _line_up(keys[-1], hold)))
    keys.append(_key(_travel(keys, [(hold.palm, hold.opened)]) + CLOSING_S, hold.palm, hold.closed))
    keypoints = _posed(keys, hand)[..., :3]
    return keypoints[:lined_up], keypoints[lined_up:]


def travel_time(metres: float) -> float:
    """An unhurried pace: half a metre takes 1.5 s."""
    return 0.5 + 2 * metres


def _rest(hand: HandShape) -> np.ndarray:
    ahead = forearm_direction(hand.side, np.zeros(3))
    turn = Rotation.from_rotvec((0, 0, np.arctan2(ahead[1], ahead[0])))
    return np.r_[np.multiply(RIGHT_WRIST_AT_REST, (thumbward(hand.side), 1, 1)), turn.as_quat()]


def _line_up(start: Keyframe, hold: HandOnObject) -> list[tuple[np.ndarray, np.ndarray]]:
    lined_up = hold.palm - np.r_[hold.entry, 0, 0, 0, 0]
    arc = np.r_[(start.position + lined_up[:3]) / 2, lined_up[3:]]
    arc[2] = max(start.position[2], lined_up[2] + ARC_M / 2)
    return [(arc, hold.opened), (lined_up, hold.opened)]


def _add_reach(keys: list[Keyframe], reach: Reach, hold: HandOnObject) -> Phases:
    def moved(*by: np.ndarray | Vec) -> np.ndarray:
        return hold.palm + np.r_[np.array(by).sum(axis=0), 0, 0, 0, 0]

    def stay(seconds: float, palm: np.ndarray, angles: np.ndarray) -> float:
        keys.append(_key(keys[-1].time + seconds, palm, angles))
        return keys[-1].time

    approach, up, down = keys[-1].time, (0, 0, reach.lift), moved(reach.move)
    close = _travel(keys, [*_line_up(keys[-1], hold), (hold.palm, hold.opened)])
    stay(CLOSING_S, hold.palm, hold.closed)
    carry = stay(PAUSE_S, hold.palm, hold.closed)
    path = [moved(up), *map(moved, reach.via), moved(reach.move, up), down]
    _travel(keys, [(palm, hold.closed) for palm in path])
    opening = stay(PAUSE_S, down, hold.closed)
    withdraw = stay(OPENING_S, down, hold.opened)
    rise = ARC_M if reach.grip else max(ARC_M, _top(reach.item) + OVER_THE_TOP_M - hold.palm[2])
    away = [moved(reach.move, -hold.entry), moved(reach.move, -hold.entry * 1.3, (0, 0, rise))]
    return Phases(approach, close, carry, opening, withdraw, _travel(keys, [(palm, hold.opened) for palm in away]))


def _top(item: SceneObject) -> float:
    return float(bounds(shape := field_shape(item), start_pose(item, shape)[0])[1, 2])


def _travel(keys: list[Keyframe], path: Sequence[tuple[np.ndarray, np.ndarray]]) -> float:
    """Add one movement through these palm poses and angles, and say when it ends."""
    start = keys[-1]
    legs = np.linalg.norm(np.diff([start.position, *(palm[:3] for palm, _ in path)], axis=0), axis=1)
    way = np.cumsum(legs.clip(min=0.001))
    seconds = travel_time(way[-1])
    shares = np.linspace(0, 1, 201)
    times = start.time + seconds * np.interp(way / way[-1], minimum_jerk(shares), shares)
    keys += [_key(time, *step, stop=time == times[-1]) for time, step in zip(times, path, strict=True)]
    return keys[-1].time


def _key(time: float, palm: np.ndarray, angles: np.ndarray, stop: bool = True) -> Keyframe:
    bends = Rotation.from_euler(_JOINT_AXES, angles.reshape(-1, 3)).as_quat()
    return Keyframe(float(time), palm[:3], np.vstack([palm[3:], bends]), stop)


def _posed(keys: Sequence[Keyframe], hand: HandShape) -> np.ndarray:
    positions, rotations = interpolate(keys, np.arange(np.ceil(keys[-1].time * FPS) + 1) / FPS)
    angles = Rotation.from_quat(rotations[:, 1:].reshape(-1, 4)).as_euler(_JOINT_AXES).reshape(-1, 5, 3, 3).copy()
    frames = zip(angles, np.c_[positions, rotations[:, 0]], strict=True)
    return np.array([pose_hand(hand, *over_the_table(hand, *frame)) for frame in frames])
