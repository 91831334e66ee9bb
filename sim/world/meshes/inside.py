"""Which points of a grid are inside a mesh, in a bounded time. All lengths are in cells.

Winding numbers tell inside from out, so the mesh may be open.
"""

import itertools

import igl
import numpy as np
from scipy import ndimage

from sim.world.meshes.grid_merge import merged_on_grid

MERGES_PER_CELL, LONGEST_EDGE = 3, 2
MOST_PIECES = 600_000
MOST_CROWDING = 600  # with more, exact distances and winding numbers take seconds


def crowding(triangles: np.ndarray, counts: tuple[int, ...]) -> float:
    """How many faces are within twice their own radius of a point of the grid, on average.

    libigl's trees skip most faces of a usual mesh, but not these. So this tells beforehand where its queries would be
    slow: among long slivers, or in a tangle. A clock could not decide, as a mesh must always give the same result.
    """
    radii = np.linalg.norm(triangles - triangles.mean(axis=1, keepdims=True), axis=2).max(axis=1)
    return float(np.minimum(4 / 3 * np.pi * (2 * radii) ** 3 / np.prod(counts), 1).sum())


def inside_points(vertices: np.ndarray, faces: np.ndarray, distances: np.ndarray, is_hard: bool) -> np.ndarray:
    """`distances` are from each point of the grid to the mesh. A dense or crowded mesh is hard, and is evened out."""
    if is_hard:
        pieces = _evened(vertices, faces)
        if pieces is None or crowding(pieces, distances.shape) > MOST_CROWDING:
            return _enclosed(distances)
        vertices, faces = pieces.reshape(-1, 3), np.arange(3 * len(pieces)).reshape(-1, 3)
    return _by_winding_numbers(vertices, faces, distances)


def _by_winding_numbers(vertices: np.ndarray, faces: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Every second point is tested first. Away from the surface, a point between some that agree needs no test."""

    def test(chosen: np.ndarray) -> np.ndarray:
        points = np.ascontiguousarray(np.argwhere(chosen), float)
        return np.asarray(np.abs(igl.fast_winding_number(vertices, faces, points)) > 0.5)

    inside, is_near = np.zeros(distances.shape, bool), distances < 3**0.5
    tested = is_near.copy()
    tested[::2, ::2, ::2] = True
    inside[tested] = test(tested)
    coarse = inside[::2, ::2, ::2]
    sides = [(np.arange(count) // 2, np.arange(1, count + 1).clip(max=count - 1) // 2) for count in distances.shape]
    votes = sum(coarse[np.ix_(*corner)].astype(np.int8) for corner in itertools.product(*sides))
    inside = np.where(tested, inside, votes == 8)
    if (unsure := ~tested & (votes > 0) & (votes < 8)).any():  # as in the mouth of an opening
        inside[unsure] = test(unsure)
    return inside


def _enclosed(distances: np.ndarray) -> np.ndarray:
    """For a tangle of faces, whose winding numbers would take minutes: what the air cannot reach, to half a cell."""
    return np.asarray(ndimage.binary_erosion(ndimage.binary_fill_holes(distances <= 0.5)))


def _evened(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray | None:
    """The triangles of nearly the same surface, with no specks and no long slivers, unless those are too many."""
    vertices, faces = merged_on_grid(vertices, faces, 1 / MERGES_PER_CELL)
    left, done = vertices[faces], [np.zeros((1, 3, 3))]
    while len(left):
        lengths = np.linalg.norm(left - np.roll(left, -1, axis=1), axis=2)  # from each corner to the next
        is_long = lengths.max(axis=1) > LONGEST_EDGE
        is_sliver = is_long & (lengths.min(axis=1) < LONGEST_EDGE)
        is_wide, rows = is_long & ~is_sliver, np.ceil(lengths[is_sliver].max(axis=1) / LONGEST_EDGE).astype(int)
        if sum(map(len, done)) + len(left) + is_wide.sum() + 2 * rows.sum() > MOST_PIECES:
            return None
        done += [left[~is_long], _strips(*_starting_at(left[is_sliver], lengths[is_sliver].argmin(axis=1)), rows)]
        a, b, c = _starting_at(left[is_wide], lengths[is_wide].argmax(axis=1))
        left = np.concatenate([np.stack([a, (a + b) / 2, c], axis=1), np.stack([(a + b) / 2, b, c], axis=1)])
    return np.concatenate(done)


def _starting_at(triangles: np.ndarray, first: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    a, b, c = (triangles[np.arange(len(first)), (first + corner) % 3] for corner in range(3))
    return a, b, c


def _strips(a: np.ndarray, b: np.ndarray, tip: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Slivers, each cut across into rows of two triangles."""
    whole = np.repeat(np.arange(len(rows)), rows)
    row = np.arange(len(whole)) - (rows.cumsum() - rows)[whole]
    a0, b0, a1, b1 = (
        start[whole] + (tip - start)[whole] * (end / rows[whole])[:, None] for end in (row, row + 1) for start in (a, b)
    )
    return np.concatenate([np.stack([a0, b0, a1], axis=1), np.stack([b0, b1, a1], axis=1)])
