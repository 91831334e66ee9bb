"""Animations as TOML files, which people also type. Each key starts from the one before it."""

import os
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from sim.errors import InputError, errors_about
from sim.files.settings import read_settings, unknown
from sim.files.whole_file import whole_file
from sim.hand.shape import TYPICAL_LENGTH_M, Side
from sim.rig.pose_library import JointTable, angle_table, own_poses_path, table_angles
from sim.studio.animation import (
    CLOSEST_KEYS_S,
    FRAME_RATES,
    LENGTHS_M,
    LONGEST_S,
    MOST_KEYS,
    SPEEDS,
    THICKNESSES,
    Animation,
    Hand,
    Key,
)
from sim.studio.pose_fit import fitted
from sim.studio.posture import ARM, AXES, FARTHEST_M, JOINTS, UPRIGHT, WIDEST, HandPosture, hand_poses

VERSION = 1
ROUNDING = 1e-4  # radians, as a file is written

_Metres = Annotated[float, msgspec.Meta(ge=-FARTHEST_M, le=FARTHEST_M)]


class _StoredKey(msgspec.Struct):
    time: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_S)]
    name: str = ""
    pose: str = ""  # a built-in one, or else one of the user's own
    position: tuple[_Metres, _Metres, _Metres] | None = None
    stop: bool = True
    joints: JointTable = {}


class _AnimationFile(msgspec.Struct):
    key: Annotated[list[_StoredKey], msgspec.Meta(min_length=1, max_length=MOST_KEYS)]
    version: Literal[1] = 1
    side: Side = "right"
    length: Annotated[float, msgspec.Meta(ge=LENGTHS_M[0], le=LENGTHS_M[1])] = TYPICAL_LENGTH_M
    thickness: Annotated[float, msgspec.Meta(ge=THICKNESSES[0], le=THICKNESSES[1])] = 1.0
    fps: Annotated[float, msgspec.Meta(ge=FRAME_RATES[0], le=FRAME_RATES[1])] = 20.0
    speed: Annotated[float, msgspec.Meta(ge=SPEEDS[0], le=SPEEDS[1])] = 1.0
    smooth: bool = True


def built_in_animations() -> dict[str, Path]:
    folder = Path(str(resources.files("glovesim_scenes"))) / "animations"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def animation_path(given: str | Path) -> Path:
    path, built_in = Path(os.path.expanduser(given)), built_in_animations()  # noqa: PTH111
    if not os.path.isfile(path) and not path.suffix and path.name == str(given):  # noqa: PTH113
        if path.name.lower() not in built_in:
            raise InputError(f"{unknown('built-in animation', path.name, list(built_in))}, or give a file")
        return built_in[path.name.lower()]
    return path


def load_animation(given: str | Path) -> Animation:
    """From a file, or by the name of a built-in animation."""
    path = animation_path(given)
    file, library = read_settings(path, _AnimationFile, VERSION), hand_poses()
    hand, keys = Hand(file.side, file.length, file.thickness), list[Key]()
    for number, entry in sorted(enumerate(file.key, 1), key=lambda numbered: numbered[1].time):
        place, posture = f"{path}: key {number}", keys[-1].posture if keys else UPRIGHT
        if keys and entry.time - keys[-1].time < CLOSEST_KEYS_S / 2:
            raise InputError(f"{place}: another key is also at {entry.time:g} s; move or remove one")
        if entry.pose:
            with errors_about(place):
                poses = library if entry.pose in library else hand_poses(own_poses_path("hand"))
                posture = posture.with_pose(fitted(poses[entry.pose], hand))
        angles = table_angles(entry.joints, JOINTS, place, base=posture.angles)
        position = posture.position if entry.position is None else np.array(entry.position)
        posture = _checked(HandPosture(angles, position), place)
        keys.append(Key(entry.time, posture, entry.name or entry.pose, entry.stop))
    return Animation(tuple(keys), hand, file.fps, file.speed, file.smooth)


def animation_text(animation: Animation) -> str:
    """Every key is written in full, so that the file needs no library."""
    import tomlkit

    hand = animation.hand
    numbers = {"length": hand.length, "thickness": hand.thickness, "fps": animation.fps, "speed": animation.speed}
    rounded = {name: round(float(value), 6) for name, value in numbers.items()}
    lines = [tomlkit.dumps({"version": VERSION, "side": hand.side, **rounded, "smooth": animation.smooth})]
    for key in animation.keys:  # tomlkit would take seconds over a thousand keys
        joints = dict.fromkeys(JOINTS, 0) | angle_table(key.posture.angles, JOINTS)
        lines += ["[[key]]", f"time = {round(key.time, 6)}", f"name = {tomlkit.string(key.name).as_string()}"]
        lines += [f"stop = {str(key.stop).lower()}", f"position = {key.posture.position.round(6).tolist()}"]
        lines += ["[key.joints]", *(f"{joint} = {degrees}" for joint, degrees in joints.items()), ""]
    return "\n".join(lines)


def save_animation(animation: Animation, path: Path, overwrite: bool = False) -> None:
    with whole_file(path, overwrite) as stream:
        stream.write(animation_text(animation).encode())
        stream.flush()
        os.fsync(stream.fileno())


def _checked(posture: HandPosture, place: str) -> HandPosture:
    angles = posture.angles.copy()
    angles[ARM] -= 2 * np.pi * np.round(angles[ARM] / (2 * np.pi))
    held = angles.clip(WIDEST[..., 0], WIDEST[..., 1])
    for joint, axis in np.argwhere(abs(held - angles) > ROUNDING):
        given, low, high = np.degrees([angles[joint, axis], *WIDEST[joint, axis]])
        raise InputError(
            f"{place}: {JOINTS[joint]} cannot reach a {AXES[axis]} of {given:g}°; give {low:g} to {high:g}"
        )
    return HandPosture(held, posture.position)
