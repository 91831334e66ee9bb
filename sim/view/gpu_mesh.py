"""A mesh on the GPU."""

from collections.abc import Mapping

import moderngl
import numpy as np
from scipy.spatial import KDTree

from sim.view.programs import Programs

Attributes = Mapping[str, np.ndarray]  # a (vertices, width) array for each of a vertex shader's inputs, position first


class GpuMesh:
    """Triangles with their vertex shader, which any fragment shader can draw. All its copies take one call."""

    def __init__(
        self,
        programs: Programs,
        shader: str,
        faces: np.ndarray,
        attributes: Attributes,
        per_copy: Mapping[str, int] = {},
        detail: Mapping[str, float] = {},
    ) -> None:
        """`detail` gives, for some fragment shaders, the size of the smallest feature that they need."""
        self._programs, self._shader, context = programs, shader, programs.context
        faces, rows = _in_order(faces.reshape(-1, 3), np.concatenate(list(attributes.values()), axis=1, dtype="f4"))
        self._faces, self._vertices = context.buffer(faces.astype("u4").tobytes()), context.buffer(rows.tobytes())
        self._coarse = {
            fragment: context.buffer(fewer.astype("u4").tobytes())
            for fragment, cell in detail.items()
            if 0 < len(fewer := _clustered(faces, rows[:, :3], cell)) < 0.8 * len(faces)
        }
        self.copies, self._count = context.buffer(reserve=64, dynamic=True), 0 if per_copy else 1
        self._layouts = [
            (self._vertices, {name: values.shape[1] for name, values in attributes.items()}, ""),
            (self.copies, dict(per_copy), "/i"),
        ]
        self._arrays: dict[str, moderngl.VertexArray] = {}

    def place(self, copies: np.ndarray) -> None:
        """Give one row for each copy, with the columns of `per_copy`."""
        self._count = len(copies)
        if self._count:
            self.copies.orphan(4 * copies.size)
            self.copies.write(np.ascontiguousarray(copies, "f4"))

    def draw(self, fragment: str) -> None:
        if self._count:
            self.prepare(fragment).render(instances=self._count)

    def prepare(self, fragment: str) -> moderngl.VertexArray:
        if fragment not in self._arrays:
            program, content = self._programs.get(self._shader, fragment), []
            for buffer, widths, rate in self._layouts:
                used = [name for name in widths if program.get(name, None)]  # the compiler drops the others
                layout = " ".join(f"{width}f" if name in used else f"{width}x4" for name, width in widths.items())
                content += [(buffer, layout + rate, *used)] if used else []
            faces = self._coarse.get(fragment, self._faces)
            self._arrays[fragment] = self._programs.context.vertex_array(program, content, faces)
        return self._arrays[fragment]

    def release(self) -> None:
        for resource in (*self._arrays.values(), *self._coarse.values(), self._faces, self._vertices, self.copies):
            resource.release()


class GrowingMesh(GpuMesh):
    """Faces with three vertices each of their own, which can be rewritten and added to."""

    def __init__(self, programs: Programs, shader: str, widths: Mapping[str, int], per_copy: Mapping[str, int]) -> None:
        super().__init__(
            programs, shader, np.arange(3), {name: np.zeros((3, n)) for name, n in widths.items()}, per_copy
        )
        self.faces, self._face_bytes = 0, 3 * 4 * sum(widths.values())

    def write(self, faces: np.ndarray, corners: np.ndarray) -> None:
        """Give (faces, 3, width) rows for faces in ascending order."""
        self.faces = max(self.faces, int(faces[-1]) + 1)
        if self.faces * self._face_bytes > self._vertices.size:
            self._grow(self.faces + max(self.faces // 4, 2**14))
        breaks = np.flatnonzero(np.diff(faces) > 1) + 1
        for first, own in zip(faces[np.r_[0, breaks]].tolist(), np.split(corners, breaks), strict=True):
            self._vertices.write(own, offset=first * self._face_bytes)

    def draw(self, fragment: str) -> None:
        if self._count:
            self.prepare(fragment).render(vertices=3 * self.faces, instances=self._count)

    def _grow(self, faces: int) -> None:
        kept = self._vertices.read()
        self._vertices.orphan(faces * self._face_bytes)
        self._vertices.write(kept)
        self._faces.orphan(3 * 4 * faces)
        self._faces.write(np.arange(3 * faces, dtype="u4"))


def screen_mesh(programs: Programs) -> GpuMesh:
    """One triangle that covers the whole target."""
    return GpuMesh(programs, "screen", np.arange(3), {"corner": np.array([(0, 0), (2, 0), (0, 2)])})


def _in_order(faces: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same mesh with neighbours side by side, so that each vertex is shaded once and not once for each face."""
    faces = faces[KDTree(rows[faces, :3].mean(axis=1)).indices]
    used, firsts, index = np.unique(faces, return_index=True, return_inverse=True)
    order = firsts.argsort()
    return order.argsort()[index].reshape(-1, 3), rows[used[order]]


def _clustered(faces: np.ndarray, points: np.ndarray, cell: float) -> np.ndarray:
    """Vertex clustering: the faces that are left when the first vertex in each cell of a grid stands for all there."""
    cells = np.floor((points - points.min(axis=0)) / cell).astype(np.int64)
    _, firsts, cluster = np.unique(cells @ (1, 2**21, 2**42), return_index=True, return_inverse=True)
    corners = cluster[faces]
    return firsts[corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]]
