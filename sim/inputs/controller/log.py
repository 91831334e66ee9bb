"""Logs of aframe-motion-capture-components, played through the emulated SteamVR and the live driver."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct
from scipy.spatial.transform import Rotation

from sim.frame import Command, HeadSample, Sample
from sim.hand.shape import SIDES
from sim.inputs.controller.controllers import Controllers
from sim.inputs.controller.hand import HANDLE_IN_CONTROLLER
from sim.inputs.device_log import FIRST_GRASP_AT, DeviceLog, seconds_from_start
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedController, EmulatedDevice, EmulatedSteamVr
from sim.rig.poses import blend, pose, transform

TRIGGER_ID = 1  # in the Gamepad API
LONGEST_GAP_S = 0.1  # between poses of a device that is tracked
_Y_UP_TO_Z_UP = Rotation.from_euler("x", 90, degrees=True)
_Number = Annotated[float, Meta(ge=-1e6, le=1e6)]


class _Xyz(Struct):
    x: _Number
    y: _Number
    z: _Number


class _LoggedPose(Struct):
    position: _Xyz  # metres, Y up
    rotation: _Xyz  # degrees, in the order YXZ
    timestamp: float  # milliseconds


class _Event(Struct):
    name: str
    timestamp: float
    detail: dict[str, Any] | None = None


class _Device(Struct):
    poses: list[_LoggedPose] = []
    events: list[_Event] = []


class _DeviceTrack:
    """One device's poses and trigger, by seconds from `start_ms`."""

    def __init__(self, device: _Device, start_ms: float) -> None:
        self.times = seconds_from_start([own.timestamp for own in device.poses], 1e-3, start_ms)
        positions = [(own.position.x, own.position.y, own.position.z) for own in device.poses]
        angles = [(own.rotation.y, own.rotation.x, own.rotation.z) for own in device.poses]
        self.poses = np.c_[positions, Rotation.from_euler("YXZ", angles, degrees=True).as_quat()]
        self.move(_Y_UP_TO_Z_UP, np.zeros(3))
        self.clicks = sorted(
            ((event.timestamp - start_ms) / 1000, event.name == "buttondown")
            for event in device.events
            if event.name in ("buttondown", "buttonup") and (event.detail or {}).get("id") == TRIGGER_ID
        )

    def move(self, turn: Rotation, shift: np.ndarray) -> None:
        self.poses = np.c_[
            turn.apply(self.poses[:, :3]) + shift, (turn * Rotation.from_quat(self.poses[:, 3:])).as_quat()
        ]

    def nearest(self, time: float) -> np.ndarray:
        return self.poses[np.abs(self.times - time).argmin()]

    def pose_at(self, time: float) -> np.ndarray | None:
        after = int(np.searchsorted(self.times, time, "right"))
        if after == 0 or time - self.times[after - 1] > LONGEST_GAP_S:
            return None
        if after == len(self.times):
            return self.poses[-1]
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        return np.concatenate(blend(pose(self.poses[after - 1].tolist()), pose(self.poses[after].tolist()), share))

    def trigger_at(self, time: float) -> float:
        return float(next((down for when, down in reversed(self.clicks) if when <= time), False))


class LoggedControllers(Controllers, DeviceLog):
    kind, grasp = "controller log", "attach"

    def __init__(self, content: Any) -> None:
        fields = [(name, _Device | None, None) for name in ("camera", *SIDES)]
        log = msgspec.structs.asdict(msgspec.convert(content, msgspec.defstruct("Log", fields)))
        logged = {name: device for name, device in log.items() if device and device.poses}
        if not set(SIDES) & set(logged):
            raise ValueError("it has no poses of a left or right controller")
        start_ms = min(device.poses[0].timestamp for device in logged.values())
        tracks = {name: _DeviceTrack(device, start_ms) for name, device in logged.items()}
        _bring_to_table(tracks)
        self.times = max((track.times for track in tracks.values()), key=len)
        self._head, self._time = tracks.get("camera"), 0.0
        devices: dict[int, EmulatedDevice] = {
            index: EmulatedController(side, tracks[side].pose_at, side=side, trigger=tracks[side].trigger_at)
            for index, side in enumerate(SIDES, 1)
            if side in tracks
        }
        self.emulated = EmulatedSteamVr(devices, lambda: self._time)
        super().__init__(open_steamvr(openvr=self.emulated))

    def poll(self, time: float) -> Sequence[Sample]:
        self._time, head = time, self._head.pose_at(time) if self._head else None
        return [*super().poll(time), *(() if head is None else (HeadSample(time, head),))]

    def apply(self, command: Command) -> None:
        """The log's room is not the viewer's, so a `Recentre` is not for it."""


def _bring_to_table(tracks: dict[str, _DeviceTrack]) -> None:
    """Move the room so that the first pull of a trigger is made at `FIRST_GRASP_AT`, facing +Y."""
    sides = [side for side in SIDES if side in tracks]
    pulls = [(when, side) for side in sides for when, down in tracks[side].clicks if down]
    when, side = min(pulls, default=(0.0, sides[0]))
    x, y, _ = Rotation.from_quat(tracks.get("camera", tracks[side]).nearest(when)[3:]).apply((1, 0, 0))
    turn = Rotation.from_euler("z", -math.atan2(y, x))
    handle = transform(pose(tracks[side].nearest(when)), HANDLE_IN_CONTROLLER)
    for track in tracks.values():
        track.move(turn, FIRST_GRASP_AT - turn.apply(handle))
