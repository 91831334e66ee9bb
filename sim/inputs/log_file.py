"""Reading a device's log from a file."""

import json
from pathlib import Path
from typing import Any

import msgspec

from sim.errors import InputError, errors_about
from sim.files.lz_string import decompressed
from sim.files.whole_file import read_whole
from sim.inputs.clip_file import MOST_BYTES
from sim.inputs.device_log import DeviceLog


def read_log(path: str | Path, kind: type[DeviceLog] | None = None) -> DeviceLog:
    """A log of this kind, or of whichever it turns out to be."""
    content = _parsed(Path(path))
    if kind is None:
        from sim.inputs.controller.log import LoggedControllers
        from sim.inputs.leap.recording import LeapRecording

        kind = LeapRecording if isinstance(content, dict) and "frames" in content else LoggedControllers
    try:
        return kind(content)  # type: ignore[call-arg]
    except (ValueError, msgspec.ValidationError) as error:
        cause = str(error).replace("`", "")
        raise InputError(f"{path}: not a {kind.kind}: {cause}; docs/baselines.md lists the formats") from None


def _parsed(path: Path) -> Any:
    data = read_whole(path, MOST_BYTES, "split it into shorter logs", "give the path of a .json log")
    with errors_about(path, ValueError):
        text = decompressed(data, MOST_BYTES) if path.suffix.lower() == ".lz" and data else data
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "the file is empty" if not data else f"not valid JSON ({error})"
        raise InputError(f"{path}: {cause}; save the log again, as .json or .json.lz") from None
