"""A robot's URDF with its settings, meshes and pictures, as one ZIP archive."""

import re
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import tostring

from defusedxml import ElementTree

from sim.errors import InputError
from sim.record.mesh_files import mesh_members, unzipped, zipped
from sim.world.meshes.reader import SUFFIXES
from sim.world.meshes.side_files import is_side_name
from sim.world.models.links import check_texture, read_xml
from sim.world.models.urdf import find_file

_URDF_NAME = re.compile(r"[\w-]{1,80}\.urdf", re.ASCII)


def pack_robot(path: Path) -> bytes:
    """The copy names its files by their places in the archive, and has none of the URDF's comments or extensions."""
    root, name = ElementTree.fromstring(read_xml(path).lstrip()), re.sub(r"(?a)[^\w-]", "_", path.stem)[:80]
    root[:] = [element for element in root if element.tag in ("link", "joint", "material")]
    members: dict[str, bytes] = {}
    names: dict[Path, str] = {}
    for element in [*root.iter("mesh"), *root.iter("texture")]:
        given, element.attrib["filename"] = element.get("filename", ""), ""
        with suppress(InputError):  # the robot has loaded, so a file that cannot be used is one that it does not use
            if (file := find_file(path, given, element.tag)) not in names:
                if element.tag == "texture":
                    check_texture(file, path)
                own = mesh_members(file) if element.tag == "mesh" else {"picture.png": file.read_bytes()}
                members |= {f"{len(names)}/{inner}": data for inner, data in own.items()}
                names[file] = f"{len(names)}/{next(iter(own))}"
            element.attrib["filename"] = names[file]
    if (settings := path.with_suffix(".toml")).is_file():
        members[f"{name}.toml"] = settings.read_bytes()
    return zipped({f"{name}.urdf": tostring(root)} | members)


def unpack_robot(data: bytes) -> Path:
    """The URDF as a real file, which lasts as long as this process."""
    return unzipped(data, _URDF_NAME.fullmatch, _belongs)


def _belongs(name: str) -> bool:
    return is_side_name(name) or (name.endswith((".toml", *SUFFIXES)) and is_side_name(f"{name}.bin"))
