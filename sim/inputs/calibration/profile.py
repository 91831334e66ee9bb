"""What calibration learns about one person wearing one glove, and its file."""

import re
from pathlib import Path
from typing import Annotated, Self, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from glove_pi.pairing import default_folder
from glove_pi.private_file import write_private
from sim.errors import InputError
from sim.files.settings import MOST_BYTES
from sim.hand.imus import IMUS, TYPICAL_THUMB
from sim.hand.shape import HandShape, Side
from sim.rig.rotations import IDENTITY

VERSION = 1
DEFAULT_PERSON = "default"

_Unit = Annotated[float, Meta(ge=-1.001, le=1.001)]
_Metres = Annotated[float, Meta(ge=-0.5, le=0.5)]
_Length = Annotated[float, Meta(ge=0, le=0.2)]
_Gain = Annotated[float, Meta(ge=0, le=3)]
_Quat = tuple[_Unit, _Unit, _Unit, _Unit]
_Point = tuple[_Metres, _Metres, _Metres]
_Stored = TypeVar("_Stored", bound="HandProfile")


class TrackerMount(Struct, frozen=True):
    serial: str
    role: str
    position: _Point  # in the palm's frame, which holds whatever the role
    tracker_to_palm: _Quat


class HandProfile(Struct, frozen=True):
    """What the profile of every kind of glove has."""

    version: int
    side: Side
    roots: Annotated[list[_Point], Meta(min_length=5, max_length=5)]
    lengths: Annotated[list[tuple[_Length, _Length, _Length]], Meta(min_length=5, max_length=5)]

    @property
    def shape(self) -> HandShape:
        return HandShape(self.side, np.array(self.roots), np.array(self.lengths))


class Profile(HandProfile, frozen=True):
    bone_to_sensor: Annotated[list[_Quat], Meta(min_length=IMUS, max_length=IMUS)] | None = None  # None: not calibrated
    thumb: tuple[_Gain, _Gain] = TYPICAL_THUMB
    tracker: TrackerMount | None = None
    jig: tuple[_Unit, _Unit] | None = None  # slope and intercept of the compensation, from the user's own jig
    pinch_error: _Length | None = None  # RMS gap between the tips that touched during calibration

    def __post_init__(self) -> None:
        turns = [*(self.bone_to_sensor or ()), self.tracker.tracker_to_palm if self.tracker else IDENTITY]
        if not np.allclose(np.linalg.norm(turns, axis=1), 1, atol=1e-3):
            raise ValueError("a rotation is not a unit quaternion")

    @classmethod
    def uncalibrated(cls, shape: HandShape) -> Self:
        return cls(VERSION, shape.side, shape.roots.tolist(), shape.lengths.tolist())


def profile_path(person: str, glove: str, folder: Path | None = None) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,39}", person):
        raise InputError(f"{person!r} cannot name a person; use up to 40 letters, digits, - and _")
    return (folder or default_folder()) / "profiles" / person.lower() / f"{glove}.json"


def load_profile(path: Path) -> Profile | None:
    return load_stored(path, Profile, VERSION)


def load_stored(path: Path, layout: type[_Stored], version: int) -> _Stored | None:
    """Any glove's kind of profile, or None where there is no such file."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            fields = msgspec.json.decode(file.read(MOST_BYTES), type=dict)
        if fields.get("version") != version:
            raise InputError(f"{path}: not a profile of version {version}; upgrade glovesim, or move the file away")
        return msgspec.convert(fields, layout)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; run as the user who calibrated") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path}: damaged profile ({error}); delete it and run `glovesim calibrate`") from None


def save_profile(profile: HandProfile, path: Path) -> None:
    """The old profile stays until the new one is whole."""
    try:
        write_private(path, msgspec.json.encode(profile))
    except OSError as error:
        raise InputError(f"{path}: cannot store the profile ({error.strerror}); make that folder writable") from None
