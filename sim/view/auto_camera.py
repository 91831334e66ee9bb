"""Choosing the moment and the camera that show best what the hands do."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs.placement import ARMS
from sim.frame import Frame
from sim.hand.shape import thumbward
from sim.record.robots import recorded_robot
from sim.view.camera import Camera, look_at, perspective
from sim.view.robot_outline import outline, wrist_pose
from sim.world.editing import is_present
from sim.world.fields import field_shape

FOV_Y = math.radians(32)
ELEVATION = math.radians(24)
FILL = 0.8  # of the picture, by what matters
_TURNS = np.radians(np.arange(-90, 270, 15))  # from the user's side, which wins a tie
_TOWARDS_EYE = np.c_[np.cos(_TURNS), np.sin(_TURNS), np.full(len(_TURNS), math.tan(ELEVATION))] * math.cos(ELEVATION)
_TABLE_MIDDLE = np.array([(-0.3, -0.2, 0), (0.3, 0.2, 0.1)])
LIFTED_M = 0.08  # high enough to be plainly off the table, and low enough to share a picture with its shadow


def highlight(frames: Iterable[Frame]) -> Frame:
    """Where a held object is just clear of the table, or else where most of a hand touches, or is nearest to it."""
    lowest: dict[int, float] = {}

    def interest(frame: Frame) -> tuple[float, ...]:
        lifts = []
        for hold in frame.holds:
            height = frame.poses[hold.body, 2]
            lowest[hold.body] = min(lowest.get(hold.body, height), height)
            lifts.append(-abs(height - lowest[hold.body] - LIFTED_M))
        nearness = frame.near["depth"].max(initial=-math.inf)
        return max(lifts, default=-math.inf), len(frame.contacts), nearness, len(frame.hands) + bool(frame.robot)

    return max(frames, key=interest)


def frame_action(frames: Sequence[Frame], aspect: float) -> Camera:
    """A camera that holds the hands and what they handle in all these frames."""
    busy = [frame for frame in frames if len(frame.near)] or frames
    handled = {body for frame in busy for body in frame.near["body"].tolist()}
    points = [hand.joints[:, :3] for frame in busy for hand in frame.hands.values()]
    for frame in busy:
        points += [outline(frame.robot)] if frame.robot else []
        points += [limb.axis for limb in frame.limbs if limb.fit.limb in ARMS or not frame.hands]
        for body in handled or range(len(frame.objects)):
            if body < len(frame.objects) and is_present(frame.poses[body]):
                placed, shape = frame.poses[body], field_shape(frame.objects[body].item)
                points.append(Rotation.from_quat(placed[3:]).apply(shape.probes) + placed[:3])
    subject = np.concatenate(points or [_TABLE_MIDDLE])
    if subject[:, 2].min() < 2 * LIFTED_M:
        subject = np.r_[subject, [subject.mean(axis=0) * (1, 1, 0)]]
    return _fit(subject, _TOWARDS_EYE[_merits(highlight(frames)).argmax()], aspect)


def _merits(frame: Frame) -> np.ndarray:
    """For each direction: is the hand side on, with its thumb towards the eye, and not behind what it handles?"""
    merits = np.zeros(len(_TOWARDS_EYE))
    hands = [(side, hand.joints[0], hand.joints[:, :3]) for side, hand in frame.hands.items()]
    if frame.robot:
        hands = [(recorded_robot(frame.robot.file).side, wrist_pose(frame.robot), outline(frame.robot))]
    for side, wrist, points in hands:
        ahead, across, back = Rotation.from_quat(wrist[3:]).as_matrix().T
        merits += _TOWARDS_EYE @ (0.3 * thumbward(side) * across - 0.1 * back) - 0.8 * (_TOWARDS_EYE @ ahead) ** 2
        rays = points[:, None] + _TOWARDS_EYE[:, None, None] * np.linspace(0.02, 0.25, 48)[:, None]
        for body in set(frame.near["body"].tolist()):
            placed, shape = frame.poses[body], field_shape(frame.objects[body].item)
            cells = ((rays - placed[:3]) @ Rotation.from_quat(placed[3:]).as_matrix() - shape.corner) / shape.cell
            nearest = np.moveaxis(cells.round().astype(int), -1, 0)
            inside = shape.distances.take(np.ravel_multi_index(nearest, shape.distances.shape, "clip")) < shape.cell / 2
            merits -= inside.any(axis=2).mean(axis=1)
    return merits


def _fit(points: np.ndarray, towards_eye: np.ndarray, aspect: float) -> Camera:
    axes = look_at(towards_eye, (0, 0, 0))[:3, :3]
    seen = points @ axes.T
    middle = (seen.min(axis=0) + seen.max(axis=0)) / 2
    slopes = FILL * math.tan(FOV_Y / 2) * np.array([aspect, 1])
    distance = ((np.abs(seen - middle)[:, :2] + 0.01) / slopes + (seen - middle)[:, 2:]).max()
    return Camera(look_at(middle @ axes + distance * towards_eye, middle @ axes), perspective(FOV_Y, aspect))
