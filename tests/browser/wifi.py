"""A modelled network between the page and the session."""

import random
from collections import deque
from typing import NamedTuple

from sim.inputs.webxr.via import ClipOverWebXr


class Network(NamedTuple):
    """From the page to the session. Messages keep their order, as over TCP."""

    delay_s: float = 0.0
    jitter_s: float = 0.0  # each delay is up to this much shorter or longer
    stall_s: float = 0.0
    stall_every_s: float = 5.0
    first_stall_s: float = 0.0

    def arrival(self, sent, rng):
        arrives = sent + self.delay_s + rng.uniform(-self.jitter_s, self.jitter_s)
        return arrives + max(0.0, self.stall_s - (arrives - self.first_stall_s) % self.stall_every_s)


POOR_WIFI = Network(delay_s=0.04, jitter_s=0.02, stall_s=0.2)


class ClipOverNetwork(ClipOverWebXr):
    def __init__(self, clip, network, seed=0):
        super().__init__(clip)
        self._network, self._rng, self._on_the_way = network, random.Random(seed), deque()

    def reports(self, time):
        for report in super().reports(time):
            self._on_the_way.append((self._network.arrival(report.time, self._rng), report))
        while self._on_the_way and self._on_the_way[0][0] <= time:
            yield self._on_the_way.popleft()[1]
