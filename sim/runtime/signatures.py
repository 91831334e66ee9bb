"""The types of a kernel's arguments, as plain data that JSON can hold.

A number is its type's name, as in "float64". An array adds its axes, as in "float32[:,:]", and a structured array is
named by its dtype's place, as in "sim.world.bodies:BODY[:]". A tuple is a list, and a named tuple is {class: list}.
"""

import pkgutil
import sys
from typing import Any

import numba
import numpy as np
from numba.core import types


def from_plain(plain: Any) -> Any:
    return numba.typeof(_example(plain))


def to_plain(kind: Any) -> Any:
    """Only what `from_plain` turns back into the same type is whole: a strided or read-only array is not."""
    if isinstance(kind, types.BaseNamedTuple):
        return {f"{kind.instance_class.__module__}:{kind.instance_class.__name__}": [to_plain(each) for each in kind]}
    if isinstance(kind, types.BaseTuple):
        return [to_plain(each) for each in kind]
    if isinstance(kind, types.Array):
        return f"{to_plain(kind.dtype)}[{','.join(':' * kind.ndim)}]"
    if isinstance(kind, types.Record):
        return next(
            f"{module}:{name}"
            for module in sys.modules  # a module comes after those that it imports
            if module.startswith("sim.")
            for name, value in vars(sys.modules[module]).items()
            if isinstance(value, np.dtype) and value.names and numba.from_dtype(value) == kind
        )
    return str(kind)


def _example(plain: Any) -> Any:
    if isinstance(plain, dict):
        ((name, fields),) = plain.items()
        return pkgutil.resolve_name(name)(*map(_example, fields))
    if isinstance(plain, list):
        return tuple(map(_example, plain))
    name, is_array, axes = plain.partition("[")
    values = np.zeros((2,) * axes.count(":"), pkgutil.resolve_name(name) if ":" in name else name)
    return values if is_array else values[()]
