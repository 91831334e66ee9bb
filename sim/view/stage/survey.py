"""What a camera would measure of the staged hand: depth, parts and keypoints.

Pixels are counted as in OpenCV: x to the right and y down, with the middle of the top left pixel at (0, 0).
"""

from typing import NamedTuple

import numpy as np

from sim.view.camera import NEAR_M, Camera, opencv_matrices
from sim.view.hand_parts import KEYPOINT_LABELS
from sim.view.stage.stage import Stage, StagedHand
from sim.view.target import MeasuredTarget

OUTSIDE, HIDDEN, VISIBLE = range(3)  # as in COCO
# How far under its own skin each keypoint of a typical hand may lie along a slanting ray: the wrist, then each digit's.
_BURIED_M = np.array([45, 35, 25, 22, 20, *[25, 20, 18, 16] * 4]) / 1000


class Survey(NamedTuple):
    depth: np.ndarray  # (height, width): metres along the optical axis, or 0 where there is no hand
    mask: np.ndarray  # (height, width): indices of `LABELS`
    intrinsics: np.ndarray  # (3, 3)
    extrinsics: np.ndarray  # (4, 4): from the world to a camera that looks along +Z with +Y down
    keypoints_in_camera: np.ndarray  # (21, 3)
    keypoints_2d: np.ndarray  # (21, 2); (-1, -1) for one that is behind the camera
    visibility: np.ndarray  # (21,)


class Surveyor:
    def __init__(self, stage: Stage, size: tuple[int, int]) -> None:
        self._stage, self._size, self._target = stage, size, MeasuredTarget(stage.context, size)

    def survey(self, camera: Camera) -> Survey:
        """Of the hand that the stage shows."""
        assert self._stage.shown, "show a hand first"
        self._stage.measure(self._target, camera)
        depth, mask = self._target.read_depth(), self._target.read_mask().astype(np.uint8)
        intrinsics, extrinsics = opencv_matrices(camera, self._size)
        points = self._stage.shown.joints[:, :3] @ extrinsics[:3, :3].T + extrinsics[:3, 3]
        ahead = points[:, 2:] > NEAR_M
        pixels = np.where(ahead, points @ intrinsics[:2].T / np.maximum(points[:, 2:], NEAR_M), -1.0)
        visibility = _visibility(self._stage.shown, pixels, points[:, 2], depth, mask)
        return Survey(depth, mask, intrinsics, extrinsics, points, pixels, visibility)

    def release(self) -> None:
        self._target.release()


def _visibility(
    hand: StagedHand, pixels: np.ndarray, depths: np.ndarray, depth: np.ndarray, mask: np.ndarray
) -> np.ndarray:
    """A joint is inside the flesh, so it counts as visible where its pixel shows the skin round it."""
    nearest = np.floor(pixels + 0.5).astype(int)
    inside = ((nearest >= 0) & (nearest < mask.shape[::-1])).all(axis=1)
    columns, rows = np.where(inside[:, None], nearest, 0).T
    labels, buried = mask[rows, columns], depths - depth[rows, columns]
    girth = hand.bones[0, 8]  # as a multiple of the typical hand's
    own = (labels[:, None] == KEYPOINT_LABELS).any(axis=1) & (buried < girth * _BURIED_M)
    # The ray of a fingertip's pixel may just miss the finger, and meet nothing or something farther off.
    return np.where(inside, np.where(own | (labels == 0) | (buried < 0), VISIBLE, HIDDEN), OUTSIDE)
