"""A soft body on the GPU. Each face has its own three vertices there, so a dent rewrites only the faces near it."""

import numpy as np

from sim.rig.vectors import add, cross, store, sub, unit
from sim.runtime.compiled import kernel
from sim.sculpt.boxes import RUN, corners_of, point_at, runs_near
from sim.sculpt.face_origins import lineage
from sim.sculpt.soft_body import SoftBody
from sim.view.appearance import Piece, file_pieces, joined
from sim.view.gpu_mesh import GrowingMesh
from sim.view.model import PER_COPY, Model, field_texture, picture_texture
from sim.view.programs import Programs

WIDTHS = {"position": 3, "normal": 3, "paint": 4, "uv": 2, "cell": 3}
FACES_AT_ONCE = 2**17  # so that loading a large mesh needs little memory


class SoftLook:
    """The corners of a soft body's faces, as rows of `WIDTHS`."""

    def __init__(self, body: SoftBody) -> None:
        self.body, self.pieces = body, file_pieces(body.item)
        whole = joined(self.pieces)
        self._faces, self._rows = whole.faces, np.column_stack(list(whole.attributes.values()))
        self._piece_of = np.repeat(range(len(self.pieces)), [len(piece.faces) for piece in self.pieces])

    def corners(self, faces: np.ndarray, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(faces, 3, width) rows, and each face's piece. `around` are all faces that share a vertex with those."""
        clay, shape = self.body.clay, self.body.shape
        in_file, weights = lineage(self.body, faces)
        rows = np.empty((len(faces), 3, sum(WIDTHS.values())), "f4")
        rows[..., :12] = weights @ self._rows[self._faces[in_file]]
        _dent_corners(rows, faces, around, clay.points, clay.rests, clay.faces, np.empty((len(clay.points), 6), "f4"))
        rows[..., 12:] = (rows[..., :3] - shape.corner) / shape.cell
        return rows, self._piece_of[in_file]

    def whole(self) -> list[Piece]:
        """As `load_appearance` gives for a rigid body."""
        faces = np.arange(len(self.body.clay.faces))
        rows, piece_of = self.corners(faces, faces)
        pieces = []
        for number, piece in enumerate(self.pieces):
            own = np.ascontiguousarray(rows[piece_of == number, :, :12].reshape(-1, 12))
            _, firsts, index = np.unique(own.round(6).view("V48").ravel(), return_index=True, return_inverse=True)
            attributes = dict(zip(WIDTHS, np.split(own[firsts], (3, 6, 10), axis=1), strict=False))
            pieces.append(piece._replace(faces=index.reshape(-1, 3), attributes=attributes))
        return pieces


class SoftModel(Model):
    def __init__(self, programs: Programs, body: SoftBody) -> None:
        self.look, self._context = SoftLook(body), programs.context
        self._field, self._changes = field_texture(programs.context, body.shape), body.changes
        self._meshes = [GrowingMesh(programs, "rigid", WIDTHS, PER_COPY) for _ in self.look.pieces]
        self._pieces = [
            (mesh, picture_texture(self._context, piece), piece.closed)
            for mesh, piece in zip(self._meshes, self.look.pieces, strict=True)
        ]
        self._slots, self._drawn = np.zeros(len(body.clay.stale_runs) * RUN, "i4"), 0  # each face's place in its piece
        self._redraw(np.arange(-(-len(body.clay.faces) // RUN)))

    def refresh(self) -> None:
        body = self.look.body
        if body.changes != self._changes:
            self._changes = body.changes
            self._redraw(np.flatnonzero(body.clay.stale_runs))
            for cells in body.stale_cells:
                part = (body.shape.distances[cells] / body.shape.cell).astype("f2")
                self._field.write(part, (*(own.start for own in cells[::-1]), *part.shape[::-1]))
        body.stale_cells.clear()

    def _redraw(self, stale: np.ndarray) -> None:
        clay = self.look.body.clay
        clay.stale_runs[:] = False
        for first in range(0, len(stale), FACES_AT_ONCE // RUN):
            runs = stale[first : first + FACES_AT_ONCE // RUN]
            boxes = clay.face_boxes[runs // RUN, runs % RUN]
            box = tuple(boxes[:, :3].min(axis=0)), tuple(boxes[:, 3:6].max(axis=0))
            faces, around = (_faces_of(own, len(clay.faces)) for own in (runs, runs_near(clay.face_boxes, box, 0.0)))
            rows, piece_of = self.look.corners(faces, around)
            for number in np.unique(piece_of).tolist():
                mesh, own = self._meshes[number], faces[piece_of == number]
                added = own[own >= self._drawn]
                self._slots[added] = mesh.faces + np.arange(len(added))
                mesh.write(self._slots[own], rows[piece_of == number])
            self._drawn = max(self._drawn, faces[-1] + 1)


def _faces_of(runs: np.ndarray, count: int) -> np.ndarray:
    faces = (runs[:, None] * RUN + np.arange(RUN)).ravel()
    return faces[faces < count]


@kernel
def _dent_corners(
    rows: np.ndarray,
    which: np.ndarray,
    around: np.ndarray,
    points: np.ndarray,
    rests: np.ndarray,
    faces: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Move each corner, and tilt its normal as the surface round its vertex has tilted, so that creases stay sharp."""
    for face in around:
        for corner in range(3):
            store(sums[faces[face, corner]], (0.0, 0.0, 0.0, 0.0, 0.0, 0.0))
    for face in around:
        (a, b, c), (d, e, f) = corners_of(points, faces, face), corners_of(rests, faces, face)
        normals = cross(sub(b, a), sub(c, a)) + cross(sub(e, d), sub(f, d))
        for corner in range(3):
            for column in range(6):
                sums[faces[face, corner], column] += normals[column] * 1e6
    for row, face in enumerate(which):
        for corner in range(3):
            vertex, own = faces[face, corner], rows[row, corner]
            tilt = sub(unit(point_at(sums, vertex)), unit((sums[vertex, 3], sums[vertex, 4], sums[vertex, 5])))
            store(own, point_at(points, vertex) + unit(add(unit((own[3], own[4], own[5])), tilt)))
