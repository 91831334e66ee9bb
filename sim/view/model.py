"""A rigid mesh on the GPU."""

import moderngl
import numpy as np

from sim.view.appearance import Piece
from sim.view.gpu_mesh import GpuMesh
from sim.view.programs import UNITS, Programs
from sim.world.meshes.shape import Shape

SRGB8_ALPHA8 = 0x8C43
LARGEST_PICTURE = 4096
# A tint's last number is the share of the mesh's own colours that it replaces.
SHADOW_DETAIL_M = {"depth": 0.0012, "nearness": 0.008}  # about a texel of each map
PER_COPY = {"place": 3, "turn": 4, "tint": 4, "label": 1}


class Model:
    """One mesh, and the bodies that are copies of it. With no `shape`, its hollows are not shaded."""

    def __init__(self, programs: Programs, pieces: list[Piece], shape: Shape | None = None) -> None:
        context = programs.context
        self._field = field_texture(context, shape)
        self._context, self._pieces = context, []
        for piece in pieces:
            position = piece.attributes["position"]
            cell = (position - shape.corner) / shape.cell if shape else np.zeros_like(position)
            mesh = GpuMesh(programs, "rigid", piece.faces, piece.attributes | {"cell": cell}, PER_COPY, SHADOW_DETAIL_M)
            self._pieces.append((mesh, picture_texture(context, piece), piece.closed))

    def place(self, copies: np.ndarray) -> None:
        for mesh, *_ in self._pieces:
            mesh.place(copies)

    def copy_buffers(self) -> list[moderngl.Buffer]:
        """Where `place` writes."""
        return [mesh.copies for mesh, *_ in self._pieces]

    def draw(self, fragment: str) -> None:
        self._field.use(UNITS["field"])
        for mesh, texture, closed in self._pieces:
            self._context.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE * closed)
            texture.use(UNITS["picture"])
            mesh.draw(fragment)

    def release(self) -> None:
        self._field.release()
        for mesh, texture, _ in self._pieces:
            mesh.release()
            texture.release()


def field_texture(context: moderngl.Context, shape: Shape | None) -> moderngl.Texture3D:
    cells = (shape.distances / shape.cell if shape else np.zeros((1, 1, 1))).astype("f2")
    return context.texture3d(cells.shape[::-1], 1, cells, dtype="f2")


def picture_texture(context: moderngl.Context, piece: Piece) -> moderngl.Texture:
    if piece.picture is None:
        return context.texture((1, 1), 4, b"\xff" * 4)
    picture = piece.picture.convert("RGB")
    picture.thumbnail((LARGEST_PICTURE, LARGEST_PICTURE))
    texture = context.texture(picture.size, 4, picture.tobytes("raw", "RGBX", 0, -1), internal_format=SRGB8_ALPHA8)
    texture.build_mipmaps()
    return texture
