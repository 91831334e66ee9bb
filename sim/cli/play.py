"""Watch a recording or a robot's motion, and scrub through it."""

import argparse
import tempfile
from pathlib import Path

from sim.cli.session_options import add_browser, chosen_serving, has_display
from sim.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recording", metavar="RECORDING", help="an .mcap file made with --record, or an .npz from glovesim retarget"
    )
    parser.add_argument("--time", type=float, metavar="S", help="open paused at this moment (default: play it all)")
    add_browser(parser)


def run(arguments: argparse.Namespace) -> int:
    from sim.record.reader import Recording

    recording, start = Recording(_as_recording(arguments.recording)), arguments.time or 0.0
    if not 0 <= start <= round(recording.duration, 2):
        raise InputError(
            f"{arguments.recording}: it has no moment {start:g} s; give --time up to {recording.duration:.2f}"
        )
    if serving := chosen_serving(arguments):
        from sim.view.browser import player

        player.play(recording, serving, start, playing=arguments.time is None)
        return 0
    if not has_display():
        raise InputError("there is no display to play it on; add --lan, or draw a video with `glovesim render`")
    from sim.view.window.player import play

    play(recording, start, playing=arguments.time is None)
    return 0


def _as_recording(path: str) -> str:
    """A robot's motion is simulated first, into a file that goes when this process does."""
    from sim.robot.motion import is_motion, load_motion

    if not is_motion(path):
        return path
    from sim.frame import StartRecording
    from sim.runtime.scratch import scratch_folder
    from sim.session.replay_clip import play_motion

    recorded = str(Path(tempfile.mkdtemp(dir=scratch_folder()), f"{Path(path).stem}.mcap"))
    play_motion(load_motion(path), record=StartRecording(recorded))
    return recorded
