"""Decorators for the loops that numba compiles."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.core.runtime import rtsys
from numba.core.typing.templates import infer_global

from sim.runtime import compile_ahead
from sim.runtime.cache import kernel_folder, remove_unused
from sim.runtime.compiler import Kernel, helper_type

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array

PATIENCE_S = 120.0  # with another process that is compiling the same kernel, and may have been paused
_COMPILER = {"sim.runtime.borrowing", "sim.runtime.compiler"}


def inlined(function: Function) -> Function:
    """A function for kernels to call, which LLVM inlines where that pays. Called from Python, it runs as written."""
    infer_global(function, helper_type(function))
    return function


def kernel(function: Function) -> Function:
    """A compiled function for Python to call, kept on disk between runs."""
    compiled = _SharedKernel(function)
    compiled._cache = _CheckedCache(function)
    return cast(Function, compiled)


class _SharedKernel(Kernel):
    """Of the processes that share a cache, only one compiles it."""

    _cache: Any

    def compile(self, arguments: Any) -> Any:
        if self._cache.holds(arguments, self.targetctx):
            return super().compile(arguments)
        _before_compiling()
        compile_ahead.on_missing(f"{self.py_func.__module__}:{self.py_func.__name__}")
        for other, its_arguments in compile_ahead.loaded_kernels():
            if self._is_free():
                break
            other.compile_if_free(its_arguments)
        with contextlib.ExitStack() as turn:
            with contextlib.suppress(OSError, NotImplementedError):  # too long a wait, or a file system with no locks
                turn.enter_context(self._lock().acquire(PATIENCE_S))
            return super().compile(arguments)

    def compile_if_free(self, arguments: tuple[Any, ...]) -> None:
        """Put it in the cache, unless it is there or on its way. The types may be out of date."""
        with contextlib.suppress(Exception), self._lock().acquire(0):
            if not self._cache.holds(arguments, self.targetctx):
                super().compile(arguments)

    def _is_free(self) -> bool:
        with contextlib.suppress(OSError, NotImplementedError), self._lock().acquire(0):
            return True
        return False

    def _lock(self) -> Any:
        from filelock import FileLock

        return FileLock(Path(self._cache.cache_path, f"{self.py_func.__name__.strip('<>')}.lock"))


class _ByContent(_CacheLocator):
    """Finds a kernel by its sources alone, so that a new install or a second checkout compiles nothing again."""

    def __init__(self, function: Any) -> None:
        self._folder, self._line = _folder_of(function.__module__), function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_ByContent":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name

    def get_disambiguator(self) -> str:
        return str(self._line)


class _Entries(CompileResultCacheImpl):
    _locator_classes: Any = (_ByContent,)


class _CheckedCache(FunctionCache):
    """Compiles again where numba would stop at a damaged entry, or load one that another process numbered alike."""

    _impl_class = _Entries

    def holds(self, sig: Any, target_context: Any) -> bool:
        with contextlib.suppress(Exception):
            return self._index_key(sig, target_context.codegen()) in self._cache_file._load_index()
        return False

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            rtsys.initialize(target_context)  # all that loading needs; numba would ready its whole compiler, in 0.25 s
            loaded = self._load_overload(sig, target_context)
        except Exception:
            self.flush()
            loaded = None
        return loaded if loaded is not None and loaded.signature.args == tuple(sig) else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(sig, data)


@functools.cache
def _before_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling the simulator's loops (only this once)", file=sys.stderr)
    remove_unused()


@functools.cache
def _folder_of(module: str) -> Path:
    """numba's cache misses a change to a callee or a constant in another file. So the folder is named after the
    module's source and that of all that it imports from this package. Of `sim.runtime`, only the compiler counts.
    """
    sources = b"".join(_source(name) for name in sorted(_imported_by(module) | _COMPILER))
    return kernel_folder(hashlib.sha256(module.encode() + sources).hexdigest()[:16])


@functools.cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


@functools.cache
def _imported_by(module: str) -> frozenset[str]:
    names = re.findall(rb"^from (?!sim\.runtime\.)(sim\.[\w.]+) import", _source(module), re.MULTILINE)
    return frozenset([module]).union(*(_imported_by(name.decode()) for name in names))
