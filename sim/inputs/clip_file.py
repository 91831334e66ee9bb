"""The clip format: the keypoints of one or two hands, and the object or scene that they meet (docs/replay.md)."""

import dataclasses
import functools
import io
import math
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sim.errors import InputError
from sim.files.kinds import kind_of
from sim.hand.keypoints import LONGEST_PALM_M, bends_backwards
from sim.hand.shape import SIDES, Side
from sim.rig.rotations import Quat, normalised, unrotate
from sim.world.fields import field_shape
from sim.world.meshes.reader import file_to_object
from sim.world.meshes.shape import load_shape
from sim.world.placement import SNAP_M, bounds, start_pose, to_degrees
from sim.world.scene import Scene, SceneObject, Table, is_model
from sim.world.scene_file import load_scene, locate_all

MOST_BYTES = 2**28  # unpacked: over two hours at 120 frames a second
SMALL_BYTES = 1024  # enough for a number or a path
LONGEST_S = 4 * 3600
PALM_LENGTHS_M = (0.03, LONGEST_PALM_M)  # from a small child's to a giant's
FARTHEST_M = 100.0
TABLE_BEYOND_OBJECT_M = 1.0  # a clip says only that the table is at z = 0
CLEARLY_NEARER_M = 0.002
AT_OBJECT_M = 0.01
_GRIPPING_TIPS = [4, 8, 12]  # of the thumb and the first two fingers
_NUMBERS = {"fps": (), "object_mass": (), "object_position": (3,), "object_quaternion_xyzw": (4,)}
_HAND_KEYS = ("joints", "side", "fps")
_OBJECT_KEYS = ("object_mesh", "object_mass", "object_position", "object_quaternion_xyzw")  # all, or none
_OPTIONAL_KEYS = ("other_joints", "object_up", "scene")


@dataclasses.dataclass(frozen=True, eq=False)
class Clip:
    keypoints: np.ndarray  # (frames, 21, 3); NaN where no hand is seen
    fps: float
    side: Side
    scene: Scene
    head: np.ndarray | None = None  # head to world, where it is known
    other: np.ndarray | None = None  # the other hand's keypoints

    @property
    def other_side(self) -> Side:
        return SIDES[1 - SIDES.index(self.side)]

    def by_hand(self) -> list["Clip"]:
        """A clip for each hand, as a via is given them."""
        hands = ((self.keypoints, self.side), (self.other, self.other_side))
        return [
            dataclasses.replace(self, keypoints=own, side=side, other=None) for own, side in hands if own is not None
        ]


