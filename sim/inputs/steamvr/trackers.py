"""Vive trackers, followed by serial number, since their indices change whenever they reconnect."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sim.inputs.steamvr.connection import TRACKER, Device, SteamVr

SEARCH_EVERY_S = 0.25


class Tracked(NamedTuple):
    role: str  # SteamVR turns a tracker's frame when this changes
    tracker_to_room: np.ndarray
    fingers: tuple[float, ...] = ()  # as in `TrackerSample`; only a headset's cameras give them


class Trackers:
    """`known` has every connected tracker's serial number, seen or hidden. It owns the connection."""

    def __init__(self, steamvr: SteamVr) -> None:
        self.known: dict[str, tuple[int, Device]] = {}  # with its index
        self._steamvr = steamvr
        self._searched = -math.inf
        self._seen: set[str] = set()
        self._serials: set[str] = set()  # in lower case: those that are trackers, whatever SteamVR says later

    @property
    def running(self) -> bool:
        return self._steamvr.connected

    @property
    def fault(self) -> str:
        """Why SteamVR is not `running`, with the remedy. It is joined as soon as it is."""
        return self._steamvr.fault

    def poll(self, time: float, wanted: Iterable[str | None] = ()) -> dict[str, Tracked]:
        """The trackers that can be seen now. A device with a `wanted` serial number counts as one, in any class."""
        steamvr = self._steamvr
        if abs(time - self._searched) >= SEARCH_EVERY_S:
            self._searched = time
            self._serials.update(serial.casefold() for serial in wanted if serial)
            self._search(time)
        if not steamvr.connected:
            self.known, self._seen = {}, set()
            return {}
        poses, seen = steamvr.poses(), {}
        for serial, (index, device) in self.known.items():
            tracker_to_room = steamvr.in_room(poses[index])
            if tracker_to_room is None:
                continue
            # While it was away, its index may have gone to another device, or its role may have changed.
            now = device if serial in self._seen and steamvr.kind(index) == device.kind else steamvr.device(index)
            if now and now.serial == serial:
                self.known[serial] = index, now
                role = now.role if now.kind == TRACKER else f"{now.role} as controller"
                seen[serial] = Tracked(role, tracker_to_room)
        self._seen = set(seen)
        return seen

    def close(self) -> None:
        self.known = {}
        self._steamvr.close()

    def _search(self, time: float) -> None:
        self._steamvr.update(time)
        devices = self._steamvr.devices() if self._steamvr.connected else {}
        self._serials.update(device.serial.casefold() for device in devices.values() if device.is_tracker)
        self.known = {
            device.serial: (index, device)
            for index, device in devices.items()
            if device.serial.casefold() in self._serials
        }
