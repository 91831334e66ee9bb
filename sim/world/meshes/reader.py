"""Reading users' meshes into the object's frame."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sim.errors import InputError
from sim.world.meshes.file_bytes import MOST_BYTES as MOST_BYTES
from sim.world.meshes.file_bytes import mesh_bytes
from sim.world.meshes.side_files import SideFileResolver, buffer_files, gltf_tree
from sim.world.meshes.xml_formats import stated_frame
from sim.world.scene import METRES_PER_UNIT, MeshFile

if TYPE_CHECKING:
    from trimesh import Trimesh

SUFFIXES = (".obj", ".stl", ".ply", ".glb", ".gltf", ".dae", ".3mf", ".off")
FORMATS = "OBJ, STL, PLY, GLB, glTF, DAE, 3MF or OFF"
# How models that are made for Unreal and Godot name their collision shapes.
_COLLIDER_NAME = re.compile(r"^U(CX|BX|SP|CP)_|[-_](conv)?colonly")
DENSE_FACES = 12_000  # with more, the field and the hull are found by quicker means, to a fraction of a cell
SMALLEST_M, LARGEST_M = 0.002, 2.5  # outside these the units are wrong, or it is no thing for a hand
_TO_Z_UP = {
    "x": [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
    "y": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "z": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
}


class WrongUnits(InputError):
    def __init__(self, message: str, sizes: dict[str, float]) -> None:
        super().__init__(message, sizes)
        self.sizes = sizes  # how many metres across the mesh would be, in each of the units that would do

    def __str__(self) -> str:
        return str(self.args[0])


def file_to_object(source: MeshFile) -> np.ndarray:
    """The 4 × 4 matrix from the file's coordinates to the object's."""
    matrix, (unit, up) = np.eye(4), _unit_and_up(source)
    matrix[:3, :3] = np.multiply(_TO_Z_UP[up], unit * np.reshape(source.scale, (-1, 1)))
    return matrix


def checked_path(source: MeshFile) -> Path:
    """The mesh's path, if there is a plausible file at it."""
    path = Path(source.mesh)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: not a mesh format that glovesim reads; save it as {FORMATS}")
    try:
        size = path.stat().st_size if path.is_file() else None
    except OSError as error:  # a locked folder, or too long a name
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if size is None:
        raise InputError(f"{path}: no such mesh file; check the path, which is relative to the file that names it")
    if not 0 < size <= MOST_BYTES:
        cause = f"over {MOST_BYTES // 2**20} MiB; simplify the mesh" if size else "empty; export the mesh again"
        raise InputError(f"{path}: the file is {cause}")
    return path


def geometry_files(source: MeshFile) -> list[Path]:
    """The other files that its triangles are in."""
    with _reading(path := Path(source.mesh)):
        names = buffer_files(path, gltf_tree(path.read_bytes())) if path.suffix.lower() == ".gltf" else []
    return [path.parent / name for name in names]


def load_pieces(source: MeshFile) -> "list[Trimesh]":
    """The triangle meshes that are seen, in the object's frame, each with its own colours or texture."""
    return load_model(source)[0]


def load_model(source: MeshFile) -> "tuple[list[Trimesh], list[Trimesh]]":
    """As `read_pieces`, for a whole object, which must be of a size for a hand."""
    seen, colliders = read_pieces(source)
    _check_size(source, np.ptp(np.concatenate([piece.bounds for piece in seen]), axis=0))
    return seen, colliders


def read_pieces(source: MeshFile, model: Path | None = None) -> "tuple[list[Trimesh], list[Trimesh]]":
    """The file's triangle meshes in the object's frame: those that are seen, and its own collision shapes, if any."""
    import trimesh

    from sim.world.meshes.parts import opening_any_picture, placed_parts

    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    path = checked_path(source)
    beside: Any = SideFileResolver(path, model)
    with _reading(path), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        with opening_any_picture():
            scene = trimesh.load_scene(io.BytesIO(mesh_bytes(path)), path.suffix[1:].lower(), beside, process=False)
        pieces = [piece for piece in placed_parts(scene, path) if isinstance(piece, trimesh.Trimesh) and piece.area > 0]
    if not pieces or not all(np.isfinite(piece.vertices).all() for piece in pieces):
        raise InputError(f"{path}: no usable triangles, so damaged, compressed or only points; export a plain surface")
    seen, colliders, to_object = list[trimesh.Trimesh](), list[trimesh.Trimesh](), file_to_object(source)
    for piece in pieces:
        is_collider = any(_COLLIDER_NAME.search(str(piece.metadata.get(key))) for key in ("name", "node"))
        (colliders if is_collider else seen).append(piece.apply_transform(to_object))
    return (seen, colliders) if seen else (colliders, [])


def load_geometry(source: MeshFile) -> "Trimesh":
    """All that is seen, as one welded mesh in the object's frame, with no colours."""
    return welded(load_pieces(source))


def welded(pieces: "list[Trimesh]") -> "Trimesh":
    import trimesh

    vertices, faces = trimesh.util.append_faces([p.vertices for p in pieces], [p.faces for p in pieces])
    mesh = trimesh.Trimesh(vertices, faces)
    mesh.update_faces(mesh.nondegenerate_faces() & mesh.unique_faces())
    mesh.remove_unreferenced_vertices()
    return mesh


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except PermissionError:
        raise InputError(f"{path}: permission denied; make the file readable") from None
    except Exception as error:  # trimesh's parsers raise whatever the damage leads them to
        raise InputError(f"{path}: the mesh is damaged ({type(error).__name__}); export it again") from None


def _unit_and_up(source: MeshFile) -> tuple[float, str]:
    with _reading(path := Path(source.mesh)):
        unit, up = stated_frame(path)
    return unit if source.units == "m" else METRES_PER_UNIT[source.units], source.up or up


def _check_size(source: MeshFile, extents: np.ndarray) -> None:
    if SMALLEST_M <= (size := float(extents.max())) <= LARGEST_M:
        return
    outside, scale = f"outside {SMALLEST_M} to {LARGEST_M} m", ", ".join(f"{own:g}" for own in np.ravel(source.scale))
    if SMALLEST_M <= (unscaled := (extents / source.scale).max()) <= LARGEST_M:
        raise InputError(
            f"{source.mesh}: scale = {scale} makes it {size:.3g} m across, {outside}; "
            f"it is {unscaled:.3g} m with no scale, so leave scale out, or make it nearer to 1"
        )
    in_file, scaled = size / _unit_and_up(source)[0], f" with scale = {scale}" * (source.scale != 1)
    fits = [f'units = "{u}" ({in_file * m:.3g} m)' for u, m in METRES_PER_UNIT.items() if 0.01 <= in_file * m <= 1]
    remedy = f"set {' or '.join(reversed(fits))}" if fits else "set its scale"
    raise WrongUnits(
        f"{source.mesh}: {size:.3g} m across when read in {source.units}{scaled}, {outside}; "
        f"{remedy} in a scene, or save the mesh in metres",
        {u: in_file * m for u, m in METRES_PER_UNIT.items() if SMALLEST_M <= in_file * m <= LARGEST_M},
    )
