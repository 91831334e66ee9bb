"""For each gesture's name, the poses that the avatar goes through between the start pose and the end pose."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from sim.errors import InputError
from sim.files.named_library import NamedLibrary, checked_name
from sim.files.settings import read_settings
from sim.rig.pose_library import own_poses_path

VERSION = 1
SHORTEST_S, LONGEST_S = 0.02, 30.0
MOST_STEPS = 200
MOST_TURN_DEG = 3600

Seconds = Annotated[float, Meta(ge=SHORTEST_S, le=LONGEST_S)]


class MotionStep(Struct, frozen=True, omit_defaults=True):
    pose: str
    seconds: Seconds = 0.5  # to get here from the pose before
    stop: bool = True  # come to rest here, instead of passing through
    mirror: bool = False  # exchange the pose's left and right
    turn: Annotated[float, Meta(ge=-MOST_TURN_DEG, le=MOST_TURN_DEG)] = 0.0  # degrees to the left, on the way here


class Motion(Struct, frozen=True):
    name: str  # the gesture's
    steps: Annotated[tuple[MotionStep, ...], Meta(min_length=1, max_length=MOST_STEPS)]
    finish: Seconds = 0.6  # from the last step to the end pose


class _MotionFile(Struct):
    version: Literal[1] = 1
    motion: list[Motion] = []


def own_motions_path() -> Path:
    return own_poses_path("body").with_name("body-motions.toml")


class MotionLibrary(NamedLibrary[Motion]):
    kind, version = "motion", VERSION

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(Path(__file__).with_name("motions.toml"), path)

    def for_gesture(self, name: str) -> Motion:
        if name not in self:
            raise InputError(f"the gesture {name!r} has no motion; add one in the Motions tab, or to {self.path}")
        return self[name]

    def save(self, motion: Motion, replace: bool = False) -> None:
        import tomlkit

        values = msgspec.to_builtins(motion) | {"name": checked_name(motion.name)}
        try:
            msgspec.convert(values, Motion)
        except msgspec.ValidationError as error:
            raise InputError(f"motion {motion.name!r} cannot be saved: {error}; correct that value") from None
        steps = tomlkit.array()
        steps.extend(values["steps"])
        self._store(values | {"steps": steps.multiline(True)}, replace)

    def _read(self, path: Path, built_in: bool) -> Iterator[Motion]:
        for motion in read_settings(path, _MotionFile, VERSION).motion:
            yield msgspec.structs.replace(motion, name=motion.name.strip())
