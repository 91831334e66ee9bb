"""Teach and recognise gestures, from the glove or from CSV files.

They are signals of an accelerometer and a gyroscope.
"""

import argparse
import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.batch import expand, print_each
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.gestures.library import Example, Library

SUFFIXES = (".csv", ".tsv", ".txt")
UNITS = ("m/s2", "g", "mg")
BUILT_IN = "built-in"  # in place of a library's file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(required=True, metavar="TASK")

    def task(name: str, work: Callable[[argparse.Namespace], int], *aliases: str) -> argparse.ArgumentParser:
        own = tasks.add_parser(name, aliases=aliases, help=work.__doc__, description=work.__doc__)
        own.add_argument("--library", required=True, type=Path, metavar="L", help=f"an XML file, or {BUILT_IN}")
        own.set_defaults(work=work)
        return own

    learn = task("learn", _learn)
    learn.add_argument("files", nargs="*", metavar="FILE", help="a CSV file, or a folder with some in or under it")
    learn.add_argument(
        "--name", help="the gesture's name (default: the label column, else the file's or its folder's name)"
    )
    recognise = task("recognise", _recognise, "recognize")
    recognise.add_argument("files", nargs="*", metavar="FILE", help="a CSV file of one gesture, or a folder of them")
    recognise.add_argument("--stream", action="store_true", help="find every gesture in a longer recording")
    for own in (learn, recognise):
        own.add_argument("--json", action="store_true", help="print one JSON line for each file")
        own.add_argument("--units", choices=UNITS, type=str.lower, help="of the acceleration, where a file gives none")
        own.add_argument("--input", metavar="glove[:TEXT]", help="take it from a live glove, in place of files")
    learn.add_argument("--times", type=int, default=1, metavar="N", help="with --input: how many examples (default: 1)")
    recognise.add_argument(
        "--seconds", type=float, default=math.inf, help="with --input: stop after this long (default: at Ctrl-C)"
    )
    task("list", _list)
    task("forget", _forget).add_argument("names", nargs="+", metavar="GESTURE")
    bind = task("bind", _bind)
    bind.add_argument("name", metavar="GESTURE")
    bind.add_argument("action", nargs="?", metavar="ACTION", help="such as start-recording; leave it out to unbind")
    task("import", _import).add_argument("files", nargs="+", metavar="XML")
    export = task("export", _export)
    export.add_argument("names", nargs="*", metavar="GESTURE", help="default: all")
    export.add_argument("--out", required=True, type=Path, metavar="XML")
    export.add_argument("--overwrite", action="store_true", help="replace that file if it exists")


def run(arguments: argparse.Namespace) -> int:
    if "input" in arguments and bool(arguments.input) == bool(arguments.files):
        raise InputError("give either files or --input glove")
    if str(arguments.library) == BUILT_IN and arguments.work not in (_recognise, _list, _export):
        raise InputError(f"the {BUILT_IN} library cannot be changed; `gestures export` makes a copy that can")
    return int(arguments.work(arguments))


def _learn(arguments: argparse.Namespace) -> int:
    """Add examples to a library, which is made if need be."""
    from sim.gestures.examples import examples_in, folder_names, numbered_names
    from sim.gestures.library import add_examples

    if arguments.input:
        from sim.cli import live_gestures

        return live_gestures.learn(arguments)
    taught: list[Example] = []
    paths = _recordings(arguments.files)
    by_path = {} if arguments.name else folder_names(paths, arguments.units) | numbered_names(paths, arguments.units)

    def read(path: str) -> str:
        left_out: list[str] = []
        examples = examples_in(path, arguments.name, arguments.units, by_path.get(path), left_out)
        if left_out:
            why = "too short, or unlike its other takes; to teach such a part, give it a file of its own"
            print(f"{path}: left out {', '.join(left_out)}: {why}", file=sys.stderr)
        taught.extend(examples)
        names = list(dict.fromkeys(example.name for example in examples))
        if arguments.json:
            return json.dumps({"file": path, "gestures": names})
        return f"{path}: {', '.join(names)}" + f" ({len(examples)} examples)" * (len(examples) > len(names))

    status = print_each(read, paths)
    if taught:
        add_examples(arguments.library, taught)
    return status


