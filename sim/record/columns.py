"""Lists of plain values as columns, by the names of their types and fields.

Nothing here needs to know a sample or Command, so a new one is recorded as it stands. On reading, a field that the
file lacks takes its default, one that the type lacks is left out, and an unknown type becomes a `Foreign`.
"""

import dataclasses
import functools
import itertools
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from sim import frame
from sim.record.arrays import Node, pack_array, unpack_array
from sim.world.scene import MeshFile, Scene

# Exchanges the name of a mesh's or a robot's file: a path outside a recording, and an attachment's name inside one.
Meshes = Callable[[Any], str]


class Foreign(NamedTuple):
    """A value of a type that this glovesim does not have, such as a plug-in's sample."""

    type: str
    fields: dict[str, Any]


def pack(values: Sequence[Any], name_mesh: Meshes) -> Node:
    kinds = [(value.dtype, value.shape) if type(value) is np.ndarray else type(value) for value in values]
    if frame.TapeSample in kinds:  # each limb has a column of its own, since rows compress by their likeness
        kinds = [value.limb if kind is frame.TapeSample else kind for kind, value in zip(kinds, values, strict=True)]
    distinct = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
    if len(distinct) > 1:
        which = [distinct[kind] for kind in kinds]
        groups: list[list[Any]] = [[] for _ in distinct]
        for number, value in zip(which, values, strict=True):
            groups[number].append(value)
        return {"which": which, "of": [pack(group, name_mesh) for group in groups]}
    first: Any = values[0] if values else None
    if isinstance(first, np.ndarray):
        return {"arrays": pack_array(np.array(values))}
    if isinstance(first, float | np.number | np.bool_):
        return {"numbers": pack_array(np.array(values))}
    if (names := _field_names(first.__class__)) is not None:
        fields = {name: [getattr(value, name) for value in values] for name in names}
        if name := _file_field(type(first)):
            fields[name] = [name_mesh(value) for value in values]
        columns = {name: pack(column, name_mesh) for name, column in fields.items()}
        return {"type": type(first).__name__, "count": len(values), "fields": columns}
    if isinstance(first, Mapping):
        return {"maps": pack([tuple(value.items()) for value in values], name_mesh)}
    if isinstance(first, tuple | list | set | frozenset):
        items = [item for value in values for item in value]
        return {"lengths": [len(value) for value in values], "items": pack(items, name_mesh)}
    if isinstance(first, Enum):
        return {"values": [value.value for value in values]}
    return {"values": [str(value) for value in values] if isinstance(first, PurePath) else values}


def unpack(node: Node, find_mesh: Meshes) -> list[Any]:
    """The values that were packed, except that every sequence is a tuple and every enum its value."""
    if "which" in node:
        groups = [iter(unpack(group, find_mesh)) for group in node["of"]]
        return [next(groups[number]) for number in node["which"]]
    if "arrays" in node:
        return list(unpack_array(node["arrays"]))
    if "numbers" in node:
        return list(unpack_array(node["numbers"]).tolist())
    if "type" in node:
        return _instances(node, find_mesh)
    if "maps" in node:
        return [dict(items) for items in unpack(node["maps"], find_mesh)]
    if "lengths" in node:
        items = iter(unpack(node["items"], find_mesh))
        if set(node["lengths"]) == {1}:
            return list(zip(items, strict=True))
        return [tuple(itertools.islice(items, length)) if length else () for length in node["lengths"]]
    return list(node["values"])


def _instances(node: Node, find_mesh: Meshes) -> list[Any]:
    fields = {name: unpack(column, find_mesh) for name, column in node["fields"].items()}
    kind = _known_types().get(node["type"])
    if kind:
        fields = {name: column for name, column in fields.items() if name in (_field_names(kind) or ())}
        if name := _file_field(kind):
            fields[name] = [find_mesh(attachment) for attachment in fields[name]]
        if fields and tuple(fields) == getattr(kind, "_fields", None):
            return list(map(kind, *fields.values()))
    rows = [{name: column[row] for name, column in fields.items()} for row in range(node["count"])]
    return [kind(**row) if kind else Foreign(node["type"], row) for row in rows]


def _file_field(kind: type) -> str | None:
    return "mesh" if issubclass(kind, MeshFile) else "urdf" if kind is frame.RobotFile else None


@functools.cache
def _field_names(kind: type) -> tuple[str, ...] | None:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "__struct_fields__", getattr(kind, "_fields", None))


@functools.cache
def _known_types() -> dict[str, type]:
    """The plain data of `sim.frame` and scenes, and all that their fields may hold. A file can name nothing else."""
    known: dict[str, type] = {}

    def add(kinds: Iterable[Any]) -> None:
        for kind in kinds:
            if isinstance(kind, type) and _field_names(kind) is not None and kind.__name__ not in known:
                known[kind.__name__] = kind
                add(typing.get_type_hints(kind).values())
            add(typing.get_args(kind))

    add([*vars(frame).values(), Scene, Foreign])
    return known
