"""Reading IMU signals from the CSV files of phones, loggers and spreadsheets."""

import re
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.errors import InputError
from sim.files.named_library import name_key
from sim.files.text_table import number, read_rows
from sim.gestures import columns
from sim.gestures.clock import USUAL_STEP_S, seconds
from sim.gestures.file_names import beside, name_in_path
from sim.gestures.library import FEWEST_SAMPLES, Example
from sim.gestures.signal import Signal
from sim.gestures.takes import timed_takes, untimed_takes
from sim.gestures.units import has_gravity, in_si_units, is_spin_in_degrees

MOST_BYTES = 64 * 2**20
_SENSORS = {
    "accelerometer": columns.ACCELERATION,
    "gyroscope": columns.SPIN,
    "gravity": columns.PULL + columns.ACCELERATION,
}
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_MONITOR_TIME = re.compile(r"\d\d:\d\d:\d\d[.:]\d{3} -> ?")


class _Table(NamedTuple):
    """The rows that have a reading."""

    header: list[str]
    lines: list[int]
    blocks: np.ndarray  # how many empty lines, or repeats of the header, have come before each
    values: np.ndarray  # (rows, 9): acceleration, spin and the gravity that the first lacks; NaN where not read
    titles: list[str]  # of the x column of each of those, and of the times
    clock: list[str]
    keys: list[tuple[str, str]]  # label and take


def read_signals(
    path: Path | str,
    split: bool = True,
    units: str | None = None,
    name: str | None = None,
    left_out: list[str] | None = None,
) -> list[Example]:
    """Each take in a file, named by its label, else `name`, else its path; or the whole file as one.

    `units` are those of the acceleration, for a file that does not give its own. Lines that belong to no take
    are described in `left_out`.
    """
    path = Path(path)
    table = _table(path, "accelerometer")
    takes_keys = [list(run) for _, run in groupby(table.keys, lambda key: (name_key(key[0]), key[1]))]
    runs = [(keys[0][0], len(keys)) for keys in takes_keys]
    labelled = split and any(label for label, _ in runs)
    if not split or len(runs) < 2:
        table = _with_other_files(path, table)
        runs = [(runs[0][0] if runs else "", len(table.values))]
    values = in_si_units(path, table.header, table.titles, table.values, units)
    untimed = not any(table.clock) and not any(take for _, take in table.keys)
    examples, end = [], 0
    for label, count in runs:
        first, end = end, end + count
        if labelled and not label:
            continue
        if (found := (~np.isnan(values[first:end, :3])).sum(axis=0).min()) < FEWEST_SAMPLES:
            where = f"from line {table.lines[first]} " if len(runs) > 1 else ""
            relabel = f"correct the label {label!r} there, or " if where and label else ""
            raise InputError(
                f"{path}: {where}it has {found} row{'s' * (int(found) != 1)} of readings; "
                f"a gesture needs at least {FEWEST_SAMPLES}, so {relabel}record it again"
            )
        own, clock = values[first:end], table.clock[first:end]
        if split and untimed:
            breaks = np.flatnonzero(np.diff(table.blocks[first:end])) + 1
            rows = untimed_takes(own[:, :6], breaks, columns.is_tinyml(table.header))
            takes = [_signal(clock[take], own[take], "") for take in rows]
            if left_out is not None:
                left_out += _lines_between(rows, table.lines[first:end])
        else:
            whole = _signal(clock, own, table.titles[3])
            takes = timed_takes(whole) if split else [whole]
        called = re.sub(r"^(\d+)[.,]0+$", r"\1", label) or name or name_in_path(path)
        examples += [Example(called, take) for take in takes]
    if not columns.spin_unit(table.titles[1]) and is_spin_in_degrees([signal for _, signal in examples]):
        return [Example(called, _in_radians(signal)) for called, signal in examples]
    return examples


