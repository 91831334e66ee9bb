"""With an empty cache, the other cores compile the kernels that a command is about to need.

`usual_kernels.json` lists those of the commands that people run first, the largest first. It is only a hint: a kernel
that it lacks or describes wrongly is compiled when it is called. `python -m tests.runtime.usual_kernels` rewrites it.
"""

import atexit
import functools
import inspect
import json
import os
import pkgutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sim.runtime.cache import cache_folder
from sim.runtime.compiler import Kernel
from sim.runtime.signatures import from_plain

USUAL_KERNELS = Path(__file__).with_name("usual_kernels.json")
MOST_PROCESSES = 4  # with more, the largest kernel would still be the last to finish
ANY_SESSION = "replay"  # the command whose kernels all others are likely to need, once they need one of them


def on_missing(kernel: str) -> None:
    """This kernel, given as `module:name`, is not in the cache."""
    if _command() != ANY_SESSION or kernel in _usual()["commands"][ANY_SESSION]:
        _start_processes()


def loaded_kernels() -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """The usual kernels that this process has imported, with their types. It can compile them while it waits."""
    return listed_kernels([name for name in _usual()["commands"][_command()] if name.split(":")[0] in sys.modules])


def listed_kernels(names: list[str]) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    for name in names:
        with suppress(ImportError, AttributeError, TypeError):  # the list is out of date
            kernel = inspect.unwrap(pkgutil.resolve_name(name), stop=lambda own: isinstance(own, Kernel))
            if isinstance(kernel, Kernel):
                yield kernel, tuple(map(from_plain, _usual()["arguments"][name]))


def _command() -> str:
    command = os.environ.get("GLOVESIM_COMMAND", "")
    return command if command in _usual()["commands"] else ANY_SESSION


@functools.cache
def _usual() -> Any:
    return json.loads(USUAL_KERNELS.read_bytes())


@functools.cache
def _start_processes() -> None:
    """Of the processes that share a cache, only one does so."""
    from filelock import FileLock
    from joblib import cpu_count

    # Not by multiprocessing, which would run a user's script again. -P keeps the working folder off the path.
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"GLOVESIM_CACHE": str(cache_folder()), "PYTHONPATH": os.pathsep.join(sys.path)}
    with suppress(OSError, NotImplementedError):  # another process has the lock, or the file system has no locks
        lock = FileLock(cache_folder() / "kernels" / "ahead.lock", timeout=0, thread_local=False)
        lock.acquire()
        atexit.register(lock.release)
        for _ in range(min(cpu_count(), MOST_PROCESSES) - 1):
            quiet = subprocess.DEVNULL
            child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, env=environment)
            atexit.register(child.communicate)
            atexit.register(child.kill)


def _die_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes
    os._exit(1)


def main() -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    for kernel, arguments in listed_kernels(_usual()["commands"][_command()]):
        kernel.compile_if_free(arguments)
    os._exit(0)


if __name__ == "__main__":
    main()
