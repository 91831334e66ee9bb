"""Working a jointed object: taking its handle or knob, and moving the hand along the joints as the pointer asks."""

import math
from typing import NamedTuple

import numpy as np

from sim.frame import TICK_HZ, Frame
from sim.inputs.grip_finder import TIP_M
from sim.inputs.mouse.arm import NATURAL_HEADING, Arm, Motion
from sim.inputs.mouse.obstacles import FrameObstacles, Hit
from sim.rig.axes import turned_axes
from sim.rig.poses import Pose, compose, pose, transform
from sim.rig.rotations import IDENTITY, Quat, from_axes, from_rotation_vector, quat, rotate
from sim.rig.vectors import ZERO, vec
from sim.world.editing import is_joined, parent_of
from sim.world.scene import Joint

BUTTON_TRAVEL_M = 0.03  # a slider with less is pressed, not gripped
KNOB_M = 0.045  # a hinge that is clicked this near its axis is twisted
WIDEST_M, ROOM_M, DEEPEST_M = 0.11, 0.006, 0.018  # of a grip: between the tips, beside each, and behind the front
STANDOFF_M = 0.08
WORKING_M_S, TWISTING_PER_S = 0.35, 3.0
LEAD_M = 0.025  # the hand goes no further ahead of a link that does not follow
TWIST_PER_POINTER = 12.0  # radians, for each radian that the pointer moves sideways
_POINT = np.zeros((1, 3))
_PREFERRED_ACROSS = np.array([math.cos(NATURAL_HEADING), math.sin(NATURAL_HEADING), 1.0])


class Axis(NamedTuple):
    """A joint in the world."""

    joint: Joint
    direction: np.ndarray
    anchor: np.ndarray

    @property
    def limits(self) -> tuple[float, float]:
        unit = 1.0 if self.joint.type == "slider" else math.radians(1)
        low, high = self.joint.limits or (-math.inf, math.inf)
        return low * unit, high * unit + (self.joint.type == "screw")  # a screw goes on, until it is off

    def velocity(self, point: np.ndarray) -> np.ndarray:
        """Of a point, for each unit of the joint's value."""
        return self.direction if self.joint.type == "slider" else np.cross(self.direction, point - self.anchor)

    def is_twisted_at(self, point: np.ndarray) -> bool:
        return self.joint.type != "slider" and math.hypot(*self.velocity(point)) < KNOB_M

    def motion(self, change: float) -> Pose:
        if self.joint.type == "slider":
            return vec(self.direction * change), IDENTITY
        turn = from_rotation_vector(vec(self.direction * change))
        advance = self.direction * change * self.joint.pitch / math.tau * (self.joint.type == "screw")
        return vec(self.anchor - rotate(turn, vec(self.anchor)) + advance), turn


class Handle(NamedTuple):
    centre: np.ndarray
    turn: Quat
    width: float


def axes_of(frame: Frame, body: int | None) -> list[Axis]:
    """The joints that move a body, from its base outwards."""
    if body is None or not is_joined(frame.objects[body].item, frame.joints):
        return []
    placed = pose(frame.poses[body])
    axes = axes_of(frame, parent_of(frame.objects, body))
    for joint in frame.objects[body].item.joints:
        if not joint.follows:
            direction = np.array(rotate(placed[1], joint.axis)) / math.hypot(*joint.axis)
            axes.append(Axis(joint, direction, np.array(transform(placed, joint.anchor))))
    return axes


def button_top(frame: Frame, obstacles: FrameObstacles, hit: Hit, axis: Axis, view: np.ndarray) -> Hit | None:
    """The middle of a button's face, wherever it was clicked. None if this is no button."""
    low, high = axis.limits
    if hit.body is None or axis.joint.type != "slider" or high - low > BUTTON_TRAVEL_M:
        return None
    box = frame.box(hit.body)
    outward = axis.direction * -math.copysign(1, axis.direction @ view)
    top = obstacles.hit((box.mean(axis=0) + outward * math.dist(*box), -outward))
    return Hit(hit.body, top.point if top.body == hit.body else hit.point, outward)


def find_handle(frame: Frame, obstacles: FrameObstacles, hit: Hit, axis: Axis, view: np.ndarray) -> Handle | None:
    """A grip on the clicked part, square to its link. It is best along the part's motion, or a knob's axis."""
    seed, best = hit.point - hit.normal * TIP_M / 2, axis.velocity(hit.point)
    if axis.is_twisted_at(hit.point):
        seed, best = axis.anchor + axis.direction * (axis.direction @ (seed - axis.anchor)), axis.direction
    sides = turned_axes(quat(frame.poses[hit.body, 3:].tolist()))
    for first in np.argsort(-abs(sides @ best)):
        outward, found = sides[first] * -math.copysign(1, sides[first] @ view), []
        for across in np.delete(sides, first, axis=0):
            found.append(_handle(obstacles, seed, outward, across * math.copysign(1, across @ _PREFERRED_ACROSS)))
        if handles := [handle for handle in found if handle]:
            return min(handles, key=lambda handle: round(handle.width, 2))
    return None


