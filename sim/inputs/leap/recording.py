"""Recordings of leapjs-playback, made with the device on a desk or on a headset."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from sim.frame import Sample
from sim.grasp.rule import DEFAULT_RULE
from sim.inputs.device_log import FIRST_GRASP_AT, DeviceLog, seconds_from_start
from sim.inputs.leap.frames import LeapFrame, LeapHands
from sim.inputs.leap.mount import recorded_turn
from sim.rig.axes import turned_axes
from sim.rig.vectors import vec

CLOSED_M = 0.035  # between thumb and index finger
CLEARANCE_M = 0.01  # of a joint above the table: about a finger's radius


def unpacked(content: Any) -> Any:
    """A file's frames as the service sent them. Format 2 has lists for objects, and their keys in place of frame 0."""
    frames = content.get("frames") if isinstance(content, dict) else None
    if not (isinstance(frames, list) and frames):
        raise ValueError("it has no frames")
    if not isinstance(frames[0], list):
        return frames
    try:
        return [_named(frames[0], frame) for frame in frames[1:]]
    except (TypeError, ValueError, IndexError, RecursionError):
        raise ValueError("its frames do not match the keys in the first") from None


def _named(keys: list[Any], values: list[Any]) -> Any:
    if isinstance(keys[0], list):
        return [_named(keys[0], item) for item in values]
    named = {}
    for key, value in zip(keys, values, strict=True):
        if isinstance(key, dict):
            ((key, inner),) = key.items()
            value = _named(inner, value)
        named[key] = value
    return named


class LeapRecording(DeviceLog):
    kind, grasp = "Leap recording", DEFAULT_RULE

    def __init__(self, content: Any) -> None:
        self.frames = msgspec.convert(unpacked(content), list[LeapFrame])
        hands = [keypoints for frame in self.frames for keypoints in frame.keypoints().values()]
        if not hands:
            raise ValueError("it has no hand with finger joints, which Leap software gives from version 2 on")
        self.times = seconds_from_start([frame.timestamp for frame in self.frames], 1e-6, self.frames[0].timestamp)
        turn = recorded_turn(self.frames)
        points = np.array(hands) @ turned_axes(turn)
        shift = FIRST_GRASP_AT - _first_grasp(points)
        self.raised = max(CLEARANCE_M - float(points[..., 2].min() + shift[2]), 0.0)
        self._leap_to_world = (vec(shift + np.array([0, 0, self.raised])), turn)
        self._hands, self._played = LeapHands(), 0

    def poll(self, time: float) -> Sequence[Sample]:
        due = int(np.searchsorted(self.times, time, "right"))
        if due == self._played:
            return ()
        self._played = due
        return self._hands.samples(float(self.times[due - 1]), self.frames[due - 1], self._leap_to_world)

    def settings(self) -> dict[str, Any]:
        return {"input": "leap recording"}


def _first_grasp(hands: np.ndarray) -> np.ndarray:
    """Midway between thumb and index finger when they first close, or come closest."""
    widths = np.linalg.norm(hands[:, 4] - hands[:, 8], axis=1)
    return np.asarray(hands[np.maximum(widths, CLOSED_M).argmin(), [4, 8]].mean(axis=0))
