"""Named poses of any skeleton, in groups: some built in, and the user's own in a file that can be typed by hand.

```toml
version = 1

[[pose]]
name = "point"
group = "signs"
position = [0, 0, 0.2]  # of the root, in metres; optional
joints = { middle_pip = 100, thumb_cmc = [30, -10] }  # up to three angles in degrees; the rest are 0
```
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
import platformdirs

from sim.errors import InputError
from sim.files.named_library import NamedLibrary, as_spelt, checked_name, name_key
from sim.files.settings import read_settings, unknown

VERSION = 1
OWN_GROUP = "mine"

Degrees = Annotated[float, msgspec.Meta(ge=-3600, le=3600)]
Metres = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]
JointTable = dict[str, Degrees | Annotated[list[Degrees], msgspec.Meta(min_length=1, max_length=3)]]


class NamedPose(NamedTuple):
    name: str
    group: str
    angles: np.ndarray  # (joints, 3) in radians. What the three mean is the skeleton's own business
    position: np.ndarray | None = None  # (3,): of the root
    built_in: bool = False


class _Entry(msgspec.Struct):
    name: str
    group: str = OWN_GROUP
    position: tuple[Metres, Metres, Metres] | None = None
    joints: JointTable = {}


class _PoseFile(msgspec.Struct):
    version: Literal[1] = 1
    pose: list[_Entry] = []


def own_poses_path(skeleton: str) -> Path:
    """Where a user's poses of a "hand" or a "body" are kept, unless they name another file."""
    return platformdirs.user_config_path("glovesim", appauthor=False) / f"{skeleton}-poses.toml"


def table_angles(table: JointTable, joints: Sequence[str], place: str, base: np.ndarray | None = None) -> np.ndarray:
    """The (joints, 3) radians that a file gives. Joints that it leaves out are as in `base`, or else zero."""
    angles, rows, seen = np.zeros((len(joints), 3)) if base is None else base.copy(), list(map(name_key, joints)), set()
    for name, degrees in table.items():
        if name_key(name) not in rows:
            raise InputError(f"{place}: {unknown('joint', name, list(joints))}")
        if name_key(name) in seen:
            raise InputError(f"{place}: {name_key(name)} is given twice; keep one")
        seen.add(name_key(name))
        angles[rows.index(name_key(name))] = np.radians([*np.atleast_1d(degrees), 0, 0][:3])
    return angles


def angle_table(angles: np.ndarray, joints: Sequence[str]) -> JointTable:
    """The inverse of `table_angles`, to a thousandth of a degree and with no needless zeros."""
    rows = (np.trim_zeros(row, "b").tolist() for row in np.degrees(angles).round(3) + 0.0)
    return {name: row if len(row) > 1 else row[0] for name, row in zip(joints, rows, strict=True) if row}


class PoseLibrary(NamedLibrary[NamedPose]):
    kind, version = "pose", VERSION

    def __init__(self, joints: Sequence[str], built_in: Path, path: Path | None = None) -> None:
        self.joints = tuple(joints)
        super().__init__(built_in, path)

    def groups(self) -> dict[str, list[NamedPose]]:
        groups: dict[str, list[NamedPose]] = {}
        for pose in self:
            groups.setdefault(name_key(pose.group), []).append(pose)
        return {poses[0].group: poses for poses in groups.values()}

    def save(self, pose: NamedPose, replace: bool = False) -> None:
        if not np.isfinite([*pose.angles.flat, *(() if pose.position is None else pose.position)]).all():
            raise InputError(f"{pose.name!r} has an angle or a position that is not a number; set it again")
        values: dict[str, Any] = {
            "name": checked_name(pose.name),
            "group": checked_name(pose.group.strip() or OWN_GROUP),
        }
        if pose.position is not None:
            values["position"] = np.round(pose.position, 6).tolist()
        values["joints"] = angle_table(pose.angles, self.joints)
        self._store(values, replace)

    def rename(self, name: str, new_name: str, group: str | None = None) -> None:
        with self._editing() as entries:
            entry = entries[self._place_of(name)]
            if name_key(new_name) != name_key(name):
                self._check_free(new_name)
            entry[as_spelt(entry, "name")] = checked_name(new_name)
            if group is not None:
                entry[as_spelt(entry, "group")] = checked_name(group.strip() or OWN_GROUP)

    def _read(self, path: Path, built_in: bool) -> Iterator[NamedPose]:
        for number, entry in enumerate(read_settings(path, _PoseFile, VERSION).pose, 1):
            place = f"{path}: pose {number}"
            position = None if entry.position is None else np.array(entry.position)
            angles = table_angles(entry.joints, self.joints, place)
            yield NamedPose(entry.name.strip(), checked_name(entry.group, f"{place}: "), angles, position, built_in)
