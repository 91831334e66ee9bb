"""The `tapes` input: live tapes, files or the emulator."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.avatar.emulated_tapes import RATE_HZ, Wearer
from sim.avatar.limbs import DEFAULT_METHOD, METHODS
from sim.avatar.limbs.placement import hang
from sim.avatar.limbs.samples import measure, mount, sensors_of
from sim.avatar.limbs.torso import SHOULDER_HEIGHT_M
from sim.avatar.tape import TapeError, align, mend
from sim.errors import InputError, errors_about
from sim.files.options import ANY_TEXT, read_options
from sim.frame import LIMBS, TICK_HZ, Calibrate, LimbFit, LimbName, Sample, StartRecording, Status, TapeSample
from sim.inputs.source import Source
from sim.inputs.tapes.sequence import joined, read_take
from sim.participant import drained, handles
from sim.runtime.link import Link
from sim.world.limbs import LimbColliders

DEFAULT_PORT = 5570
EMULATED_NOISE_RAD = 0.001
NAME = "tapes"


class LimbTrack(NamedTuple):
    """One limb's readings, ready to play."""

    fit: LimbFit
    times: np.ndarray
    sensors: Sequence[np.ndarray]
    mounts: Sequence[np.ndarray]  # `tape_to_torso` at each


class PlayedTapes(Source):
    """With no `period_s` to repeat in, each limb stays in its last pose."""

    def __init__(self, tracks: Sequence[LimbTrack], period_s: float = np.inf) -> None:
        self._tracks, self._period_s = tracks, period_s
        self._fits: list[LimbFit] = [track.fit for track in tracks]
        self._reading = -1

    def poll(self, time: float) -> Sequence[Sample]:
        reading = int(time * RATE_HZ + 1e-6)
        if reading == self._reading and not self._fits:
            return ()
        samples: list[Sample] = [*self._fits]
        self._fits, self._reading = [], reading
        for fit, times, sensors, mounts in self._tracks:
            row = int(times.searchsorted((reading / RATE_HZ + 1e-4) % self._period_s)) - 1
            samples.append(TapeSample(time, fit.limb, sensors[row], mounts[row]))
        return samples

    @handles(StartRecording)
    def _send_fits_again(self, _: StartRecording) -> None:
        self._fits = [track.fit for track in self._tracks]

    def settings(self) -> dict[str, Any]:
        return {"input": "tapes", "from": "files" if self._period_s == np.inf else "emulator"}


def open_tapes(text: str = "") -> Source:
    """`text` is parts between commas: `emulator`, `LIMB=FILE` for each limb, or `port=N`; and `method=NAME`."""
    keys: dict[str, Any] = {"port": ANY_TEXT, "method": list(METHODS), **dict.fromkeys(LIMBS, ANY_TEXT)}
    words, options = read_options("--input tapes", text, keys, ["emulator"], "; a file goes as right_arm=FILE")
    method, port, emulated = options.pop("method", DEFAULT_METHOD), options.pop("port", None), bool(words)
    if emulated + bool(options) + (port is not None) > 1:
        raise InputError("--input tapes: give only one of the emulator, files and a port")
    if port is not None and not (port.isdecimal() and len(port) < 6 and 0 < int(port) < 2**16):
        raise InputError(f"--input tapes: port={port} is no port on this computer; give a number from 1 to 65535")
    _warm_up()
    if emulated:
        return PlayedTapes(emulated_tracks(method), Wearer.PERIOD_S)
    if options:
        return PlayedTapes([_file_track(name, options[name], method) for name in LIMBS if name in options])
    return StreamedTapes(int(port or DEFAULT_PORT), method)


def emulated_tracks(method: str, limbs: Sequence[LimbName] = LIMBS) -> list[LimbTrack]:
    wearer, times, tracks = Wearer(EMULATED_NOISE_RAD), np.arange(round(Wearer.PERIOD_S * RATE_HZ)) / RATE_HZ, []
    for name in limbs:
        readings = [wearer.read_limb(LIMBS.index(name), time) for time in times]
        alignment = align(readings[0].tape)
        tapes = [mend(reading.tape, alignment) for reading in readings]
        mounts = [np.r_[reading.base_in_torso - (0, 0, SHOULDER_HEIGHT_M), 0, 0, 0, 1] for reading in readings]
        tracks.append(LimbTrack(measure(name, method, tapes)[0], times, [sensors_of(tape) for tape in tapes], mounts))
    return tracks


def _file_track(name: LimbName, path: str, method: str) -> LimbTrack:
    tapes, times = joined([read_take(path)])
    with errors_about(path, TapeError):
        fit, limb = measure(name, method, tapes)
    return LimbTrack(fit, times, [sensors_of(tape) for tape in tapes], [mount(fit, limb, tapes[0])] * len(tapes))


def _warm_up() -> None:
    """Load the loops that the tick will need, since the first call of each takes many ticks."""
    still, radii = np.array([0, 0, 0, 0, 0, 0, 1.0]), np.ones(2)
    sensors = still[None].astype("f4")
    fit = LimbFit(LIMBS[0], DEFAULT_METHOD, sensors[None], np.zeros((2, 4), "f4"), radii)
    LimbColliders(1, 1 / TICK_HZ).move(0, hang(fit, TapeSample(0.0, fit.limb, sensors, still), still).axis, radii)


class StreamedTapes(Source):
    """Live tapes. Another process reads, mends and measures them, so the tick only collects its samples."""

    def __init__(self, port: int, method: str) -> None:
        self._fits: dict[LimbName, LimbFit] = {}
        self._arrived, self._to_measure = deque[Sample](), True
        self._link = Link(
            "sim.inputs.tapes.listener:listen",
            port,
            method,
            crash="the tapes' reader has crashed; start the session again",
            receive=self._arrived.extend,
            on_end=lambda error: self._arrived.append(Status(NAME, faults=(str(error),))),
        )

    def poll(self, time: float) -> Sequence[Sample]:
        if self._to_measure:
            self._to_measure = False
            self._link.send("measure")
        samples, newest = list[Sample](), {}
        for sample in drained(self._arrived):
            if type(sample) is TapeSample:
                newest[sample.limb] = sample._replace(time=time)
                continue
            if type(sample) is LimbFit:
                self._fits[sample.limb] = sample
            samples.append(sample)
        return [*samples, *newest.values()]

    def settings(self) -> dict[str, Any]:
        return {"input": NAME, "from": "stream"}

    def close(self) -> None:
        self._link.close()

    @handles(StartRecording)
    def _send_fits_again(self, _: StartRecording) -> None:
        self._arrived.extendleft(self._fits.values())

    @handles(Calibrate)
    def _measure_again(self, _: Calibrate) -> None:
        self._to_measure = True