def _lines_between(takes: list[slice], lines: list[int]) -> list[str]:
    gaps = zip([0, *(take.stop for take in takes)], [*(take.start for take in takes), len(lines)], strict=True)
    return [f"lines {lines[first]}-{lines[end - 1]}" for first, end in gaps if first < end]


def _in_radians(signal: Signal) -> Signal:
    return signal if signal.spin is None else signal._replace(spin=np.radians(signal.spin))


def _table(path: Path, sensor: str) -> _Table:
    """Columns that are called only x, y and z are taken for `sensor`'s."""
    lines = [(line, row) for line, row in enumerate(map(_as_printed, read_rows(path, MOST_BYTES)), 1) if row]
    if lines and re.match(r"<\?xml|<gestures", lines[0][1][0]):
        raise InputError(f"{path}: it is XML, not CSV; give a library to --library or to `gestures import`")
    wanted = _SENSORS[sensor] + columns.BARE
    start = next((place for place, (_, row) in enumerate(lines[:200]) if columns.axes(row, wanted)), None)
    if start is None:
        cause = f"it has no {sensor} columns" if lines else "the file is empty"
        raise InputError(f"{path}: {cause}; it needs a header with {sensor}_x, {sensor}_y, {sensor}_z")
    header, lines = lines[start][1], _body(path, lines[start:])
    own, place = columns.axes(header, wanted), list(_SENSORS).index(sensor)
    bare, places = not columns.axes(header, _SENSORS[sensor]), {place: own}
    if sensor == "accelerometer":
        if bare and re.search(columns.OTHER_SENSOR, f"{path.stem} {header[own[0]]}".lower()):
            raise InputError(f"{path}: its x, y and z are not an accelerometer's; give that sensor's file")
        places[1] = columns.axes(header, columns.SPIN)
        apart = columns.lacks_gravity(header[own[0]]) or columns.is_sensor_logger(header)
        places[2] = columns.axes(header, columns.PULL) if apart else []
    values, titles = np.full((len(lines), 9), np.nan), [""] * 3
    for place, three in places.items():
        for axis, column in enumerate(three):
            values[:, 3 * place + axis], titles[place] = _numbers(path, header[column], lines, column), header[three[0]]
    if bare and sensor == "accelerometer":
        _sort_by_sensor(values, _cells(header, lines, columns.SENSOR))
    kept = np.flatnonzero(~np.isnan(values).all(axis=1))
    blocks = np.array([line - place for place, (line, _) in enumerate(lines)], int)[kept]
    lines = [lines[place] for place in kept]
    labels, takes, clock = (_cells(header, lines, each) for each in (columns.LABEL, columns.TAKE, columns.TIME))
    if sum(map(bool, labels)) == 1:  # typed once for the whole file
        labels = [max(labels)] * len(lines)
    if "label(N)" in header and set(labels) == {"0"}:  # SensorLog's, left as it came
        labels = [""] * len(lines)
    numbers, timed = [line for line, _ in lines], columns.column(header, columns.TIME)
    titles.append("" if timed is None else header[timed])
    return _Table(header, numbers, blocks, values[kept], titles, clock, list(zip(labels, takes, strict=True)))


def _as_printed(row: list[str]) -> list[str]:
    """Arduino's Serial Monitor can put the time of arrival before each line, which is not the time of the reading."""
    if not (row and (time := _MONITOR_TIME.match(row[0]))):
        return row
    row = [row[0][time.end() :], *row[1:]]
    return row if any(row) else []