def _recognise(arguments: argparse.Namespace) -> int:
    """Name the gesture in each file."""
    from sim.gestures.recogniser import Recogniser
    from sim.gestures.spotter import Spotter
    from sim.gestures.table import read_signals

    recogniser = Recogniser(filled_library(arguments.library))
    if arguments.input:
        from sim.cli import live_gestures

        return live_gestures.recognise(arguments, recogniser)

    def name(path: str) -> str:
        answer = recogniser.recognise(read_signals(path, split=False, units=arguments.units)[0].signal)
        if arguments.json:
            return json.dumps({"file": path} | answer._asdict() | {"distance": round(answer.distance, 4)})
        return f"{path}: {answer.gesture or f'none (nearest: {answer.nearest})'}"

    spotter = Spotter(recogniser) if arguments.stream else None

    def spot(path: str) -> str:
        assert spotter
        found = spotter.feed(read_signals(path, split=False, units=arguments.units)[0].signal) + spotter.finish()
        if arguments.json:
            return json.dumps({"file": path, "gestures": [one._asdict() for one in found]})
        return f"{path}: " + (", ".join(f"{one.gesture} at {one.start:.1f}-{one.end:.1f} s" for one in found) or "none")

    return print_each(spot if arguments.stream else name, _recordings(arguments.files))


def _recordings(paths: list[str]) -> list[str]:
    """A folder's hidden folders, such as a notebook's checkpoints, and an export's other sensors are passed over."""
    from sim.gestures.file_names import recordings

    files = []
    for path in paths:
        found = expand([path], *SUFFIXES, deep=True)
        if found != [path]:
            depth = len(Path(path).parts)
            found = recordings([one for one in found if not any(p.startswith(".") for p in Path(one).parts[depth:])])
        files += found or [path]
    return files


def _list(arguments: argparse.Namespace) -> int:
    """Show a library's gestures."""
    library = filled_library(arguments.library)
    for name in library.names:
        count = len(library.only([name]).examples)
        action = f"; bound to {library.actions[name]}" if name in library.actions else ""
        print(f"{name}: {count} example{'s' * (count != 1)}{action}")
    return 0


def _forget(arguments: argparse.Namespace) -> int:
    """Take gestures out of a library."""

    def without(library: "Library") -> "Library":
        going = [library.spelt(name) for name in arguments.names]
        return library.only([name for name in library.names if name not in going])

    return _change(arguments.library, without)


def _bind(arguments: argparse.Namespace) -> int:
    """Make a gesture do something in a live session."""
    return _change(arguments.library, lambda library: library.bound(arguments.name, arguments.action))


def _import(arguments: argparse.Namespace) -> int:
    """Add the examples of other libraries, without their bindings."""
    from sim.gestures.library import add_examples

    add_examples(arguments.library, [example for path in arguments.files for example in filled_library(path).examples])
    return 0


def _export(arguments: argparse.Namespace) -> int:
    """Write some or all gestures to a new library."""
    from sim.gestures.library import save_library

    library = filled_library(arguments.library)
    if arguments.overwrite and os.path.realpath(arguments.out) == os.path.realpath(arguments.library):
        raise InputError(f"{arguments.out}: that is the library itself; choose another --out, or use `gestures forget`")
    names = [library.spelt(name) for name in arguments.names] or library.names
    save_library(library.only(names), arguments.out, arguments.overwrite)
    return 0


def filled_library(path: Path) -> "Library":
    from sim.gestures.library import load_library

    if str(path) == BUILT_IN:
        from sim.gestures.built_in import built_in_library

        return built_in_library()
    library = load_library(path)
    if not library.examples:
        raise InputError(f"{path}: it has no gestures; add some with `glovesim gestures learn`")
    return library


def _change(path: Path, change: Callable[["Library"], "Library"]) -> int:
    from sim.files.whole_file import locked
    from sim.gestures.library import save_library

    filled_library(path)  # before a lock is made beside a mistyped path
    with locked(path):
        save_library(change(filled_library(path)), path)
    return 0
