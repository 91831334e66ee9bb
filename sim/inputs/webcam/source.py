"""A camera or a video as an input."""

import os
import time as clock
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim.errors import InputError
from sim.files.options import ANY_TEXT, read_options
from sim.frame import TICK_HZ, Calibrate, HandSample, Rezero, Sample, Status
from sim.hand import MIDDLE_KNUCKLE
from sim.hand.interpolation import blend_hands
from sim.hand.shape import Side
from sim.inputs.source import Source
from sim.inputs.webcam.messages import RANGES, CameraSetup, Detection
from sim.inputs.webcam.workspace import CameraWorkspace, upright
from sim.participant import StatusFilter, drained, handles
from sim.runtime.link import Link, wait_for
from sim.world.scene import Scene, Table

NAME = "webcam"
CRASH = "the hand tracker has crashed; start again"
HOLD_UP = "Hold an open hand up to the camera for a second, about half a metre from it"
HOLD_UP_S = 1.0
LONGEST_INTERVAL_S = 0.25  # after this long with no picture, the hands count as unseen
SILENCE_S = 3.0
MOST_WAITING = 30  # pictures, while no session polls
POOR_LIGHT_S = 1.0  # a camera's first pictures are dark, until it has set its exposure


class Preview(NamedTuple):
    """What the window shows of a webcam. It is no part of a `Frame`, so that nothing can record it."""

    picture: np.ndarray  # (height, width, 3) bytes of RGB
    pixels: tuple[np.ndarray, ...]  # (21, 2) for each hand
    reach: np.ndarray | None  # see `CameraWorkspace.reach`


class WebcamSource(Source):
    """`link` leads to `process.watch`. Between pictures, each hand glides to where the newest one shows it."""

    def __init__(self, link: Link, setup: CameraSetup) -> None:
        self.preview: Preview | None = None
        self._link, self._setup = link, setup
        self._table = Table()
        self._workspace: CameraWorkspace | None = None
        self._held_up: list[tuple[float, np.ndarray]] = []  # when and where
        self._glides: dict[Side, tuple[np.ndarray, np.ndarray]] = {}  # from and to
        self._hands: dict[Side, np.ndarray] = {}
        self._intervals = deque([1 / 30], maxlen=15)
        self._last: Detection | None = None
        self._heard: float | None = None  # this and the next two are on the session's clock
        self._taken = self._faultless = 0.0
        self._status = StatusFilter(Status(NAME))

    def enter_scene(self, scene: Scene) -> None:
        self._table = scene.table

    def poll(self, time: float) -> Sequence[Sample]:
        if self._heard is None:
            self._link.send(True)
            self._heard = self._faultless = time
        for detection in drained(self._link.inbox):
            self._see(time, detection)
        samples: list[Sample] = []
        if time - self._heard > LONGEST_INTERVAL_S:
            self._glides = {}
        interval = sum(self._intervals) / len(self._intervals)
        share = min((max(time - self._heard, 0.0) + 1 / TICK_HZ) / interval, 1.0)
        self._hands = {side: blend_hands(*ends, share) for side, ends in self._glides.items()}
        samples += [HandSample(self._taken - (1 - share) * interval, *hand) for hand in self._hands.items()]
        return samples + self._status.changes(self._status_at(time, time - self._heard, interval))

    @handles(Rezero, Calibrate)
    def _begin_again(self, _: object) -> None:
        self._workspace, self._glides, self._held_up = None, {}, []

    def settings(self) -> dict[str, Any]:
        return {"input": NAME, **self._setup._asdict()}

    def close(self) -> None:
        self._link.close()

    def _see(self, time: float, detection: Detection) -> None:
        if self._last:
            self._intervals.append(min(max(detection.time - self._last.time, 1 / TICK_HZ), LONGEST_INTERVAL_S))
        self._last, self._heard = detection, time
        self._taken = time - max(clock.perf_counter() - detection.time, 0.0)
        if not detection.fault:
            self._faultless = time
        if detection.picture is None:
            self.preview, self._glides = None, {}
            return
        hands = {side: upright(joints, self._setup) for side, joints in detection.hands.items()}
        places = [joints[MIDDLE_KNUCKLE, :3] for joints in hands.values()]
        if not self._workspace:
            self._wait_for_hand(detection.time, places, detection.picture.shape[1] / detection.picture.shape[0])
        if self._workspace:
            if places:
                self._workspace.slide(places, self._intervals[-1])
            ends = {side: self._workspace.on_table(joints) for side, joints in hands.items()}
            self._glides = {side: (self._hands.get(side, end), end) for side, end in ends.items()}
        self.preview = Preview(detection.picture, detection.pixels, self._workspace.reach if self._workspace else None)

    def _wait_for_hand(self, taken: float, places: list[np.ndarray], aspect: float) -> None:
        if self._held_up and not places and taken - self._held_up[-1][0] > LONGEST_INTERVAL_S:
            self._held_up = []
        self._held_up += [(taken, place) for place in places]
        if places and taken - self._held_up[0][0] >= HOLD_UP_S:
            start = np.median([place for _, place in self._held_up[len(self._held_up) // 2 :]], axis=0)
            self._workspace = CameraWorkspace(self._setup, self._table, start, aspect)

    def _status_at(self, time: float, silent_s: float, interval: float) -> Status:
        if self._link.ended.is_set() and not self._link.inbox:
            error = self._link.error
            return Status(NAME, faults=(str(error),)) if error else Status(NAME, prompt="The video has ended")
        if self._last and self._last.fault and time - self._faultless > POOR_LIGHT_S:
            return Status(NAME, faults=(self._last.fault,))
        if silent_s > SILENCE_S:
            return Status(NAME, faults=("the camera sends no pictures; unplug it and plug it in again",))
        if not self._workspace:
            return Status(NAME, "waiting for a hand", HOLD_UP)
        rate = 5 * round(1 / interval / 5)  # in steps, since each change is recorded
        return Status(NAME, f"sees {' and '.join(sorted(self._glides)) or 'no'} hand; about {rate} pictures a second")


def open_webcam(text: str) -> WebcamSource:
    """`text` has a camera's number or a video's path, then any of `fov=`, `tilt=` and `hand=`, between commas."""
    parts = text.split(",")
    count = next((n for n in range(len(parts), 0, -1) if os.path.isfile(",".join(parts[:n]))), 0)  # noqa: PTH113
    words, values = read_options("--input webcam", ",".join(parts[count:]), dict.fromkeys(RANGES, ANY_TEXT), None)
    first, *others = [",".join(parts[:count])] * (count > 0) + words or ["0"]
    if others:
        raise InputError("--input webcam: give one camera's number or one video, as in webcam:1,fov=78")
    place = int(first) if first.isdecimal() and len(first) <= 3 else Path(os.path.expanduser(first))  # noqa: PTH111
    setup = CameraSetup.typed("--input webcam", values)
    inbox = deque[Detection](maxlen=MOST_WAITING)
    link = Link("sim.inputs.webcam.process:watch", place, setup, crash=CRASH, receive=inbox.append)
    link.inbox = inbox
    try:
        wait_for(link.answered)
        if not drained(link.inbox):
            raise link.error or InputError(CRASH)
        blend_hands(np.ones((21, 7)), np.ones((21, 7)), 0.0)  # so that no tick has to compile it
    except BaseException:
        link.close()
        raise
    return WebcamSource(link, setup)
