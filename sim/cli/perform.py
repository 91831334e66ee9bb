"""Move an avatar with gestures, live or into BVH, GLB or MP4.

The avatar goes from the start pose, through the poses that each gesture chooses, to the end pose.
"""

import argparse
import os
import sys
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sim.cli.batch import expand
from sim.cli.gestures import BUILT_IN, SUFFIXES, filled_library
from sim.cli.session_options import has_display, open_inputs
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.apps.live_hands import LiveHands
    from sim.avatar.motions import Motion, MotionLibrary
    from sim.avatar.performance import Frames
    from sim.gestures.library import Library


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gestures",
        nargs="*",
        metavar="GESTURE|FILE",
        help="wave, circle, lift, chop, punch, twist or one of your own; or a CSV of sensor signals to recognise",
    )
    for which in ("start", "end"):
        parser.add_argument(f"--{which}", default="stand", metavar="POSE", help=f"the {which} pose (default: stand)")
    parser.add_argument(
        "--library", type=Path, default=BUILT_IN, metavar="GESTURES", help="what to recognise (default: built-in)"
    )
    for kind in ("poses", "motions"):
        does = f"your own {kind} (default: in your settings folder)"
        parser.add_argument(f"--{kind}", type=Path, metavar="FILE", help=does)
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--input", action="append", metavar="NAME[:TEXT]", help="take live gestures from it: glove")
    group.add_argument("--out", type=Path, metavar="X.bvh|X.glb|X.mp4", help="write this instead of opening a window")
    group.add_argument("--list", action="store_true", help="print the poses and motions that there are")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if there is one")


def run(arguments: argparse.Namespace) -> int:
    from sim.avatar.motions import MotionLibrary, own_motions_path
    from sim.avatar.performance import Performance
    from sim.avatar.poses import body_poses
    from sim.export.performance import writer_for
    from sim.files.whole_file import whole_file
    from sim.rig.pose_library import own_poses_path

    for path in (arguments.poses, arguments.motions):
        if path and (arguments.out or arguments.list) and not path.exists():  # the window would start it
            raise InputError(f"{path}: there is no such file; check the path")
    poses = body_poses(arguments.poses or own_poses_path("body"))
    motions = MotionLibrary(arguments.motions or own_motions_path())
    if arguments.list:
        for group, members in poses.groups().items():
            print(f"poses, {group}: {', '.join(pose.name for pose in members)}")
        for motion in motions:
            print(f"motion {motion.name}: {', '.join(step.pose for step in motion.steps)}")
        return 0
    write = arguments.out and writer_for(arguments.out, mp4=_write_video)
    start, end = poses[arguments.start].name, poses[arguments.end].name
    library = filled_library(arguments.library)
    chosen, status = _chosen(arguments.gestures, motions, library)
    if status and not chosen:
        return status
    performance = Performance(poses, start, chosen, end)
    if write:
        with whole_file(arguments.out, arguments.overwrite) as stream:
            write(stream, performance.frames())
        print(arguments.out)
        return status
    if not has_display():
        raise InputError("there is no display for the window; give --out to write a file instead")
    from sim.apps.avatar.performer import Performer
    from sim.apps.avatar.window import show

    with _listening(arguments.input, library) if arguments.input else nullcontext() as live:
        show(Performer(poses, motions, start, end), library, live, chosen)
    return status


def _chosen(given: list[str], motions: "MotionLibrary", library: "Library") -> "tuple[list[Motion], int]":
    """The motions in order, and the exit status. A file that gives none is named and left out."""
    chosen, status = [], 0
    for word in given:
        if word in motions or not (os.path.lexists(word) or Path(word).suffix):
            chosen.append(motions[word])
            continue
        from sim.apps.avatar.signal_files import motions_in

        for path in expand([word], *SUFFIXES):
            try:
                found = motions_in(path, library, motions)
                print(f"{path}: {', '.join(motion.name for motion in found)}", file=sys.stderr)
                chosen += found
            except InputError as error:
                print(f"glovesim: {error}", file=sys.stderr)
                status = 1
    return chosen, status


def _listening(inputs: list[str], library: "Library") -> "LiveHands":
    from sim.apps.live_hands import LiveHands
    from sim.gestures.library import Library
    from sim.session.gesturing import Gesturing

    with ExitStack() as unstarted:
        sources = [unstarted.enter_context(closing(source)) for source in open_inputs(inputs)]
        gesturing = unstarted.enter_context(closing(Gesturing(Library(library.examples), sources)))  # with no actions
        live = LiveHands([*sources, gesturing])
        unstarted.pop_all()
    return live


def _write_video(stream: BinaryIO, frames: "Frames") -> None:
    from sim.apps.avatar.stage import write_video

    write_video(stream, frames)
