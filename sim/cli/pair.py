"""Pair this PC with a glove.

It takes the line that `glove-pi pair` prints on the Pi.
"""

import argparse
import sys

ANSWER_S = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "line",
        nargs="*",
        metavar="LINE",
        help="leave it out to be asked for it, which keeps it out of the shell's history",
    )


def run(arguments: argparse.Namespace) -> int:
    import getpass
    import time

    from glove_pi.client import GloveClient
    from glove_pi.name_lookup import LOOK_UP_S
    from glove_pi.pairing import parse_line, save_pairing

    line = " ".join(arguments.line)
    if not line:
        line = getpass.getpass("Paste the line from `glove-pi pair`: ") if sys.stdin.isatty() else sys.stdin.read(4096)
    pairing = parse_line(line)
    path = save_pairing(pairing)
    print(f"Paired with {pairing!r}. Its keys are in {path}.")
    with GloveClient.connect(pairing) as glove:
        end = time.perf_counter() + LOOK_UP_S
        while glove.looking_up and time.perf_counter() < end:
            time.sleep(0.01)
        end = time.perf_counter() + ANSWER_S
        while not glove.connected and time.perf_counter() < end:
            glove.poll()
            time.sleep(0.01)
        print("It answers. Next, run `glovesim calibrate`." if glove.connected else f"For now, {glove.problem}.")
    return 0
