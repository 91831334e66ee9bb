"""A clip's hands, played straight into the session."""

from collections.abc import Sequence

import numpy as np

from sim.frame import HandSample, Sample
from sim.hand.interpolation import blend_hands
from sim.hand.keypoints import KeypointFit
from sim.inputs.clip_file import Clip, load_clip
from sim.inputs.source import Source


class ClipSource(Source):
    """Fits each frame in turn, and looks ahead only to the next, to interpolate."""

    def __init__(self, clip: Clip) -> None:
        self._clip, self._fit = clip, KeypointFit(clip.side)
        self.shape = self._fit.shape  # as learnt so far
        self._frame, self._last = -1, len(clip.keypoints) - 1
        self._current: np.ndarray | None = None
        self._next = self._fit.fit(clip.keypoints[0])
        self._other = None if clip.other is None else ClipSource(clip.by_hand()[1])

    def extend(self, clip: Clip) -> None:
        """Go on with a clip of one hand that begins as this one does, and has more frames."""
        has_ended, self._clip, self._last = self._frame == self._last, clip, len(clip.keypoints) - 1
        if has_ended:
            self._next = self._fit.fit(clip.keypoints[self._frame + 1])

    def joints_at(self, time: float) -> np.ndarray | None:
        """The first hand at a time no earlier than the last one asked for; after the end, the last frame's."""
        place = time * self._clip.fps
        while self._frame < self._last and self._frame + 1 <= place + 1e-6:
            self._frame, self._current = self._frame + 1, self._next
            if self._frame < self._last:
                self._next = self._fit.fit(self._clip.keypoints[self._frame + 1])
        share = place - self._frame
        if self._current is None or self._next is None or not 1e-6 < share < 1:
            return self._current
        return blend_hands(self._current, self._next, share)

    def poll(self, time: float) -> Sequence[Sample]:
        joints = self.joints_at(time)
        own = () if joints is None else (HandSample(time, self._clip.side, joints),)
        return (*own, *self._other.poll(time)) if self._other else own


def open_clip(path: str) -> ClipSource:
    return ClipSource(load_clip(path))
