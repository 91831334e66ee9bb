"""Writing a dented mesh in its file's own units and frame, with as much of its colour as the format can hold."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from msgspec.structs import replace
from trimesh.exchange.obj import export_obj
from trimesh.visual import ColorVisuals, TextureVisuals
from trimesh.visual.color import linear_to_srgb, srgb_to_linear
from trimesh.visual.material import empty_material

from sim.errors import InputError
from sim.files.whole_file import check_free, write_whole, writing
from sim.sculpt.face_origins import Refined, refined
from sim.sculpt.soft_body import SoftBody
from sim.world.meshes.paint import is_gltf
from sim.world.meshes.reader import file_to_object, load_pieces
from sim.world.meshes.xml_formats import stated_frame
from sim.world.scene import MeshFile, SceneObject

SUFFIXES = (".obj", ".ply", ".stl", ".glb")


def check_destination(source: MeshFile, path: Path, overwrite: bool = False) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: not a mesh format that glovesim writes; end the name in .obj, .ply, .stl or .glb")
    with writing(path):
        if path.exists() and Path(source.mesh).exists() and path.samefile(source.mesh):
            raise InputError(f"{path}: that is the original mesh, which is never overwritten; choose another name")
        check_free(path, overwrite)


def as_saved(item: SceneObject, path: Path) -> SceneObject:
    """The object with a saved file as its mesh. That of a format which is only read is saved in metres, and upright."""
    if Path(item.mesh).suffix.lower() in SUFFIXES:
        return replace(item, mesh=str(path), up=item.up or stated_frame(Path(item.mesh))[1])
    return replace(item, mesh=str(path), units="m", up=None, scale=1.0)


def save_mesh(body: SoftBody, path: Path, overwrite: bool = False) -> None:
    check_destination(body.item, path, overwrite)
    suffix, pieces = path.suffix.lower(), load_pieces(body.item)
    vertices, faces = trimesh.util.append_faces([p.vertices for p in pieces], [p.faces for p in pieces])
    whole = refined(body, faces)
    whole = whole._replace(points=whole.points @ np.linalg.inv(file_to_object(as_saved(body.item, path))[:3, :3]).T)
    from_gltf = is_gltf(body.item)
    meshes, first_vertex, first_face = [], 0, 0
    for piece in pieces:
        if suffix == ".ply" and _is_bare(piece):
            piece.visual = ColorVisuals(piece)
        meshes.append(_piece(piece, whole, len(vertices), first_vertex, first_face))
        _recolour(meshes[-1], from_gltf, suffix)
        first_vertex, first_face = first_vertex + len(piece.vertices), first_face + len(piece.faces)
    files = _encode(meshes, path)
    for name in files:
        check_free(path.with_name(name), overwrite)
    for name, data in files.items():
        write_whole(path.with_name(name), data, overwrite)


def _piece(piece: trimesh.Trimesh, whole: Refined, in_file: int, first_vertex: int, first_face: int) -> trimesh.Trimesh:
    """One of the file's pieces, dented. Vertices are merged where they differed only in their normals."""
    own = slice(*whole.in_file.searchsorted([first_face, first_face + len(piece.faces)]))
    faces, origins = whole.faces[own], whole.in_file[own] - first_face
    visual: Any = piece.visual
    columns = {name: values for name, values in _vertex_values(visual).items() if values is not None}
    values = np.column_stack([np.zeros((len(piece.vertices), 0)), *columns.values()])
    face, corner = np.nonzero(faces >= in_file)
    added = np.einsum("nk,nkj->nj", whole.weights[own][face, corner], values[piece.faces[origins[face]]])
    points = np.r_[whole.points[first_vertex:][: len(values)], whole.points[faces[face, corner]]]
    faces, values = faces - first_vertex, np.r_[values, added]
    faces[face, corner] = len(piece.vertices) + np.arange(len(face))
    kept, numbers = trimesh.grouping.unique_rows(np.c_[points * 1e8, values * 1e4].round().astype(int), keep_order=True)
    mesh = trimesh.Trimesh(points[kept], numbers[faces], process=False)
    ends = np.cumsum([column.shape[1] for column in columns.values()], dtype=int)
    parts = dict(zip(columns, np.split(values[kept], ends, axis=1), strict=False))
    colours = (parts["colour"] * 255).round().clip(0, 255).astype(np.uint8) if "colour" in parts else None
    if visual.kind == "texture":
        mesh.visual = TextureVisuals(parts.get("uv"), visual.material)
        mesh.visual.vertex_attributes.update({} if colours is None else {"color": colours})
    elif visual.kind:
        mesh.visual = ColorVisuals(mesh, visual.face_colors[origins] if colours is None else None, colours)
    return mesh


