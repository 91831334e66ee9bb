"""A stand-in for the `openvr` module and its IVRSystem, which fills openvr's own structs.

    tracker = EmulatedDevice("LHR-1", lambda time: np.array([0, 0, 0.1, 0, 0, 0, 1.0]))
    emulated = EmulatedSteamVr({3: tracker}, clock)
    with open_steamvr(openvr=emulated) as steamvr: ...

To have a device come back under another index, move it in `devices`. A subclass adds calls under openvr's names.
"""

import ctypes
import functools
import importlib
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self
from unittest import mock

import numpy as np

from sim.hand.shape import SIDES, Side
from sim.inputs.steamvr.connection import BUTTONS, CONTROLLER, HEADSET, ROOM_TO_WORLD, TRACKER, TRIGGER_AXIS, entries
from sim.rig.poses import compose, pose
from sim.rig.rotations import rotate
from sim.runtime.compiled import kernel

CLICK = 0.9  # of a trigger's travel
HELD_ROLE = "vive_tracker_handed"
# What one user measured between two roles: 180° about Z, 90° about X and 1 cm (ValveSoftware/openvr #1328).
_HELD_TO_DEVICE = np.array([0.0, 0.0, 0.01, 0.0, 0.5**0.5, 0.5**0.5, 0.0])
# A tracker's frame turns by 90° while it is classed as a controller (#902).
_RECLASSED_TO_DEVICE = np.array([0.0, 0.0, 0.0, 0.5**0.5, 0.0, 0.0, 0.5**0.5])
# With no headset, room set-up may be ignored (#402). The origin is then at a base station, high on a wall.
WORLD_TO_RAW = np.array([1.1, 1.7, -1.3, 0.0, 0.0, math.sin(1.1), math.cos(1.1)])
WORLD_TO_STANDING = np.array([*np.negative(ROOM_TO_WORLD[:3]), 0.0, 0.0, 0.0, 1.0])
_UNMOVED = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])


@dataclass
class EmulatedDevice:
    serial: str
    motion: Callable[[float], np.ndarray | None]  # device to world, as before any Recentre; None while it is hidden
    kind: int = TRACKER  # a tracker's may be CONTROLLER, which changes its frame
    role: str = "vive_tracker"  # HELD_ROLE changes its frame; empty if its driver names none


@dataclass
class EmulatedController(EmulatedDevice):
    kind: int = CONTROLLER
    role: str = "vive_controller"
    side: Side = "right"
    trigger: Callable[[float], float] = lambda time: 0.0


