"""One end of a VRPN connection: a cookie each way, then messages whose senders and types are named on first use."""

import contextlib
import re
import socket
import struct
import time as wall
from typing import NamedTuple, Self

from sim.errors import InputError

DEFAULT_PORT = 3883
LOOPBACK = "127.0.0.1"
_NAME = re.compile(
    r"(?P<device>[^@\0]{1,99}?)(@(tcp://)?(?P<host>[\w-]{1,63}(\.[\w-]{1,63}){0,9})(:(?P<port>\d{1,5}))?)?",
    re.IGNORECASE | re.ASCII,
)
ANALOG = "vrpn_Analog Channel"
POSE = "vrpn_Tracker Pos_Quat"
PING, PONG = "vrpn_Base ping_message", "vrpn_Base pong_message"
CONNECT_S = 2.0
MOST_BYTES = 2**16  # in a message, and waiting to be sent; VRPN's own buffers hold 64,000
MOST_NAMES = 4000  # VRPN allows 2,000 senders and 2,000 types
MOST_NAME_BYTES = 100

_COOKIE = b"vrpn: ver. 07.38  0".ljust(24, b"\0")
_MAJOR_VERSION = _COOKIE[:14]
_HEADER = struct.Struct(">IIIiiI")  # length with the header but without padding, s, µs, sender, type, sequence
_NAMES_SENDER, _NAMES_TYPE = -1, -2
_CONTROL = "VRPN Control"  # the sender of the connection's own messages


class VrpnAddress(NamedTuple):
    device: str
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """`DEVICE[@HOST[:PORT]]`. With no host it is on this computer alone."""
        match = _NAME.fullmatch(text.strip())
        if not match or not 0 < (port := int(match["port"] or DEFAULT_PORT)) < 2**16:
            raise InputError(f"{text[:80]!r} is not a VRPN device; write it as in Tracker0@localhost:{DEFAULT_PORT}")
        return cls(match["device"], match["host"] or LOOPBACK, port)

    def __str__(self) -> str:
        return f"{self.device}@{self.host}:{self.port}"


class VrpnMessage(NamedTuple):
    sender: str
    kind: str
    payload: bytes


class Peer:
    """Never blocks. Once the connection is of no more use, its methods raise OSError."""

    def __init__(self, line: socket.socket) -> None:
        self.greeted = False
        self._line, self._incoming, self._outgoing = line, b"", _COOKIE
        self._ours: dict[int, dict[str, int]] = {_NAMES_SENDER: {}, _NAMES_TYPE: {}}
        self._theirs: dict[tuple[int, int], str] = {}
        line.setblocking(False)

    def send(self, message: VrpnMessage) -> None:
        """It leaves at the next `exchange`."""
        sender, kind = self._number(_NAMES_SENDER, message.sender), self._number(_NAMES_TYPE, message.kind)
        self._pack(sender, kind, message.payload)

    def exchange(self) -> list[VrpnMessage]:
        """Send what is waiting, and give what has come."""
        if self._outgoing:
            with contextlib.suppress(BlockingIOError):
                self._line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                self._outgoing = self._outgoing[self._line.send(self._outgoing) :]
            if len(self._outgoing) > MOST_BYTES:
                raise ConnectionError("it has stopped reading")
        try:
            received = self._line.recv(MOST_BYTES)
        except BlockingIOError:
            return []
        if not received:
            raise ConnectionError("it closed the connection")
        self._incoming += received
        if not self.greeted and len(self._incoming) >= len(_COOKIE):
            if not self._incoming.startswith(_MAJOR_VERSION):
                raise ConnectionError("it does not speak VRPN 7")
            self.greeted, self._incoming = True, self._incoming[len(_COOKIE) :]
        return self._unpack()

    def senders(self) -> list[str]:
        """The names that the other end has listed. A server lists its devices, and any name that a client has used."""
        return [name for (table, _), name in self._theirs.items() if table == _NAMES_SENDER and name != _CONTROL]

    def close(self) -> None:
        self._line.close()

    def _number(self, table: int, name: str) -> int:
        numbers = self._ours[table]
        if name not in numbers:
            numbers[name], spelt = len(numbers), name.encode() + b"\0"
            self._pack(numbers[name], table, struct.pack(">i", len(spelt)) + spelt)
        return numbers[name]

    def _pack(self, sender: int, kind: int, payload: bytes) -> None:
        header = _HEADER.pack(_HEADER.size + len(payload), *divmod(wall.time_ns() // 1000, 10**6), sender, kind, 0)
        self._outgoing += header + payload + bytes(-len(payload) % 8)

    def _unpack(self) -> list[VrpnMessage]:
        messages, data, start, names = [], self._incoming, 0, self._theirs
        while start + _HEADER.size <= len(data):
            length, _, _, sender, kind, _ = _HEADER.unpack_from(data, start)
            if not _HEADER.size <= length <= MOST_BYTES or len(names) > MOST_NAMES:
                raise ConnectionError("it sent a damaged message")
            if (end := start + length + -length % 8) > len(data):
                break
            payload, start = data[start + _HEADER.size : start + length], end
            if kind in (_NAMES_SENDER, _NAMES_TYPE):
                names[kind, sender] = payload[4 : 4 + MOST_NAME_BYTES].partition(b"\0")[0].decode(errors="replace")
            elif (_NAMES_SENDER, sender) in names and (_NAMES_TYPE, kind) in names:
                messages.append(VrpnMessage(names[_NAMES_SENDER, sender], names[_NAMES_TYPE, kind], payload))
        self._incoming = data[start:]
        return messages
