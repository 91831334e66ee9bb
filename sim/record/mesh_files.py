"""A mesh file with its side files, as one ZIP archive."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

from sim.runtime.scratch import scratch_folder
from sim.world.meshes.reader import MOST_BYTES, SUFFIXES
from sim.world.meshes.side_files import is_side_name, side_files

_MESH_NAMES = [f"mesh{suffix}" for suffix in SUFFIXES]


def pack_mesh(path: Path) -> bytes:
    return zipped(mesh_members(path))


def unpack_mesh(data: bytes) -> Path:
    """The mesh as a real file, which lasts as long as this process."""
    return unzipped(data, _MESH_NAMES.__contains__, is_side_name)


def mesh_members(path: Path) -> dict[str, bytes]:
    """The contents of a mesh and then of its side files, by their names in an archive."""
    files = {f"mesh{path.suffix.lower()}": path} | {name: path.parent / name for name in side_files(path)}
    return {name: file.read_bytes() for name, file in files.items()}


def zipped(members: Mapping[str, bytes]) -> bytes:
    """The same members always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, 1)
    return buffer.getvalue()


def unzipped(data: bytes, may_be_first: Callable[[str], object], belongs: Callable[[str], bool]) -> Path:
    """The archive's first member as a file, beside those of the others that belong with it."""
    folder = scratch_folder() / content_name(data)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        first, *others = archive.namelist()
        if not may_be_first(first) or sum(member.file_size for member in archive.filelist) > 2 * MOST_BYTES:
            raise ValueError("not a mesh or a robot")
        if not (folder / first).exists():
            archive.extractall(folder, [*filter(belongs, others), first])
    return folder / first


def content_name(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
