"""What the add-on and the simulator say to each other, over TCP on loopback.

The simulator leaves its port and a fresh key in a file that only its user can read. Each side proves that it has the
key before anything else is sent or read, so a web page or another user can neither ask nor pose as the simulator.
A message is two lengths, a JSON object, and the bytes of the numeric arrays that the object lists.
"""

import hmac
import json
import math
import os
import secrets
import socket
import struct
import time
from pathlib import Path
from typing import Any

import numpy as np

VERSION = 1
HOST = "127.0.0.1"
MOST_JSON_BYTES, MOST_ARRAY_BYTES = 2**16, 2**28
GREETING_S, ANSWER_S = 2.0, 120.0
_NONCE_BYTES = _PROOF_BYTES = 32
_LENGTHS = struct.Struct("<II")
_KINDS = {"f": "<f4", "i": "<i4"}

Message = dict[str, Any]  # of JSON values and arrays


class LinkError(Exception):
    """One line for the user."""


def link_file() -> Path:
    return Path(os.environ.get("GLOVESIM_BLENDER_LINK") or Path.home() / ".glovesim" / "blender-link.json")


def connect() -> socket.socket:
    """The add-on's end of a connection to the session that is being served."""
    try:
        link = json.loads(link_file().read_bytes())
        if link["version"] != VERSION:
            raise LinkError("the add-on is from another version of glovesim; install the one from `glovesim blender`")
        key, connection = bytes.fromhex(link["key"]), socket.create_connection((HOST, link["port"]), GREETING_S)
    except (OSError, ValueError, KeyError, TypeError, OverflowError):
        raise LinkError("no session is being served; start one with `glovesim run clay --blender`") from None
    try:
        greet(connection, key, b"add-on", b"simulator")
    except (OSError, LinkError):
        connection.close()
        raise LinkError("what answers is not your session; start one with `glovesim run clay --blender`") from None
    return connection


def greet(connection: socket.socket, key: bytes, own_role: bytes, other_role: bytes) -> None:
    """Prove to the other end that this one has the key, and have it do the same."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    own, due = secrets.token_bytes(_NONCE_BYTES), time.monotonic() + GREETING_S
    connection.sendall(own)
    other = bytes(_read(connection, _NONCE_BYTES, due))
    connection.sendall(hmac.digest(key, own_role + other + own, "sha256"))
    expected = hmac.digest(key, other_role + own + other, "sha256")
    if not hmac.compare_digest(_read(connection, _PROOF_BYTES, due), expected):
        raise LinkError("the other end does not have the key")


def send(connection: socket.socket, message: Message) -> None:
    kinds = {name: "f" if v.dtype.kind == "f" else "i" for name, v in message.items() if isinstance(v, np.ndarray)}
    arrays = [np.ascontiguousarray(message[name], _KINDS[kind]) for name, kind in kinds.items()]
    listed = [[name, kind, message[name].shape] for name, kind in kinds.items()]
    values = {name: value for name, value in message.items() if name not in kinds}
    text = json.dumps({"version": VERSION, "values": values, "arrays": listed}).encode()
    size = sum(array.nbytes for array in arrays)
    _check_size(len(text), size)
    connection.settimeout(ANSWER_S)
    connection.sendall(b"".join([_LENGTHS.pack(len(text), size), text, *(array.tobytes() for array in arrays)]))


def receive(connection: socket.socket, patience_s: float = ANSWER_S) -> Message:
    text_size, size = _LENGTHS.unpack(_read(connection, _LENGTHS.size, time.monotonic() + patience_s))
    _check_size(text_size, size)
    data, at = _read(connection, text_size + size, time.monotonic() + ANSWER_S), text_size
    try:
        head = json.loads(data[:text_size])
        if head["version"] != VERSION:
            raise LinkError(f"the message is not of version {VERSION}; install the add-on from `glovesim blender`")
        message = dict(head["values"])
        for name, kind, shape in head["arrays"]:
            message[name] = np.frombuffer(data, _KINDS[kind], math.prod(map(int, shape)), at).reshape(shape)
            at += message[name].nbytes
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise LinkError("the message is damaged; connect again") from None
    return message


def ask(connection: socket.socket, request: str, **fields: Any) -> Message:
    try:
        send(connection, {"request": request, **fields})
        answer = receive(connection)
    except OSError:
        connection.close()
        raise LinkError("the session has ended; start one with `glovesim run clay --blender`") from None
    if "error" in answer:
        raise LinkError(answer["error"])
    return answer


def _check_size(text_size: int, size: int) -> None:
    if text_size > MOST_JSON_BYTES or size > MOST_ARRAY_BYTES:
        raise LinkError(f"the mesh is over {MOST_ARRAY_BYTES // 2**20} MiB; simplify it, or save it from the simulator")


def _read(connection: socket.socket, size: int, due: float) -> bytearray:
    data = bytearray()
    while len(data) < size:
        connection.settimeout(max(due - time.monotonic(), 1e-3))
        if not (piece := connection.recv(min(size - len(data), 2**20))):
            raise ConnectionError
        data += piece
    return data
