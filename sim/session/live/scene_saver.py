"""Writing a session's objects, as they now stand, as a scene file."""

import math
import os
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from sim.errors import InputError
from sim.files.names import file_stem
from sim.files.whole_file import check_free, write_whole
from sim.frame import Frame
from sim.rig.rotations import quat
from sim.runtime.cache import cache_folder
from sim.session.live.mesh_saver import save_sculpture
from sim.world.editing import is_joined, parent_of
from sim.world.fields import field_shape
from sim.world.placement import start_pose, to_degrees
from sim.world.scene import SCENE_VERSION, Joint, Scene, SceneObject

UNMOVED = 1e-4  # in metres or quaternions
ON_TABLE_M = 0.001


def scene_path(text: str) -> Path:
    """With the suffix without which `glovesim run` would take it for a built-in scene."""
    return Path(text if text.lower().endswith(".toml") else f"{text}.toml").absolute()


def save_scene(scene: Scene, frame: Frame, path: Path, overwrite: bool = False) -> None:
    """`scene` gives the table and lights. Dented meshes, and those made from shapes, go in a folder beside the file."""
    import tomlkit

    check_free(path, overwrite)
    items = []
    for body in sorted(frame.present, key=lambda body: _stacking(frame, body)):
        item = _with_own_mesh(standing(frame, body), frame, body, path.with_name(f"{path.stem}-meshes"))
        items.append(replace(item, mesh=_mesh_name(Path(item.mesh), path.parent)))
    table = {"version": SCENE_VERSION} | _changed_fields(replace(scene, objects=tuple(items)))
    write_whole(path, tomlkit.dumps(table).encode(), overwrite)


def standing(frame: Frame, body: int) -> SceneObject:
    """The object with the place where it now is as its start."""
    item, placed = frame.objects[body].item, frame.poses[body]
    if is_joined(item, frame.joints):
        return replace(item, joints=tuple(_at_value(joint, frame.joints[joint.name]) for joint in item.joints))
    if item.joints:  # a cap that is off
        item = replace(item, joints=(), parent="", asleep=False)
    if abs(start_pose(item, field_shape(item))[0] - placed).max() < UNMOVED:
        return item
    x, y, z = (round(angle, 2) + 0.0 for angle in to_degrees(quat(placed[3:].tolist())))
    return replace(item, position=tuple((placed[:3].round(5) + 0.0).tolist()), rotation=(x, y, z))


def _at_value(joint: Joint, value: float) -> Joint:
    return replace(joint, start=round(value, 5) if joint.type == "slider" else round(math.degrees(value), 2))


def _stacking(frame: Frame, body: int) -> float:
    """A scene's objects are lifted clear of those before them, so each must follow what it rests on."""
    item = frame.objects[body].item
    if is_joined(item, frame.joints):  # links stay after their parents
        return _stacking(frame, parent) if (parent := parent_of(frame.objects, body)) is not None else 0.0
    base = frame.box(body)[0, 2]
    return 0.0 if item.fixed or base < ON_TABLE_M else base


def _with_own_mesh(item: SceneObject, frame: Frame, body: int, folder: Path) -> SceneObject:
    if dents := frame.dents.of_body(body):
        from sim.sculpt.mesh_writer import as_saved  # slow to import

        return as_saved(item, save_sculpture(item, dents, [folder]))
    mesh = Path(item.mesh)
    if not mesh.is_relative_to(cache_folder().resolve()):
        return item
    copy = folder / f"{file_stem(item.name)}-{mesh.stem[-8:]}{mesh.suffix}"  # the stem ends in its content's hash
    try:
        content = mesh.read_bytes()
    except OSError as error:
        raise InputError(f"{mesh}: {error.strerror}; delete {item.name}, and add it again") from None
    if not os.path.lexists(copy):
        write_whole(copy, content)
    return replace(item, mesh=str(copy))


def _mesh_name(mesh: Path, folder: Path) -> str:
    """A built-in mesh's name, or else a path that still leads to the file when both are moved together."""
    mesh, folder = mesh.resolve(), folder.resolve()
    if mesh.parent == Path(str(files("glovesim_scenes")), "assets").resolve():
        return mesh.stem
    return Path(os.path.relpath(mesh, folder) if mesh.drive == folder.drive else mesh).as_posix()


def _changed_fields(value: Any) -> Any:
    """Plain data under the file's own keys, without the fields that have their defaults."""
    if isinstance(value, tuple):
        return [_changed_fields(each) for each in value]
    if not isinstance(value, msgspec.Struct):
        return value
    fields = ((field, getattr(value, field.name)) for field in msgspec.structs.fields(value))
    return {field.encode_name: _changed_fields(own) for field, own in fields if own != _default(field)}


def _default(field: msgspec.structs.FieldInfo) -> Any:
    return field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
