"""Several gloves as one source, with the trackers shared out between them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from sim.frame import Command, Pulse, Sample
from sim.hand.shape import Side
from sim.inputs.glove.fingers import PALM_BIT
from sim.inputs.glove.glove import Glove, PalmStream
from sim.inputs.glove.solver import Solving
from sim.inputs.source import Source
from sim.inputs.steamvr.trackers import Tracked, Trackers
from sim.inputs.webxr.trackers import HeadsetTrackers
from sim.rig.rotations import Quat

MATCH_EVERY_S = 0.25
TURNED = math.radians(60)
SAME_TURN = math.radians(15)


class GloveSource(Source):
    """`trackers` is a line that says why, where there is no SteamVR. The hands then turn, but stay in one place."""

    def __init__(self, gloves: Sequence[Glove], trackers: Trackers | HeadsetTrackers | str, solving: Solving) -> None:
        self.gloves, self.trackers = gloves, trackers
        self._solving, self._matcher, self._matched = solving, TrackerMatcher(), math.nan

    def poll(self, time: float) -> Sequence[Sample]:
        serials = (glove.serial for glove in self.gloves)
        seen = {} if isinstance(self.trackers, str) else self.trackers.poll(time, serials)
        if not 0 <= time - self._matched < MATCH_EVERY_S:
            self._matched = time
            if isinstance(self.trackers, HeadsetTrackers):
                for glove in self.gloves:
                    glove.serial = glove.client.side
                    glove.tracker_fault = self.trackers.fault(glove.serial or "", time)
            else:
                self._matcher.match(self.gloves, self.trackers, seen)
        return [sample for glove in self.gloves for sample in glove.poll(time, seen)]

    def apply(self, command: Command) -> None:
        for glove in self.gloves:
            glove.apply(command)

    def feel(self, pulses: Sequence[Pulse]) -> None:
        for glove in self.gloves:
            glove.feel(pulses)

    def send_palms(self) -> None:
        """Give a `PalmSample` too from now on, for every read of a palm's accelerometer and gyroscope."""
        for glove in self.gloves:
            glove.palm = glove.palm or PalmStream()

    def palm_mount(self, side: Side) -> Quat | None:
        """The quaternion from the palm's frame to its chip's, once that hand's glove has been calibrated."""
        for profile in (glove.profile for glove in self.gloves):
            if profile and profile.side == side and profile.bone_to_sensor is not None:
                x, y, z, w = profile.bone_to_sensor[0]
                return x, y, z, w
        return None

    def settings(self) -> dict[str, Any]:
        """What `GloveSolver` needs to solve this source's raw samples again."""
        profiles = {glove.name: glove.profile for glove in self.gloves}
        return dict(msgspec.to_builtins({"input": "glove", "solving": self._solving, "profiles": profiles}))

    def close(self) -> None:
        for glove in self.gloves:
            glove.client.close()
        if not isinstance(self.trackers, str):
            self.trackers.close()


class TrackerMatcher:
    """A glove's tracker is the one in its profile, the only one there is, or the one that turns with it."""

    def __init__(self) -> None:
        # For each glove's name: how its palm, and each free tracker, were turned.
        self._before: dict[str, tuple[np.ndarray, dict[str, np.ndarray]]] = {}

    def match(self, gloves: Sequence[Glove], trackers: Trackers | str, seen: Mapping[str, Tracked]) -> None:
        """Set each glove's `serial`, and what it should say about its tracker."""
        known = {} if isinstance(trackers, str) else trackers.known
        present = [glove for glove in gloves if glove.solver]
        for glove in present:
            free = [serial for serial in known if all(serial != other.serial for other in gloves)]
            glove.tracker_fault = glove.tracker_prompt = ""
            if glove.serial is None and len(free) == len(gloves) == 1:
                glove.serial = free[0]
            elif glove.serial not in known and free:
                self._watch(glove, {serial: seen[serial].tracker_to_room[3:] for serial in free if serial in seen})
            if isinstance(trackers, str):
                glove.tracker_fault = trackers
            elif not trackers.running:
                glove.tracker_fault = trackers.fault
            elif glove.serial not in known and free:
                glove.tracker_prompt = "turn it over and back, to show which tracker is on it"
            elif glove.serial not in known:
                glove.tracker_fault = "its tracker is not connected; switch it on, and pair it in SteamVR"
            elif glove.serial not in seen:
                glove.tracker_fault = f"tracker {glove.serial} is hidden; turn it towards a base station"
            if any(other is not glove and other.client.side == glove.client.side for other in present):
                glove.tracker_fault = f"two gloves are for the {glove.client.side} hand; choose with --input glove:NAME"

    def _watch(self, glove: Glove, free: dict[str, np.ndarray]) -> None:
        if glove.solver is None or not glove.solver.streams.working & PALM_BIT:
            self._before.pop(glove.name, None)
            return
        palm = glove.solver.streams.turns[0].copy()
        palm_before, free_before = self._before.setdefault(glove.name, (palm, free))
        if (turned := _angle(palm, palm_before)) > TURNED or free.keys() != free_before.keys():
            del self._before[glove.name]
            alike = [s for s in free if s in free_before and abs(_angle(free[s], free_before[s]) - turned) < SAME_TURN]
            if len(alike) == 1 and turned > TURNED:
                glove.serial = alike[0]


def _angle(a: np.ndarray, b: np.ndarray) -> float:
    return 2 * math.acos(min(abs(a @ b), 1.0))
