"""The shape with which an object meets other objects.

Two polyhedra first touch where a vertex or a convex edge of one meets the other. So a collision mesh has its triangles,
for the other object to meet, and its convex edges, which meet the other object's triangles.
"""

import itertools
from typing import NamedTuple

import numpy as np

from sim.world.meshes.box_tree import box_tree

BULLET_MARGIN_M = 0.001  # PyBullet grows every convex shape by this much
LONGEST_EDGE_M = 0.01  # along a longer one, the distance to another object could have several minima
MOST_EDGE_PIECES = 20_000
FLAT_RAD = 1e-4
FEW_POINTS, MOST_POINTS = 500, 20_000  # with more than a few, those that nearly lie in one plane are merged
MERGING_TOLERANCE_M = 0.00015
_BOX_FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


class CollisionMesh(NamedTuple):
    """In the object's frame. The triangles and the edges are each in the order of their tree's leaves."""

    triangles: np.ndarray  # three corners and the outward normal
    triangle_boxes: np.ndarray
    points: np.ndarray  # a place and the outward normal, which is zero on a sheet
    edges: np.ndarray  # two numbers of points
    edge_boxes: np.ndarray
    hull: np.ndarray  # the corners of its convex hull, which are all that can meet a plane
    is_sheet: np.ndarray  # it has no inside, so that both sides of its triangles are met
    field_error: np.ndarray = np.array(np.inf)  # how far it stands out from the surface of the object's distance field


def collision_mesh(vertices: np.ndarray, faces: np.ndarray, hull: np.ndarray, is_sheet: bool = False) -> CollisionMesh:
    corners = vertices[faces]
    normals = _units(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    triangle_boxes, order = box_tree(corners)
    triangles = np.concatenate([corners, normals[:, None]], axis=1)[order]
    edges, edge_normals = _convex_edges(vertices, faces, normals, is_sheet)
    points = np.stack([vertices, _vertex_normals(vertices, faces, normals)], axis=1)
    points, edges = _split(*_merged(points, edges, edge_normals))
    points[:, 1] *= not is_sheet
    edge_boxes, order = box_tree(points[edges, 0])
    return CollisionMesh(triangles, triangle_boxes, points, edges[order], edge_boxes, hull, np.array(is_sheet))


def box_mesh(low: tuple[float, ...], high: tuple[float, ...]) -> CollisionMesh:
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
    return collision_mesh(corners, _BOX_FACES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), corners)


def _convex_edges(
    vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, is_sheet: bool
) -> tuple[np.ndarray, np.ndarray]:
    """With their normals. An edge that does not lie between just two faces counts as convex."""
    sides = np.column_stack([faces.ravel(), np.roll(faces, -1, axis=1).ravel()])
    keys = np.sort(sides, axis=1) @ (len(vertices), 1)
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    counts = np.diff(starts, append=len(keys))
    one, other = order[starts], order[starts + counts - 1]
    edges, first, second = sides[one], normals[one // 3], normals[other // 3]
    bend = (np.cross(first, second) * _units(vertices[edges[:, 1]] - vertices[edges[:, 0]])).sum(axis=1)
    folded = (first * second).sum(axis=1) < -0.99
    kept = (counts != 2) | folded | ((np.abs(bend) if is_sheet else bend) > FLAT_RAD)
    kept[0] |= not kept.any()
    return edges[kept], (_units(first + second) * ((counts == 2) & ~folded)[:, None])[kept]


def _vertex_normals(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Each face counts by its angle at the vertex."""
    sides = _units(vertices[np.roll(faces, -1, axis=1)] - vertices[faces])
    angles = np.arccos(np.clip(-(sides * np.roll(sides, 1, axis=1)).sum(axis=2), -1, 1))
    return _units(_sums(faces.ravel(), (angles[..., None] * normals[:, None]).reshape(-1, 3), len(vertices)))


def _merged(points: np.ndarray, edges: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fewer points and edges for nearly the same surface, without the points that no edge has."""
    used, tolerance = np.unique(edges), MERGING_TOLERANCE_M
    stand_ins = np.arange(len(points))
    while len(used) > (FEW_POINTS if tolerance == MERGING_TOLERANCE_M else MOST_POINTS):
        stand_ins[used] = used[_stand_ins(points[used, 0], points[used, 1], tolerance)]
        stand_ins, used = stand_ins[stand_ins], np.unique(stand_ins[used])
        tolerance *= 2 if len(used) < 4 * MOST_POINTS else 4
    edges = np.sort(np.searchsorted(used, stand_ins[edges]), axis=1)
    is_loop = edges[:, 0] == edges[:, 1]
    needed = np.flatnonzero(~is_loop | ~np.isin(edges[:, 0], edges[~is_loop]))
    kept = needed[np.unique(edges[needed] @ (len(used), 1), return_index=True)[1]]
    return points[used], edges[kept], normals[kept]


def _stand_ins(places: np.ndarray, normals: np.ndarray, tolerance: float) -> np.ndarray:
    """Group the points that face one way in each cell of a grid, and halve the cells of groups that are not flat.

    Returns, for each point, the one of its group that stands out the most.
    """
    stand_ins, left = np.arange(len(places)), np.arange(len(places))
    ways, places = np.round(normals * 1.5 + 2).astype(int) @ (1, 5, 25), places - places.min(axis=0)
    for cell in tolerance * 2.0 ** np.arange(6, 0, -1):
        keys = (places[left] // cell).astype(int) @ (2**7, 2**25, 2**43) + ways[left]
        _, groups, counts = np.unique(keys, return_inverse=True, return_counts=True)
        heights = (places[left] * _units(_sums(groups, normals[left], len(counts)))[groups]).sum(axis=1)
        order, ends = np.lexsort((heights, groups)), counts.cumsum()
        lowest, highest = order[ends - counts], order[ends - 1]
        is_flat = (heights[highest] - heights[lowest] < tolerance)[groups]
        stand_ins[left[is_flat]], left = left[highest[groups[is_flat]]], left[~is_flat]
    return stand_ins


def _split(points: np.ndarray, edges: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Long edges in equal pieces."""
    starts, spans = points[edges[:, 0], 0], points[edges[:, 1], 0] - points[edges[:, 0], 0]
    lengths = np.linalg.norm(spans, axis=1)
    counts = (lengths // max(LONGEST_EDGE_M, lengths.sum() / MOST_EDGE_PIECES)).astype(int) + 1
    whole = np.repeat(np.arange(len(edges)), counts)
    piece = np.arange(len(whole)) - (counts.cumsum() - counts)[whole]
    is_added = piece > 0
    places = starts[whole] + spans[whole] * (piece / counts[whole])[:, None]
    firsts = np.where(is_added, len(points) + is_added.cumsum() - 1, edges[whole, 0])
    lasts = np.where(piece == counts[whole] - 1, edges[whole, 1], np.roll(firsts, -1))
    return np.r_[points, np.stack([places, normals[whole]], axis=1)[is_added]], np.column_stack([firsts, lasts])


def _sums(groups: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(groups, axis, count) for axis in vectors.T])


def _units(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))
