"""A mesh file's parts, each in its place, sharing their textures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import PIL.Image
import trimesh
from PIL.Image import Image

from sim.errors import InputError

MOST_PIXELS = 80_000_000  # in one picture; 8K squared fits


def placed_parts(scene: trimesh.Scene, path: Path) -> list[Any]:
    """trimesh's `dump` would give each part its own copy of every texture, so the materials are kept out of it."""
    materials, blank = {}, trimesh.visual.material.SimpleMaterial()
    for name, geometry in scene.geometry.items():
        if path.suffix.lower() == ".obj":
            _use_vertex_colours(geometry)
        if isinstance(visual := getattr(geometry, "visual", None), trimesh.visual.TextureVisuals):
            materials[name], visual.material = visual.material, blank
    for material in materials.values():
        for value in getattr(material, "_data", vars(material)).values():  # only a GLB's has `_data`
            if isinstance(value, Image):
                decode_texture(value, path)
    parts: list[Any] = list(scene.dump())
    for part in parts:
        if part.metadata["name"] in materials:
            part.visual.material = materials[part.metadata["name"]]
    return parts


def has_picture(material: Any) -> bool:
    """Where an OBJ or PLY names a material or picture that is not there, trimesh gives a tiny grey one."""
    return bool(material.image and material.image.size != (2, 2))


def _use_vertex_colours(mesh: Any) -> None:
    """trimesh sets them aside if there is a material or texture coordinates. Only a picture should replace them."""
    if "color" in getattr(mesh, "vertex_attributes", ()) and not has_picture(mesh.visual.material):
        mesh.visual = trimesh.visual.ColorVisuals(mesh, vertex_colors=mesh.vertex_attributes.pop("color"))


@contextmanager
def opening_any_picture() -> Iterator[None]:
    """trimesh takes a picture that Pillow finds too large for a missing one. So `decode_texture` must refuse it."""
    limit, PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS, None
    try:
        yield
    finally:
        PIL.Image.MAX_IMAGE_PIXELS = limit or PIL.Image.MAX_IMAGE_PIXELS  # another thread may have lifted it first


def decode_texture(texture: Image, path: Path) -> None:
    if texture.width * texture.height > MOST_PIXELS:
        raise InputError(f"{path}: a texture of {texture.width} × {texture.height} pixels is too large; scale it down")
    try:
        texture.load()
    except (OSError, ValueError, SyntaxError):
        raise InputError(f"{path}: one of its textures is damaged; save that picture again") from None
