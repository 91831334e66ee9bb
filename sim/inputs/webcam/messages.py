"""What passes to the tracker's process and back: the user's setup, and what was found in each picture."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from sim.errors import InputError
from sim.hand.shape import TYPICAL_LENGTH_M, Side

RANGES = {"fov": (20, 140, "degrees"), "tilt": (-90, 90, "degrees"), "hand": (10, 25, "centimetres")}


class CameraSetup(NamedTuple):
    fov: float = 67.0  # degrees across the picture's longer side; most webcams have 55 to 80
    tilt: float = 0.0  # degrees below the horizontal
    hand: float = 100 * TYPICAL_LENGTH_M  # centimetres from the wrist to the middle fingertip

    @classmethod
    def typed(cls, place: str, texts: Mapping[str, str]) -> Self:
        values = {}
        for name, text in texts.items():
            low, high, unit = RANGES[name]
            try:
                values[name] = float(text.lower().removesuffix("cm" if name == "hand" else "°"))
            except ValueError:
                values[name] = math.nan
            if not low <= values[name] <= high:
                raise InputError(f"{place}: {name} is {text[:40]!r}; give {unit}, from {low} to {high}")
        return cls(**values)

    @property
    def focal_length(self) -> float:
        """In units of the picture's longer side."""
        return 0.5 / math.tan(math.radians(self.fov) / 2)


class Detection(NamedTuple):
    time: float  # of the picture
    hands: dict[Side, np.ndarray]  # (21, 7) joints in the camera's frame
    fault: str = ""  # why no hand is seen, with the remedy
    picture: np.ndarray | None = None  # small, and only for the window
    pixels: tuple[np.ndarray, ...] = ()  # (21, 2) for each hand: its landmarks in that picture
