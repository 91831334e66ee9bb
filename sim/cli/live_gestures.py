"""`glovesim gestures learn` and `recognise` with `--input`: from a live glove, with no scene."""

import argparse
import json
import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from sim.cli.session_options import open_inputs
from sim.errors import InputError
from sim.gestures.examples import checked_example
from sim.gestures.library import Example, add_examples, checked_name, editing
from sim.gestures.recogniser import Recogniser
from sim.gestures.signal import Signal
from sim.gestures.spotter import Spotter
from sim.hand.shape import SIDES, Side
from sim.inputs.glove.demonstration import Demonstration
from sim.inputs.glove.palm_signals import PalmSignals
from sim.inputs.source import listener

SILENT_S = 5.0
PERSON_S = 60.0  # to make a gesture


def learn(arguments: argparse.Namespace) -> int:
    """Each example is saved as soon as it has been shown, by whichever hand moves."""
    if not arguments.name or arguments.times < 1:
        raise InputError("with --input, give the gesture's --name, and --times of 1 or more")
    name = checked_name(arguments.name)
    with editing(arguments.library):  # so that a damaged library is found before anybody has waved
        pass
    with _listening(arguments.input, math.inf, needs_calibration=True) as heard:
        for number in range(1, arguments.times + 1):
            side, signal = _shown(heard, f"Make the gesture {name} ({number} of {arguments.times}), then keep still.")
            add_examples(arguments.library, [checked_example(Example(name, signal))])
            seconds = round(float(signal.times[-1] - signal.times[0]), 2)
            found = {"side": side, "gestures": [name], "seconds": seconds}
            print(json.dumps(found) if arguments.json else f"{side} hand: {name}, {seconds:.1f} s", flush=True)
    return 0


def recognise(arguments: argparse.Namespace, recogniser: Recogniser) -> int:
    """Bound actions are for sessions, so nothing is done here."""
    spotters = {side: Spotter(recogniser) for side in SIDES}
    with _listening(arguments.input, arguments.seconds) as heard:
        print(f"Listening for {', '.join(recogniser.library.names)}. Ctrl-C stops.", file=sys.stderr)
        for side, signal in heard:
            for found in spotters[side].feed(signal):
                numbers = {name: round(getattr(found, name), 4) for name in ("start", "end", "distance")}
                line = json.dumps({"side": side, "gesture": found.gesture} | numbers)
                print(line if arguments.json else f"{found.end:7.2f} s  {side} hand: {found.gesture}", flush=True)
    return 0


def _shown(heard: Iterator[tuple[Side, Signal]], prompt: str) -> tuple[Side, Signal]:
    hands, deadline = {side: Demonstration() for side in SIDES}, math.inf
    print("Keep the hand still.", file=sys.stderr)
    for side, signal in heard:
        if shown := hands[side].feed(signal):
            return side, shown
        if prompt and hands[side].ready:
            print(prompt, file=sys.stderr)
            prompt = ""
        deadline = min(deadline, signal.times[-1] + PERSON_S)
        if signal.times[-1] > deadline:
            break
    raise InputError(f"no gesture came in {PERSON_S:g} s; keep the hand still for a second, then move it briskly")


@contextmanager
def _listening(given: str, seconds: float, needs_calibration: bool = False) -> Iterator[Iterator[tuple[Side, Signal]]]:
    (source,) = open_inputs([given])

    def heard(palms: PalmSignals) -> Iterator[tuple[Side, Signal]]:
        last = time.monotonic()
        for samples in listener(source)(seconds):
            now = time.monotonic()
            for side, signal in palms.among(samples):
                if needs_calibration and not palms.mount(side):  # the example would not match afterwards
                    raise InputError(f"the {side} glove is not calibrated; run `glovesim calibrate`, and then teach")
                yield side, signal
                last = time.monotonic()
            if now - last > SILENT_S:
                raise InputError(palms.why_silent())

    with closing(source):
        yield heard(PalmSignals([source]))
