"""Draw a clip or a recording as a picture or a video.

It needs no display.
"""

import argparse
import re
from pathlib import Path

from sim.cli.session_options import add_grasp
from sim.errors import InputError

SMALLEST, LARGEST = 16, 4096  # pixels a side


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="X.png|X.mp4", help="the file to write")
    parser.add_argument(
        "--time",
        type=float,
        metavar="S",
        help="the moment of a picture (default: the height of the grasp), or the start of a video (default: 0)",
    )
    parser.add_argument(
        "--size", type=picture_size, default=(1280, 720), metavar="WxH", help="pixels (default: 1280x720)"
    )
    parser.add_argument(
        "--overlay",
        action="append",
        default=[],
        type=str.lower,
        metavar="NAME",
        help="also draw cylinders, contacts, forces, shapes, motors or trails; repeatable",
    )
    parser.add_argument("--quick", action="store_true", help="draw more plainly, for speed where there is no GPU")
    parser.add_argument("--overwrite", action="store_true", help="replace the file if there is one")


def add_file(parser: argparse.ArgumentParser) -> None:
    """What `open_frames` takes."""
    parser.add_argument(
        "file",
        metavar="FILE",
        help="a recording, a clip, a robot's motion, or a Leap or controller .json log",
    )
    add_grasp(parser)
    parser.set_defaults(grasp=None)  # a controller's log has its own


def run(arguments: argparse.Namespace) -> int:
    from sim.cli.frame_file import open_frames
    from sim.files.settings import unknown
    from sim.files.whole_file import whole_file
    from sim.view.film import Look, write_picture, write_video
    from sim.view.overlays import OVERLAYS, TRAIL_S

    out, size = arguments.out, arguments.size
    write = {".png": write_picture, ".mp4": write_video}.get(out.suffix.lower())
    if write is None:
        raise InputError(f"{out}: not a format that render writes; end the name in .png or .mp4")
    if write is write_video and (size[0] % 2 or size[1] % 2):
        raise InputError(f"{out}: video players need an even width and height; change --size")
    for name in arguments.overlay:
        if name not in OVERLAYS:
            raise InputError(unknown("overlay", name, list(OVERLAYS)))
    file = open_frames(arguments.file, arguments.grasp, (arguments.time or 0.0) - TRAIL_S)
    time = None if arguments.time is None else file.checked(arguments.time, "--time") - file.skipped
    with whole_file(out, arguments.overwrite) as stream:
        write(stream, file.scene, file.play, time, Look(size, frozenset(arguments.overlay), arguments.quick))
    print(out)
    return 0


def picture_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,5})[xX×](\d{1,5})", text.strip())
    if not match or not all(SMALLEST <= int(side) <= LARGEST for side in match.groups()):
        raise argparse.ArgumentTypeError(f"give a width and height from {SMALLEST} to {LARGEST}, such as 1920x1080")
    return int(match[1]), int(match[2])
