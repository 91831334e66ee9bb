"""A coarser mesh, by vertex clustering."""

import numpy as np


def merged_on_grid(vertices: np.ndarray, faces: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The vertices in each box of a grid become one, at their mean."""
    boxes = ((vertices - vertices.min(axis=0)) / step).astype(int)
    _, merged, counts = np.unique(boxes @ (1, 2**20, 2**40), return_inverse=True, return_counts=True)
    faces = merged[faces]
    vertices = np.column_stack([np.bincount(merged, axis) / counts for axis in vertices.T])
    return vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
