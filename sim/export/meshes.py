"""The distinct meshes of many recordings. An unpacked mesh's path stands for its content, so copies are one."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import trimesh

from sim.export.folder import Folder
from sim.export.free_texts import FreeTexts
from sim.export.gltf import Gltf
from sim.files.names import distinct, file_stem
from sim.record.surfaces import load_surface, mesh_file
from sim.view.appearance import Piece, load_appearance
from sim.world.scene import MeshFile, SceneObject


class MeshNames:
    """Each is named after the first object that has it."""

    def __init__(self, texts: FreeTexts) -> None:
        self._texts = texts
        self.stems: dict[MeshFile, str] = {}

    def stem_of(self, item: SceneObject) -> str:
        if (source := mesh_file(item)) not in self.stems:
            stem = file_stem(self._texts.public("object", item.name))
            self.stems[source] = distinct([*self.stems.values(), stem])[-1]
        return self.stems[source]

    def files_of(self, item: SceneObject) -> dict[str, str]:
        """The columns of `bodies` that name what `write` writes."""
        return {"mesh": f"meshes/{self.stem_of(item)}.ply", "appearance": f"meshes/{self.stem_of(item)}.glb"}

    def write(self, folder: Folder) -> None:
        for source, stem in self.stems.items():
            surface = load_surface(source)
            write_mesh(folder.file(f"meshes/{stem}.ply"), surface.vertices, surface.faces, load_appearance(source))


def write_mesh(ply: Path, vertices: np.ndarray, faces: np.ndarray, appearance: Sequence[Piece]) -> None:
    """The bare surface, and beside it a GLB with colours and textures. Both are made anew, so no text is copied."""
    trimesh.Trimesh(vertices, faces, process=False).export(ply)
    gltf = Gltf(np.zeros(1))
    gltf.add_rigid(ply.stem, gltf.mesh(ply.stem, appearance), np.array([[0, 0, 0, 0, 0, 0, 1.0, 1, 1, 1]]))
    with ply.with_suffix(".glb").open("wb") as stream:
        gltf.write(stream)
