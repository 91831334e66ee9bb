"""A robot's path as a list of states, and its timing within the robot's limits."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.retarget.transforms import interpolated
from sim.robot.model import Robot

FASTEST_M_S, FASTEST_TURN_RAD_S = 1.0, 4.0  # of the base: what a light arm does


class Waypoints(NamedTuple):
    states: np.ndarray  # (n, 7 + joints)
    seconds: np.ndarray  # (n,): the least time from the state before
    frames: np.ndarray  # (n,): the frame of the person's take that each stands for

    def reversed(self) -> "Waypoints":
        return Waypoints(self.states[::-1], np.roll(self.seconds[::-1], 1), self.frames[::-1])


def waypoints(states: np.ndarray, seconds: float | np.ndarray, frames: float | np.ndarray) -> Waypoints:
    return Waypoints(states, *(np.broadcast_to(np.asarray(own, float), len(states)) for own in (seconds, frames)))


def joined(*pieces: Waypoints) -> Waypoints:
    return Waypoints(*(np.concatenate(own) for own in zip(*pieces, strict=True)))


def arrival_times(path: Waypoints, robot: Robot) -> np.ndarray:
    """When each state is reached, if no joint and no part of the base's motion is to be too fast."""
    changes, turns = np.diff(path.states, axis=0), Rotation.from_quat(path.states[:, 3:7])
    needed = [
        path.seconds[1:],
        np.linalg.norm(changes[:, :3], axis=1) / FASTEST_M_S,
        (turns[1:] * turns[:-1].inv()).magnitude() / FASTEST_TURN_RAD_S,
        (np.abs(changes[:, 7:]) / robot.speed).max(axis=1),
    ]
    return np.concatenate([[0.0], np.cumsum(np.max(needed, axis=0) + 1e-9)])


def sampled(path: Waypoints, robot: Robot, rate: float) -> np.ndarray:
    """The states at an even rate, up to the last."""
    times = arrival_times(path, robot)
    return interpolated(path.states, times, np.arange(np.ceil(times[-1] * rate) + 1) / rate)
