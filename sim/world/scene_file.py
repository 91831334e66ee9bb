"""Finding and reading scene files."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from msgspec.structs import replace

from sim.errors import InputError, errors_about
from sim.files.settings import BACKSLASH_REMEDY, read_settings, unknown
from sim.world.joints.tree import grow_tree
from sim.world.scene import (
    MOST_OBJECTS,
    SCENE_VERSION,
    Part,
    Scene,
    SceneCamera,
    SceneObject,
    Table,
    default_name,
    is_model,
    with_distinct_names,
)

DEFAULT_SCENE = "paper"


def load_scene(name: str | Path = DEFAULT_SCENE) -> Scene:
    """A scene file or a built-in scene, with every mesh as an absolute path and every object named."""
    path = _find(str(name), Path(), "*.toml", "scene")
    scene = read_settings(path, Scene, SCENE_VERSION)
    with errors_about(path):
        return replace(scene, objects=locate_all(scene.objects, path.parent, scene.table))


def load_cameras(name: str | Path) -> tuple[SceneCamera, ...]:
    """The cameras of a scene file. Its meshes need not exist."""
    path = _find(str(name), Path(), "*.toml", "scene")
    if not (cameras := read_settings(path, Scene, SCENE_VERSION).cameras):
        raise InputError(f"{path}: it has no camera; add a [[camera]] with a name and a position")
    return cameras


def locate_all(
    items: Sequence[SceneObject], folder: Path, table: Table, earlier: Sequence[SceneObject] = ()
) -> tuple[SceneObject, ...]:
    """A scene's objects: the `earlier` ones, which are located, and these. A URDF or MJCF model gives several."""
    located = list(earlier)
    for item in items:
        if is_model(item.mesh):
            from sim.world.models.objects import model_objects

            located += model_objects(replace(item, mesh=str(_find(item.mesh, folder, "", "model"))), table)
        else:
            located.append(locate(item, folder))
        if len(located) > MOST_OBJECTS:
            raise InputError(f"over {MOST_OBJECTS} objects, with the links of its models; take some out")
    objects = with_distinct_names(located)
    grow_tree(objects)
    return objects


def locate(item: SceneObject, folder: Path = Path()) -> SceneObject:
    """The object with one mesh file: found relative to `folder`, built in, or made from its shape or parts."""
    if not (item.parts or item.colliders):
        path = _mesh_path(item, folder)
        name = item.name or item.shape or path.stem
        return replace(item, mesh=str(path.resolve()), name=name, shape=None, size=None)
    from sim.world.meshes.assembly import assemble

    seen = item.parts
    if item.mesh or item.shape or item.size:
        seen = (Part(item.mesh, item.units, item.up, shape=item.shape, size=item.size), *seen)
    elif item.units != "m" or item.up:
        raise InputError(f"{item.name or 'an object'} has no mesh of its own; give units and up to each of its parts")
    path = assemble(*([locate_part(part, folder) for part in parts] for parts in (seen, item.colliders)))
    made = replace(item, mesh=str(path), units="m", up=None, shape=None, size=None, parts=(), colliders=())
    return replace(made, name=item.name or default_name(item))


def locate_part(part: Part, folder: Path = Path()) -> Part:
    return replace(part, mesh=str(_mesh_path(part, folder).resolve()), shape=None, size=None)


def _mesh_path(item: SceneObject | Part, folder: Path) -> Path:
    if bool(item.mesh) == bool(item.shape):
        cause = "both a mesh and a shape" if item.mesh else "no mesh"
        raise InputError(f'an object or part has {cause}; give either mesh = "FILE" or shape = "box" with a size')
    if not item.shape:
        if item.size:
            raise InputError(f"{item.mesh}: size is only for a shape; give a mesh a scale")
        return _find(item.mesh, folder, "assets/*.glb", "mesh")
    if not item.size:
        raise InputError(f"a {item.shape} has no size; give its extent along each axis, as size = [0.04, 0.04, 0.1]")
    from sim.world.meshes.assembly import primitive_file

    return primitive_file(item.shape, item.size)


def _find(name: str, folder: Path, built_in_pattern: str, what: str) -> Path:
    """A name with a suffix or a folder is a path; a bare word is built in."""
    if re.search(r"[\0-\x1f]", name):
        raise InputError(f"{what} {name!r}: a backslash there became a control character; {BACKSLASH_REMEDY}")
    path = Path(os.path.expanduser(name.replace("\\", "/")))  # noqa: PTH111  (pathlib's raises on "~draft.obj")
    if path.suffix or len(path.parts) > 1:
        return folder / path
    built_in = {file.stem: file for file in Path(str(files("glovesim_scenes"))).glob(built_in_pattern)}
    if name.lower() not in built_in:
        raise InputError(f"{unknown(what, name, sorted(built_in))}, or give a file's path")
    return built_in[name.lower()]
