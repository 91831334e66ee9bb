"""Decorators for the loops that numba compiles."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.typing.templates import infer_global

from sim.runtime.cache import kernel_folder, remove_unused
from sim.runtime.compiler import Kernel, helper_type

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array

_COMPILER = {"sim.runtime.borrowing", "sim.runtime.compiler"}


def inlined(function: Function) -> Function:
    """A function for kernels to call, which LLVM inlines where that pays. Called from Python, it runs as written."""
    infer_global(function, helper_type(function))
    return function


def kernel(function: Function) -> Function:
    """A compiled function for Python to call, kept on disk between runs.

    numba's cache misses a change to a callee or constant in another file, so each module gets a folder that is
    named after its own source and that of everything it imports from this package. Of `sim.runtime`, only the
    compiler counts.
    """
    sources = b"".join(_source(module) for module in sorted(_imported_by(function.__module__) | _COMPILER))
    compiled = Kernel(function)
    config: Any = numba.config
    others = config.CACHE_DIR
    config.CACHE_DIR = str(kernel_folder(hashlib.sha256(sources).hexdigest()[:16]))
    compiled._cache = _CheckedCache(function)
    config.CACHE_DIR = others
    return cast(Function, compiled)


class _CheckedCache(FunctionCache):
    """Compiles again where numba would stop at a damaged entry, or load one that another process numbered alike."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            rtsys.initialize(target_context)  # all that loading needs; numba would ready its whole compiler, in 0.25 s
            loaded = self._load_overload(sig, target_context)
        except Exception:
            self.flush()
            loaded = None
        if loaded is not None and loaded.signature.args == tuple(sig):
            return loaded
        _before_compiling()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(sig, data)


@functools.cache
def _before_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling the simulator's loops (once; up to a minute)", file=sys.stderr)
    remove_unused()


@functools.cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


@functools.cache
def _imported_by(module: str) -> frozenset[str]:
    names = re.findall(rb"^from (?!sim\.runtime\.)(sim\.[\w.]+) import", _source(module), re.MULTILINE)
    return frozenset([module]).union(*(_imported_by(name.decode()) for name in names))
