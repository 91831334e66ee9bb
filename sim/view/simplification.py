"""A mesh with fewer faces. With no GPU, a triangle costs as much as several pixels."""

import hashlib
from typing import NamedTuple

import igl
import numpy as np

from sim.runtime.cache import Arrays, cached_arrays


class Simplified(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray
    old_faces: np.ndarray  # the one that each face was
    old_vertices: np.ndarray


def simplified(vertices: np.ndarray, faces: np.ndarray, count: int) -> Simplified:
    """With about `count` faces, by quadric errors. It is cached, and is the mesh itself if libigl refuses that."""
    vertices, faces = np.array(vertices, float), np.array(faces, np.int64)

    def make() -> Arrays:
        welded, firsts, weld = igl.remove_duplicate_vertices(vertices, 1e-7)
        proper = np.flatnonzero((weld[faces] != np.roll(weld[faces], 1, axis=1)).all(axis=1))
        manifold, split = igl.split_nonmanifold(weld[faces[proper]])
        points, fewer, old_faces, old_vertices = igl.qslim(welded[split], manifold, count)
        if not len(fewer):
            return Simplified(vertices, faces, np.arange(len(faces)), np.arange(len(vertices)))._asdict()
        return Simplified(points, fewer.astype(np.int64), proper[old_faces], firsts[split[old_vertices]])._asdict()

    digest = hashlib.sha256(vertices.tobytes() + faces.tobytes()).hexdigest()[:16]
    return Simplified(**cached_arrays(f"simplified-{digest}-{count}", make))
