"""A closed mesh from rings of points."""

import functools

import numpy as np

from sim.avatar.limbs.axis import LimbAxis

DOME = 0.08  # how far a cap rises, in radii


def columns(count: int) -> np.ndarray:
    return np.arange(count) * (2 * np.pi / count)


def rings(first: float, last: float, spacing_m: float, crowding: float = 0.4) -> np.ndarray:
    """Places along the limb, one of them at the joint, and closer together near it."""
    sides = []
    for end in (first, last):
        shares = np.linspace(0, 1, max(round(abs(end) / spacing_m), 2) + 1)
        sides.append(end * shares * (1 - crowding + crowding * shares))
    return np.r_[sides[0][:0:-1], sides[1]]


@functools.cache
def tube_faces(ring_count: int, column_count: int) -> np.ndarray:
    grid = np.arange(ring_count * column_count).reshape(ring_count, column_count)
    beside = np.roll(grid, -1, axis=1)
    corners = [
        (grid[:-1], beside[:-1], beside[1:]),
        (grid[:-1], beside[1:], grid[1:]),
        (beside[0], grid[0], np.full(column_count, grid.size)),
        (grid[-1], beside[-1], np.full(column_count, grid.size + 1)),
    ]
    faces = np.vstack([np.stack(three, axis=-1).reshape(-1, 3) for three in corners])
    faces.flags.writeable = False
    return faces


def capped(grid: np.ndarray, axis: LimbAxis) -> np.ndarray:
    """The vertices for `tube_faces`."""
    ends = grid[[0, -1]]
    middles = ends.mean(axis=1)
    rises = DOME * np.sqrt(np.square(ends - middles[:, None]).sum(axis=2).mean(axis=1, keepdims=True))
    return np.vstack([grid.reshape(-1, 3), middles + rises * np.array([-axis.upper, axis.lower])])


def creased(grid: np.ndarray, joint_ring: int, axis: LimbAxis) -> np.ndarray:
    """Inside a deep bend each half runs into the other. Draws the buried skin back, so that they meet in a crease."""
    beyond = (grid - axis.joint) @ (axis.upper + axis.lower)
    if beyond[:joint_ring].max() < 0 < beyond[joint_ring + 1 :].min():
        return grid
    grid = grid.copy()
    meetings = [
        _draw_back(grid[: joint_ring + 1], beyond[: joint_ring + 1]),
        _draw_back(grid[joint_ring:][::-1], -beyond[joint_ring:][::-1]),
    ]
    grid[joint_ring] = (meetings[0] + meetings[1]) / 2
    return grid


def _draw_back(half: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Spreads each column's buried points between its last free one and the crease; returns the crease."""
    last, column = len(half) - 1, np.arange(half.shape[1])
    buried = depths > -1e-5
    buried[0], buried[last] = False, True
    free = buried.argmax(axis=0) - 1
    start, before, after = half[free, column], depths[free, column], depths[free + 1, column]
    reach = np.clip(before / np.minimum(before - after, -1e-9), 0.05, 1)
    run = reach[:, None] * (half[free + 1, column] - start)
    shares = (np.arange(last)[:, None] - free) / (last - free)
    np.copyto(half[:last], start + shares[..., None] * run, where=(shares > 0)[..., None])
    return start + run
