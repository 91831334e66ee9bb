"""Making the mesh under a press fine enough to show it.

Whether an edge is halved depends on that edge alone, so every face that has it agrees. The mesh therefore stays as
closed as it was, with no record of which faces are neighbours, and need not be a manifold.
"""

import numpy as np

from sim.rig.vectors import Vec, clamp, cross, dot, lerp, norm, store, sub, unit
from sim.runtime.compiled import inlined, kernel
from sim.sculpt.boxes import corners_of, items_of, longest_squared, point_at
from sim.sculpt.displacement import sunk_in
from sim.sculpt.gaussian import Press, distance_outside

EDGE_SIGMAS = 0.35  # the chords of a dent are then within 2% of its depth
MOST_PASSES = 4
FLAT = 0.9  # least cosine between two faces whose diagonal is swapped


@kernel
def long_edges(press: Press, runs: np.ndarray, points: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The faces with an edge to halve, and for each of their edges its two ends as one number, or -1 to leave it."""
    found, edges, count = np.empty(len(runs) * 64, np.int64), np.empty((len(runs) * 64, 3), np.int64), 0
    for run in runs:
        for face in items_of(run, len(faces)):
            a, b, c = corners_of(points, faces, face)
            if _is_short(press, a, b, c):
                continue
            for side in range(3):
                i, j = faces[face, side], faces[face, (side + 1) % 3]
                i, j = min(i, j), max(i, j)
                edges[count, side] = i * 2**32 + j if _is_long(press, point_at(points, i), point_at(points, j)) else -1
            if max(edges[count, 0], edges[count, 1], edges[count, 2]) >= 0:
                found[count] = face
                count += 1
    return found[:count], edges[:count]


@inlined
def _is_short(press: Press, a: Vec, b: Vec, c: Vec) -> bool:
    """Whether a face is small enough even for the middle of a press, as most near one are."""
    return longest_squared(a, b, c) < 0.99 * (EDGE_SIGMAS * press.sigma) ** 2


@inlined
def _is_long(press: Press, a: Vec, b: Vec) -> bool:
    """Edges may be longer by as much as they are away from the press, so large faces give way to small by degrees."""
    edge = sub(b, a)
    excess = norm(edge) - EDGE_SIGMAS * press.sigma
    if excess <= 0:
        return False
    nearest = lerp(a, b, clamp(dot(sub(press.centre, a), edge) / dot(edge, edge), 0.0, 1.0))
    return excess > min(distance_outside(press, nearest), distance_outside(press, a), distance_outside(press, b))


@kernel
def add_middles(
    first: int, ends: np.ndarray, points: np.ndarray, starts: np.ndarray, marks: np.ndarray, layer: int, stroke: int
) -> None:
    """Put new vertices, from `first` on, midway between pairs, as if they had been there all through the stroke."""
    for row in range(len(ends)):
        i, j, new = ends[row, 0], ends[row, 1], first + row
        store(points[new], lerp(point_at(points, i), point_at(points, j), 0.5))
        store(
            starts[new],
            lerp(start_of(i, points, starts, marks, stroke), start_of(j, points, starts, marks, stroke), 0.5),
        )
        marks[new].sunk = (sunk_in(marks[i], layer) + sunk_in(marks[j], layer)) / 2
        marks[new].layer, marks[new].stroke = layer, stroke


@inlined
def start_of(vertex: int, points: np.ndarray, starts: np.ndarray, marks: np.ndarray, stroke: int) -> Vec:
    """Where a vertex was when the stroke began."""
    return point_at(starts, vertex) if marks[vertex].stroke == stroke else point_at(points, vertex)


@kernel
def split_faces(
    which: np.ndarray, middles: np.ndarray, points: np.ndarray, faces: np.ndarray, origins: np.ndarray, count: int
) -> int:
    """Split faces at the `middles` of their edges, longest first. Returns the new number of faces."""
    for row, face in enumerate(which):
        side, longest = 0, -1.0
        for other in range(3):
            length = norm(sub(point_at(points, faces[face, other]), point_at(points, faces[face, (other + 1) % 3])))
            if middles[row, other] >= 0 and length > longest:
                side, longest = other, length
        a, b, c = faces[face, side], faces[face, (side + 1) % 3], faces[face, (side + 2) % 3]
        on_ab, on_bc, on_ca = middles[row, side], middles[row, (side + 1) % 3], middles[row, (side + 2) % 3]
        first = count
        _set(faces, face, a, on_ab, c if on_ca < 0 else on_ca)
        _set(faces, count, on_ab, b, c if on_bc < 0 else on_bc)
        count += 1
        if on_ca >= 0:
            _set(faces, count, on_ab, c, on_ca)
            count += 1
        if on_bc >= 0:
            _set(faces, count, on_ab, on_bc, c)
            count += 1
        origins[first:count] = origins[face]
    return count


@inlined
def _set(faces: np.ndarray, face: int, a: int, b: int, c: int) -> None:
    faces[face, 0], faces[face, 1], faces[face, 2] = a, b, c


@kernel
def follow_parents(first: int, parents: np.ndarray, values: np.ndarray) -> None:
    """Give each vertex from `first` on the mean of the two between which it was put."""
    for vertex in range(first, len(values)):
        for column in range(values.shape[1]):
            values[vertex, column] = (values[parents[vertex, 0], column] + values[parents[vertex, 1], column]) / 2


def flip_diagonals(
    which: np.ndarray, points: np.ndarray, rests: np.ndarray, faces: np.ndarray, origins: np.ndarray
) -> None:
    """Bring some faces nearer to a Delaunay triangulation, since halving a long thin face gives ever thinner ones.

    Only diagonals inside one of the file's faces are swapped, so its edges, colours and undented shape all stay.
    """
    for _ in range(MOST_PASSES):
        edges = _edges(which, faces)
        if not _flip(which, edges, edges.argsort(kind="stable"), points, rests, faces, origins):
            return


@kernel
def _edges(which: np.ndarray, faces: np.ndarray) -> np.ndarray:
    edges = np.empty(3 * len(which), np.int64)
    for row in range(len(edges)):
        i, j = faces[which[row // 3], row % 3], faces[which[row // 3], (row + 1) % 3]
        edges[row] = min(i, j) * 2**32 + max(i, j)
    return edges


@kernel
def _flip(
    which: np.ndarray,
    edges: np.ndarray,
    order: np.ndarray,
    points: np.ndarray,
    rests: np.ndarray,
    faces: np.ndarray,
    origins: np.ndarray,
) -> int:
    """Turn faces abc and bad into adc and dbc, each at most once. Returns how many pairs."""
    changed, count = np.zeros(len(which), np.bool_), 0
    for place in range(len(order) - 1):
        one, other = order[place], order[place + 1]
        first, second = which[one // 3], which[other // 3]
        if edges[one] != edges[other] or origins[first] != origins[second] or changed[one // 3] or changed[other // 3]:
            continue
        a, b, c = faces[first, one % 3], faces[first, (one + 1) % 3], faces[first, (one + 2) % 3]
        d = faces[second, (other + 2) % 3]
        if _cosine(points, c, a, b) + _cosine(points, d, a, b) > -0.01:  # the angles opposite ab make under 180°
            continue
        if dot(_normal(rests, a, d, c), _normal(rests, d, b, c)) < FLAT or _cosine(rests, a, c, d) < -0.9999:
            continue
        if dot(_normal(points, a, d, c), _normal(points, d, b, c)) < FLAT or _cosine(rests, b, c, d) < -0.9999:
            continue
        faces[first, (one + 1) % 3], faces[second, (other + 1) % 3] = d, c
        changed[one // 3] = changed[other // 3] = True
        count += 1
    return count


@inlined
def _cosine(points: np.ndarray, at: int, i: int, j: int) -> float:
    return dot(
        unit(sub(point_at(points, i), point_at(points, at))), unit(sub(point_at(points, j), point_at(points, at)))
    )


@inlined
def _normal(points: np.ndarray, i: int, j: int, k: int) -> Vec:
    return unit(cross(sub(point_at(points, j), point_at(points, i)), sub(point_at(points, k), point_at(points, i))))
