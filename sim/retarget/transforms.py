"""Arrays of poses as scipy's rigid transforms. Numbers after a pose's seven, such as joint angles, go along."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import RigidTransform, Rotation

from sim.rig.continuity import continuous


def rigid(poses: np.ndarray) -> RigidTransform:
    return RigidTransform.from_components(poses[..., :3], Rotation.from_quat(poses[..., 3:7]))


def as_poses(transform: RigidTransform) -> np.ndarray:
    return np.concatenate([transform.translation, transform.rotation.as_quat()], axis=-1)


def moved(states: np.ndarray, motion: RigidTransform) -> np.ndarray:
    """The states after a motion of the world. Either may be one or many."""
    poses = as_poses(motion * rigid(states))
    return np.concatenate([poses, np.broadcast_to(states[..., 7:], (*poses.shape[:-1], states.shape[-1] - 7))], axis=-1)


def share_of(motion: RigidTransform, shares: np.ndarray) -> RigidTransform:
    """Parts of a screw motion."""
    return RigidTransform.from_exp_coords(shares[:, None] * motion.as_exp_coords())


def interpolated(states: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """States at other times, which is true for poses that lie near each other."""
    return _unit(np.column_stack([np.interp(wanted, times, column) for column in _unbroken(states).T]))


def smoothed(states: np.ndarray, frames: float) -> np.ndarray:
    """Filtered with a Gaussian of this deviation. The first and last stay as they are."""
    states, margin = _unbroken(states), int(4 * frames) + 1
    padded = np.pad(states, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return _unit(gaussian_filter1d(padded, frames, axis=0)[margin:-margin])


def eased(shares: np.ndarray) -> np.ndarray:
    """From 0 to 1 with no speed at either end."""
    return np.asarray(0.5 - 0.5 * np.cos(np.pi * np.clip(shares, 0, 1)))


def _unbroken(states: np.ndarray) -> np.ndarray:
    return np.column_stack([states[:, :3], continuous(states[:, 3:7]), states[:, 7:]])


def _unit(states: np.ndarray) -> np.ndarray:
    states[:, 3:7] /= np.linalg.norm(states[:, 3:7], axis=1, keepdims=True)
    return states
