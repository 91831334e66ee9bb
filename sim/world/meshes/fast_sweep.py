"""Distances to a dense mesh on a grid, in a time that hardly depends on how many faces it has.

Each face is offered to the grid points round it, which keep the nearest. Sweeps then hand every other point the nearest
of its neighbours' finds. All lengths are in cells.
"""

import numpy as np

from sim.rig.vectors import Vec, dot, lerp, norm, store, sub, vec
from sim.runtime.compiled import inlined, kernel
from sim.world.meshes.triangles import at_weights, nearest_within

MOST_OFFERS = 1_000_000  # beyond two for each face


def swept_distances(vertices: np.ndarray, faces: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The vertices must lie within the grid. A distance is never too short."""
    size = int(counts.prod())
    owners, places, squares = np.full(size, -1), np.full((size, 3), 1e6), np.full(size, np.inf)
    triangles = np.ascontiguousarray(vertices[faces], float)
    _offer_faces(triangles, _spacing(triangles), tuple(counts.tolist()), owners, places, squares)
    _sweep(triangles, tuple(counts.tolist()), owners, places, squares)
    return np.sqrt(squares).reshape(counts)


def _spacing(triangles: np.ndarray) -> float:
    """Between the places where a face is offered. It is over one cell only where many faces pass through each cell."""
    edges = np.linalg.norm(triangles - np.roll(triangles, 1, axis=1), axis=2)
    shortest, longest, spacing = edges.min(axis=1), edges.max(axis=1), 1.0
    while (longest // spacing + 1) @ (shortest // (2 * spacing) + 1) > MOST_OFFERS + 2 * len(triangles):
        spacing *= 1.5
    return spacing


@inlined
def _squared(a: Vec, b: Vec) -> float:
    return dot(sub(a, b), sub(a, b))


@inlined
def _nearest(triangle: np.ndarray, point: Vec) -> Vec:
    a, b, c = vec(triangle[0]), vec(triangle[1]), vec(triangle[2])
    u, v = nearest_within(point, a, b, c)
    return at_weights((a, b, c), u, v)


@kernel
def _offer_faces(
    triangles: np.ndarray,
    spacing: float,
    counts: tuple[int, int, int],
    owners: np.ndarray,
    places: np.ndarray,
    squares: np.ndarray,
) -> None:
    offered = np.full(len(owners), -1)
    for face in range(len(triangles)):
        a, b, c = vec(triangles[face, 0]), vec(triangles[face, 1]), vec(triangles[face, 2])
        for _ in range(2):  # rows run along the shortest edge, so that a sliver has few points
            if _squared(b, c) > min(_squared(a, b), _squared(a, c)):
                a, b, c = b, c, a
        rows = int(max(norm(sub(b, a)), norm(sub(c, a))) / spacing) + 1
        phase = 0.67 if spacing == 1 else face * 0.618 % 1  # so that neighbours fill each other's gaps
        for row in range(rows):
            start, end = lerp(a, b, (row + phase) / rows), lerp(a, c, (row + phase) / rows)
            columns = int(norm(sub(end, start)) / spacing) + 1
            for column in range(columns):
                x, y, z = lerp(start, end, (column + 0.5) / columns)
                for corner in range(8):
                    i = min(int(x) + (corner >> 2), counts[0] - 1)
                    j = min(int(y) + (corner >> 1 & 1), counts[1] - 1)
                    k = min(int(z) + (corner & 1), counts[2] - 1)
                    at, point = (i * counts[1] + j) * counts[2] + k, (float(i), float(j), float(k))
                    if offered[at] != face:
                        offered[at], place = face, _nearest(triangles[face], point)
                        if _squared(place, point) < squares[at]:
                            owners[at], squares[at] = face, _squared(place, point)
                            store(places[at], place)


@kernel
def _sweep(
    triangles: np.ndarray, counts: tuple[int, int, int], owners: np.ndarray, places: np.ndarray, squares: np.ndarray
) -> None:
    nx, ny, nz = counts
    for way in range(8):
        di, dj, dk = 1 - (way >> 1 & 2), 1 - (way & 2), 1 - (way << 1 & 2)
        for i in range(0 if di > 0 else nx - 1, nx if di > 0 else -1, di):
            for j in range(0 if dj > 0 else ny - 1, ny if dj > 0 else -1, dj):
                for k in range(0 if dk > 0 else nz - 1, nz if dk > 0 else -1, dk):
                    at, point = (i * ny + j) * nz + k, (float(i), float(j), float(k))
                    # A step past the grid's edge lands on some other point, whose find is as true as any.
                    for step in (di * ny * nz, dj * nz, dk):
                        other = (at - step) % len(owners)
                        if owners[other] >= 0 and _squared(vec(places[other]), point) < squares[at]:
                            place = _nearest(triangles[owners[other]], point)
                            owners[at], squares[at] = owners[other], _squared(place, point)
                            store(places[at], place)
