"""Where a picture is seen from. Matrices are row-major, act on column vectors, and follow OpenGL's clip conventions."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

NEAR_M, FAR_M = 0.02, 50.0


class Camera(NamedTuple):
    world_to_eye: np.ndarray  # the eye looks along its -Z, with +Y up
    projection: np.ndarray


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 0, 1)) -> np.ndarray:
    """`world_to_eye` for an upright eye. One that looks along `up` has +X to its right, if that can be."""
    back = np.subtract(eye, target, dtype=float)
    back /= np.linalg.norm(back)
    right = np.cross(np.asarray(up, float), back)
    if np.linalg.norm(right) <= 1e-9 * np.linalg.norm(up):
        axis = int(abs(back[0]) > 0.9)
        right = np.eye(3)[axis] - back * back[axis]
    right /= np.linalg.norm(right)
    matrix = np.eye(4)
    matrix[:3, :3] = right, np.cross(back, right), back
    matrix[:3, 3] = -matrix[:3, :3] @ np.asarray(eye)
    return matrix


def perspective(fov_y: float, aspect: float, near: float = NEAR_M, far: float = FAR_M) -> np.ndarray:
    """A `projection`, from the full vertical angle in radians and width over height."""
    focal = 1 / math.tan(fov_y / 2)
    depth = (far + near) / (near - far), 2 * far * near / (near - far)
    return np.array([[focal / aspect, 0, 0, 0], [0, focal, 0, 0], [0, 0, *depth], [0, 0, -1, 0]])


def opencv_matrices(camera: Camera, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """The same camera's intrinsics and extrinsics. The middle of the top left pixel is at (0, 0)."""
    half_width, half_height = np.divide(size, 2)
    clip_to_pixel = np.array([[half_width, 0, half_width - 0.5], [0, -half_height, half_height - 0.5], [0, 0, 1]])
    flip = np.diag([1.0, -1.0, -1.0, 1.0])
    return clip_to_pixel @ (camera.projection @ flip)[[0, 1, 3], :3], flip @ camera.world_to_eye
