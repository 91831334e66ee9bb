"""The part of a still camera's picture that can differ from the one before, and the objects that reach into it."""

import functools
import itertools
from collections.abc import Hashable, Mapping

import numpy as np

from sim.frame import Frame
from sim.hand.shape import Side
from sim.hand.skin_bones import FOREARM, FOREARM_M, skin_bones
from sim.record.robots import recorded_robot
from sim.rig.poses import pose, transform
from sim.robot.model import Robot
from sim.view.camera import Camera
from sim.view.room import TOP_M
from sim.view.target import Rectangle
from sim.world.editing import is_present
from sim.world.world import Body

FLESH_M = 0.055  # the most that a typical hand's skin or sleeve stands out from its keypoints and elbow
BLUR_M = 0.045  # how far a shadow's soft edge, and the shade on the table, reach beyond what causes them
LOWEST_LIGHT = 0.2  # the sine of its elevation; a lower one's shadows are too long to be worth following
BLOCK = 4  # pixels
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


class Changes:
    def __init__(self) -> None:
        self._setting: Hashable = None
        self._objects: tuple[Body, ...] = ()
        self._has_dents = False
        self._poses, self._boxes, self._hand_boxes = np.zeros((0, 7)), np.zeros((0, 2, 3)), np.zeros((0, 2, 3))
        self.points: np.ndarray | None = None  # whose hull holds every change; None if anything may have changed

    def follow(self, frame: Frame, drawn: Mapping[Side, np.ndarray], light: np.ndarray, setting: Hashable) -> None:
        """`light` points to the one that casts shadows. `setting` stands for all else that is drawn, or is None."""
        is_same = setting is not None and setting == self._setting and frame.objects == self._objects
        if frame.objects != self._objects:
            self._poses, self._boxes = np.full_like(frame.poses, np.nan), np.zeros((len(frame.objects), 2, 3))
        moved = np.flatnonzero((frame.poses != self._poses).any(axis=1))
        before = np.r_[self._boxes[moved], self._hand_boxes]
        for body in moved.tolist():
            self._boxes[body] = frame.box(body)
        self._hand_boxes = _hand_boxes(frame, drawn)
        self._setting, self._objects, self._poses, self.points = setting, frame.objects, frame.poses.copy(), None
        self._has_dents = bool(frame.dents.total)
        if is_same and light[2] > LOWEST_LIGHT:
            changed = np.r_[before, self._boxes[moved], self._hand_boxes]
            lowest = np.r_[changed, self._boxes[is_present(frame.poses)]][:, 0, 2].min(initial=-TOP_M)
            corners = _corners(changed)
            ends = corners - light * (corners[..., 2:] - lowest) / light[2], corners * (1, 1, 0)
            blur = BLUR_M * _CORNERS * (1 / light[2], 1 / light[2], 0.5)
            self.points = (np.array([corners, *ends]) + blur).reshape(-1, 3)

    def rectangle(self, camera: Camera, size: tuple[int, int]) -> Rectangle | None:
        """None stands for the whole picture."""
        if self.points is None:
            return None
        world_to_clip = camera.projection @ camera.world_to_eye
        x, y, _, depth = world_to_clip[:, :3] @ self.points.T + world_to_clip[:, 3:]
        if not (depth > 0).all():
            return None
        pixels = (np.c_[x / depth, y / depth] + 1) / 2 * size
        ends = pixels.min(axis=0, initial=np.inf) - 1, pixels.max(axis=0, initial=-np.inf) + 1 + BLOCK
        # Pixels are shaded in blocks, and one that the edge cuts could come out a little differently.
        (left, bottom), (right, top) = np.clip(np.floor(np.divide(ends, BLOCK)) * BLOCK, 0, size).astype(int).tolist()
        return left, bottom, max(right - left, 0), max(top - bottom, 0)

    def in_view(self, camera: Camera, size: tuple[int, int], part: Rectangle | None) -> np.ndarray:
        """For each object, False if it lies wholly beyond one side of this part. A dented one may have left its box."""
        left, bottom, width, height = part or (0, 0, *size)
        low, high = np.divide([(left - 1, bottom - 1), (left + width + 1, bottom + height + 1)], size) * 2 - 1
        world_to_clip = camera.projection @ camera.world_to_eye
        clip = _corners(self._boxes) @ world_to_clip[:, :3].T + world_to_clip[:, 3]
        across, depth = clip[..., :2], clip[..., 3:]
        is_beyond = (across < low * depth).all(axis=1) | (across > high * depth).all(axis=1)
        return ~is_beyond.any(axis=1) | self._has_dents


def _corners(boxes: np.ndarray) -> np.ndarray:
    return np.where(_CORNERS > 0, boxes[:, None, 1], boxes[:, None, 0])


def _hand_boxes(frame: Frame, drawn: Mapping[Side, np.ndarray]) -> np.ndarray:
    """The lowest and highest corners of boxes that together hold the hands and the robot."""
    balls = [np.zeros((0, 4))]
    for side, joints in drawn.items():
        forearm = skin_bones(side, joints)[FOREARM]
        size = forearm[7]
        elbow = transform(pose(forearm[:7].tolist()), (-FOREARM_M * size, 0.0, 0.0))
        balls.append(np.c_[np.r_[joints[:, :3], [elbow]], np.full(len(joints) + 1, FLESH_M * size)])
    if frame.robot:
        balls.append(np.c_[frame.robot.links[:, :3], _link_radii(recorded_robot(frame.robot.file))])
    centres, radii = np.split(np.concatenate(balls), [3], axis=1)
    return np.stack([centres - radii, centres + radii], axis=1)


@functools.lru_cache(maxsize=4)
def _link_radii(robot: Robot) -> list[float]:
    reaches = ([np.linalg.norm(piece.vertices, axis=1).max() for piece in link.seen] for link in robot.links)
    return [max(own, default=0.0) for own in reaches]
