"""What ground truth can be made of: an animation, a named pose or a clip."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.files.settings import unknown
from sim.hand import MIDDLE_KNUCKLE
from sim.rig.pose_library import own_poses_path
from sim.studio.animation import Animation, Key
from sim.studio.animation_file import built_in_animations, load_animation
from sim.studio.pose_fit import with_hand
from sim.studio.posture import UPRIGHT, hand_poses
from sim.view.stage.cameras import FLESH_M, Box
from sim.view.stage.stage import StagedHand


class Footage(NamedTuple):
    fps: float
    frames: int
    hands: Callable[[], Iterator[StagedHand | None]]  # from the start each time; None where no hand is seen

    def boxes(self, follow: bool) -> Callable[[StagedHand], Box]:
        """Gives a frame's box: one that holds the whole motion, or one of a constant size that follows the hand."""
        keypoints = (hand.joints[:, :3] for hand in self.hands() if hand)
        points: np.ndarray = np.fromiter(keypoints, np.dtype(("f4", (21, 3))))
        if not follow:
            whole = Box.around(points)
            return lambda _: whole
        radius = float(np.linalg.norm(points - points[:, [MIDDLE_KNUCKLE]], axis=2).max()) + FLESH_M
        return lambda hand: Box(tuple(hand.joints[MIDDLE_KNUCKLE, :3].tolist()), radius)


def open_motion(given: str, fps: float | None = None, **hand: Any) -> Footage:
    """From a file or a name. `fps`, and the `side`, `length` and `thickness` in `hand`, replace its own."""
    if Path(given).suffix.lower() == ".npz":
        return _clip_motion(given, fps, **hand)
    animation = _animation(given)
    animation = replace(with_hand(animation, replace(animation.hand, **hand)), fps=fps or animation.fps)

    def hands() -> Iterator[StagedHand]:
        for posed in map(animation.frame, range(animation.frame_count)):
            yield StagedHand(animation.hand.side, posed.joints, posed.bones)

    return Footage(animation.fps, animation.frame_count, hands)


def _animation(given: str) -> Animation:
    path = Path(given)
    if os.path.isfile(path) or path.suffix or path.name != given or given.lower() in built_in_animations():  # noqa: PTH113
        return load_animation(given)
    poses = hand_poses(own_poses_path("hand"))
    if given not in poses:
        names = dict.fromkeys([*built_in_animations(), *(pose.name for pose in poses)])
        raise InputError(f"{unknown('animation or pose', given, list(names))}, or give a file")
    return Animation((Key(0.0, UPRIGHT.with_pose(poses[given])),))


def _clip_motion(path: str, fps: float | None, thickness: float = 1.0, **recorded: Any) -> Footage:
    from sim.inputs.clip import ClipSource
    from sim.inputs.clip_file import load_clip

    for name in recorded:
        raise InputError(f"{path}: a clip's hand has its own {name}; leave out --{name}")
    clip = load_clip(path)
    rate = fps or clip.fps
    frames = int((len(clip.keypoints) - 1) / clip.fps * rate + 1e-6) + 1

    def hands() -> Iterator[StagedHand | None]:
        source = ClipSource(clip)
        for frame in range(frames):
            joints = source.joints_at(frame / rate)
            yield None if joints is None else StagedHand.tracked(clip.side, joints, thickness)

    if not any(hands()):
        raise InputError(f"{path}: no frame shows a hand; check its joints")
    return Footage(rate, frames, hands)
