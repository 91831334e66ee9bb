"""Finding hands in pictures with MediaPipe. Only the tracker's own process may do this; see `block_telemetry`."""

import importlib.util
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.inputs.webcam.model import MODEL_VARIABLE
from sim.inputs.webcam.telemetry import block_telemetry

SEARCH_INTERVAL_S = 0.4  # for a second hand; a search costs as much as tracking a hand does
CONFIDENCE = 0.4
SAME_HAND = 0.2  # mean distance between two sets of landmarks, as a share of the hand's size in the picture
COVER_MARGIN = 0.15


class Landmarks(NamedTuple):
    """One hand in one picture. Lengths are in units of the picture's longer side."""

    points: np.ndarray  # (21, 3): rightwards and downwards from the picture's middle, and behind the wrist
    right: float  # the probability that it is a right hand

    @property
    def size(self) -> float:
        return float(np.ptp(self.points[:, :2], axis=0).max())


class HandFinder:
    """Follows up to two hands, each with a landmarker of its own.

    One landmarker for two hands would search every picture while only one hand is in view, which doubles its cost.
    """

    def __init__(self, model: Path) -> None:
        block_telemetry()
        self._followed: list[_Follower] = []
        self._idle = [_Follower(model), _Follower(model)]
        self._searched = -np.inf

    def find(self, time: float, picture: np.ndarray) -> list[Landmarks]:
        """The hands in a picture of (height, width, 3) bytes of RGB."""
        hands: list[Landmarks] = []
        followed, self._followed = self._followed, []
        for follower in followed:
            self._look(follower, picture, hands)
        if self._idle and (len(hands) < max(len(followed), 1) or time - self._searched >= SEARCH_INTERVAL_S):
            self._searched = time
            self._look(self._idle.pop(), _covered(picture, hands[0]) if hands else picture, hands)
        return hands

    def close(self) -> None:
        for follower in (*self._followed, *self._idle):
            follower.close()

    def _look(self, follower: "_Follower", picture: np.ndarray, hands: list[Landmarks]) -> None:
        hand = follower.look(picture)
        if hand and not any(_is_same(hand, other) for other in hands):
            hands.append(hand)
            self._followed.append(follower)
        else:
            self._idle.append(follower)


class _Follower:
    """Looks where it last saw a hand, or else searches the whole picture."""

    def __init__(self, model: Path) -> None:
        from mediapipe.tasks.python import BaseOptions, vision

        options = vision.HandLandmarkerOptions(
            BaseOptions(model_asset_buffer=model.read_bytes()),  # on Windows, it cannot open every path
            vision.RunningMode.VIDEO,
            min_hand_detection_confidence=CONFIDENCE,
            min_hand_presence_confidence=CONFIDENCE,
        )
        try:
            self._landmarker: Any = vision.HandLandmarker.create_from_options(options)
        except (RuntimeError, ValueError):
            remedy = f"set {MODEL_VARIABLE} to a hand_landmarker.task file, or unset it to download one"
            raise InputError(f"{model}: not a MediaPipe hand model; {remedy}") from None
        self._looks = 0

    def close(self) -> None:
        self._landmarker.close()

    def look(self, picture: np.ndarray) -> Landmarks | None:
        from mediapipe import Image, ImageFormat

        self._looks += 1
        found = self._landmarker.detect_for_video(Image(ImageFormat.SRGB, picture), self._looks)
        if not found.hand_landmarks:
            return None
        height, width = np.divide(picture.shape[:2], max(picture.shape))
        points = np.array([(each.x - 0.5, each.y - 0.5, each.z) for each in found.hand_landmarks[0]])
        side = found.handedness[0][0]
        return Landmarks(
            points * (width, height, width), side.score if side.category_name == "Right" else 1 - side.score
        )


def load_mediapipe() -> None:
    """Import it and OpenCV, which comes with it, or say what is missing."""
    if not importlib.util.find_spec("mediapipe"):
        raise InputError('hand tracking needs MediaPipe; run pip install -e ".[webcam]" in glovesim\'s folder')
    try:
        from mediapipe.tasks.python.core.mediapipe_c_bindings import load_raw_library

        load_raw_library()
    except (ImportError, OSError) as error:
        linux = sys.platform == "linux"
        remedy = "install libegl1, libgl1, libgles2 and libglib2.0-0" if linux else "install it again with pip"
        raise InputError(f"MediaPipe does not load ({error}); {remedy}") from None


def in_pixels(hand: Landmarks, picture: np.ndarray) -> np.ndarray:
    height, width = picture.shape[:2]
    return hand.points[:, :2] * max(height, width) + (width / 2, height / 2)


def _is_same(hand: Landmarks, other: Landmarks) -> bool:
    return bool(np.linalg.norm((hand.points - other.points)[:, :2], axis=1).mean() < SAME_HAND * other.size)


def _covered(picture: np.ndarray, hand: Landmarks) -> np.ndarray:
    pixels, margin = in_pixels(hand, picture), COVER_MARGIN * hand.size * max(picture.shape)
    (left, top), (right, bottom) = np.clip([pixels.min(axis=0) - margin, pixels.max(axis=0) + margin], 0, None)
    covered = picture.copy()
    covered[int(top) : int(bottom), int(left) : int(right)] = 128
    return covered
