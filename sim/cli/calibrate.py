"""Calibrate a glove for one person, in about 40 seconds.

A refused calibration keeps the old profile.
"""

import argparse
import contextlib
import functools
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sim.errors import InputError

if TYPE_CHECKING:
    from sim.hand.shape import HandShape

ASK_LENGTH = "Hand length, from the wrist's crease to the middle fingertip (such as 18.5cm): "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gloves", nargs="*", metavar="GLOVE", help="a paired glove's name (default: each in turn)")
    parser.add_argument("--input", metavar="NAME:TEXT", help="a flex, cyberglove or vrpn input, as for `glovesim run`")
    add_person(parser)
    parser.add_argument("--hand-length", metavar="LENGTH", help="wrist crease to middle fingertip, such as 18.5cm")
    parser.add_argument("--measurements", type=Path, metavar="FILE", help="bone lengths and knuckle positions (TOML)")
    parser.add_argument("--pace", type=_pace, default=1.0, help="2 gives twice as long for each step (default: 1)")
    parser.add_argument(
        "--jig", type=_angles, metavar="DEGREES", help="only fit a compensation, to a jig's angles such as 0,45,90,135"
    )


def add_person(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--person", default="default", metavar="NAME", help="whose profile (default: default)")


def run(arguments: argparse.Namespace) -> int:
    from sim.hand.shape import HandShape
    from sim.inputs.calibration.measurements import hand_length
    from sim.inputs.calibration.profile import load_profile, profile_path, save_profile
    from sim.inputs.glove import terminal
    from sim.inputs.glove.solver import Solving
    from sim.inputs.glove.source import connect, paired
    from sim.inputs.source import listener

    say = functools.partial(print, flush=True)
    length = None if arguments.hand_length is None else hand_length(arguments.hand_length)
    if arguments.input:
        return _calibrate_flex(arguments, length)
    asked = None
    for pairing in paired(arguments.gloves):
        path = profile_path(arguments.person, pairing.name)
        profile, own_length = load_profile(path), length
        is_calibrated = profile and profile.bone_to_sensor
        # A session's Calibrate button cannot ask, so it has stored the typical hand.
        is_unsized = profile and (profile.shape.lengths == HandShape.typical(profile.side).lengths).all()
        if length is None and not arguments.jig and (not is_calibrated or (is_unsized and sys.stdin.isatty())):
            own_length = asked = asked or _asked_length(path)  # the other glove may have measurements of its own
        with contextlib.closing(connect([pairing], arguments.person, Solving(pace=arguments.pace))) as source:
            glove, listen = source.gloves[0], listener(source)
            shape = terminal.answering(glove, listen).profile.shape
            if arguments.jig:
                save_profile(terminal.jig(glove, arguments.jig, listen, say, arguments.pace), path)
                say("To use it, run with --input glove:compensation=jig")
            else:
                terminal.guide(glove, _sized(shape, own_length, arguments.measurements), listen, say)
        say(f"Saved {path}")
    return 0


def _calibrate_flex(arguments: argparse.Namespace, length: float | None) -> int:
    from sim.inputs.calibration.profile import DEFAULT_PERSON
    from sim.inputs.flex import source
    from sim.inputs.flex.joint_angles import AngleModel
    from sim.inputs.source import listener

    kind, _, text = arguments.input.partition(":")
    if kind.lower() not in source.KINDS or arguments.gloves or arguments.jig:
        raise InputError(f"--input is for {', '.join(source.KINDS)}, with no GLOVE or --jig; an IMU glove needs none")
    text += "" if arguments.person == DEFAULT_PERSON else f",person={arguments.person}"
    with contextlib.closing(source.connect(kind.lower(), text)) as glove:
        if length is None and glove.profile is None:
            length = _asked_length(glove.path)
        glove.angle_model = AngleModel(_sized(glove.angle_model.shape, length, arguments.measurements))
        glove.pace = arguments.pace
        source.calibrate_in_terminal(glove, listener(glove), functools.partial(print, flush=True))
    print(f"Saved {glove.path}")
    return 0


def _asked_length(path: Path) -> float:
    from sim.inputs.calibration.measurements import hand_length

    if not sys.stdin.isatty():
        raise InputError(f"{path}: not calibrated yet; give the hand's length, as in --hand-length 18.5cm")
    print(ASK_LENGTH, end="", flush=True)
    return hand_length(sys.stdin.readline())


def _sized(shape: "HandShape", length: float | None, measurements: Path | None) -> "HandShape":
    from sim.inputs.calibration.measurements import measured

    shape = shape.typical(shape.side, length) if length else shape
    return measured(shape, measurements) if measurements else shape


def _pace(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0.1 <= float(text) <= 10:
            return float(text)
    raise argparse.ArgumentTypeError("give a number from 0.1 to 10")


def _angles(text: str) -> list[float]:
    with contextlib.suppress(ValueError):
        degrees = [float(part) for part in text.split(",")]
        if len(set(degrees)) >= 3 and all(-30 <= angle <= 170 for angle in degrees):
            return [math.radians(angle) for angle in degrees]
    raise argparse.ArgumentTypeError("give three or more different angles from -30 to 170, as in 0,45,90,135")
