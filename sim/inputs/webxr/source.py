"""The `webxr` input: bare hands, controllers, or whichever the headset has."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim.files.options import chosen
from sim.frame import Buttons, HandSample, Pulse, Recentre, Sample, Status
from sim.hand.flesh import REST_JOINTS
from sim.hand.interpolation import blend_hands
from sim.hand.keypoints import KeypointFit
from sim.hand.shape import SIDES, Side
from sim.inputs.controller.hand import GUESSED, HANDLE_IN_CONTROLLER, hand_at
from sim.inputs.source import Source
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Headset, served_headset
from sim.inputs.webxr.playout import Playout
from sim.inputs.webxr.tracking import BUTTONS, IN_ROOM, Controller, Tracking, keypoints_in_world, pose_in_world
from sim.participant import StatusFilter, drained, handles
from sim.rig.poses import pose, transform
from sim.rig.vectors import scale

NAME = "webxr"
DEVICES = ("hands", "controllers")
SILENT_S = 1.0
NO_HEADSET = "the headset is not in the session"
_WRONG_DEVICE = {"hands": "Put the controllers down, and use your bare hands", "controllers": "Pick up the controllers"}


class HeadsetListener:
    """Receives the page's reports, and has a fit and a jitter buffer for each hand."""

    def __init__(self, headset: Headset) -> None:
        self._headset, self._reports = headset, headset.listen()
        self._fits = {side: KeypointFit(side) for side in SIDES}
        self._playouts = {side: Playout() for side in SIDES}
        self._newest, self._heard = Tracking(0.0), -math.inf
        _warm_up()

    def close(self) -> None:
        self._headset.stop_listening(self._reports)
        self._headset.anchors.clear()


class WebXrSource(HeadsetListener, Source):
    """`devices` are those of `DEVICES` that count."""

    def __init__(self, headset: Headset, devices: Sequence[str] = DEVICES) -> None:
        super().__init__(headset)
        self._devices, self._room_to_world = devices, np.array(ROOM_TO_WORLD)
        self._pressed: dict[Side, tuple[str, ...]] = dict.fromkeys(SIDES, ())
        self._status = StatusFilter()

    def poll(self, time: float) -> Sequence[Sample]:
        samples: list[Sample] = []
        for tracking in drained(self._reports):
            self._newest, self._heard = tracking, time
            samples += self._read(tracking, time)
        for side, playout in self._playouts.items():
            if hand := playout.next(time):
                self._headset.anchors[side] = "joints" if hand.trigger is None else "controller", hand.time
                samples.append(hand._replace(time=time))
        return samples + self._status.changes(self._status_at(time))

    def feel(self, pulses: Sequence[Pulse]) -> None:
        self._headset.pulses.extend(pulses)

    def settings(self) -> dict[str, Any]:
        return {"input": NAME, "devices": list(self._devices)}

    @handles(Recentre)
    def _recentre(self, command: Recentre) -> None:
        self._room_to_world = np.array(command.room_to_world)
        self._playouts = {side: Playout() for side in SIDES}

    def _read(self, tracking: Tracking, time: float) -> list[Buttons]:
        """Queue its hands, and return the changes in its buttons."""
        changes = []
        for side in SIDES:
            controller = tracking.controllers.get(side) if "controllers" in self._devices else None
            if controller:
                joints = _hand_round(controller, side, self._room_to_world)
                self._playouts[side].add(HandSample(tracking.time, side, joints, GUESSED, controller.closed), time)
            elif "hands" in self._devices and side in tracking.hands:
                fitted = self._fits[side].fit(keypoints_in_world(tracking.hands[side], self._room_to_world))
                if fitted is not None:
                    self._playouts[side].add(HandSample(tracking.time, side, fitted), time)
            buttons = zip(BUTTONS, controller.pressed if controller else (), strict=False)
            if (pressed := tuple(dict.fromkeys(name for name, down in buttons if down))) != self._pressed[side]:
                self._pressed[side] = pressed
                changes.append(Buttons(time, side, pressed))
        return changes

    def _status_at(self, time: float) -> Status:
        if time - self._heard > SILENT_S:
            return Status(NAME, "waiting", "Open the page in the headset, and press Enter VR", interruption=NO_HEADSET)
        seen = {"hands": sorted(self._newest.hands), "controllers": sorted(self._newest.controllers)}
        used = [f"{side} {device[:-1]}" for device in self._devices for side in seen[device]]
        prompt = _WRONG_DEVICE[self._devices[0]] if not used and any(seen.values()) else ""
        return Status(NAME, ", ".join(used) or "no hand in sight", prompt)


def open_webxr(text: str = "") -> WebXrSource:
    devices = [chosen("--input webxr", "device", text, DEVICES)] if text.strip() else DEVICES
    return WebXrSource(served_headset("the input webxr"), devices)


def _hand_round(controller: Controller, side: Side, room_to_world: np.ndarray) -> np.ndarray:
    """WebXR's grip space has the axes of `hand_at`'s controller, and its origin in the handle."""
    placed = pose_in_world(controller.grip, room_to_world)
    placed[:3] = transform(pose(placed.tolist()), scale(HANDLE_IN_CONTROLLER, -1.0))
    return hand_at(side, placed, controller.closed)


def _warm_up() -> None:
    """Load the compiled loops now, so that the first hand does not stall the tick."""
    KeypointFit("right").fit(keypoints_in_world(tuple(REST_JOINTS[:, :3].ravel()), IN_ROOM))
    joints = _hand_round(Controller(tuple(IN_ROOM), 0.0), "right", IN_ROOM)
    blend_hands(joints, joints, 0.5)
