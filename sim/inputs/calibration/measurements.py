"""A person's hand as measured with a ruler: its length, and optionally its bones and knuckles."""

import re
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from sim.errors import InputError
from sim.files.settings import read_settings
from sim.hand.shape import DIGITS, HandShape, thumbward

VERSION = 1
HAND_LENGTHS_M = (0.1, 0.26)
_UNITS_M = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}

_Bone = Annotated[float, Meta(ge=5, le=80)]
_Offset = Annotated[float, Meta(ge=-150, le=150)]


class _Digit(Struct, frozen=True):
    bones_mm: tuple[_Bone, _Bone, _Bone] | None = None
    # From the wrist: towards the middle knuckle, towards the thumb's side, and out of the back of the hand.
    knuckle_mm: tuple[Annotated[float, Meta(ge=5, le=150)], _Offset, _Offset] | None = None


class _MeasurementFile(Struct, frozen=True):
    version: int
    thumb: _Digit = _Digit()
    index: _Digit = _Digit()
    middle: _Digit = _Digit()
    ring: _Digit = _Digit()
    little: _Digit = _Digit()


def hand_length(text: str) -> float:
    """Metres, from such as "185 mm", "18,5cm" or "7.3 in"."""
    match = re.fullmatch(r"(\d{1,4}(?:[.,]\d*)?) *(mm|cm|m|in)", text.strip().lower())
    length = float(match[1].replace(",", ".")) * _UNITS_M[match[2]] if match else 0.0
    if not HAND_LENGTHS_M[0] <= length <= HAND_LENGTHS_M[1]:
        raise InputError(f"{text[:20]!r} is not a hand's length; give 10 to 26 cm with its unit, as in 18.5cm or 185mm")
    return length


def measured(shape: HandShape, path: Path) -> HandShape:
    """`shape` with whatever the file gives in place of its own."""
    file, roots, lengths = read_settings(path, _MeasurementFile, VERSION), shape.roots.copy(), shape.lengths.copy()
    for index, name in enumerate(DIGITS):
        digit: _Digit = getattr(file, name)
        if digit.bones_mm:
            lengths[index] = np.divide(digit.bones_mm, 1000)
        if digit.knuckle_mm:
            roots[index] = np.multiply(digit.knuckle_mm, [1, thumbward(shape.side), 1]) / 1000
    return HandShape(shape.side, roots, lengths)