class EmulatedSteamVr:
    """It begins as a SteamVR that is running and set up, and that needs no headset. Set its fields to change that."""

    def __init__(self, devices: dict[int, EmulatedDevice], clock: Callable[[], float] = time.perf_counter) -> None:
        self.devices, self.clock = devices, clock
        self.events: list[int] = []  # the types of those that wait to be polled
        self.installed = self.running = self.up_to_date = True
        self.requires_headset = False  # SteamVR's `requireHmd`, which is true until the user changes it
        self.dashboard_open = False
        self.world_to_room = WORLD_TO_STANDING
        self.application: int | None = None  # the type of the one that is connected
        self.quit_acknowledged = False
        self.buzzes: list[tuple[float, int, int]] = []  # the time, device index and microseconds of each burst

    def __getattr__(self, name: str) -> Any:
        """openvr's structs, constants and exceptions."""
        value = getattr(_openvr_without_library(), name)
        setattr(self, name, value)
        return value

    def quit(self) -> None:
        """As when the user closes SteamVR. It waits for a connected application to let go."""
        if self.application is None:
            self.running = False
        else:
            self.events.append(self.VREvent_Quit)

    def init(self, application_type: int) -> Self:
        assert self.application is None, "SteamVR needs a shutdown between two inits"
        refuse = self.error_code.InitError.check_error_value
        if not self.installed:
            refuse(self.VRInitError_Init_PathRegistryNotFound)
        if not self.running and application_type == self.VRApplication_Background:
            refuse(self.VRInitError_Init_NoServerForBackgroundApp)
        if self.requires_headset and all(device.kind != HEADSET for device in self.devices.values()):
            refuse(self.VRInitError_Init_HmdNotFound)
        self.running, self.application, self.quit_acknowledged = True, application_type, False
        self._check_version(self.IVRSystem_Version, self.up_to_date)
        return self

    def shutdown(self) -> None:
        if self.application is not None and self.quit_acknowledged:
            self.running = False
        self.application = None

    def isInputAvailable(self) -> bool:
        self._check_connected()
        return not self.dashboard_open

    def getDeviceToAbsoluteTrackingPose(self, origin: int, seconds_ahead: float, poses: Any) -> Any:
        self._check_connected()
        ctypes.memset(poses, 0, ctypes.sizeof(poses))
        when = self.clock() + seconds_ahead
        for index, device in self.devices.items():
            tracked, device_to_world = poses[index], device.motion(when)
            tracked.bDeviceIsConnected = True
            if device_to_world is None:
                tracked.eTrackingResult = self.TrackingResult_Running_OutOfRange
            else:
                tracked.bPoseIsValid, tracked.eTrackingResult = True, self.TrackingResult_Running_OK
                _fill(entries(tracked.mDeviceToAbsoluteTracking), self.world_to_room, device_to_world, _shift(device))
        return poses

    def getTrackedDeviceClass(self, index: int) -> int:
        return self.devices[index].kind if index in self.devices else self.TrackedDeviceClass_Invalid

    def getStringTrackedDeviceProperty(self, index: int, name: int) -> str:
        if index not in self.devices:
            raise self.error_code.TrackedProp_InvalidDevice(self.TrackedProp_InvalidDevice)
        device = self.devices[index]
        known = {self.Prop_SerialNumber_String: device.serial, self.Prop_ControllerType_String: device.role}
        if not known.get(name):
            raise self.error_code.TrackedProp_UnknownProperty(self.TrackedProp_UnknownProperty)
        return known[name]

    def getControllerRoleForTrackedDeviceIndex(self, index: int) -> int:
        device = self.devices.get(index)
        return 1 + SIDES.index(device.side) if isinstance(device, EmulatedController) else 0

    def getControllerState(self, index: int) -> tuple[bool, Any]:
        device, state = self.devices.get(index), self.VRControllerState_t()
        if not isinstance(device, EmulatedController):
            return False, state
        if self.dashboard_open:  # all zeros (ValveSoftware/openvr #1183)
            return True, state
        state.rAxis[TRIGGER_AXIS].x = trigger = device.trigger(self.clock())
        state.ulButtonPressed = int(trigger >= CLICK) << BUTTONS["trigger"]
        return True, state

    def triggerHapticPulse(self, index: int, axis: int, microseconds: int) -> None:
        self._check_connected()
        self.buzzes.append((self.clock(), index, microseconds))

    def pollNextEvent(self, event: Any) -> bool:
        self._check_connected()
        if not self.events:
            return False
        event.eventType = self.events.pop(0)
        return True

    def acknowledgeQuit_Exiting(self) -> None:
        self.quit_acknowledged = True

    def _check_connected(self) -> None:
        assert self.application is not None, "a call after shutdown, which crashes the real library"

    def _check_version(self, interface: str, is_provided: bool) -> None:
        """As pyopenvr does, this shuts down, and raises an error that has no code."""
        if not is_provided:
            self.shutdown()
            raise self.OpenVRError(f"the runtime has no {interface}")


def _shift(device: EmulatedDevice) -> np.ndarray:
    if device.role == HELD_ROLE:
        return _HELD_TO_DEVICE
    return _RECLASSED_TO_DEVICE if device.kind == CONTROLLER and device.role == "vive_tracker" else _UNMOVED


@functools.cache
def _openvr_without_library() -> Any:
    """A copy of the module that has loaded no native code, and that `import openvr` will never find."""
    real = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "openvr"}
    try:
        with mock.patch.object(ctypes.cdll, "LoadLibrary", return_value=mock.Mock()):
            return importlib.import_module("openvr")
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "openvr"]:
            del sys.modules[name]
        sys.modules.update(real)


@kernel
def _fill(matrix: np.ndarray, world_to_room: np.ndarray, device_to_world: np.ndarray, shift: np.ndarray) -> None:
    position, turn = compose(pose(world_to_room), compose(pose(device_to_world), pose(shift)))
    columns = (rotate(turn, (1.0, 0.0, 0.0)), rotate(turn, (0.0, 1.0, 0.0)), rotate(turn, (0.0, 0.0, 1.0)), position)
    for index, (x, y, z) in enumerate(columns):
        matrix[0, index], matrix[1, index], matrix[2, index] = x, z, -y
