"""The centre of mass and inertia that a URDF or MJCF model states, which travel in its links' mesh files.

They are kept as a pseudo-inertia, the 4 × 4 integral of (x, 1)(x, 1)ᵀ dm. Those of several parts add up, and a
matrix T moves or scales one to T J Tᵀ.
"""

from contextlib import suppress
from pathlib import Path

import numpy as np

from sim.world.meshes.side_files import gltf_tree

EXTRA = "glovesim_pseudo_inertia"  # among the extras of a GLB's scene
INSIDE_SHARE = 0.02  # of its size, by which a centre of mass must lie within the bounding box
LEAST_GYRATION = 0.05  # of the largest that the box allows


def pseudo_inertia(mass: float, inertia: np.ndarray, inertial_to_link: np.ndarray) -> np.ndarray:
    at_centre = np.zeros((4, 4))
    at_centre[:3, :3], at_centre[3, 3] = np.trace(inertia) / 2 * np.eye(3) - inertia, mass
    return moved(at_centre, inertial_to_link)


def moved(pseudo: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix @ pseudo @ matrix.T)


def read_stated(mesh: Path, file_to_object: np.ndarray) -> np.ndarray | None:
    """In the object's frame, or None where the file states none."""
    if mesh.suffix.lower() == ".glb":
        with suppress(LookupError, TypeError, ValueError):
            stated = gltf_tree(mesh.read_bytes())["scenes"][0]["extras"][EXTRA]
            return moved(np.array(stated, float).reshape(4, 4), file_to_object)
    return None


def preferring_stated(
    stated: np.ndarray | None, bounds: np.ndarray, centre: np.ndarray, tensor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The stated centre and tensor for one kilogram, in place of the shape's, where a body in `bounds` could have them.

    Many models have placeholders, such as an inertia of 1, or a centre of mass at an origin under the mesh.
    """
    if stated is None or not (np.isfinite(stated).all() and stated[3, 3] > 0):
        return centre, tensor
    (low, high), own = bounds, stated[:3, 3] / stated[3, 3]
    if (np.minimum(own - low, high - own) < INSIDE_SHARE * (high - low)).any():
        return centre, tensor
    spread = stated[:3, :3] / stated[3, 3] - np.outer(own, own)
    widest = (own - low) @ (high - own)  # with all the mass in the corners
    is_real = np.linalg.eigvalsh(spread)[0] > -0.01 * np.trace(spread)
    if is_real and LEAST_GYRATION**2 * widest < np.trace(spread) <= widest:
        return own, np.trace(spread) * np.eye(3) - spread
    return own, tensor
