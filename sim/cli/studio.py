"""Pose and animate a hand in a window.

It can also record ground truth of the animation.
"""

import argparse
import os
from contextlib import nullcontext
from pathlib import Path

from sim.cli.session_options import has_display, open_inputs
from sim.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "animation",
        nargs="?",
        metavar="ANIMATION",
        help="a .toml file, new or old, or an example: count, pick-up, wave",
    )
    parser.add_argument(
        "--input", action="append", default=[], metavar="NAME[:TEXT]", help="a live hand to capture, such as glove"
    )
    parser.add_argument("--poses", type=Path, metavar="FILE", help="your own poses (default: in your settings folder)")


def run(arguments: argparse.Namespace) -> int:
    from sim.rig.pose_library import own_poses_path
    from sim.studio.document import Document
    from sim.studio.posture import hand_poses

    given = arguments.animation and os.path.expanduser(arguments.animation)  # noqa: PTH111
    is_new = given and given.lower().endswith(".toml") and not os.path.lexists(given)
    document = Document.new(Path(given)) if is_new else Document(given)
    library = hand_poses(arguments.poses or own_poses_path("hand"))
    if any(text.partition(":")[0].lower() == "mouse" for text in arguments.input):
        raise InputError("the mouse hand needs objects to point at; in the studio, the sliders do its work")
    if not has_display():
        raise InputError("there is no display for the studio; `glovesim truth` records an animation without one")
    from sim.apps.live_hands import LiveHands
    from sim.apps.studio.window import show

    with LiveHands(open_inputs(arguments.input)) if arguments.input else nullcontext() as live:
        show(document, library, live)
    return 0
