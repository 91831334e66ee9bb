"""The materials, pictures and buffers that a mesh names. No other file is read for it, or recorded with it."""

import html
import json
import os
import re
import struct
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

import platformdirs

_NAMED = re.compile(rb"^\s*(?:mtllib|map_Kd|comment TextureFile)[ \t]+(.+?)\s*$", re.MULTILINE | re.IGNORECASE)
_NAMED_IN_DAE = re.compile(rb"<init_from>\s*(?:<ref>\s*)?([^<]+?)\s*<")
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp")
_MODEL_FOLDERS = {"urdf", "urdfs", "robots", "mjcf", "xml", "xmls"}
_ASSET_FOLDERS = {"mesh", "meshes", "texture", "textures", "materials", "assets"}


def is_side_name(name: str) -> bool:
    """Whether this could be a side file: of the right kind, not hidden, and in or below the mesh's folder."""
    path = PurePosixPath(name)
    is_plain = not re.search(r"[\0-\x1f:\\]", name) and not any(part[0] in "./" for part in path.parts)
    return is_plain and path.suffix.lower() in (".mtl", ".bin", *_PICTURES)


def find_side_file(mesh: Path, given: str) -> str | None:
    """Its path from the mesh's folder. A path from the author's computer is looked for by its last part."""
    folder, given = mesh.parent.resolve(), given.strip().replace("\\", "/")
    for path in map(PurePosixPath, (given, unquote(given))):
        for name in filter(is_side_name, (str(path), str(path).lstrip("/"), path.name)):
            with suppress(OSError, RuntimeError):  # too long a name, or a loop of links
                file = (folder / name).resolve()
                if file.is_file() and _is_part_of(file, folder, mesh) and is_side_name(file.name):
                    return name
    return None


def belongs_to_model(picture: Path, model: Path, package: str = "") -> bool:
    """Whether a URDF or MJCF model may show this picture. A stranger's model must not put a private one on record.

    The picture must be in the model's own tree, or in the ROS `package` that the model names it by.
    """
    picture = Path(os.path.realpath(picture))
    is_in_package = any(above.name == package and _is_package(above) for above in picture.parents)
    return is_in_package or any(_is_part_of(picture, tree, model) for tree in _trees(model))


def _trees(model: Path) -> list[Path]:
    """Its folder, the one above a folder such as `urdf`, and the nearest package or folder of assets that it is in."""
    folder = model.resolve().parent
    around = takewhile(lambda above: above not in _personal_folders(), (folder, *folder.parents))
    packages = [above for above in around if _is_package(above) or above.name.lower().endswith("assets")]
    return [folder, *[folder.parent] * (folder.name.lower() in _MODEL_FOLDERS | _ASSET_FOLDERS), *packages[:1]]


def _is_package(folder: Path) -> bool:
    return os.path.isfile(folder / "package.xml")  # noqa: PTH113  (never raises)


def _is_part_of(file: Path, tree: Path, owner: Path) -> bool:
    """In a folder such as Downloads, most subfolders have nothing to do with the mesh or model that lies there."""
    if not file.is_relative_to(tree):
        return False
    if tree not in _personal_folders() or file.parent == owner.resolve().parent:
        return True
    subfolder = file.relative_to(tree).parent.as_posix().partition("/")[0].lower()
    return subfolder in _ASSET_FOLDERS or subfolder.removesuffix("_textures") == owner.stem.lower()


def _personal_folders() -> set[Path]:
    home, user = Path.home().resolve(), platformdirs.PlatformDirs()
    own = (user.user_downloads_path, user.user_desktop_path, user.user_documents_path, user.user_pictures_path)
    return {home, *home.parents, *(folder.resolve() for folder in own)}


def side_files(mesh: Path) -> list[str]:
    """The paths from the mesh's folder of those that it names, and that are what it takes them for."""
    suffix = mesh.suffix.lower()
    if suffix in (".gltf", ".glb"):
        tree = gltf_tree(mesh.read_bytes())
        pictures = [image.get("uri", "") for image in tree.get("images", [])]
        return buffer_files(mesh, tree) + _pictures(mesh, pictures)
    if suffix == ".dae":
        return _pictures(mesh, [html.unescape(name) for name in _names(_NAMED_IN_DAE, mesh)])
    named = _names(_NAMED, mesh) if suffix in (".obj", ".ply") else []
    materials = [name for name in _found(mesh, named) if name.lower().endswith(".mtl")]
    named += [name for material in materials for name in _names(_NAMED, mesh.parent / material)]
    return materials + _pictures(mesh, named)


def gltf_tree(content: bytes) -> dict[str, Any]:
    """The JSON of a glTF file, whether text or binary."""
    is_binary = content.startswith(b"glTF")
    return dict(json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]] if is_binary else content))


def buffer_files(mesh: Path, tree: dict[str, Any]) -> list[str]:
    """A file counts as a glTF's buffer only if it has the stated length, apart from padding."""
    return [
        name
        for buffer in tree.get("buffers", [])
        for name in _found(mesh, [buffer.get("uri", "")])
        if name.lower().endswith(".bin") and 0 <= (mesh.parent / name).stat().st_size - buffer["byteLength"] < 8
    ]


class SideFileResolver:
    """What trimesh asks for a mesh's side files. The mesh of a `model` may use any picture of its package."""

    def __init__(self, mesh: Path, model: Path | None = None) -> None:
        self._mesh, self._model = mesh, model

    def get(self, given: str) -> bytes:
        file = self._mesh.parent / unquote(given).strip().replace("\\", "/")
        is_picture_above = ".." in file.parts and file.suffix.lower() in _PICTURES
        owners = (self._model, self._mesh) if self._model and is_picture_above else ()
        if any(belongs_to_model(file, owner) for owner in owners) and file.is_file():
            return file.read_bytes()
        if (name := find_side_file(self._mesh, given)) is None:
            raise FileNotFoundError(given)
        return (self._mesh.parent / name).read_bytes()

    __getitem__ = get


def _names(pattern: re.Pattern[bytes], file: Path) -> list[str]:
    return [name.decode(errors="replace") for name in pattern.findall(file.read_bytes())]


def _found(mesh: Path, names: list[str]) -> list[str]:
    found = (find_side_file(mesh, name) for name in dict.fromkeys(names) if not name.startswith("data:"))
    return list(dict.fromkeys(filter(None, found)))


def _pictures(mesh: Path, names: list[str]) -> list[str]:
    return [name for name in _found(mesh, names) if name.lower().endswith(_PICTURES)]
