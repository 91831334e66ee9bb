"""The robot's path for one carry with one grasp: in, closed, along with the object, open and out again."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import RigidTransform

from sim.retarget.clearance import Obstacles, Solver
from sim.retarget.grasps import OPEN_GAP_M, TABLE_GAP_M, Grasp, Situation, margins, opened, squeezed
from sim.retarget.takes import FPS, Carry
from sim.retarget.transforms import as_poses, eased, interpolated, moved, rigid, share_of, smoothed
from sim.retarget.waypoints import Waypoints, joined, waypoints
from sim.robot.inverse_kinematics import GOAL

CLEAR_M = 0.04  # from the object, where the way in begins
LEAST_GAP_M = 0.001
STRIDE_M, STRIDE_S, MOST_STRIDES = 0.008, 0.035, 30
CLOSING_S, PRESSING_S, SETTLING_S = 0.2, 0.15, 0.05
SLOWER = 1.0  # than the person
SMOOTHING_FRAMES, STARTING_FRAMES = 1.5, 5
BLENDING_FRAMES = 15  # from where the robot finds the object to where the person had it
UP = np.array([0.0, 0.0, 1.0])
NO_GOALS = np.zeros(0, GOAL)


class CarryPath(NamedTuple):
    way_in: Waypoints  # from well clear of the object to the open hand round it
    closing: Waypoints
    carrying: Waypoints
    way_out: Waypoints  # empty if the object stays in the hand


class ObjectPath(NamedTuple):
    poses: np.ndarray
    frames: np.ndarray


def object_path(carry: Carry, corners: np.ndarray) -> ObjectPath:
    """The object's path from where the robot finds it: smooth, with a gentle start and end, and out of the table."""
    path, blending = rigid(carry.path), min(BLENDING_FRAMES, len(carry.path) - 1)
    offset = path[0].inv() * rigid(carry.before[carry.body])
    path *= share_of(offset, 1 - eased(np.arange(len(path)) / max(blending, 1)))
    padded = np.pad(as_poses(path), ((2, 2), (0, 0)), "edge")
    poses, frames = smoothed(padded, SMOOTHING_FRAMES), np.arange(len(padded), dtype=float)
    at = np.arange(len(padded) + STARTING_FRAMES)
    speeds = eased(at / STARTING_FRAMES) * eased(at[::-1] / STARTING_FRAMES)
    wanted = np.cumsum(speeds) * frames[-1] / speeds.sum()
    poses = interpolated(poses, frames, wanted)
    heights = _lowest(rigid(poses), corners)
    poses[1:, 2] += smooth_lift(min(heights[0], 0) - heights)[1:]
    return ObjectPath(poses, carry.first + np.clip(wanted - 2, 0, len(carry.path) - 1))


def way_in(solver: Solver, grasp: Grasp, situation: Situation) -> np.ndarray | None:
    """Found backwards: the open hand backs away and gives way to what it meets. None if it is caught."""
    obstacles, robot = situation.obstacles, solver.robot
    start = opened(solver, grasp, obstacles)
    palm = rigid(start).apply(robot.palm_to_base[:3])
    away = _unit(_unit(palm - grasp.contacts["point"].mean(axis=0)) + 0.7 * _unit(palm - situation.centre_of_mass))
    stiffness, gaps = solver.stiffness(1.0, 0.02, 5e-4), margins(obstacles, OPEN_GAP_M)
    only_object = obstacles._replace(
        surfaces=obstacles.surfaces[:1], poses=obstacles.poses[:1], planes=np.zeros((0, 4))
    )
    for direction in (_unit(away + rise * UP) for rise in (0.3, 2.0, -away[2])):
        states = [start]
        while len(states) <= MOST_STRIDES and solver.gap(states[-1], obstacles, LEAST_GAP_M) >= LEAST_GAP_M:
            if solver.gap(states[-1], only_object, CLEAR_M) >= CLEAR_M:
                return np.array(states[::-1])
            rest = states[-1].copy()
            rest[:3] += STRIDE_M * direction
            states.append(solver.solve(states[-1], rest, stiffness, NO_GOALS, obstacles, gaps, 4))
    return None


def carry_path(
    solver: Solver,
    grasp: Grasp,
    obstacles: Obstacles,
    way: np.ndarray,
    path: ObjectPath,
    is_released: bool,
    depth: float,
    slip: RigidTransform | None = None,
) -> CarryPath:
    """`slip` is how the object is known to move in the grasp, for which the hand makes up as it goes."""
    pressed, first, last = squeezed(solver, grasp, obstacles, depth), path.frames[0], path.frames[-1]
    motions = rigid(path.poses) * rigid(path.poses[0]).inv()
    if slip is not None:
        motions = motions * share_of(slip.inv(), eased(np.linspace(0, 1, len(motions))))
    carried = moved(pressed, motions)
    heights = _lowest(motions, solver.surface(grasp.state))
    carried[1:, 2] += smooth_lift(min(heights[0], TABLE_GAP_M) - heights)[1:]
    closing = waypoints(
        np.array([way[-1], grasp.state, pressed, pressed]), [0, CLOSING_S, PRESSING_S, SETTLING_S], first
    )
    going_in = waypoints(way, STRIDE_S, first)
    out = joined(going_in, closing).reversed()
    out = waypoints(moved(out.states, rigid(carried[-1]) * rigid(pressed).inv()), out.seconds, last)
    out = out if is_released else Waypoints(*(own[:0] for own in out))
    return CarryPath(going_in, closing, waypoints(carried, SLOWER / FPS, path.frames), out)


def _lowest(motions: RigidTransform, points: np.ndarray) -> np.ndarray:
    upwards = motions.as_matrix()[:, 2]
    return np.asarray((upwards[:, :3] @ points.T).min(axis=1) + upwards[:, 3])


def smooth_lift(needed: np.ndarray, frames: int = 2) -> np.ndarray:
    """A smooth curve that is nowhere below what is needed, nor below zero."""
    needed = np.maximum(needed, 0)
    return np.asarray(np.maximum(needed, gaussian_filter1d(maximum_filter1d(needed, 2 * frames + 1), 0.6 * frames)))


def _unit(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))
