"""The distinct meshes of many recordings. An unpacked mesh's path stands for its content, so copies are one."""

import functools
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np
import trimesh

from sim.export.folder import Folder
from sim.export.free_texts import FreeTexts
from sim.export.gltf import Gltf
from sim.files.names import distinct, file_stem
from sim.record.surfaces import load_surface, mesh_file
from sim.view.appearance import Piece, file_pieces, load_appearance
from sim.world.meshes.reader import load_model
from sim.world.scene import MeshFile, SceneObject

_IN_PLACE = np.array([[0, 0, 0, 0, 0, 0, 1.0, 1, 1, 1]])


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
    gltf.add_rigid(ply.stem, gltf.mesh(ply.stem, appearance), _IN_PLACE)
    with ply.with_suffix(".glb").open("wb") as stream:
        gltf.write(stream)


def write_model(path: Path, source: MeshFile) -> None:
    """A GLB that glovesim reads as the same object, with its separate pieces and its own collision shapes."""
    gltf = Gltf(np.zeros(1))
    named = {f"part_{number}": piece for number, piece in enumerate(file_pieces(source))}
    for number, mesh in enumerate(load_model(source)[1]):
        plain = {
            "position": mesh.vertices,
            "normal": np.zeros_like(mesh.vertices),
            "paint": np.ones((len(mesh.vertices), 4)),
        }
        named[f"UCX_{number}"] = Piece(mesh.faces, plain, None)
    for name, piece in named.items():
        gltf.add_rigid(name, gltf.mesh(name, [piece]), _IN_PLACE)
    with path.open("wb") as stream:
        gltf.write(stream)


def built_in_name(mesh: Path) -> str:
    """The name of the built-in mesh of which this file is a copy, if there is one."""
    return _built_in_meshes().get(mesh.read_bytes(), "")


@functools.cache
def _built_in_meshes() -> dict[bytes, str]:
    return {path.read_bytes(): path.stem for path in Path(str(files("glovesim_scenes"))).glob("assets/*.glb")}
