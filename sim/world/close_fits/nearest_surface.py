"""The exact signed distance from a point to a collision mesh."""

import math

import numpy as np

from sim.rig.vectors import ZERO, Vec, dot, norm, scale, sub
from sim.runtime.compiled import Record, inlined
from sim.world.close_fits.mesh_store import MeshStore
from sim.world.meshes.surface import interpolate
from sim.world.meshes.triangles import offset_from_triangle

SHEET_RADIUS_M = 0.0002  # half the thickness that a sheet is given
FACING_AWAY = 0.2  # a point cannot be touched by a surface that faces its own way
_TIE = 1e-6  # of triangles that are this nearly as far, the one that faces the point most squarely tells its side


@inlined
def row(array: np.ndarray, index: int, part: int) -> Vec:
    at = np.uint64(index)  # unsigned, so never tested for being negative
    return array[at, part, 0], array[at, part, 1], array[at, part, 2]


@inlined
def least_distance(distances: np.ndarray, motion: Record, point: Vec) -> float:
    """A quick lower bound, from the body's distance field."""
    if motion.mesh.field_error == np.inf:
        return -np.inf
    distance, _, on_grid = interpolate(motion.surface, distances, point)
    off_grid, distance = sub(point, on_grid), distance - motion.mesh.field_error
    return math.sqrt(dot(off_grid, off_grid) + distance * distance) if distance > 0 else distance


@inlined
def nearest_surface(store: MeshStore, motion: Record, point: Vec, reach: float, outward: Vec) -> tuple[float, Vec]:
    """The signed distance and the outward normal, in the object's frame.

    The distance is infinite if nothing is within `reach`. Triangles that face the way of `outward` are left out.
    """
    tree, boxes, triangles = motion.mesh.triangles, store.triangle_boxes, store.triangles
    least, found, away = reach, -1, ZERO
    node, waiting = 1, 0  # a bit for each level above, set if the other child is still to be searched
    while node:
        bound = (least * (1 + 2 * _TIE)) ** 2
        if node >= tree.leaves:
            first = tree.first_item + (node - tree.leaves) * tree.in_leaf
            for index in range(first, first + tree.in_leaf):
                apart, offset = _to_triangle(triangles, index, point, bound, outward)
                if apart < least:
                    least, found, away = apart, index, offset
        else:
            left = _to_box_squared(boxes, tree.first_box + 2 * node, point)
            right = _to_box_squared(boxes, tree.first_box + 2 * node + 1, point)
            if min(left, right) <= bound:
                node, waiting = 2 * node + (right < left), 2 * waiting + (max(left, right) <= bound)
                continue
        while node:
            if waiting & 1 and _to_box_squared(boxes, tree.first_box + (node ^ 1), point) <= bound:
                node, waiting = node ^ 1, waiting ^ 1
                break
            node, waiting = node >> 1, waiting >> 1
    if found < 0:
        return np.inf, ZERO
    distance, face = norm(away), row(triangles, found, 3)
    normal = scale(away, 1 / distance) if distance > 1e-9 else face
    if motion.mesh.is_sheet:
        return distance - SHEET_RADIUS_M, normal
    side = math.copysign(1.0, dot(normal, face))
    return side * distance, scale(normal, side)


@inlined
def _to_triangle(triangles: np.ndarray, index: int, point: Vec, bound: float, outward: Vec) -> tuple[float, Vec]:
    """The distance, a little less if the point is straight above, and the offset. `bound` is a distance squared."""
    a, b, c = row(triangles, index, 0), row(triangles, index, 1), row(triangles, index, 2)
    height = dot(sub(point, a), row(triangles, index, 3))
    if height * height > bound or dot(row(triangles, index, 3), outward) > FACING_AWAY:
        return np.inf, ZERO
    offset = offset_from_triangle(point, a, b, c)
    if dot(offset, offset) > bound:
        return np.inf, ZERO
    return norm(offset) - _TIE * abs(height), offset


@inlined
def _to_box_squared(boxes: np.ndarray, index: int, point: Vec) -> float:
    below, above = sub(row(boxes, index, 0), point), sub(point, row(boxes, index, 1))
    outside = max(below[0], above[0], 0.0), max(below[1], above[1], 0.0), max(below[2], above[2], 0.0)
    return dot(outside, outside)
