"""A Leap that is plugged in."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import msgspec

from glove_pi.doctor import Finding
from sim.frame import Frame, HeadSample, Sample, Status
from sim.inputs.leap.frames import LeapFrame, LeapHands
from sim.inputs.leap.mount import LEAP_TO_HEAD, ON_DESK, FrameClock, Mounting
from sim.inputs.leap.service import NO_SERVICE, OPENING_S, Service
from sim.inputs.source import Source, listener
from sim.participant import StatusFilter

SILENCE_S = 1.0  # the service sends frames even with no hand in them


class LiveLeap(Source):
    """`mount` is `desk`, `head`, or empty to guess. `delay` is the least time from camera to session, in seconds."""

    def __init__(self, port: int, mount: str, delay: float) -> None:
        self.frames = 0
        self._told = StatusFilter(Status("leap"))
        self._service, self._hands = Service(port), LeapHands()
        self._decode = msgspec.json.Decoder(LeapFrame).decode
        self._mounting, self._clock = Mounting(mount), FrameClock(delay)
        self._heard = 0.0
        self._seen: list[str] = []

    def poll(self, time: float) -> Sequence[Sample]:
        samples: list[Sample] = []
        self._service.on_head = self._mounting.mount == "head"
        self._service.poll(time)
        if frame := self._newest():
            self._mounting.note_hands(frame)
            seen_at = self._clock.seen_at(time, frame)
            hands = self._hands.samples(seen_at, frame, self._mounting.leap_to_world(seen_at))
            self.frames, self._heard, self._seen = self.frames + 1, time, sorted(hand.side for hand in hands)
            samples += hands
        elif not self._service.connected:
            self._heard = time
        return samples + self._told.changes(self._status(time))

    def take(self, frame: Frame) -> None:
        for sample in frame.samples:
            if type(sample) is HeadSample:
                self._mounting.note_head(sample)

    def settings(self) -> dict[str, Any]:
        return {
            "input": "leap",
            "mount": self._mounting.mount,
            "leap_to_head": [*LEAP_TO_HEAD[0], *LEAP_TO_HEAD[1]],
            "leap_to_world_on_desk": [*ON_DESK[0], *ON_DESK[1]],
            "delay": self._clock.delay,
        }

    def close(self) -> None:
        self._service.close()

    def _newest(self) -> LeapFrame | None:
        message = self._service.message
        try:
            return self._decode(message) if message else None
        except (ValueError, msgspec.DecodeError, RecursionError):  # the greeting and device events are not frames
            return None

    def _status(self, time: float) -> Status:
        if self._service.connected is False:
            return Status("leap", faults=(NO_SERVICE.format(self._service.port),))
        if time - self._heard > SILENCE_S:
            return Status("leap", faults=("the service sends no frames; plug the Leap in, and resume tracking",))
        seen = f"sees {' and '.join(self._seen) or 'no hand'}" if self.frames else "connecting"
        doubt = self._mounting.doubt()
        return Status("leap", f"{seen}; {self._mounting.description()}", faults=(doubt,) if doubt else ())


def examine(port: int) -> Finding:
    seconds, hands = OPENING_S + SILENCE_S, False
    with closing(LiveLeap(port, "desk", 0.0)) as leap:
        for sample in itertools.chain.from_iterable(listener(leap)(seconds)):
            if type(sample) is not Status:
                hands = True
            elif sample.faults:
                return Finding("FAULT", "Leap", sample.faults[0])
    if not leap.frames:
        return Finding("FAULT", "Leap", NO_SERVICE.format(port))
    if not hands:
        return Finding("note", "Leap", "it sends frames, but saw no hand; hold one in front of it")
    return Finding("ok", "Leap", f"it sees a hand; {leap.frames / seconds:.0f} frames a second were read")
