"""Follows one device on a VRPN server, and connects again whenever the server goes away."""

import math
import socket
import struct

import numpy as np

from sim.inputs.reconnecting_link import ReconnectingLink
from sim.inputs.vrpn.peer import ANALOG, CONNECT_S, PING, POSE, Peer, VrpnAddress, VrpnMessage

PING_EVERY_S = 0.25  # an analog device reports only changes, so silence alone means nothing
ANSWER_S = 0.75  # a device that has not answered this long after connecting is not on that server
GIVE_UP_S = 2.0
MOST_CHANNELS = 128
MOST_LISTED = 8
FARTHEST_M = 1000.0
_START_IT = "start the VRPN server, and check the host and port"
_POSE = struct.Struct(">i4x7d")


class VrpnClient(ReconnectingLink[Peer]):
    """Of a tracker's sensors, it keeps the one numbered `sensor`.

    VRPN's names are case-sensitive. A name typed in another letter case is accepted, unless a device has that very one.
    """

    def __init__(self, address: VrpnAddress, sensor: int = 0) -> None:
        super().__init__(lambda: Peer(socket.create_connection((address.host, address.port), CONNECT_S)))
        self.address, self.sensor = address, sensor
        self.channels: np.ndarray | None = None  # the newest, for as long as the server answers
        self.pose: np.ndarray | None = None  # sensor to the tracker's frame, if one came in the last poll
        self._heard = self._pinged = -math.inf
        self._failure = f"it does not answer; {_START_IT}"
        self._device: str | None = None  # as the server spells it, once it has answered on this connection
        self._reporting: set[str] = set()

    def poll(self, time: float) -> None:
        self.pose = None
        super().poll(time)

    def problem(self, wanted: str, remedy: str) -> str:
        """Why no `wanted` has come, and what to do. `remedy` is for a device that answers but does not send it."""
        others = f" (it sends {', '.join(sorted(self._reporting))})" if self._reporting else ""
        return f"{self.address}: {self._failure or f'the server sends no {wanted}{others}; {remedy}'}"

    def _failed(self, error: OSError) -> None:
        self._failure = f"{error.strerror or error}; {_START_IT}"

    def _disconnect(self) -> None:
        super()._disconnect()
        self.channels = self._device = None

    def _listen(self, peer: Peer, time: float) -> None:
        if peer.greeted and not 0 <= time - self._pinged < PING_EVERY_S:
            self._pinged = time
            self._ping(peer, time)
        for sender, kind, payload in peer.exchange():
            self._heard = time
            if sender == self.address.device or (self._device is None and self._is_namesake(sender)):
                self._device, self._failure = sender, ""
            if kind == POSE and len(payload) == _POSE.size:
                sensor, *pose = _POSE.unpack(payload)
                self._note(f"{sender!r} sensor {sensor}")
                if sender == self._device and sensor == self.sensor:
                    self._take_pose(pose)
            elif kind == ANALOG:
                self._note(f"{sender!r} channels")
                if sender == self._device:
                    self._take_channels(payload)
        if time - max(self._heard, self._opened) > GIVE_UP_S:
            if self._device or not peer.greeted:
                raise TimeoutError("it has stopped answering")
            self._disconnect()  # the silence is the wrong name's, which stays the problem

    def _ping(self, peer: Peer, time: float) -> None:
        """The list of names may hold other clients' misspellings, so only an answer shows which is the device's."""
        typed, listed = self.address.device, peer.senders()
        for name in {typed, *[name for name in listed if self._is_namesake(name)][:MOST_LISTED]}:
            peer.send(VrpnMessage(name, PING, b""))
        if self._device is None and time - self._opened > ANSWER_S:
            names = ", ".join([repr(name) for name in listed if name != typed][:MOST_LISTED]) or "no other"
            self._failure = f"no such device answers on that server (it lists {names}); check the name"

    def _is_namesake(self, name: str) -> bool:
        return name.casefold() == self.address.device.casefold()

    def _note(self, report: str) -> None:
        if len(self._reporting) < MOST_LISTED:
            self._reporting.add(report)

    def _take_pose(self, pose: list[float]) -> None:
        """Some trackers send zeros or NaN for a sensor that they cannot see."""
        if math.hypot(*pose[:3]) < FARTHEST_M and abs((norm := math.hypot(*pose[3:])) - 1) < 0.1:
            self.pose = np.array([*pose[:3], *(part / norm for part in pose[3:])])

    def _take_channels(self, payload: bytes) -> None:
        values = np.frombuffer(payload, ">f8", len(payload) // 8).astype(float)
        if len(values) and values[0] == len(values) - 1 <= MOST_CHANNELS:
            self.channels = values[1:] if values[0] else None
