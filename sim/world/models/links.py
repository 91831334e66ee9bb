"""A model as either format gives it."""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from trimesh import Trimesh

from sim.errors import InputError
from sim.world.meshes.side_files import belongs_to_model
from sim.world.scene import Joint

MOST_LINKS = 500
MOST_SHAPES = 5000
MOST_TRIANGLES = 4_000_000
MOST_BYTES = 2**24
MOST_TAGS = 200_000
LARGEST_NUMBER = 1_000_000  # in a shape, a place or a colour


@dataclass
class ModelLink:
    """A list of these has each parent before its children. One with no parent is fixed, unless it `is_loose`."""

    name: str
    parent: int | None = None
    to_parent: np.ndarray = field(default_factory=lambda: np.eye(4))
    joints: list[Joint] = field(default_factory=list)  # unlike a scene's, with angles in radians
    seen: list[Trimesh] = field(default_factory=list)
    colliders: list[Trimesh] = field(default_factory=list)
    mass: float = 0.0  # 0 if it is not stated
    pseudo_inertia: np.ndarray = field(default_factory=lambda: np.zeros((4, 4)))  # see `meshes.stated_inertia`
    is_loose: bool = False
    effort: float = 0.0  # of its joint's motor, in N m or N; 0 if it is not stated
    speed: float = 0.0  # likewise, in rad/s or m/s


def read_xml(path: Path) -> bytes:
    """The file with its comments blanked. One that declares entities is refused, so none is ever expanded."""
    try:
        if not path.is_file():
            raise InputError("no such model file; check the path, which is relative to the file that names it")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"over {MOST_BYTES // 2**20} MiB of XML; simplify the model")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves xacro's output
        content = re.sub(r"^\s*<\?xml[^>]*>", "", content.decode("utf-16", "replace")).encode()
    content = content.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")
    content = re.sub(rb"(?s)<!--.*?(?:-->|\Z)", lambda comment: b"\n" * comment[0].count(b"\n"), content)
    if b"<!ENTITY" in content:
        raise unsupported("an XML entity", "write its text out")
    if content.count(b"<") > MOST_TAGS:
        raise InputError(f"over {MOST_TAGS:,} XML tags; simplify the model")
    return content


def check_counts(links: int = 0, shapes: int = 0, triangles: int = 0) -> None:
    for count, most, what in (
        (links, MOST_LINKS, "links"),
        (shapes, MOST_SHAPES, "shapes"),
        (triangles, MOST_TRIANGLES, "triangles"),
    ):
        if count > most:
            raise InputError(f"over {most:,} {what}; simplify the model")


def check_numbers(what: str, values: ArrayLike) -> None:
    if not (np.abs(values) <= LARGEST_NUMBER).all():
        raise InputError(f"{what} is not a number, or is over {LARGEST_NUMBER:,}; correct it")


def check_texture(file: Path, model: Path, package: str = "") -> None:
    if not belongs_to_model(file, model, package):
        raise InputError(f"the texture {file} is outside the model's package; if it belongs there, move it there")


def unsupported(feature: str, remedy: str = "take it out") -> InputError:
    return InputError(f"{feature} is not supported; {remedy}")


def capsule(radius: float, length: float) -> Trimesh:
    return trimesh.creation.capsule(length, radius, count=(16, 32))


def box_mapping(mesh: Trimesh) -> np.ndarray:
    """Texture coordinates for each corner of each face, which put a whole picture on each side of its box."""
    within = (mesh.triangles - mesh.bounds[0]) / np.maximum(mesh.extents, 1e-9)
    across = np.array([[1, 2], [0, 2], [0, 1]])[np.abs(mesh.face_normals).argmax(axis=1)]
    return np.take_along_axis(within, across[:, None, :], axis=2).reshape(-1, 2)
