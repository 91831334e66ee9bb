"""From a file of sensor signals to the motions of the gestures in it."""

from statistics import mean

from sim.avatar.motions import Motion, MotionLibrary
from sim.errors import InputError, errors_about
from sim.gestures.library import Library
from sim.gestures.recogniser import Recogniser
from sim.gestures.signal import Signal
from sim.gestures.spotter import Spotter
from sim.gestures.table import read_signals


def motions_in(path: str, library: Library, motions: MotionLibrary) -> list[Motion]:
    recogniser = Recogniser(library)
    names = [name for example in read_signals(path) for name in _gestures(example.signal, recogniser)]
    with errors_about(path):
        if not names:
            raise InputError("no gesture in it was recognised; give the --library that it was taught to")
        return [motions.for_gesture(name) for name in names]


def _gestures(signal: Signal, recogniser: Recogniser) -> list[str]:
    """The signal as one gesture, unless it fits better as a stream of several."""
    whole, spotter = recogniser.recognise(signal), Spotter(recogniser)
    spotted = spotter.feed(signal) + spotter.finish()
    if whole.gesture and (len(spotted) < 2 or whole.distance < mean(one.distance for one in spotted)):
        return [whole.gesture]
    return [one.gesture for one in spotted]
