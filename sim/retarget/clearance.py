"""Inverse kinematics among objects: the robot keeps clear of them and of the table, and its pads may touch one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.retarget.surface_points import surface_points
from sim.rig.poses import compose, invert, pose, transform, untransform
from sim.rig.rotations import rotate
from sim.rig.vectors import ZERO, dot, store, unit, vec
from sim.robot.inverse_kinematics import (
    AXES,
    add_goals,
    add_pairs,
    add_slopes,
    begin_step,
    end_row,
    normal_equations,
    take_step,
)
from sim.robot.kinematics import forward_kinematics
from sim.robot.model import Robot
from sim.robot.spheres import sphere_pairs
from sim.runtime.compiled import kernel
from sim.world.fields import FieldStore
from sim.world.meshes.shape import Shape
from sim.world.meshes.surface import SURFACE, probe

# Where a patch of the robot comes nearest to an obstacle. The obstacles are the objects, and then the planes.
NEAR = np.dtype(
    [("link", "i8"), ("obstacle", "i8"), ("gap", "f8"), ("point", "f8", 3), ("normal", "f8", 3)], align=True
)
MOST_NEAR = 4096
COLLISION_WEIGHT = 10.0
TABLE = np.array([[0.0, 0.0, 1.0, 0.0]])


class Obstacles(NamedTuple):
    surfaces: np.ndarray  # `SURFACE` records; the first is of the object that may be touched
    distances: np.ndarray
    poses: np.ndarray
    planes: np.ndarray  # (planes, 4): the normal and the offset of each, such as the table's


def obstacles_of(shapes: Sequence[Shape], poses: np.ndarray, planes: np.ndarray = TABLE) -> Obstacles:
    fields = FieldStore(shape.distances for shape in shapes)
    surfaces = [(fields.first_of(own.distances), own.distances.shape, own.corner, own.cell) for own in shapes]
    return Obstacles(np.array(surfaces, SURFACE), fields.distances, np.array(poses, float).reshape(-1, 7), planes)


class Solver:
    """A state is the base's pose followed by the value of every joint."""

    def __init__(self, robot: Robot) -> None:
        self.robot, self.surface_points = robot, surface_points(robot)
        self._limits, self._pairs = np.array([robot.lower, robot.upper]), sphere_pairs(robot)
        self._system, self._poses = normal_equations(len(robot.joint_names)), np.empty((len(robot.links), 7))
        self._near = np.zeros(MOST_NEAR, NEAR)

    def stiffness(self, shift: float, turn: float, posture: float) -> np.ndarray:
        """Weights for the pull towards a rest state."""
        return np.repeat([shift, turn, posture], [3, 3, len(self.robot.joint_names)])

    def near(self, state: np.ndarray, obstacles: Obstacles, reach: float) -> np.ndarray:
        """`NEAR` records for gaps below `reach`. They last until the next call."""
        forward_kinematics(self.robot.tree, state, state[7:], self._poses)
        margins = np.full(len(obstacles.poses) + len(obstacles.planes), reach)
        return self._near[: _find_near(*self.surface_points[:2], self._poses, *obstacles, margins, self._near)]

    def surface(self, state: np.ndarray) -> np.ndarray:
        """The points of its skin, in the world."""
        patches = self.surface_points.patches
        poses = self.robot.link_poses(state[:7], state[7:])[
            np.repeat(patches["link"], patches["stop"] - patches["first"])
        ]
        return np.asarray(Rotation.from_quat(poses[:, 3:]).apply(self.surface_points.points) + poses[:, :3])

    def jacobians(self, state: np.ndarray, contacts: np.ndarray) -> np.ndarray:
        """(contacts, 3, joints): how each `NEAR` record's point moves with each joint."""
        forward_kinematics(self.robot.tree, state, state[7:], self._poses)
        slopes = np.zeros((len(contacts), 3, self._system.shape[1]))
        for own, link, point in zip(slopes, contacts["link"].tolist(), contacts["point"].tolist(), strict=True):
            for axis in range(3):
                add_slopes(own[axis : axis + 1], self.robot.tree, self._poses, ZERO, link, tuple(point), AXES[axis])
        return slopes[..., 6:]

    def gap(self, state: np.ndarray, obstacles: Obstacles, reach: float) -> float:
        """The least gap to any obstacle, or `reach` if that is less."""
        return float(self.near(state, obstacles, reach)["gap"].min(initial=reach))

    def solve(
        self,
        state: np.ndarray,
        rest: np.ndarray,
        stiffness: np.ndarray,
        goals: np.ndarray,
        obstacles: Obstacles,
        margins: np.ndarray,
        steps: int,
        touch_weight: float = 0.0,
        collide_with_itself: bool = True,
    ) -> np.ndarray:
        """A new state. A `touch_weight` draws the goals' points to the first obstacle, as near as its margin."""
        state, pairs = state.copy(), self._pairs if collide_with_itself else self._pairs[:0]
        model = self._system, self.robot.tree, self._limits, pairs, *self.surface_points[:2], self._poses, self._near
        _solve(*model, *obstacles, margins, goals, touch_weight, rest, stiffness, steps, state)
        return state


