"""Turn recordings into tables, datasets, heat maps or animations."""

import argparse
import importlib
import sys
from pathlib import Path

from sim.cli.batch import check_not_folder, expand
from sim.errors import InputError

FORMATS = ("parquet", "dataset", "heatmap", "lerobot", "glb")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recordings", nargs="+", metavar="RECORDING", help="an .mcap recording, or a folder of them")
    parser.add_argument("--to", required=True, type=str.lower, choices=FORMATS, help="what to make")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder; nothing in it is replaced")
    parser.add_argument(
        "--exclude", action="append", default=[], metavar="NAME", help="leave out this participant; repeatable"
    )
    parser.add_argument("--identify", action="store_true", help="keep names, notes, file names and dates")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="TEXT", help="a text that names no one, to keep; repeatable"
    )
    parser.add_argument("--keep-texts", action="store_true", help="keep every text that spells no participant's name")
    parser.add_argument("--discarded", action="store_true", help="keep the episodes that were discarded")
    parser.add_argument("--both-hands", action="store_true", help="lerobot: one state for both hands")
    parser.add_argument("--licence", "--license", default="", metavar="TEXT", help="dataset: the tables' licence")
    parser.add_argument(
        "--credit", action="append", default=[], metavar="TEXT", help="dataset: a line of credit; repeatable"
    )


def run(arguments: argparse.Namespace) -> int:
    from sim.export.collection import Choices, Collection
    from sim.export.folder import new_files
    from sim.record.reader import Recording

    recordings, names, status = [], [], 0
    for path in {Path(path).resolve(): path for path in expand(arguments.recordings, ".mcap")}.values():
        try:
            check_not_folder(path)
            recording = Recording(path)
            names.append(recording.header.participant)
            recording.check()
            recordings.append(recording)
            if not recording.finished:
                print(f"{path}: not finished; exporting the {recording.duration:.1f} s that it has", file=sys.stderr)
        except InputError as error:
            print(f"glovesim: {error}", file=sys.stderr)
            status = 1
    if not recordings:
        return status
    flags = (arguments.identify, arguments.discarded, arguments.both_hands)
    choices = Choices(
        arguments.exclude, *flags, arguments.licence, arguments.credit, arguments.keep, arguments.keep_texts
    )
    collection = Collection(recordings, choices, names)
    with new_files(arguments.out) as folder:
        importlib.import_module(f"sim.export.{arguments.to}").export(collection, folder)
    count = len(collection.entries)
    print(f"{arguments.out}: {count} recording{'s' * (count != 1)}, {collection.seconds:.1f} s")
    if not arguments.identify:
        for pseudonym, name in collection.pseudonyms.items():
            print(f"{pseudonym} is {name!r}; the export does not say so", file=sys.stderr)
        for line in collection.texts.report():
            print(line, file=sys.stderr)
    return status or int(any(recording.damaged for recording in recordings))