def _body(path: Path, lines: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """The rows under the header, as wide as it is, without its repeats or a spreadsheet's totals."""
    header, body = lines[0][1], [each for each in lines if each[1] != lines[0][1]]
    if len(header) * len(lines) > MOST_BYTES:  # short rows are filled out to the header
        raise InputError(f"{path}: {len(header):,} columns are too many for its rows; keep only the sensors' ones")
    totals = {line for line, row in body if _SUMMARY.fullmatch(row[0]) or _SUMMARY.fullmatch(row[-1])}
    if len(totals) < FEWEST_SAMPLES or columns.column(header, columns.LABEL) is None:  # else it is a gesture's name
        body = [each for each in body if each[0] not in totals]
    for line, row in body:
        if len(row) < len(header):
            row += [""] * (len(header) - len(row))
        elif len(row) > len(header) and any(row[len(header) :]):
            raise InputError(f"{path}: line {line} has more cells than the header; separate columns with ; or tabs")
    return body


def _cells(header: list[str], lines: list[tuple[int, list[str]]], patterns: tuple[str, ...]) -> list[str]:
    column = columns.column(header, patterns)
    return [""] * len(lines) if column is None else [row[column] for _, row in lines]


def _numbers(path: Path, title: str, lines: list[tuple[int, list[str]]], column: int) -> np.ndarray:
    """An empty cell or an error mark is a missed reading, but a number in some other spelling must not become one."""
    values = np.array([number(row[column]) if row[column] else np.nan for _, row in lines])
    for place in np.flatnonzero(~(abs(values) < 1e9)).tolist():
        line, cell, values[place] = lines[place][0], lines[place][1][column], np.nan
        if cell and re.search(r"\d", cell) and not re.match(r"#|.*/s", cell):
            raise InputError(
                f"{path}: line {line}: {cell[:40]!r} under {title!r} is not a plain number; write it like -1.25"
            )
    return values


def _sort_by_sensor(values: np.ndarray, sensors: list[str]) -> None:
    """Where a column says whose x, y and z each row has, move them to that sensor's place."""
    names = {columns.plain(name): name for name in dict.fromkeys(sensors)}
    own = [columns.best(list(names), patterns) for patterns in (columns.ACCELERATION, columns.SPIN)]
    if own[0] or own[1]:
        given, values[:, :3] = values[:, :3].copy(), np.nan
        for place, name in enumerate(own):
            if name:
                rows = np.array([sensor == names[name] for sensor in sensors])
                values[rows, 3 * place : 3 * place + 3] = given[rows]


def _with_other_files(path: Path, table: _Table) -> _Table:
    values, titles, clock = table.values, list(table.titles), table.clock
    for place, sensor in ((1, "gyroscope"), (2, "gravity")):
        if any(clock) and not titles[place] and (other := beside(path, sensor)):
            more = _table(other, sensor)
            if more.titles[3] == titles[3]:
                values, clock, titles[place] = np.r_[values, more.values], clock + more.clock, more.titles[place]
    return table._replace(values=values, titles=titles, clock=clock)


def _signal(clock: list[str], values: np.ndarray, time_title: str) -> Signal:
    """Sensors may take turns, row by row, so each channel is read off at every time."""
    known = ~np.isnan(values)
    unread = (values[:, :3] == 0).all(axis=1)  # apps write zeros until a sensor's first reading
    if has_gravity(values[known[:, :3].all(axis=1) & ~unread, :3]):
        known[unread, :3] = False
    sensors = [np.flatnonzero(known[:, n : n + 3].any(axis=1)) for n in (0, 3, 6)]
    times = seconds(clock, time_title, sensors)
    times -= times[np.concatenate(sensors)].min()
    even = np.unique(times[np.concatenate(sensors)].round(6))
    if len(even) < FEWEST_SAMPLES:
        times = even = np.arange(len(times)) * USUAL_STEP_S
    order = np.argsort(times, kind="stable")
    times, values, known = times[order], values[order], known[order]
    acceleration, spin, gravity = (
        np.column_stack([np.interp(even, times[known[:, n]], values[known[:, n], n]) for n in range(first, first + 3)])
        if known[:, first : first + 3].sum(axis=0).min() > 1
        else np.zeros((len(even), 3))
        for first in (0, 3, 6)
    )
    if np.linalg.norm(acceleration) < np.linalg.norm(acceleration - gravity):  # it has none of it yet
        acceleration = acceleration + gravity
    return Signal(even, acceleration, spin if np.ptp(spin, axis=0).any() else None)
