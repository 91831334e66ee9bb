"""The placements of one thing in an animation, gathered a frame at a time."""

import numpy as np


class Track:
    """It takes no more memory than its part of the file, so a thing that never moves has a single frame."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape, self._absent = shape, np.full(shape, np.nan, "f4").tobytes()
        self._rows, self._frames = bytearray(), 0

    def add(self, frame: int, placement: np.ndarray) -> None:
        """Frames come in order. The thing is absent in those that are left out."""
        self._append(self._absent, frame - self._frames)
        self._append(placement.astype("f4").tobytes(), 1)

    def placements(self, frames: int) -> np.ndarray:
        """One for each frame, with NaN where the thing is absent, or only one if all are the same."""
        self._append(self._absent, frames - self._frames)
        return np.frombuffer(self._rows, "f4").reshape(-1, *self._shape)

    def _append(self, row: bytes, count: int) -> None:
        if count and not self._rows:
            self._rows += row
        elif count and row != self._rows:
            if len(self._rows) == len(row):
                self._rows *= self._frames
            self._rows += row * count
        self._frames += count
