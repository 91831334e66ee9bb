"""Everything that is derived from a mesh, cached by the file's content."""

import functools
import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError
from sim.runtime.cache import Arrays, cached_arrays, is_cached
from sim.world.meshes.collision_mesh import CollisionMesh
from sim.world.meshes.reader import checked_path, file_to_object, geometry_files, load_model, welded
from sim.world.meshes.stated_inertia import read_stated
from sim.world.scene import MOST_OBJECTS, MeshFile, SceneObject

if TYPE_CHECKING:
    from trimesh import Trimesh

RECIPE = 8  # raise this when the same mesh would give other arrays
PROBES = 128


@dataclass(frozen=True, eq=False)
class Shape:
    """Arrays only, all in the object's frame."""

    distances: np.ndarray  # the signed distance field, on a grid that starts at `corner`
    corner: np.ndarray
    cell: np.ndarray
    inertial_to_object: np.ndarray  # the centre of mass and the principal axes, as a pose
    moments: np.ndarray  # about those axes, for one kilogram
    corners: np.ndarray  # of the true convex hull
    probes: np.ndarray  # points on the surface, none of which is more than `probe_gap` from one
    probe_gap: np.ndarray
    collision_mesh: CollisionMesh  # what other objects meet
    parts: tuple[np.ndarray, ...]  # convex shapes for PyBullet
    is_convex: np.ndarray  # so that one part fits it closely
    is_thin: np.ndarray  # thinner than PyBullet's shapes can be

    @functools.cached_property
    def radius(self) -> float:
        """About the centre of mass."""
        return float(np.linalg.norm(self.corners - self.inertial_to_object[:3], axis=1).max())


def load_shape(item: SceneObject) -> Shape:
    """The object's shape. The first use of a mesh takes a second or two."""
    collision = "hull" if item.softness else item.collision  # a soft body makes its own parts
    return _load_shape(collision, *_identity(item))


def has_parts(item: SceneObject) -> bool:
    """Whether the slow part of `load_shape` has been done for this mesh."""
    return is_cached(f"parts-{_content_name(*_identity(item))}") or item.softness > 0


def _identity(item: SceneObject) -> tuple[MeshFile, tuple[int, int]]:
    status = checked_path(item).stat()
    return MeshFile(item.mesh, item.units, item.up, item.scale), (status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=MOST_OBJECTS)
def _content_name(source: MeshFile, file_version: tuple[int, int]) -> str:
    path = Path(source.mesh)
    try:
        digest = hashlib.sha256(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; make the file readable") from None
    for file in geometry_files(source):
        digest.update(file.read_bytes())
    digest.update(file_to_object(source).tobytes())
    return f"{digest.hexdigest()[:32]}-{RECIPE}"


@functools.lru_cache(maxsize=256)
def _load_shape(collision: str, source: MeshFile, file_version: tuple[int, int]) -> Shape:
    name = _content_name(source, file_version)
    if collision == "hull":
        arrays = cached_arrays(f"shape-{name}", lambda: _make_shape(source, *_meshes(source, file_version)[:2]))
        mesh, parts = _take_collision_mesh(arrays), (arrays.pop("part"),)
        return Shape(**arrays, collision_mesh=mesh, parts=parts)
    hull = _load_shape("hull", source, file_version)  # with its field, so that the two can be exchanged at no cost
    arrays = cached_arrays(f"parts-{name}", lambda: _make_parts(*_meshes(source, file_version)[1:], hull))
    _meshes.cache_clear()
    mesh, is_convex = _take_collision_mesh(arrays), arrays.pop("is_convex")
    return replace(hull, collision_mesh=mesh, is_convex=is_convex, parts=tuple(arrays.values()))


def _take_collision_mesh(arrays: Arrays) -> CollisionMesh:
    return CollisionMesh(*(arrays.pop(name) for name in CollisionMesh._fields))


@functools.lru_cache(maxsize=1)
def _meshes(source: MeshFile, file_version: tuple[int, int]) -> "tuple[Trimesh, Trimesh, list[Trimesh]]":
    """What is seen, what collides, and the pieces of that. Colliders may touch one another, so each is welded alone."""
    from trimesh.util import concatenate

    seen, colliders = load_model(source)
    mesh = welded(seen)
    colliding: Any = concatenate([welded([piece]) for piece in colliders]) if colliders else mesh
    return mesh, colliding, colliders or seen


def _make_shape(source: MeshFile, seen: "Trimesh", colliding: "Trimesh") -> Arrays:
    from sim.world.meshes.distance_field import sample_field
    from sim.world.meshes.solids import (
        COARSE_BOXES,
        for_bullet,
        hull_collision_mesh,
        hull_corners,
        is_thin,
        mass_properties,
        outline,
    )

    stated = read_stated(Path(source.mesh), file_to_object(source))
    arrays = sample_field(seen) | mass_properties(seen, stated) | outline(seen, PROBES)
    hull = hull_collision_mesh(arrays["corners"] if colliding is seen else hull_corners(colliding))
    arrays |= {"part": for_bullet(hull_corners(colliding, COARSE_BOXES))}
    return (
        arrays
        | _with_field_error(hull, arrays)
        | {"is_convex": np.array(True), "is_thin": np.array(is_thin(hull.hull))}
    )


def _make_parts(colliding: "Trimesh", pieces: "list[Trimesh]", hull: Shape) -> Arrays:
    from sim.world.meshes.convex_parts import convex_parts, own_parts
    from sim.world.meshes.sides import true_collision_mesh
    from sim.world.meshes.solids import is_convex, rounder

    field = {"distances": hull.distances, "corner": hull.corner, "cell": hull.cell}
    fits = is_convex(colliding, hull.parts[0])
    parts = [] if fits else own_parts(pieces) or convex_parts(colliding, hull.collision_mesh.hull, field)
    if not (fits or parts):
        parts = [rounder(hull.parts[0], hull.collision_mesh.hull)]
    mesh = true_collision_mesh(colliding, hull.collision_mesh.hull)
    return (
        _with_field_error(mesh, field)
        | {"is_convex": np.array(fits)}
        | {f"part{number}": part for number, part in enumerate(parts or hull.parts)}
    )


def _with_field_error(mesh: CollisionMesh, field: Arrays) -> Arrays:
    from sim.world.meshes.distance_field import highest_on

    return mesh._replace(field_error=highest_on(field, mesh.triangles[:, :3]))._asdict()
