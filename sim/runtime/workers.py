"""joblib's processes, for batches. Like a `Child`, they leave Ctrl-C to their parent and never outlive it."""

import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import joblib
from joblib.externals.loky.backend import resource_tracker

from sim.errors import InputError
from sim.runtime.processes import become_child, deaf_children
from sim.runtime.scratch import scratch_folder

Result = TypeVar("Result")


@contextmanager
def worker_processes(jobs: int, cluster: str | None = None) -> Iterator[None]:
    """Within this, `in_workers` uses that many processes (-1 for one a core), or the Dask scheduler at `cluster`."""
    with ExitStack() as stack:
        if cluster:
            stack.enter_context(_connect(cluster))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1))
        else:
            begin = {"initializer": _begin, "initargs": (os.getpid(), scratch_folder())}
            stack.enter_context(joblib.parallel_config("loky", n_jobs=jobs, **begin))
        try:
            yield
        except BrokenExecutor:
            raise InputError(
                "a worker process crashed; run the same command again, perhaps with fewer --jobs"
            ) from None


@contextmanager
def in_workers(work: Callable[..., Result], jobs: Iterable[Any], ordered: bool = True) -> Iterator[Iterator[Result]]:
    """The result for each tuple of arguments. On leaving, whatever is unfinished has been stopped."""
    parallel = joblib.Parallel(return_as="generator" if ordered else "generator_unordered", batch_size=1)
    with deaf_children():
        _start_resource_tracker()  # by itself, since it ends by making the signals heard again
    with ExitStack() as stack:
        with deaf_children():
            results = parallel(joblib.delayed(work)(*arguments) for arguments in jobs)
            stack.callback(_stop, results)
        yield results


def _start_resource_tracker() -> None:
    """After Ctrl-C it may find a semaphore that is only just being freed. It cleans up, and need not warn the user."""
    sys.warnoptions.append("ignore:resource_tracker:UserWarning")  # a child interpreter is started with these
    try:
        resource_tracker.ensure_running()
    finally:
        sys.warnoptions.pop()


def _stop(results: Generator[Any, None, None]) -> None:
    with warnings.catch_warnings(action="ignore"):  # that results went unused
        results.close()


def _begin(parent: int, scratch: Path) -> None:
    become_child(scratch)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    """On Windows a process keeps its first parent's number, and an idle worker ends by joblib's own timeout."""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--cluster needs Dask; run `pip install 'glovesim[cluster]'` here and on the workers"
        ) from None
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"--cluster {address}: {error}; give the address that `dask scheduler` prints") from None
