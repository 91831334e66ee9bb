"""The Leap Motion: live through its WebSocket service, or from a recording (docs/leap.md)."""

import os

from sim.errors import InputError
from sim.files.options import ANY_TEXT, read_options
from sim.inputs.log_file import read_log
from sim.inputs.source import Source

PORT = 6437
MOUNTS = ("desk", "head")
DELAY_MS = 17  # assumed: what Ultraleap's Unity plugin takes off a frame's time before it looks up the head's pose
MOST_DELAY_MS = 200


def open_leap(text: str) -> Source:
    """`text` is a recording's path, or else any of a mount, a port and `delay=MS`, between commas."""
    first = text.partition(",")[0].strip().lower()
    if os.path.isfile(text) or not (not first or first.isdecimal() or first in MOUNTS or "=" in first):  # noqa: PTH113
        from sim.inputs.leap.recording import LeapRecording

        return read_log(text, LeapRecording)
    from sim.inputs.leap.live import LiveLeap

    words, options = read_options("--input leap", text.lower(), {"delay": ANY_TEXT}, None, ", or write desk or head")
    mounts, ports = [word for word in words if word in MOUNTS], [word for word in words if word not in MOUNTS]
    if len(mounts) > 1 or len(ports) > 1:
        raise InputError("--input leap: give at most one of desk and head, and one port, as in leap:desk,6437")
    delay = options.get("delay", str(DELAY_MS)).removesuffix("ms").strip()
    if not (delay.isdecimal() and len(delay) <= 3 and int(delay) <= MOST_DELAY_MS):
        raise InputError(f"--input leap: {delay[:40]!r} is no delay; give whole milliseconds from 0 to {MOST_DELAY_MS}")
    return LiveLeap(checked_port("".join(ports)), "".join(mounts), int(delay) / 1000)


def checked_port(text: str) -> int:
    if text and not (text.isdecimal() and len(text) <= 5 and 0 < int(text) < 2**16):
        raise InputError(f"Leap: {text[:40]!r} is not a port; give a number from 1 to 65535, or none for {PORT}")
    return int(text or PORT)
