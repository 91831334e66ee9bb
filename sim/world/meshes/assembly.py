"""Mesh files that glovesim makes: a box, cylinder or sphere, and one object from several parts.

They lie in the cache, named by their content. So the rest of glovesim, and a recording, see an ordinary mesh file.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.material import PBRMaterial

from sim.files.whole_file import write_whole
from sim.rig.axes import turned_axes
from sim.runtime.cache import cache_folder
from sim.world.meshes.paint import Paint, linear, paint_of
from sim.world.meshes.reader import read_pieces
from sim.world.meshes.stated_inertia import EXTRA, moved
from sim.world.placement import from_degrees
from sim.world.scene import Part, Primitive

ROUND_WITHIN_M = 0.00005  # how far a flat face may lie from the true curve
_Z_UP_TO_GLTF = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def primitive_file(shape: Primitive, size: float | Sequence[float]) -> Path:
    return _stored(trimesh.exchange.ply.export_ply(primitive(shape, size)), shape, ".ply")


def primitive(shape: Primitive, size: float | Sequence[float]) -> trimesh.Trimesh:
    """Centred on its origin, with a cylinder's axis along Z. `size` is its whole extent along each axis, or all."""
    extents = np.broadcast_to(size, 3)
    if shape == "box":
        mesh = trimesh.creation.box()
    elif shape == "cylinder":
        sections = np.pi * np.sqrt(extents[:2].max() / ROUND_WITHIN_M) / 2
        mesh = trimesh.creation.cylinder(0.5, 1.0, sections=4 * int(np.clip(sections / 4 + 1, 8, 64)))
    else:
        mesh = trimesh.creation.icosphere(4, 0.5)
    return mesh.apply_scale(extents)


def assemble(parts: Sequence[Part], colliders: Sequence[Part] = ()) -> Path:
    """One GLB of the parts, which are seen and touched, and the colliders, which meet other objects in their place.

    Each `mesh` is a file's path. With no parts, the colliders are what is seen.
    """
    seen = [piece for part in parts or colliders for piece in _placed(part, True)]
    return assemble_pieces(seen, [piece for part in (colliders if parts else ()) for piece in _placed(part, False)])


def assemble_pieces(
    seen: Sequence[trimesh.Trimesh], colliders: Sequence[trimesh.Trimesh], pseudo_inertia: np.ndarray | None = None
) -> Path:
    """As `assemble`, for meshes in the object's frame, which are used up."""
    scene = trimesh.Scene()
    if pseudo_inertia is not None:
        scene.metadata[EXTRA] = moved(pseudo_inertia, _Z_UP_TO_GLTF).tolist()
    for prefix, group in (("part", seen), ("UCX", colliders)):
        for number, piece in enumerate(group):
            scene.add_geometry(piece.apply_transform(_Z_UP_TO_GLTF), geom_name=f"{prefix}_{number}")
    return _stored(scene.export(file_type="glb", include_normals=False), "assembly", ".glb")


def _placed(part: Part, painted: bool) -> list[trimesh.Trimesh]:
    part_to_object, placed = turned_axes(from_degrees(part.rotation)), []
    for piece in read_pieces(part)[0]:
        corners = piece.triangles.reshape(-1, 3) @ part_to_object + part.position
        paint = (Paint(linear(part.colour)) if part.colour else paint_of(piece, part)) if painted else None
        placed.append(painted_piece(corners, paint))
    return placed


def painted_piece(triangles: np.ndarray, paint: Paint | None) -> trimesh.Trimesh:
    corners = triangles.reshape(-1, 3)
    mesh = trimesh.Trimesh(corners.copy(), np.arange(len(corners)).reshape(-1, 3), process=False)
    if paint:
        mesh.visual = _visual(mesh, paint)
    return mesh


def _visual(mesh: trimesh.Trimesh, paint: Paint) -> ColorVisuals | TextureVisuals:
    colours = (np.clip(paint.colours, 0, 1) * 255).round().astype(np.uint8)
    if colours.ndim == 2 and not paint.picture:
        return ColorVisuals(mesh, vertex_colors=colours)
    tint = colours.reshape(-1, 3).mean(axis=0).astype(np.uint8)
    material = PBRMaterial(baseColorFactor=tint, baseColorTexture=paint.picture, roughnessFactor=paint.roughness)
    return TextureVisuals(paint.uv if paint.picture else None, material)


def _stored(data: bytes, stem: str, suffix: str) -> Path:
    path = cache_folder() / f"{stem}-{hashlib.sha256(data).hexdigest()[:32]}{suffix}"
    if not (path.is_file() and path.read_bytes() == data):
        write_whole(path, data, overwrite=True)
    return path.resolve()
