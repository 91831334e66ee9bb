"""The controllers that SteamVR has given to the left and right hands."""

import math
from collections.abc import Sequence
from typing import Any

from sim.frame import Buttons, Command, HandSample, Pulse, Sample, Status
from sim.hand.shape import Side
from sim.inputs.controller.hand import GUESSED, hand_at
from sim.inputs.source import Source
from sim.inputs.steamvr import errors
from sim.inputs.steamvr.connection import CONTROLLER, ControllerState, SteamVr
from sim.inputs.steamvr.trackers import SEARCH_EVERY_S
from sim.participant import StatusFilter

NAME = "controllers"
LONGEST_BUZZ_US, BUZZ_EVERY_S = 3999, 0.005  # SteamVR takes only short bursts, so a pulse is a train of them


class Controllers(Source):
    """It owns the connection. While the dashboard is open, the hands move, but their buttons stay as they were."""

    def __init__(self, steamvr: SteamVr) -> None:
        self._steamvr = steamvr
        self._indices: dict[Side, int] = {}
        self._states: dict[Side, ControllerState] = {}
        self._pulses: dict[Side, Pulse] = {}
        self._buzzed: dict[Side, float] = {}
        self._searched = -math.inf
        self._dashboard_open = False
        self._status = StatusFilter()

    def poll(self, time: float) -> Sequence[Sample]:
        if abs(time - self._searched) >= SEARCH_EVERY_S:
            self._searched = time
            self._search(time)
        samples: list[Sample] = []
        if self._steamvr.connected:
            samples = self._read(time)
            status = self._status_for([sample.side for sample in samples if type(sample) is HandSample])
        else:
            self._indices, fault = {}, self._steamvr.fault or errors.BUSY
            status = Status(NAME, faults=(fault,), interruption=fault.partition(";")[0])
        return samples + self._status.changes(status)

    def feel(self, pulses: Sequence[Pulse]) -> None:
        """A controller has one motor, so whichever finger it was for, all of it buzzes."""
        for pulse in pulses:
            playing = self._pulses.get(pulse.side)
            if playing is None or pulse.time + pulse.duration > playing.time + playing.duration:
                self._pulses[pulse.side] = pulse
            self._buzz(pulse.side, pulse.time)

    def apply(self, command: Command) -> None:
        self._steamvr.apply(command)

    def settings(self) -> dict[str, Any]:
        return {"input": "controller"}

    def close(self) -> None:
        self._steamvr.close()

    def _search(self, time: float) -> None:
        steamvr, self._indices = self._steamvr, {}
        steamvr.update(time)
        for index, device in steamvr.devices().items() if steamvr.connected else ():
            # A tracker may have a controller's class and a hand's role too.
            if device.kind == CONTROLLER and not device.is_tracker and (side := steamvr.hand_of(index)):
                self._indices[side] = index

    def _read(self, time: float) -> list[Sample]:
        steamvr, samples = self._steamvr, list[Sample]()
        was_open = steamvr.dashboard_is_open()  # asked before and after, as it may open or close in between
        states = {side: steamvr.controller_state(index) for side, index in self._indices.items()}
        self._dashboard_open = was_open or steamvr.dashboard_is_open()
        poses = steamvr.poses()
        for side, index in self._indices.items():
            self._buzz(side, time)
            before = self._states.get(side, ControllerState())
            if (state := before if self._dashboard_open else states[side]) is None:
                continue
            self._states[side] = state
            if state.pressed != before.pressed:
                samples.append(Buttons(time, side, state.pressed))
            if (controller_to_world := steamvr.in_world(poses[index])) is not None:
                joints = hand_at(side, controller_to_world, state.trigger)
                samples.append(HandSample(time, side, joints, GUESSED, state.trigger))
        return samples

    def _buzz(self, side: Side, time: float) -> None:
        pulse = self._pulses.get(side)
        due = time - self._buzzed.get(side, -math.inf) >= BUZZ_EVERY_S
        if self._steamvr.connected and side in self._indices and due and pulse and time < pulse.time + pulse.duration:
            self._buzzed[side] = time
            self._steamvr.buzz(self._indices[side], round(LONGEST_BUZZ_US * pulse.strength))

    def _status_for(self, seen: list[Side]) -> Status:
        if self._dashboard_open:
            return Status(NAME, "paused", "Close SteamVR's dashboard to go on", interruption=errors.DASHBOARD)
        if not self._indices:
            return Status(NAME, faults=("no controller is on; switch one on, and check that SteamVR has it",))
        states = (f"{side} {'tracked' if side in seen else 'out of sight'}" for side in sorted(self._indices))
        return Status(NAME, ", ".join(states))
