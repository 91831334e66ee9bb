"""Tape files, read and written. In memory a table is (points, 12): R in metres, U, N and B, with NaN where dead."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.errors import InputError, errors_about
from sim.files.text_table import number, read_rows
from sim.inputs.tapes.layout import DEAD, QUANTITIES, Cells, TapeTable, find_tables
from sim.world.scene import METRES_PER_UNIT

MOST_BYTES = 64 * 2**20  # about a minute of one tape
MOST_POINTS = 512
SPACING_M = (0.002, 0.1)  # between sensors; the paper's are 0.02 apart
SUFFIXES = (".txt", ".csv", ".tsv")


class Tables(NamedTuple):
    values: list[np.ndarray]  # each begins with point 1, the base
    times: list[float]  # seconds; empty if the file gives none


def read_tables(path: Path) -> Tables:
    rows = read_rows(path, MOST_BYTES)
    with errors_about(path):
        tables, times = find_tables(rows)
        if not tables:
            what = "no row is labelled Rx, Ux or the like" if any(rows) else "the file is empty"
            raise InputError(f"{what}; give a Shape Tape table, such as one from `glovesim tapes`")
        values = [_values(parts) for parts in _whole_tables(tables)]
        return Tables(values, _checked_times(times, len(values)))


def write_tables(tables: Iterable[np.ndarray], times: Iterable[float] | None = None) -> Iterator[str]:
    """Each table as the paper prints it, with tabs. The base is left out."""
    for values, time in zip(tables, itertools.repeat(None) if times is None else times, strict=False):
        (ux, uy, uz), (_, ny, _), (_, by, _) = values[1:, 3:].T.reshape(3, 3, -1)
        angles = np.degrees([np.arctan2(-by, ny), np.arcsin(uy.clip(-1, 1)), np.arctan2(uz, ux)])
        labels = [f"{name},mm:" if name[0] == "R" else f"{name}:" for name in QUANTITIES]
        rows = [*np.round(values[1:, :3].T * 1000, 2), *np.round(values[1:, 3:].T, 5), *np.round(angles, 1)]
        lines = [] if time is None else [f"Time,s:\t{time:.5f}"]
        lines += ["".join(f"\tPoint {point}" for point in range(2, len(values) + 1))]
        for label, row in zip([*labels, "roll,deg", "pitch:", "yaw,deg:"], rows, strict=True):
            lines.append("\t".join([label, *(f"{value + 0.0:.7g}" for value in row.tolist())]))
        yield "\n".join(lines) + "\n\n"


def _whole_tables(tables: list[TapeTable]) -> Iterator[list[TapeTable]]:
    """A table that is too wide for a page comes in parts, whose points carry on from each other."""
    parts = tables[:1]
    for table in tables[1:]:
        if not (table.points and parts[-1].points and min(table.points) > max(parts[-1].points)):
            yield parts
            parts = []
        parts.append(table)
    yield parts


def _values(parts: list[TapeTable]) -> np.ndarray:
    values, line = np.concatenate([_numbers(table) for table in parts]), parts[0].line
    points = [point for table in parts for point in table.points]
    if max([len(values), *points]) > MOST_POINTS:
        raise InputError(f"the table at line {line} has over {MOST_POINTS} points; give one tape in each table")
    if len(set(points)) < len(points):
        raise InputError(f"the table at line {line} names a point twice; give each point one column")
    if len(points) > len(values):
        values = _with_gaps(values, len(points), line)
    if points and len(points) < len(values):
        raise InputError(
            f"the table at line {line} has {len(values)} values in a row for {len(points)} points; "
            "head each as Point N, and with decimal commas separate the cells with tabs or semicolons"
        )
    if points:
        values, given = np.full((max(points) - min(points) + 1, 12), np.nan), values
        values[np.subtract(points, min(points))] = given
    if np.isnan(values[:, 9:]).all():
        values[:, 9:] = np.cross(values[:, 3:6], values[:, 6:9])
    has_base = min(points) < 2 if points else not values[0, :3].any() and values[0, 3:].any()
    if not has_base:
        before = np.full((min(points, default=2) - 1, 12), np.nan)
        values = np.r_[before, values]
    check_values(values, f"the table at line {line}")
    return values


def _numbers(table: TapeTable) -> np.ndarray:
    """(points, 12). B follows from U and N, so its rows may be left out."""
    if missing := [name for name in QUANTITIES[:9] if name not in table.quantities]:
        raise InputError(
            f"the table at line {table.line} has no {', '.join(missing)}; give Rx to Nz once in each table, "
            "and check that the file is whole"
        )
    own = table.quantities if len(table.quantities) == 12 else {name: table.quantities[name] for name in QUANTITIES[:9]}
    filled = {name: _filled(cells.cells) for name, cells in own.items()}
    # A spreadsheet that has put `mm:` in a column of its own leaves that column empty for the vectors.
    if all(own[name].cells[0] == "" and filled[name] == filled["Rx"] + 1 for name in own if name[0] != "R"):
        own = own | {name: cells._replace(cells=cells.cells[1:]) for name, cells in own.items() if name[0] != "R"}
    longest = max(own, key=lambda name: _filled(own[name].cells))
    count = _filled(own[longest].cells)
    if not count:
        raise InputError(f"the table at line {table.line} has no numbers; check that the file is whole")
    count = max(count, min(len(table.points), *(len(cells.cells) for cells in own.values())))
    values = np.full((count, 12), np.nan)
    for name, cells in own.items():
        if len(cells.cells) < count:
            raise InputError(
                f"line {cells.lines[0]}: {name} has {len(cells.cells)} values, and {longest} has {count}; "
                "check that the file is whole, and write NaN for a dead sensor"
            )
        scale = METRES_PER_UNIT.get(cells.unit.lower(), 0.001) if name[0] == "R" else 1.0
        values[:, QUANTITIES.index(name)] = _row(name, cells, count) * scale
    return values


def _filled(cells: list[str]) -> int:
    """How many there are, without the empty ones at the end."""
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def _row(name: str, cells: Cells, count: int) -> np.ndarray:
    values = np.array([number(cell) for cell in cells.cells[:count]])
    for place in np.flatnonzero(~(np.abs(values) < 1e6)).tolist():
        if cells.cells[place].lower() not in DEAD:
            raise InputError(
                f"line {cells.lines[place]}: {name} has {cells.cells[place][:24]!r}, which is no measurement; "
                "correct it, or write NaN for a dead sensor"
            )
    return values


def _with_gaps(values: np.ndarray, count: int, line: int) -> np.ndarray:
    """Spaces cannot show an empty cell, but a dead sensor leaves a step along the tape that is twice as long."""
    steps = np.linalg.norm(np.diff(np.r_[np.zeros((1, 3)), values[:, :3]], axis=0), axis=1)
    spacing = float(np.median(steps))
    if spacing > 0 and np.isfinite(steps).all():
        places = np.ceil(steps / spacing - 0.3).cumsum().astype(int)
        places -= min(places[0], 1)
        if places[-1] == count - 1 and np.diff(places).all():
            spread = np.full((count, 12), np.nan)
            spread[places] = values
            return spread
    raise InputError(
        f"the table at line {line} has {len(values)} values in a row for {count} points; "
        "check that the file is whole, and write NaN for a dead sensor"
    )


def check_values(values: np.ndarray, where: str) -> None:
    """Refuses numbers that cannot be a tape's: in the wrong rows, or in the wrong unit."""
    lengths = np.linalg.norm(values[:, 3:].reshape(-1, 3, 3), axis=2)
    live = np.isfinite(values).all(axis=1) & lengths.all(axis=1) & values[:, :3].any(axis=1)
    if live.any() and np.abs(np.median(lengths[live], axis=0) - 1).max() > 0.1:
        raise InputError(f"in {where}, U, N and B are not unit vectors; check which number is which")
    steps = np.linalg.norm(np.diff(values[:, :3], axis=0), axis=1)[live[1:] & live[:-1]]
    if len(steps) and not SPACING_M[0] <= (spacing := float(np.median(steps))) <= SPACING_M[1]:
        raise InputError(
            f"in {where}, the points are {spacing * 1000:.3g} mm apart, and a tape's are about 20; "
            "give R in millimetres, or in a file label its rows with their unit, as in Rx,m:"
        )


def _checked_times(times: list[float], tables: int) -> list[float]:
    """One time for many tables says nothing of the pace."""
    if tables == 1:
        return [time for time in times[:1] if math.isfinite(time)]
    if len(set(times)) < 2:
        return []
    if len(times) != tables:
        raise InputError(f"it has {tables} tables and {len(times)} times; give each table one time, or give none")
    for table, (before, time) in enumerate(itertools.pairwise(times), 2):
        if not -math.inf < before < time < math.inf:
            raise InputError(f"table {table} is at {time:g} s, after one at {before:g} s; put the tables in order")
    return times
