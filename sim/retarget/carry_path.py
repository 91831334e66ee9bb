"""The robot's path for one carry with one grasp: in, closed, along with the object, open and out again."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.spatial.transform import RigidTransform

from sim.retarget.clearance import Obstacles, Solver
from sim.retarget.grasps import OPEN_GAP_M, TABLE_GAP_M, RobotGrasp, margins, opened, squeezed
from sim.retarget.situation import Situation
from sim.retarget.takes import FPS, Carry
from sim.retarget.transforms import as_poses, eased, interpolated, moved, rigid, share_of, smoothed
from sim.retarget.waypoints import Waypoints, joined, waypoints
from sim.robot.fingers import direction_of
from sim.robot.inverse_kinematics import GOAL

CLEAR_M = 0.04  # from the object, where the way in begins
LEAST_GAP_M = 0.001
STRIDE_M, STRIDE_S, MOST_STRIDES = 0.008, 0.035, 30
CLOSING_S = np.array([0.0, 0.15, 0.12, 0.04])  # the times to touch, to press and to settle
SMOOTHING_FRAMES, STARTING_FRAMES = 1.5, 5
BLENDING_FRAMES = 15  # from where the robot finds the object to where the person had it
UP = np.array([0.0, 0.0, 1.0])
NO_GOALS = np.zeros(0, GOAL)


class CarryPath(NamedTuple):
    way_in: Waypoints  # from well clear of the object to the open hand round it
    closing: Waypoints
    carrying: Waypoints
    way_out: Waypoints  # empty if the object stays in the hand


class CarryPlanner:
    """Makes the paths of one carry, for any grasp."""

    def __init__(self, solver: Solver, situation: Situation, carry: Carry) -> None:
        self.solver, self.situation, self._is_released = solver, situation, carry.is_released
        self.firmness = 1.0  # how many times deeper than usual the fingers aim
        self.object_path, self._frames = _object_path(carry, situation.shape.corners)
        self._motions = rigid(self.object_path) * rigid(self.object_path[0]).inv()

    def way_in(self, grasp: RobotGrasp) -> np.ndarray | None:
        """Found backwards: the open hand backs away and gives way to what it meets. None if it is caught."""
        solver, obstacles = self.solver, self.situation.obstacles
        start = opened(solver, grasp, obstacles)
        palm = rigid(start).apply(solver.robot.palm_to_base[:3])
        from_object = direction_of(palm - self.situation.centre_of_mass)
        away = direction_of(direction_of(palm - grasp.contacts["point"].mean(axis=0)) + 0.7 * from_object)
        stiffness, gaps = solver.stiffness(1.0, 0.02, 5e-4), margins(obstacles, OPEN_GAP_M)
        only_object = Obstacles(obstacles.surfaces[:1], obstacles.distances, obstacles.poses[:1], obstacles.planes[:0])
        for rise in (0.3, 2.0, -away[2]):
            states, stride = [start], STRIDE_M * direction_of(away + rise * UP)
            while len(states) <= MOST_STRIDES and self._is_clear(states[-2:]):
                if solver.gap(states[-1], only_object, CLEAR_M) >= CLEAR_M:
                    return np.array(states[::-1])
                rest = states[-1].copy()
                rest[:3] += stride
                states.append(solver.solve(states[-1], rest, stiffness, NO_GOALS, obstacles, gaps, 4))
        return None

    def _is_clear(self, ends: list[np.ndarray]) -> bool:
        """The last state, and the way to it, in which a finger may swing through a thin wall."""
        *between, last = interpolated(np.array(ends), np.linspace(0, 1, len(ends)), np.linspace(0.25, 1, 4))
        solver, obstacles = self.solver, self.situation.obstacles
        is_free = solver.gap(last, obstacles, LEAST_GAP_M) >= LEAST_GAP_M
        return is_free and all(solver.gap(state, obstacles, 0.0) >= 0 for state in between)

    def path(
        self, grasp: RobotGrasp, way: np.ndarray, slip: RigidTransform | None = None, share: float = 1.0
    ) -> CarryPath:
        """`slip` is how the object is known to move in the grasp. The hand makes up for this share of it as it goes."""
        pressed, motions = squeezed(self.solver, grasp, self.situation), self._motions
        pressed[7:] = self.solver.robot.within_limits(grasp.state[7:] + self.firmness * (pressed - grasp.state)[7:])
        if slip is not None:
            motions = motions * share_of(slip.inv(), share * eased(np.linspace(0, 1, len(motions))))
        carried = moved(pressed, motions)
        heights = _lowest(motions, self.solver.surface(grasp.state))
        carried[1:, 2] += smooth_lift(min(heights[0], TABLE_GAP_M) - heights)[1:]
        going_in = waypoints(way, STRIDE_S, self._frames[0])
        closing = waypoints(np.array([way[-1], grasp.state, pressed, pressed]), CLOSING_S, self._frames[0])
        out = joined(going_in, closing).reversed()
        states = moved(out.states, rigid(carried[-1]) * rigid(pressed).inv())
        out = waypoints(states, out.seconds, self._frames[-1]) if self._is_released else waypoints(states[:0], 0, 0)
        return CarryPath(going_in, closing, waypoints(carried, 1 / FPS, self._frames), out)


def _object_path(carry: Carry, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From where the robot finds it: smooth, gentle at each end, and out of the table. Also the person's frames."""
    path, blending = rigid(carry.path), min(BLENDING_FRAMES, len(carry.path) - 1)
    offset = path[0].inv() * rigid(carry.before[carry.body])
    path *= share_of(offset, 1 - eased(np.arange(len(path)) / max(blending, 1)))
    padded = np.pad(as_poses(path), ((2, 2), (0, 0)), "edge")
    at = np.arange(len(padded) + STARTING_FRAMES)
    speeds = eased(at / STARTING_FRAMES) * eased(at[::-1] / STARTING_FRAMES)
    wanted = np.cumsum(speeds) * (len(padded) - 1) / speeds.sum()
    poses = interpolated(smoothed(padded, SMOOTHING_FRAMES), np.arange(len(padded)), wanted)
    heights = _lowest(rigid(poses), corners)
    poses[1:, 2] += smooth_lift(min(heights[0], 0) - heights)[1:]
    return poses, carry.first + np.clip(wanted - 2, 0, len(carry.path) - 1)


def _lowest(motions: RigidTransform, points: np.ndarray) -> np.ndarray:
    upwards = motions.as_matrix()[:, 2]
    return np.asarray((upwards[:, :3] @ points.T).min(axis=1) + upwards[:, 3])


def smooth_lift(needed: np.ndarray, frames: int = 2) -> np.ndarray:
    """A smooth curve that is nowhere below what is needed, nor below zero."""
    needed = np.maximum(needed, 0)
    return np.asarray(np.maximum(needed, gaussian_filter1d(maximum_filter1d(needed, 2 * frames + 1), 0.6 * frames)))
