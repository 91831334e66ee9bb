"""Spheres inside a robot's fingers, which keep the fingers out of each other."""

import functools
import itertools

import numpy as np

from sim.hand.kinematics import AT_ORIGIN
from sim.rig.axes import turned_axes
from sim.robot.inverse_kinematics import PAIR
from sim.robot.model import Robot

MOST_IN_LINK = 4


@functools.lru_cache(maxsize=4)
def sphere_pairs(robot: Robot) -> np.ndarray:
    """`PAIR` records for spheres of different fingers, but for those that already overlap in the open hand."""
    poses = robot.link_poses(AT_ORIGIN, robot.neutral)
    spheres = [
        (link, centre, radius, poses[link, :3] + centre @ turned_axes(tuple(poses[link, 3:])))
        for link in np.flatnonzero(robot.finger_of_link >= 0)
        for centre, radius in _spheres(robot.corners[link])
    ]
    pairs = [
        ((a[0], b[0]), (a[1], b[1]), a[2] + b[2])
        for a, b in itertools.combinations(spheres, 2)
        if robot.finger_of_link[a[0]] != robot.finger_of_link[b[0]] and np.linalg.norm(a[3] - b[3]) > a[2] + b[2]
    ]
    return np.array(pairs, PAIR)


def _spheres(corners: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """A row of them along the longest side of the box round some corners."""
    if not len(corners):
        return []
    middle, sides = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)
    radius = max(float(np.median(sides)) / 2, 1e-4)
    reach = np.eye(3)[sides.argmax()] * (sides.max() / 2 - radius)
    count = min(round(sides.max() / (1.5 * radius)), MOST_IN_LINK)
    return [(middle + share * reach, radius) for share in (np.linspace(-1, 1, count) if count > 1 else [0.0])]
