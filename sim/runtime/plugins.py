"""Grasp rules and inputs by name, from this package or from any other that declares the entry point."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from sim.errors import InputError
from sim.files.settings import unknown


def names(group: str) -> list[str]:
    return sorted(declared(group))


def find(group: str, name: str) -> Any:
    """What `glovesim.<group>` declares under this name."""
    if name.lower() not in declared(group):
        raise InputError(unknown(group.removesuffix("s").replace("_", " "), name, names(group)))
    return declared(group)[name.lower()].load()


@functools.cache
def declared(group: str) -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=f"glovesim.{group}")}