def work(arm: Arm, body: int) -> Motion:
    """Keep the held place under the pointer as far as the joints allow. Q, E and sideways motion twist a knob."""
    axes, start, first = axes_of(arm.frame, body), arm.pose, arm.steering
    twisted = np.array([axis.is_twisted_at(arm.centre) for axis in axes])
    levers = np.array([max(math.hypot(*axis.velocity(arm.centre)), KNOB_M) for axis in axes])
    fastest = np.where(twisted, TWISTING_PER_S, WORKING_M_S / levers) / TICK_HZ
    lows, highs = np.transpose([axis.limits for axis in axes])
    origin, view = first.pressed_ray
    began = goal = _values(arm.frame, axes)
    clicked = origin + view * (view @ (arm.centre - origin))
    right, anticlockwise = np.cross(view, (0, 0, 1)), -np.sign([axis.direction @ view for axis in axes])
    for _ in arm.while_wanted(lambda: arm.hold and axes_of(arm.frame, body)):
        now = arm.steering
        twist = now.turn - first.turn - TWIST_PER_POINTER * (right @ now.ray[1])
        wanted = np.where(twisted, began + anticlockwise * twist - goal, 0.0)
        if not twisted.all():
            wanted[~twisted] = _towards_ray(axes, goal - began, clicked, *now.ray, levers)[~twisted]
        values = _values(arm.frame, axes)
        goal = (goal + (0.15 * wanted).clip(-fastest, fastest)).clip(lows, highs)
        goal = goal.clip(values - LEAD_M / levers, values + LEAD_M / levers)
        centre, arm.turn = compose(_motion(axes, goal - began), start)
        arm.centre = np.array(centre)
        yield


def _towards_ray(
    axes: list[Axis], changes: np.ndarray, point: np.ndarray, origin: np.ndarray, way: np.ndarray, levers: np.ndarray
) -> np.ndarray:
    """One step of damped least squares on the joints' values, which brings a point of the link nearer to a ray."""
    nudges = np.vstack([np.zeros(len(axes)), np.diag(0.001 / levers)])
    places = np.array([transform(_motion(axes, changes + nudge), vec(point)) for nudge in nudges]) - origin
    misses = places - np.outer(places @ way, way)
    slopes = (misses[1:] - misses[0]) / 0.001
    return -np.linalg.solve(slopes @ slopes.T + 0.02 * np.eye(len(axes)), slopes @ misses[0]) / levers


def _motion(axes: list[Axis], changes: np.ndarray) -> Pose:
    motion: Pose = ZERO, IDENTITY
    for axis, change in zip(axes, changes.tolist(), strict=True):
        motion = compose(motion, axis.motion(change))
    return motion


def _values(frame: Frame, axes: list[Axis]) -> np.ndarray:
    return np.array([frame.joints[axis.joint.name] for axis in axes])


def _handle(obstacles: FrameObstacles, seed: np.ndarray, outward: np.ndarray, across: np.ndarray) -> Handle | None:
    """The grip that comes in against `outward`, if the part at the seed fits between the jaws with room for them."""
    for _ in range(2):
        thumb, fingers = (_way_out(obstacles, seed, way) for way in (-across, across))
        if thumb + fingers > WIDEST_M:
            return None
        seed = seed + across * (fingers - thumb) / 2
        front, back = (_way_out(obstacles, seed, way) for way in (outward, -outward))
        if front == math.inf:
            return None
        seed = seed + outward * max((front - back) / 2, front - TIP_M - DEEPEST_M)
    width = _way_out(obstacles, seed, -across) + _way_out(obstacles, seed, across)
    if width > WIDEST_M:
        return None
    jaws = np.outer((-1, 1), across) * (width / 2 + ROOM_M)
    if obstacles.gaps(jaws, seed + np.outer(np.arange(0, STANDOFF_M, 0.005), outward)).min() < TIP_M:
        return None
    return Handle(seed, from_axes(vec(across), vec(np.cross(outward, across)), vec(outward)), width)


def _way_out(obstacles: FrameObstacles, seed: np.ndarray, way: np.ndarray) -> float:
    """How far along a way a fingertip is first clear of everything."""
    distances = np.arange(0, WIDEST_M, 0.001)
    clear = obstacles.gaps(_POINT, seed + np.outer(distances, way)) > TIP_M
    return float(distances[clear.argmax()]) if clear.any() else math.inf