@kernel
def _find_near(
    patches: np.ndarray,
    points: np.ndarray,
    poses: np.ndarray,
    surfaces: np.ndarray,
    distances: np.ndarray,
    object_poses: np.ndarray,
    planes: np.ndarray,
    margins: np.ndarray,
    near: np.ndarray,
) -> int:
    count = 0
    for obstacle in range(len(margins)):
        plane = obstacle - len(surfaces)
        to_world = pose(object_poses[obstacle]) if plane < 0 else ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0))
        for patch in patches:
            to_obstacle = compose(invert(to_world), pose(poses[patch.link]))
            least, found = margins[obstacle], False
            for number in range(patch.first - 1, patch.stop):  # the patch's centre first
                is_centre = number < patch.first
                point = transform(to_obstacle, vec(patch.centre) if is_centre else vec(points[number]))
                if plane < 0:
                    gap, normal = probe(surfaces[obstacle], distances, point)
                else:
                    gap, normal = dot(vec(planes[plane]), point) + planes[plane, 3], vec(planes[plane])
                if is_centre and gap - patch.radius > least:
                    break
                if gap < least and not is_centre and count < len(near):
                    least, found, own = gap, True, near[count]
                    own.link, own.obstacle, own.gap = patch.link, obstacle, gap
                    store(own.point, transform(to_world, point))
                    store(own.normal, rotate(to_world[1], unit(normal)))
            count += found
    return count


@kernel
def _solve(
    system: np.ndarray,
    tree: np.ndarray,
    limits: np.ndarray,
    pairs: np.ndarray,
    patches: np.ndarray,
    points: np.ndarray,
    poses: np.ndarray,
    near: np.ndarray,
    surfaces: np.ndarray,
    distances: np.ndarray,
    object_poses: np.ndarray,
    planes: np.ndarray,
    margins: np.ndarray,
    goals: np.ndarray,
    touch_weight: float,
    rest: np.ndarray,
    stiffness: np.ndarray,
    steps: int,
    state: np.ndarray,
) -> None:
    pivot = vec(goals[0].target) if len(goals) else vec(state)
    for step in range(steps):
        forward_kinematics(tree, state, state[7:], poses)
        begin_step(system, pivot, state, rest, stiffness)
        add_goals(system, tree, poses, pivot, goals)
        add_pairs(system, tree, poses, pivot, pairs)
        for number in range(len(goals) if touch_weight else 0):
            goal, to_world = goals[number], pose(object_poses[0])
            point = transform(pose(poses[goal.link]), vec(goal.point))
            gap, normal = probe(surfaces[0], distances, untransform(to_world, point))
            normal = rotate(to_world[1], unit(normal))
            add_slopes(system, tree, poses, pivot, goal.link, point, normal)
            end_row(system, margins[0] - gap, touch_weight)
        count = _find_near(patches, points, poses, surfaces, distances, object_poses, planes, margins, near)
        for number in range(count):
            own = near[number]
            add_slopes(system, tree, poses, pivot, own.link, vec(own.point), vec(own.normal))
            end_row(system, margins[own.obstacle] - own.gap, COLLISION_WEIGHT)
        # Steps that shrink let the solution come to rest against an obstacle, and not bounce off it.
        if take_step(system, tree, limits, pivot, 1.0 - step / steps, state) < 0.01:
            break
