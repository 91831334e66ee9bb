"""A clip's hand as a page would report it, through JSON and a modelled network, on the session's clock."""

import random
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from sim.frame import Sample
from sim.inputs.clip_file import Clip
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Headset
from sim.inputs.webxr.source import WebXrSource
from sim.inputs.webxr.tracking import Tracking, keypoints_in_xr

HEADSET_HZ = 72  # the slowest that is usual


class Network(NamedTuple):
    """From the page to the session. Messages keep their order, as over TCP."""

    delay_s: float = 0.0
    jitter_s: float = 0.0  # each delay is up to this much shorter or longer
    stall_s: float = 0.0
    stall_every_s: float = 5.0
    first_stall_s: float = 0.0

    def arrival(self, sent: float, rng: random.Random) -> float:
        arrives = sent + self.delay_s + rng.uniform(-self.jitter_s, self.jitter_s)
        return arrives + max(0.0, self.stall_s - (arrives - self.first_stall_s) % self.stall_every_s)


POOR_WIFI = Network(delay_s=0.04, jitter_s=0.02, stall_s=0.2)


class ClipOverWebXr(WebXrSource):
    """Like `ClipSource`, it looks ahead only to the clip's next frame, to interpolate."""

    def __init__(self, clip: Clip, network: Network | None = None, seed: int = 0) -> None:
        self._page, self._clip, self._network, self._rng = Headset(), clip, network or Network(), random.Random(seed)
        self._sent, self._on_the_way = 0, deque[tuple[float, bytes]]()
        super().__init__(self._page)

    def poll(self, time: float) -> Sequence[Sample]:
        while (sent := self._sent / HEADSET_HZ) <= time:
            self._sent += 1
            message = msgspec.json.encode(report_of(self._clip, sent))
            self._on_the_way.append((self._network.arrival(sent, self._rng), message))
        while self._on_the_way and self._on_the_way[0][0] <= time:
            self._page.report(msgspec.json.decode(self._on_the_way.popleft()[1], type=Tracking))
        return super().poll(time)


def report_of(clip: Clip, time: float) -> Tracking:
    """After the clip's end, its last frame."""
    last = len(clip.keypoints) - 1
    frame, share = divmod(min(time * clip.fps, last), 1)
    keypoints, following = clip.keypoints[int(frame)], clip.keypoints[min(int(frame) + 1, last)]
    if not np.isfinite(keypoints).all():
        return Tracking(time)
    if np.isfinite(following).all():
        keypoints = keypoints + share * (following - keypoints)
    return Tracking(time, hands={clip.side: keypoints_in_xr(keypoints, np.array(ROOM_TO_WORLD))})
