"""The file that `glovesim retarget` writes: a robot hand's motion, and what it was made from (docs/robots.md)."""

import dataclasses
import os
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from sim.errors import InputError
from sim.files.whole_file import whole_file

VERSION = 1
MOST_BYTES = 2**29  # unpacked: over twelve hours
_MARK = "robot_motion_version"


@dataclasses.dataclass(frozen=True, eq=False)
class RobotMotion:
    """Commands to be played with no feedback. Between frames they are interpolated."""

    fps: float
    base: np.ndarray  # (frames, 7): the URDF's root link in the world
    joint_names: tuple[str, ...]  # every joint that moves, mimic joints included
    targets: np.ndarray  # (frames, joints)
    robot: Path  # the URDF
    source: Path  # the clip or recording, which has the scene
    source_time: np.ndarray  # (frames,): the moment of the source that each frame stands for; it never goes back
    carries: np.ndarray  # (carries, 2): the frames from when the fingers close on an object to when they let go
    carry_verified: np.ndarray  # (carries,): whether, in physics, the object went where the person took it

    @property
    def verified(self) -> bool:
        return bool(len(self.carry_verified) and self.carry_verified.all())


def save_motion(motion: RobotMotion, path: Path, overwrite: bool = False) -> None:
    """The robot and the source are named relative to the file, so that a folder with all three can be moved."""
    arrays = {field.name: getattr(motion, field.name) for field in dataclasses.fields(motion)}
    for key in ("robot", "source"):
        arrays[key] = arrays[key].resolve().as_posix()
        with suppress(ValueError):  # on another of Windows' drives
            arrays[key] = Path(os.path.relpath(arrays[key], path.resolve().parent)).as_posix()
    with whole_file(path, overwrite) as stream:
        np.savez(stream, allow_pickle=False, **arrays, verified=motion.verified, **{_MARK: VERSION})


def is_motion(path: str | Path) -> bool:
    """Whether this is a robot's motion, and not a clip."""
    with suppress(OSError, ValueError, NotImplementedError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return f"{_MARK}.npy" in archive.NameToInfo
    return False


def load_motion(path: str | Path) -> RobotMotion:
    try:
        with Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
            if sum(member.file_size for member in stored.zip.filelist) > MOST_BYTES:
                raise InputError(f"{path}: over {MOST_BYTES // 2**20} MiB unpacked; retarget a shorter recording")
            if (version := int(stored[_MARK])) > VERSION:
                raise InputError(f"{path}: version {version} is newer than this glovesim reads ({VERSION}); upgrade")
            folder = Path(path).resolve().parent
            robot, source = (Path(os.path.normpath(folder / str(stored[key]))) for key in ("robot", "source"))
            motion = RobotMotion(
                float(stored["fps"]),
                stored["base"].astype(float),
                tuple(stored["joint_names"].astype(str).tolist()),
                stored["targets"].astype(float),
                robot,
                source,
                stored["source_time"].astype(float),
                stored["carries"].astype(int).reshape(-1, 2),
                stored["carry_verified"].astype(bool).ravel(),
            )
            _check(motion)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror or 'unreadable'}; give a file that glovesim retarget wrote"
        ) from None
    except Exception:  # zip, zlib and numpy each have their own errors
        raise InputError(f"{path}: it is damaged, or not a robot's motion; run glovesim retarget again") from None
    for what, file in (("robot", motion.robot), ("source", motion.source)):
        if not os.path.isfile(file):  # noqa: PTH113  (pathlib's raises for too long a name)
            raise InputError(f"{path}: its {what} {file} is not there; put it back, or run glovesim retarget again")
    return motion


def _check(motion: RobotMotion) -> None:
    frames, numbers = len(motion.base), (motion.base, motion.targets, motion.source_time)
    if not (
        frames
        and 1 <= motion.fps <= 2000
        and [own.shape for own in numbers] == [(frames, 7), (frames, len(motion.joint_names)), (frames,)]
        and all((np.abs(own) < 1e6).all() for own in numbers)
        and np.allclose(np.linalg.norm(motion.base[:, 3:], axis=1), 1, atol=0.1)
        and (np.diff(motion.source_time) >= 0).all()
        and len(motion.carries) == len(motion.carry_verified)
    ):
        raise ValueError("impossible arrays")
