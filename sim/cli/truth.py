"""Record images of a hand with ground truth, for vision research.

Each has depth, a part mask, joint angles, keypoints and camera matrices.
"""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from sim.cli.batch import is_recording
from sim.cli.render import picture_size
from sim.errors import InputError

if TYPE_CHECKING:
    from sim.view.stage.cameras import Viewpoint

DISTANCES_M = (0.1, 6.0)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("animation", metavar="ANIMATION", help="an animation's file or name, a pose's name, or an .npz clip")
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to write into; nothing in it is replaced")
    add(
        "--camera",
        action="append",
        type=str.lower,
        metavar="NAME",
        help="a corner, from front-top-left to back-bottom-right, or movable; repeatable (default: all nine)",
    )
    add("--azimuth", type=float, metavar="DEG", help="of the movable camera: 0 is in front, 90 on the right")
    add("--elevation", type=float, metavar="DEG", help="of the movable camera: 0 is level, 90 above")
    add("--distance", type=float, metavar="M", help="of the movable camera (default: where the whole motion fits)")
    add("--follow", action="store_true", help="move the cameras with the hand, so that it always fills the picture")
    add("--size", type=picture_size, default=(640, 480), metavar="WxH", help="pixels (default: 640x480)")
    add("--style", type=str.lower, default="shaded", metavar="NAME", help="shaded (default), coloured or wireframe")
    add("--background", metavar="COLOUR|FILE", help="such as white, '#204060' or room.jpg (default: dark grey)")
    add("--quick", action="store_true", help="hard shadows and no anti-aliasing, for speed where there is no GPU")
    add("--fps", type=float, help="frames a second (default: the animation's own)")
    add("--side", type=str.lower, choices=("left", "right"), help="which hand (default: the animation's own)")
    add("--length", type=float, metavar="M", help="of the hand, from the wrist to the middle fingertip")
    add("--thickness", type=float, metavar="X", help="of the flesh: 0.75 is thin, 1 typical and 1.3 thick")


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from sim.apps.truth.dataset import PictureSettings, truth_writer
    from sim.apps.truth.footage import open_motion
    from sim.view.image import offscreen_context
    from sim.view.stage.background import GREY, parse_background
    from sim.view.stage.cameras import CAMERAS, MOVABLE
    from sim.view.stage.stage import Stage

    _check(arguments)
    background = GREY if arguments.background is None else parse_background(arguments.background)
    changes = {name: value for name in ("fps", "side", "length", "thickness") if (value := getattr(arguments, name))}
    motion = open_motion(arguments.animation, **changes)
    box_of, context = motion.boxes(arguments.follow), offscreen_context()
    try:
        settings = PictureSettings(motion.fps, arguments.size, arguments.style, background)
        with truth_writer(arguments.out, Stage(context, arguments.quick), settings) as writer:
            for hand in tqdm(motion.hands(), total=motion.frames, unit="frame", disable=None, leave=False):
                chosen = {}
                if hand:
                    viewpoints = box_of(hand).viewpoints()
                    viewpoints[MOVABLE] = _moved(viewpoints[MOVABLE], arguments)
                    chosen = {name: viewpoints[name] for name in arguments.camera or CAMERAS}
                writer.add(hand, chosen)
    finally:
        context.release()
    print(arguments.out)
    return 0


def _check(arguments: argparse.Namespace) -> None:
    from sim.files.settings import unknown
    from sim.studio.animation import FRAME_RATES, LENGTHS_M, THICKNESSES
    from sim.view.stage.cameras import CAMERAS, MOVABLE
    from sim.view.stage.stage import STYLES

    if is_recording(arguments.animation):
        raise InputError(f"{arguments.animation}: truth does not read recordings; give it to `glovesim cameras`")
    cameras = arguments.camera or CAMERAS
    for what, names, choices in (("camera", cameras, CAMERAS), ("style", [arguments.style], STYLES)):
        for name in names:
            if name not in choices:
                raise InputError(unknown(what, name, list(choices)))
    placing = {"azimuth": (-360, 360), "elevation": (-90, 90), "distance": DISTANCES_M}
    for name, (low, high) in (placing | {"fps": FRAME_RATES, "length": LENGTHS_M, "thickness": THICKNESSES}).items():
        if (value := getattr(arguments, name)) is None:
            continue
        if not low <= value <= high:
            raise InputError(f"--{name} is {value:g}; give {low:g} to {high:g}")
        if name in placing and MOVABLE not in cameras:
            raise InputError(f"--{name} places the movable camera, which is not chosen; add --camera {MOVABLE}")


def _moved(start: "Viewpoint", arguments: argparse.Namespace) -> "Viewpoint":
    azimuth, elevation = math.radians(arguments.azimuth or 0), math.radians(arguments.elevation or 0)
    return start._replace(azimuth=azimuth, elevation=elevation, distance=arguments.distance or start.distance)