def _is_bare(mesh: trimesh.Trimesh) -> bool:
    """Whether it has no material but the grey one that trimesh makes up to go with texture coordinates."""
    visual: Any = mesh.visual
    return bool(visual.kind == "texture" and hash(visual.material) == hash(empty_material()))


def _vertex_values(visual: Any) -> dict[str, np.ndarray | None]:
    """Texture coordinates, and colours from 0 to 1."""
    if visual.kind != "texture":
        return {"colour": visual.vertex_colors / 255 if visual.kind == "vertex" else None}
    own = visual.vertex_attributes.get("color")
    return {"uv": visual.uv, "colour": own if own is None or own.dtype.kind == "f" else own / np.iinfo(own.dtype).max}


def _recolour(mesh: trimesh.Trimesh, from_gltf: bool, suffix: str) -> None:
    """PLY takes a texture as colours of vertices. glTF's are as light, and the others' as a screen shows them."""
    visual: Any = mesh.visual
    if visual.kind == "texture" and suffix != ".glb":
        if "color" in visual.vertex_attributes:
            mesh.visual = visual = ColorVisuals(mesh, vertex_colors=visual.vertex_attributes["color"])
        elif suffix == ".ply":
            if np.ndim(pictured := visual.material.to_color(visual.uv)) == 2:
                mesh.visual = ColorVisuals(mesh, vertex_colors=pictured)
                return
            mesh.visual = visual = ColorVisuals(mesh, vertex_colors=visual.material.main_color)
    if visual.kind in ("vertex", "face") and from_gltf != (suffix == ".glb"):
        colours = np.array(getattr(visual, f"{visual.kind}_colors"))
        colours[:, :3] = ((linear_to_srgb if from_gltf else srgb_to_linear)(colours[:, :3] / 255) * 255).round()
        setattr(visual, f"{visual.kind}_colors", colours)


def _encode(meshes: list[trimesh.Trimesh], path: Path) -> dict[str, bytes]:
    """Files by name, the mesh last. An OBJ's materials and pictures are named after it, so they replace no others."""
    suffix = path.suffix.lower()
    if suffix == ".glb":
        return {path.name: trimesh.Scene(meshes).export(file_type="glb", include_normals=False)}
    if suffix != ".obj":
        whole: Any = meshes[0] if len(meshes) == 1 else trimesh.util.concatenate(meshes)
        return {path.name: whole.export(file_type=suffix[1:])}
    library = re.sub(r"\s", "_", f"{path.name}.mtl")
    options: Any = {"include_normals": False, "return_texture": True, "mtl_name": library, "digits": 9, "header": None}
    text, companions = export_obj(trimesh.Scene(meshes), **options)
    if all(map(_is_bare, meshes)):
        text, companions = re.sub(r"(?m)^(mtllib|usemtl) .*\n", "", text), {}
    prefix, files = library.removesuffix("mtl"), {}
    for name, data in companions.items():
        if name == library:
            files[name] = data.replace(b"map_Kd ", b"map_Kd " + prefix.encode())
        else:
            files[prefix + name] = data
    return files | {path.name: _seams_closed(text).encode()}


def _seams_closed(obj: str) -> str:
    """trimesh repeats a vertex for each texture coordinate and material that it has, which would cut the surface."""
    distinct: dict[str, int] = {}
    numbers, lines = [""], []
    for line in obj.splitlines():
        if line.startswith("v "):
            repeated = line in distinct
            numbers.append(str(distinct.setdefault(line, len(distinct) + 1)))
            if repeated:
                continue
        elif line.startswith("f "):
            line = re.sub(r"(?<= )\d+", lambda number: numbers[int(number[0])], line)
        lines.append(line)
    return "\n".join(lines)
