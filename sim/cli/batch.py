"""Doing the same to many files."""

import argparse
import functools
import glob
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sim.errors import InputError
from sim.files.kinds import is_mcap


def add_jobs(parser: argparse.ArgumentParser, default: int = 1) -> None:
    """A default of -1 is joblib's word for every core."""

    def count(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= 1024:
            raise argparse.ArgumentTypeError("give a number of processes, from 1 to 1024")
        return int(text)

    does = f"processes to use (default: {default if default > 0 else 'one for each core'})"
    parser.add_argument("--jobs", type=count, default=default, metavar="N", help=does)


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cluster", metavar="ADDRESS", help="do the work on this Dask scheduler's workers")


def expand(paths: Sequence[str], *suffixes: str, deep: bool = False) -> list[str]:
    """A folder becomes its files with these suffixes, and a wildcard (which Windows leaves to us) its matches."""
    files = []
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112  (Path's own raises for a name that is too long)
            inside = (file for file in Path(path).glob("**/*" if deep else "*") if not file.name.startswith("."))
            files += sorted(str(file) for file in inside if file.suffix.lower() in suffixes) or [path]
        else:
            files += [path] if os.path.lexists(path) else sorted(glob.glob(path)) or [path]  # noqa: PTH207
    return files


def check_not_folder(path: str) -> None:
    """`expand` leaves a folder as it is if it finds nothing there."""
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path}: this folder has no file that this command reads; give the folder that has the files")


def is_recording(path: str) -> bool:
    """`--record` takes any name, so a recording need not end in .mcap."""
    return is_mcap(Path(path)) or Path(path).suffix.lower() == ".mcap"


def print_each(work: Callable[[str], str], paths: Sequence[str], jobs: int = 1, cluster: str | None = None) -> int:
    """Print each file's result in order, or name it with its fault and go on. Returns the exit status."""
    attempt = functools.partial(_attempt, work)
    if not cluster and (jobs == 1 or len(paths) < 2):
        return _print_all(map(attempt, paths), len(paths))
    from sim.runtime.workers import in_workers, worker_processes

    with worker_processes(min(jobs, len(paths)), cluster), in_workers(attempt, zip(paths)) as results:
        return _print_all(results, len(paths))


def _print_all(results: Iterable[str | InputError], count: int) -> int:
    if count > 1 and sys.stderr.isatty() and not sys.stdout.isatty():
        from tqdm import tqdm

        results = tqdm(results, total=count, unit="file")
    status = 0
    for result in results:
        if isinstance(result, InputError):
            print(f"glovesim: {result}", file=sys.stderr)
            status = 1
        else:
            print(result, flush=True)
    return status


def _attempt(work: Callable[[str], str], path: str) -> str | InputError:
    try:
        check_not_folder(path)
        return work(path)
    except InputError as error:
        return error