def load_clip(path: str | Path) -> Clip:
    """Read and check a clip. Where the real object went is never read."""
    arrays = _read(Path(path))
    try:
        return _checked(arrays, Path(path).parent)
    except (ValueError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


def load_clip_with_object(path: str | Path) -> Clip:
    """The clip's first hand, with the object that it takes. A scene's other loose objects are left out."""
    clip = load_clip(path)
    if not clip.scene.objects:
        raise InputError(f"{path}: the clip has no object; give a scene, or one object with {', '.join(_OBJECT_KEYS)}")
    grips = clip.keypoints[:, _GRIPPING_TIPS].mean(axis=1)
    grips = grips[np.isfinite(grips).all(axis=1)]

    def remoteness(item: SceneObject) -> float:
        """A hand stays at what it takes, and only passes the others."""
        low, high = bounds(shape := field_shape(item), start_pose(item, shape)[0])
        gaps = np.linalg.norm(grips - grips.clip(low, high), axis=1)
        return -float(np.exp(-gaps / AT_OBJECT_M).sum())

    kept = clip.scene.objects
    if len(loose := loose_objects(clip.scene)) > 1 or (loose and loose[0] is not kept[0]):
        kept = (min(loose, key=remoteness), *(item for item in kept if item not in loose))
    return dataclasses.replace(clip, scene=replace(clip.scene, objects=kept), other=None)


def loose_objects(scene: Scene) -> list[SceneObject]:
    """Those that can be picked up by themselves."""
    parents = {item.parent for item in scene.objects if item.parent}
    return [item for item in scene.objects if not (item.fixed or item.joints or item.parent or item.name in parents)]


def _read(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            keys = [key for key in (*_HAND_KEYS, *_OBJECT_KEYS, *_OPTIONAL_KEYS) if f"{key}.npy" in archive.NameToInfo]
            for what, needed in (("a clip", _HAND_KEYS), ("an object", _OBJECT_KEYS)):
                missing = [key for key in needed if key not in keys]
                if missing and missing != list(_OBJECT_KEYS):
                    raise InputError(f"{path}: no {', '.join(missing)} in it; {what} needs {', '.join(needed)}")
            if sum(archive.getinfo(f"{key}.npy").file_size for key in keys) > MOST_BYTES:
                raise InputError(f"{path}: over {MOST_BYTES // 2**20} MiB unpacked; split it into shorter clips")
            return {key: _array(archive.read(f"{key}.npy")) for key in keys}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or 'unreadable'}; give the path of a clip's .npz file") from None
    except Exception:  # zip, zlib and numpy each have their own errors
        if kind := kind_of(path):
            raise InputError(f"{path}: it is {kind}, not a clip; give an .npz file of a hand's keypoints") from None
        cause = "empty" if path.stat().st_size == 0 else "damaged, or not an .npz of plain arrays"
        raise InputError(f"{path}: the file is {cause}; save the clip again with numpy.savez") from None


def _array(npy: bytes) -> np.ndarray:
    """numpy is slow to parse a header, and the small arrays of a folder's clips are mostly the same."""
    return _parsed(npy).copy() if len(npy) <= SMALL_BYTES else _parsed.__wrapped__(npy)


@functools.lru_cache(maxsize=64)
def _parsed(npy: bytes) -> np.ndarray:
    return np.lib.format.read_array(io.BytesIO(npy))


def _checked(arrays: dict[str, np.ndarray], folder: Path) -> Clip:
    for key, shape in _NUMBERS.items():
        value = arrays.get(key, np.zeros(shape))
        if value.dtype.kind not in "fiu" or value.size != math.prod(shape) or not np.isfinite(value).all():
            raise ValueError(f"{key} is not {math.prod(shape)} finite number(s); correct it")
    fps = float(arrays["fps"].item())
    side, keypoints = _text(arrays, "side").strip().lower(), _keypoints(arrays, "joints")
    if side not in SIDES:
        raise ValueError(f'side is {side!r}; make it "left" or "right"')
    if bends_backwards(keypoints, side):
        raise ValueError(f"the fingers bend backwards for a {side} hand; correct side, or give right-handed axes")
    if not 1 <= fps <= 2000:
        raise ValueError(f"fps is {fps:g}; give frames a second, from 1 to 2000")
    if len(keypoints) / fps > LONGEST_S:
        raise ValueError(
            f"its {len(keypoints):,} frames at {fps:g} a second last over four hours; split it into shorter clips"
        )
    other = _keypoints(arrays, "other_joints") if "other_joints" in arrays else None
    if other is not None and len(other) != len(keypoints):
        raise ValueError(f"other_joints has {len(other)} frames and joints {len(keypoints)}; give NaN for unseen ones")
    clip = Clip(keypoints, fps, side, _scene(arrays, folder), other=other)
    if other is not None and bends_backwards(other, clip.other_side):
        raise ValueError(f"the fingers of other_joints bend backwards for a {clip.other_side} hand; give that hand")
    return clip


def _scene(arrays: dict[str, np.ndarray], folder: Path) -> Scene:
    if "scene" not in arrays:
        return _object_scene(arrays, folder) if "object_mesh" in arrays else Scene()
    if "object_mesh" in arrays:
        raise ValueError("it has both a scene and an object_mesh; put the object in the scene, or leave the scene out")
    name = _text(arrays, "scene").strip().replace("\\", "/")
    return load_scene(folder / name if Path(name).suffix or "/" in name else name)


def _object_scene(arrays: dict[str, np.ndarray], folder: Path) -> Scene:
    mass = float(arrays["object_mass"].item())
    x, y, z = position = arrays["object_position"].astype(float).ravel().tolist()
    orientation = tuple(arrays["object_quaternion_xyzw"].astype(float).ravel().tolist())
    if not 1e-4 <= mass <= 1000:
        raise ValueError(f"object_mass is {mass:g}; give kilograms, from 0.0001 to 1000")
    if max(map(abs, position)) > FARTHEST_M:
        raise ValueError(f"object_position is over {FARTHEST_M:g} m away; give it in metres")
    if not 0.9 < math.hypot(*orientation) < 1.1:
        raise ValueError("object_quaternion_xyzw is not a unit quaternion; correct it")
    mesh = folder / _text(arrays, "object_mesh").replace("\\", "/")
    orientation = normalised(orientation)
    item = SceneObject(
        str(mesh.absolute()),
        name=mesh.stem,
        mass=mass,
        position=(x, y, z),
        rotation=to_degrees(orientation),
        collision="hull",  # it meets only the flat table
        asleep=True,  # it was seen at rest, but its measured pose may be some degrees out
    )
    if "object_up" in arrays:
        if (up := _text(arrays, "object_up").strip().lower()) not in ("x", "y", "z"):
            raise ValueError(f'object_up is {up!r}; make it "x", "y" or "z"')
        item = replace(item, up=up)
    elif mesh.suffix.lower() != ".glb" or _rests_only_unturned(item, orientation):
        item = replace(item, up="z")
    table = Table(size=(2 * (abs(x) + TABLE_BEYOND_OBJECT_M), 2 * (abs(y) + TABLE_BEYOND_OBJECT_M)))
    if is_model(item.mesh):
        return Scene(table=table, objects=locate_all([replace(item, name="")], folder, table))
    return Scene(table=table, objects=(item,))


def _rests_only_unturned(item: SceneObject, orientation: Quat) -> bool:
    """Whether a GLB's pose was given for the file's own axes: it puts those on the table, and not a scene's."""
    with suppress(InputError):  # a bad mesh is reported where it is used
        turned, up = load_shape(item).corners, unrotate(orientation, (0.0, 0.0, 1.0))
        unturned = turned @ file_to_object(item)[:3, :3]
        gap, unturned_gap = (abs((corners @ up).min() + item.position[2]) for corners in (turned, unturned))
        return bool(unturned_gap < min(SNAP_M, gap - CLEARLY_NEARER_M))
    return True


def _text(arrays: dict[str, np.ndarray], key: str) -> str:
    if arrays[key].dtype.kind not in "US" or arrays[key].size != 1:
        raise ValueError(f"{key} is not one string; correct it")
    return str(arrays[key].astype(str).item())


def _keypoints(arrays: dict[str, np.ndarray], key: str) -> np.ndarray:
    joints = arrays[key]
    if joints.dtype.kind not in "fiu" or joints.shape[1:] != (21, 3) or not len(joints):
        raise ValueError(f"{key} is {joints.dtype} of shape {joints.shape}; give numbers of shape (frames, 21, 3)")
    keypoints = np.ascontiguousarray(joints, float)
    with np.errstate(all="ignore"):
        palms = np.linalg.norm(keypoints[:, 9] - keypoints[:, 0], axis=1)
    palms = np.sort(palms[np.isfinite(palms) & (palms > 0)])
    if len(palms) and not PALM_LENGTHS_M[0] <= palms[len(palms) // 2] <= PALM_LENGTHS_M[1]:
        raise ValueError(f"the palm is {palms[len(palms) // 2]:.3g} m long; give {key} in metres")
    return keypoints
