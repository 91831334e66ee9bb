"""Turn recordings into tables, datasets, heat maps or animations."""

import argparse
import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.batch import add_jobs, check_not_folder, expand
from sim.cli.render import picture_size
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.export.collection import Choices

DEFAULT_CAMERAS = ("head", "wrist")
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
    parser.add_argument("--licence", "--license", default="", metavar="TEXT", help="dataset: the tables' licence")
    parser.add_argument(
        "--credit", action="append", default=[], metavar="TEXT", help="dataset: a line of credit; repeatable"
    )
    add = parser.add_argument_group("for lerobot").add_argument
    add("--robot", metavar="URDF", help="retarget each recording to this robot hand, and export what that does")
    add("--judge", metavar="TASK", help="decide each episode's success by this task: a .toml file or a built-in one")
    add("--both-hands", action="store_true", help="one state for both hands")
    add(
        "--camera",
        action="append",
        type=str.lower,
        metavar="NAME",
        help="head, front, wrist, one of the scene's, or none; repeatable (default: head and wrist)",
    )
    add("--cameras-from", metavar="SCENE", help="a scene file whose cameras --camera may name")
    add("--size", type=picture_size, metavar="WxH", help="the videos' pixels (default: 320x240)")
    add("--seed", type=int, metavar="N", help="vary the lights and colours of each episode")
    add_jobs(parser, default=-1)


def run(arguments: argparse.Namespace) -> int:
    from sim.export.collection import Collection
    from sim.export.folder import new_files
    from sim.record.reader import Recording

    choices, recordings, names, status = _choices(arguments), [], [], 0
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
    collection = Collection(recordings, choices, names)
    with new_files(arguments.out) as folder:
        if arguments.to == "lerobot":
            from sim.export.lerobot import check

            check(collection, folder)
        if choices.robot:
            from sim.export.retargeted import retarget_all

            status |= not retarget_all(collection, choices.robot)
        importlib.import_module(f"sim.export.{arguments.to}").export(collection, folder)
    count = len(collection.entries)
    print(f"{arguments.out}: {count} recording{'s' * (count != 1)}, {collection.seconds:.1f} s")
    if not arguments.identify:
        for pseudonym, name in collection.pseudonyms.items():
            print(f"{pseudonym} is {name!r}; the export does not say so", file=sys.stderr)
        for line in collection.texts.report():
            print(line, file=sys.stderr)
    return status or int(any(recording.damaged for recording in recordings))


def _choices(arguments: argparse.Namespace) -> "Choices":
    from sim.export.collection import Choices
    from sim.world.scene_file import load_cameras

    for option in ("robot", "judge", "camera", "cameras_from", "size", "seed") if arguments.to != "lerobot" else ():
        if getattr(arguments, option) is not None:
            raise InputError(f"--{option.replace('_', '-')} is only for --to lerobot; leave it out")
    if any(side % 2 for side in arguments.size or ()):
        raise InputError("--size: a video needs an even width and height; give one such as 320x240")
    return Choices(
        exclude=arguments.exclude,
        identify=arguments.identify,
        discarded=arguments.discarded,
        both_hands=arguments.both_hands,
        licence=arguments.licence,
        credits=arguments.credit,
        keep=arguments.keep,
        keep_texts=arguments.keep_texts,
        cameras=[name for name in arguments.camera or DEFAULT_CAMERAS if name != "none"],
        more_cameras=load_cameras(arguments.cameras_from) if arguments.cameras_from else (),
        size=arguments.size or Choices.size,
        seed=arguments.seed,
        robot=_robot_file(arguments),
        jobs=arguments.jobs,
        judge=arguments.judge or "",
    )


def _robot_file(arguments: argparse.Namespace) -> Path | None:
    if not arguments.robot:
        return None
    if arguments.both_hands:
        raise InputError("a robot takes the place of one hand; leave out --both-hands")
    from sim.robot.model import load_robot

    return load_robot(arguments.robot).path
