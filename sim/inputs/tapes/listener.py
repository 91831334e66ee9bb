"""The process that subscribes to a tape sender on this computer. It opens no port of its own.

A message is one JSON object: `version`, `limb`, and `points`, each of which is a column of Table 1 from Rx to Bz.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import numpy as np
import zmq

from glove_pi.sockets import waiting
from sim.errors import InputError
from sim.files.settings import unknown
from sim.frame import LIMBS, LimbName, Status
from sim.inputs.tapes.files import MOST_POINTS, check_values
from sim.inputs.tapes.live_limb import LiveLimb
from sim.inputs.tapes.source import NAME

STREAM_VERSION = 1
MOST_MESSAGE_BYTES = 2**18
SILENT_S = 2.0
PROMPT = "To fit the tapes, stand with your arms hanging, then bend each elbow and knee once"


def listen(pipe: Connection, port: int, method: str) -> None:
    """Sends lists of samples. Each message from the session starts the measuring, the first when its ticks begin."""
    fitter = ThreadPoolExecutor(1)
    pipe.recv()
    context, limbs, said = zmq.Context(), dict[LimbName, LiveLimb](), Status(NAME)
    socket, heard, refusal = _subscribed(context, port), time.monotonic(), ("", 0.0)
    while True:
        socket.poll(100)
        now, newest = time.monotonic(), {}
        if pipe.poll():
            pipe.recv()
            limbs = {}
        for parts in waiting(socket):
            heard = now
            try:
                name, values = decode(parts[-1])
                newest[name] = values
            except InputError as error:
                refusal = str(error), now
        if now - heard > SILENT_S:  # ZeroMQ does not come back by itself after a message that is too long
            socket.close()
            socket, heard = _subscribed(context, port), now
        samples = []
        for name, values in newest.items():
            samples += limbs.setdefault(name, LiveLimb(name, method, fitter)).take(now, values)
        status = _status(limbs, now, port, refusal[0] if now - refusal[1] < SILENT_S else "")
        if samples or status != said:
            pipe.send([*samples, *[status] * (status != said)])
            said = status


def decode(message: bytes) -> tuple[LimbName, np.ndarray]:
    """The limb, and its (points, 12) values with R in metres."""
    try:
        fields = json.loads(message)
        version = fields["version"]
        if version != STREAM_VERSION:
            raise InputError(f"the sender uses version {version!r:.12}; send version {STREAM_VERSION}, or upgrade")
        name = str(fields["limb"])[:40]
        values = np.array([[None] * 12 if point is None else point for point in fields["points"]], float)
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise InputError("a message is not a tape; send JSON with version, limb and points") from None
    if values.ndim != 2 or values.shape[1] not in (12, 15) or len(values) > MOST_POINTS:
        raise InputError(f"a message has the wrong shape; send up to {MOST_POINTS} points of 12 numbers, Rx to Bz")
    values = np.where(np.abs(values) < 1e6, values, np.nan)[:, :12] * np.r_[[0.001] * 3, [1] * 9]
    for limb in LIMBS:
        if limb == name:
            check_values(values, f"the {limb} message")
            return limb, values
    raise InputError(unknown("limb", name, list(LIMBS)))


def _subscribed(context: zmq.Context, port: int) -> zmq.Socket:
    socket = context.socket(zmq.SUB)
    socket.linger, socket.maxmsgsize, socket.rcvhwm = 0, MOST_MESSAGE_BYTES, 64
    socket.subscribe(b"")
    socket.connect(f"tcp://127.0.0.1:{port}")
    return socket


def _status(limbs: dict[LimbName, LiveLimb], now: float, port: int, refusal: str) -> Status:
    live = {name: limb for name, limb in limbs.items() if now - limb.heard < SILENT_S}
    faults = [refusal, *(limb.fault for limb in live.values())]
    faults += [f"{name}: its tape has stopped; check its cable and the sender" for name in limbs if name not in live]
    shown = [limb for limb in live.values() if not limb.fault]
    prompt = PROMPT if any(limb.measuring for limb in shown) else ""
    if not limbs:
        prompt = f"Waiting for a tape sender on port {port} of this computer"
    return Status(NAME, f"{len(shown)} of {len(LIMBS)} limbs", prompt, tuple(filter(None, faults)))
