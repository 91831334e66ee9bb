"""Examples that are fit to be learnt."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from sim.errors import InputError, errors_about
from sim.gestures.features import STILL, shape_of
from sim.gestures.file_names import ends_in_number, folder_name, name_in_path, names_itself
from sim.gestures.library import Example, checked_name
from sim.gestures.table import read_signals
from sim.gestures.takes import alike, moving_seconds, repeats

LONGEST_S = 120
LONGEST_MOVING_S = 10
TAKES_COMPARED = 5


def examples_in(
    path: str,
    name: str | None = None,
    units: str | None = None,
    default_name: str | None = None,
    left_out: list[str] | None = None,
) -> list[Example]:
    """`name` replaces the file's labels, and `default_name` stands in for them. `left_out` is told of unused parts."""
    takes = read_signals(path, units=units, name=default_name, left_out=left_out)
    with errors_about(path):
        examples = [
            checked_example(Example(name or own, part)) for own, take in takes for part in repeats(take, left_out)
        ]
    if (seconds := max(moving_seconds(signal) for _, signal in examples)) > LONGEST_MOVING_S:
        raise InputError(
            f"{path}: it moves for {seconds:.0f} s, which is too long for one gesture, and its takes cannot be told "
            "apart; give each take its own file, or its own number in a column called take"
        )
    return examples


def numbered_names(paths: Sequence[str], units: str | None = None) -> dict[str, str]:
    """The names of the files whose number tells their gestures apart, as `gesture1.csv` and `gesture2.csv` may."""
    series: dict[tuple[Path, str], list[str]] = {}
    for path in paths:
        if ends_in_number(Path(path).stem):
            series.setdefault((Path(path).parent, name_in_path(Path(path))), []).append(path)
    named = (files for files in series.values() if len(files) > 1 and _hold_a_gesture_each(files, units))
    return {path: Path(path).stem for files in named for path in files}


def _hold_a_gesture_each(files: list[str], units: str | None) -> bool:
    """Each has several takes, and none of the first few shows the files to be one movement."""
    takes = []
    for path in files:
        with suppress(InputError):  # it is reported when the file is learnt
            takes.append(examples_in(path, units=units))
            if len(takes[-1]) < 2:
                return False
    rounds = islice(zip(*takes, strict=False), TAKES_COMPARED)
    return len(takes) > 1 and not any(alike([own.signal for own in examples]) for examples in rounds)


def folder_names(paths: Sequence[str], units: str | None = None) -> dict[str, str]:
    """The names of the files that are named by their folder: `wave/monday.csv`, but not `mine/wave.csv`."""
    folders: dict[Path, list[str]] = {}
    for path in paths:
        if not names_itself(Path(path)):
            folders.setdefault(Path(path).parent, []).append(path)
    named = (files for files in folders.values() if _hold_one_gesture(files, units, beside_others=len(folders) > 1))
    return {path: folder_name(Path(path)) for files in named for path in files}


def _hold_one_gesture(files: list[str], units: str | None, beside_others: bool) -> bool:
    """A folder for each gesture has a file for each take. Where the layout is mixed, the movements decide."""
    one_of_each = {name_in_path(Path(path)): path for path in files}
    if len(one_of_each) == 1:
        return beside_others
    takes = []
    for path in one_of_each.values():
        with suppress(InputError):  # it is reported when the file is learnt
            takes.append(examples_in(path, units=units))
    if beside_others == all(len(own) == 1 for own in takes):
        return beside_others
    return len(alike([own[0].signal for own in takes])) > 0.75 * len(takes)


def checked_example(example: Example) -> Example:
    name, signal = checked_name(example.name), example.signal
    if (seconds := signal.times[-1] - signal.times[0]) > LONGEST_S:
        raise InputError(f"{name!r} lasts {seconds:.0f} s; cut it to one gesture of under {LONGEST_S} s")
    if shape_of(signal).size <= STILL:
        raise InputError(f"{name!r} has no movement in it; record it again")
    return Example(name, signal)
