"""What a user's mesh looks like: its normals, and its texture or colours, or ours where it has none."""

import zlib
from typing import NamedTuple

import igl
import numpy as np
from PIL.Image import Image
from trimesh import Trimesh

from sim.view.simplification import simplified
from sim.world.meshes.paint import Paint, linear, paint_of
from sim.world.meshes.reader import load_pieces
from sim.world.models.links import ModelLink
from sim.world.scene import MeshFile

CREASE_DEG = 40.0  # faces that meet at more than this keep a sharp edge
# None is like the table, the skin or the red of a touch.
PLAIN_COLOURS = ((0.2, 0.5, 0.75), (0.2, 0.62, 0.58), (0.42, 0.65, 0.35), (0.9, 0.76, 0.25), (0.5, 0.45, 0.78))
PLAIN_LINK = (0.7, 0.72, 0.75)
FEWEST_FACES = 300  # that simplifying leaves
_COLUMNS = (3, 6, 10)


class Piece(NamedTuple):
    faces: np.ndarray
    attributes: dict[str, np.ndarray]  # the inputs of rigid.vert.glsl
    picture: Image | None
    closed: bool = False  # and right side out, so that the backs of its faces are never seen


def load_appearance(source: MeshFile) -> list[Piece]:
    """The file as one piece for each of its textures, and one for all that has none."""
    return _by_texture(file_pieces(source))


def link_appearance(link: ModelLink, share: float = 1.0) -> list[Piece]:
    """The same for a robot's link, whose colours are kept as a glTF file has them.

    A mesh with no texture keeps only this `share` of its faces.
    """
    plain, as_gltf = Paint(linear(PLAIN_LINK)), MeshFile("link.glb")
    return _by_texture([_piece(*_lighter(mesh, paint_of(mesh, as_gltf) or plain, share)) for mesh in link.seen])


def _lighter(mesh: Trimesh, paint: Paint, share: float) -> tuple[Trimesh, Paint]:
    if paint.picture or (count := max(round(share * len(mesh.faces)), FEWEST_FACES)) >= len(mesh.faces):
        return mesh, paint
    vertices, faces, old_faces, _ = simplified(mesh.vertices, mesh.faces, count)
    colours = np.broadcast_to(paint.colours, (mesh.faces.size, 3)).reshape(-1, 3, 3)[old_faces]
    return Trimesh(vertices, faces, process=False), paint._replace(colours=colours.reshape(-1, 3))


def _by_texture(pieces: list[Piece]) -> list[Piece]:
    groups: dict[int | None, list[Piece]] = {}
    for piece in pieces:
        groups.setdefault(hash(piece.picture.tobytes()) if piece.picture else None, []).append(piece)
    return [joined(group) for group in groups.values()]


def file_pieces(source: MeshFile) -> list[Piece]:
    """One for each of `load_pieces`, with its faces in the same order."""
    meshes = load_pieces(source)
    # Chosen by shape, as a recording keeps the mesh under another name.
    plain = linear(PLAIN_COLOURS[zlib.crc32(meshes[0].faces.tobytes()) % len(PLAIN_COLOURS)])
    return [_piece(mesh, paint_of(mesh, source) or Paint(plain)) for mesh in meshes]


def _piece(mesh: Trimesh, paint: Paint) -> Piece:
    vertices, faces = np.array(mesh.vertices), np.array(mesh.faces)
    welded, _, weld = igl.remove_duplicate_vertices(vertices, 1e-7)
    rows = np.empty((faces.size, 12), "f4")
    position, normal, colour, uv = np.split(rows, _COLUMNS, axis=1)
    position[:], normal[:] = vertices[faces.ravel()], igl.per_corner_normals(welded, weld[faces], CREASE_DEG)
    colour[:, :3], colour[:, 3], uv[:] = paint.colours, paint.roughness, paint.uv
    whole_rows = np.nan_to_num(rows, copy=False).view(f"V{rows.strides[0]}").ravel()
    _, firsts, index = np.unique(whole_rows, return_index=True, return_inverse=True)
    columns = zip(("position", "normal", "paint", "uv"), np.split(rows[firsts], _COLUMNS, axis=1), strict=True)
    return Piece(index.reshape(-1, 3), dict(columns), paint.picture, _is_closed(welded, weld[faces]))


def _is_closed(vertices: np.ndarray, faces: np.ndarray) -> bool:
    """Each edge is met as often one way as the other, and each separate part has a positive volume."""
    starts, ends = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    if not np.array_equal(np.sort(starts * len(vertices) + ends), np.sort(ends * len(vertices) + starts)):
        return False
    return bool((np.bincount(igl.vertex_components(faces)[faces[:, 0]], np.linalg.det(vertices[faces])) >= 0).all())


def joined(pieces: list[Piece]) -> Piece:
    firsts = np.cumsum([0] + [len(piece.attributes["position"]) for piece in pieces])
    faces = np.concatenate([piece.faces + first for piece, first in zip(pieces, firsts, strict=False)])
    attributes = {name: np.concatenate([piece.attributes[name] for piece in pieces]) for name in pieces[0].attributes}
    return Piece(faces, attributes, pieces[0].picture, all(piece.closed for piece in pieces))
