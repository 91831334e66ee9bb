"""Write what cameras would have seen of a recording or a clip.

Each picture has depth, a mask of the objects and the hand's parts, and the camera's matrices. It needs no display.
"""

import argparse
import math
from pathlib import Path

from sim.cli.render import add_file, picture_size
from sim.errors import InputError

LEAD_UP_S = 2.0  # read before `--start`, for the head's last pose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_file(parser)
    add("--out", required=True, type=Path, metavar="DIR", help="the folder to write into; nothing in it is replaced")
    add(
        "--camera",
        action="append",
        type=str.lower,
        metavar="NAME",
        help="head, front, wrist, left_wrist, right_wrist, or one of the scene's; repeatable "
        "(default: the scene's, or else head and wrist)",
    )
    add("--cameras-from", metavar="SCENE", help="a scene file whose cameras are used, besides those of FILE's scene")
    add("--size", type=picture_size, default=(640, 480), metavar="WxH", help="pixels (default: 640x480)")
    add("--fps", type=float, default=30.0, metavar="N", help="frames a second, up to 120 (default: 30)")
    add("--start", type=float, default=0.0, metavar="S", help="the first moment (default: 0)")
    add("--end", type=float, default=math.inf, metavar="S", help="the last moment (default: the end)")
    add("--seed", type=int, metavar="N", help="vary the lights and colours (default: the scene's own)")
    add("--quick", action="store_true", help="plainer colour pictures, for speed where there is no GPU")


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from sim.apps.truth.cameras import numbered_frames, write_cameras
    from sim.cli.frame_file import open_frames
    from sim.frame import TICK_HZ
    from sim.view.camera_rig import CameraRig
    from sim.world.scene_file import load_cameras

    fps, seed, quick = arguments.fps, arguments.seed, arguments.quick
    if not 0 < fps <= TICK_HZ:
        raise InputError(f"--fps is {fps:g}; give more than 0, and at most the {TICK_HZ} that are simulated")
    if not arguments.start <= arguments.end:
        raise InputError(f"--end is {arguments.end:g}; give a moment after --start, which is {arguments.start:g}")
    more = load_cameras(arguments.cameras_from) if arguments.cameras_from else ()
    file = open_frames(arguments.file, arguments.grasp, arguments.start - LEAD_UP_S)
    start, end = file.checked(arguments.start, "--start"), min(arguments.end, file.seconds)
    names = arguments.camera or [camera.name for camera in more or file.scene.cameras] or ["head", "wrist"]
    options = {"more_cameras": more, "seed": seed, "antialias": not quick, "quick": quick}
    with CameraRig(file.scene, names, arguments.size, **options) as rig:
        numbered = numbered_frames(rig, ((own.time - file.start_time, own) for own in file.play()), fps, start, end)
        shown = tqdm(numbered, total=int((end - start) * fps) + 1, unit="frame", disable=None, leave=False)
        kept = (own for own in shown if not any(own[2].tick in ticks for ticks in file.discarded))
        write_cameras(arguments.out, rig, kept, {"fps": fps, "seed": seed, "quick": quick})
    print(arguments.out)
    return 0
