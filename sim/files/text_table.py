"""A text file of rows and columns, as instruments, phones and spreadsheets save it."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from pathlib import Path

from sim.errors import InputError
from sim.files.kinds import undecodable
from sim.files.whole_file import read_whole

MOST_LINES = 2_000_000
SEPARATORS = "\t;|,"  # in order of trust: a comma may also be a decimal mark
_DECIMAL_COMMAS_APART = re.compile(r"\d,\d+ +[-+]?\d+,\d")


def read_rows(path: Path, most_bytes: int) -> list[list[str]]:
    """The cells of each line, stripped. An empty line is an empty row, so row n is line n + 1."""
    data = read_whole(path, most_bytes, "split it, or check that this is the right file")
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"{path}: over {MOST_LINES:,} lines; split it, or check that this is the right file")
    from charset_normalizer import from_bytes

    decoded = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise undecodable(path, "a table as text, such as a CSV file")
    try:
        return split_rows(str(decoded))
    except csv.Error:
        raise InputError(f"{path}: a quotation mark is not closed, or a cell is huge; save it again as CSV") from None


def split_rows(text: str) -> list[list[str]]:
    lines = io.StringIO(text.removeprefix("\ufeff"), newline=None).readlines()
    separator = _separator([line for line in lines[:1000] if re.search(r"\d", line)])
    if separator == " ":
        return [line.split() for line in lines]
    rows = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return [row if any(row) else [] for row in rows]


def number(cell: str) -> float:
    """A cell's value, with either decimal mark; NaN where it holds none."""
    try:
        return float(cell)
    except ValueError:
        try:
            return float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
        except ValueError:
            return math.nan


def _separator(lines: list[str]) -> str:
    """The first that most of the lines have at least twice, or else spaces."""
    lines = [line for line in lines if len(re.findall(r"\d+", line[:200])) > 1]
    counts = Counter(mark for line in lines for mark in SEPARATORS if line.count(mark) > 1)
    counts[","] -= sum(bool(_DECIMAL_COMMAS_APART.search(line[:200])) for line in lines)
    return next((mark for mark in SEPARATORS if counts[mark] * 2 > len(lines)), " " if lines else ",")
