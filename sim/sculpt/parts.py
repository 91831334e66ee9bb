"""Convex parts for PyBullet, read off a soft body's field.

The object is cut into blocks, and each part is the hull of the surface within one. So other objects meet a hollow
that is about a block wide, and a smaller dent as a flat.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from sim.rig.vectors import ZERO, Vec, along, dot, store, unit, vec
from sim.runtime.compiled import inlined, kernel
from sim.world.meshes.collision_mesh import BULLET_MARGIN_M
from sim.world.meshes.shape import Shape

Span = tuple[int, int]
BLOCKS = 3  # along each axis
_WAYS = np.array([way for way in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(way)])


def block_corners(shape: Shape, bounds: np.ndarray) -> Iterator[np.ndarray]:
    """For each block that has some of the solid, rows of a corner and its normal. The mesh is within `bounds`."""
    low, high = np.clip((bounds - shape.corner) // shape.cell + [[-1], [2]], 1, np.subtract(shape.distances.shape, 3))
    cuts = np.linspace(low, high, BLOCKS + 1).round().astype(int).T.tolist()
    for xs, ys, zs in itertools.product(*map(itertools.pairwise, cuts)):
        found = _extremes(shape.distances, xs, ys, zs, float(shape.cell), _WAYS)
        if np.isfinite(found[0, 0]):
            found[:, :3] = found[:, :3] * shape.cell + shape.corner
            yield found


def convex_part(corners: np.ndarray) -> np.ndarray:
    """A block's distinct corners, drawn in by the margin that PyBullet will add."""
    drawn_in = (corners[:, :3] - corners[:, 3:] * BULLET_MARGIN_M).round(6).tolist()
    return np.array(list(dict.fromkeys(map(tuple, drawn_in))))


@kernel
def _extremes(distances: np.ndarray, xs: Span, ys: Span, zs: Span, cell: float, ways: np.ndarray) -> np.ndarray:
    """For each way, the solid's farthest point in a block, in cells, and the normal there if it is on the surface."""
    found, farthest = np.full((len(ways), 6), np.inf), np.full(len(ways), -np.inf)
    for i in range(xs[0], xs[1] + 1):
        for j in range(ys[0], ys[1] + 1):
            for k in range(zs[0], zs[1] + 1):
                distance = distances[i, j, k] / cell
                at_corner = (i == xs[0] or i == xs[1]) and (j == ys[0] or j == ys[1]) and (k == zs[0] or k == zs[1])
                if distance > 0.5 or (distance < -0.5 and not at_corner):
                    continue
                normal = _normal(distances, i, j, k) if distance >= -0.5 else ZERO
                place = along((float(i), float(j), float(k)), normal, -distance)
                for way in range(len(ways)):
                    reach = dot(place, vec(ways[way]))
                    if reach > farthest[way]:
                        farthest[way] = reach
                        store(found[way], place + normal)
    return found


@inlined
def _normal(distances: np.ndarray, i: int, j: int, k: int) -> Vec:
    x = distances[i + 1, j, k] - distances[i - 1, j, k]
    y = distances[i, j + 1, k] - distances[i, j - 1, k]
    return unit((x, y, distances[i, j, k + 1] - distances[i, j, k - 1]))
