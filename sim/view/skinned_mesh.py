"""A mesh that the GPU bends round its bones."""

import numpy as np

from sim.rig.skinning import Skin, skinning_matrices
from sim.view.gpu_mesh import GpuMesh
from sim.view.programs import BLOCKS, Programs

SHADOW_DETAIL_M = {"depth": 0.005, "nearness": 0.01}  # skin is smooth, so its outline moves far less than this
MOST_BONES = 64  # as in skinned.vert.glsl


class SkinnedMesh:
    def __init__(self, programs: Programs, skin: Skin, marks: np.ndarray, **more: np.ndarray) -> None:
        """`more` are the inputs that the vertex shader needs for a mask."""
        self._skin = skin
        names = "position", "normal", "colour", "bones", "weights", "marks"
        arrays = skin.vertices, skin.normals, skin.colours, skin.bones, skin.weights, marks
        self._mesh = GpuMesh(
            programs, "skinned", skin.faces, dict(zip(names, arrays, strict=True), **more), detail=SHADOW_DETAIL_M
        )
        self._rows = np.zeros((MOST_BONES, 4, 4), "f4")
        self.bones = programs.context.buffer(self._rows, dynamic=True)

    def pose(self, placements: np.ndarray, touches: np.ndarray) -> None:
        """`touches` has a row for each bone: where it touches something, and how firmly, 0 to 1."""
        self._rows[: len(placements)] = skinning_matrices(self._skin, placements)
        self._rows[: len(placements), 3] = touches
        self.bones.write(self._rows)

    def draw(self, fragment: str) -> None:
        self.bones.bind_to_uniform_block(BLOCKS.index("Bones"))
        self._mesh.draw(fragment)
