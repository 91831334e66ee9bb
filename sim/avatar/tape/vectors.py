"""Vector algebra on the last axis of arrays. On a tape's 81 rows numpy's general versions cost several times more."""

import numpy as np

_LEVI_CIVITA = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3)


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(vectors, vectors))


def units(vectors: np.ndarray) -> np.ndarray:
    return vectors / (lengths(vectors)[..., None] + 1e-30)


def crosses(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = a[..., :, None] * b[..., None, :]
    return products.reshape(*products.shape[:-2], 9) @ _LEVI_CIVITA


def rejected(vectors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """What is left of each vector at right angles to a unit direction."""
    return vectors - np.vecdot(vectors, directions)[..., None] * directions


def nearest_rotations(matrices: np.ndarray) -> np.ndarray:
    """For Σ b aᵀ, the rotation that best takes each a to its b (Kabsch)."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.linalg.det(left @ right)[..., None]
    return left @ right


def rotation_vector_of(matrix: np.ndarray) -> np.ndarray:
    sines = np.array([matrix[2, 1] - matrix[1, 2], matrix[0, 2] - matrix[2, 0], matrix[1, 0] - matrix[0, 1]])
    return units(sines) * np.arctan2(lengths(sines), np.trace(matrix) - 1)


def rotations_by(vectors: np.ndarray) -> np.ndarray:
    """The (n, 3, 3) matrices of (n, 3) rotation vectors."""
    angles = lengths(vectors)[:, None, None]
    skews = crosses(np.eye(3), units(vectors)[:, None])
    return np.eye(3) + np.sin(angles) * skews + (1 - np.cos(angles)) * skews @ skews
