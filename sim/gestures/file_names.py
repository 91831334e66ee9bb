"""What paths say: the name of a gesture that has no label, and which files are one recording.

The folders that phyphox and Sensor Logger export hold one recording, with a file for each sensor.
"""

import os
import re
from pathlib import Path

from sim.gestures.columns import best, plain

# Words that say what a file or a folder is, and not which gesture it holds.
_GENERAL = re.compile(
    r"(raw|data|dataset|sample|take|trial|test|testing|train|training|validation|rec|recording|example|gesture|"
    r"session|file|log|capture|output|export|csv|imu|sensor|motion|acc|accel|acceleration|accelerometer|linear|total|"
    r"uncalibrated|complete|new|untitled|copy|download|desktop|document|temp|tmp)s?"
)
_NUMBER_AFTER = re.compile(r"[\W_]*\d[\W\d_]*$")
_DATE_AFTER = re.compile(r"[\W_]*\d{4}-\d\d-\d\d[ _]\d\d-\d\d-\d\d$")  # as Sensor Logger and phyphox name a recording
_EDGE_IMPULSE = re.compile(r"[^.]+\.(?:json|cbor|(?=\d*[a-z])(?=[a-z]*\d)[a-z\d]{7,8})(?:\..*)?")  # label.ID
_ACCELEROMETERS = ("accelerometer", "acceleration", "totalacceleration", "linearaccelerometer", "linearacceleration")


def folder_name(path: Path) -> str:
    """Without a recording's date. A folder that is only a date leaves the name to the one above it."""
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100  (`resolve` would follow links)
    return _DATE_AFTER.sub("", folder.name) or folder.parent.name


def name_in_path(path: Path) -> str:
    """`punch.csv`, `punch_2.csv` and Edge Impulse's `punch.ID.csv` name it; `take-2.csv` leaves that to its folder."""
    folder, stem = folder_name(path), path.stem.partition(".")[0]
    if _EDGE_IMPULSE.fullmatch(path.stem) and ends_in_number(stem):  # which is then part of the label
        return stem
    name = _NUMBER_AFTER.sub("", stem)
    if len(name) < 2 and name.isascii():  # such as `3.csv`, or `a.csv`, which may be a letter that was drawn
        return name if name and is_general(folder) else folder
    repeats_folder = set() < _words(folder) <= _words(name) and not is_general(folder)
    return folder if is_general(name) or repeats_folder else name


def names_itself(path: Path) -> bool:
    """Whether its name is surely the gesture's, whatever the other files hold."""
    return "." in path.stem or is_general(folder_name(path))


def ends_in_number(name: str) -> bool:
    return bool(_NUMBER_AFTER.search(name))


def is_general(name: str) -> bool:
    words = _words(name)
    return bool(words) and all(map(_GENERAL.fullmatch, words))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def beside(path: Path, sensor: str) -> Path | None:
    """Another sensor's file of the recording that this accelerometer's file is from."""
    if plain(path.stem) not in _ACCELEROMETERS:
        return None
    files = (file for file in path.parent.glob("*") if file.name.lower() == f"{sensor}.csv")
    return next((file for file in files if file.is_file() and file.stat().st_size), None)


def recordings(paths: list[str]) -> list[str]:
    """Of each export among these files, only the accelerometer's."""
    folders: dict[Path, dict[str, str]] = {}
    for path in paths:
        folders.setdefault(Path(path).parent, {})[plain(Path(path).stem)] = path
    chosen = {
        folder: files[name]
        for folder, files in folders.items()
        if (name := best(_filled(files) or list(files), _ACCELEROMETERS)) and (files.keys() & {"gyroscope", "metadata"})
    }
    notes = {path for folder, files in folders.items() if folder.name == "meta" for path in files.values()}
    notes = {path for path in notes if Path(path).name in ("device.csv", "time.csv")}
    return [path for path in paths if chosen.get(Path(path).parent, path) == path and path not in notes]


def _filled(files: dict[str, str]) -> list[str]:
    """Sensor Logger leaves a file empty where the phone lacks that sensor."""
    own = (name for name in files if name in _ACCELEROMETERS)
    return [name for name in own if Path(files[name]).is_file() and Path(files[name]).stat().st_size]
