"""Reading the TOML files that users write."""

import difflib
import io
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from glove_pi import dotted_keys
from sim.errors import InputError
from sim.files.kinds import undecodable
from sim.files.whole_file import read_whole

MOST_BYTES = 2**20
BACKSLASH_REMEDY = "write a path with / or put it in 'single quotes'"
# What web pages, word processors and other countries' habits leave in a line.
_SYNTAX_REMEDIES = (
    ("[\u00a0\u202f\u3000\u200b]", "that line has a no-break or other unusual space; type an ordinary one"),
    ("[“”„‘’]", 'that line has curly quotation marks; type straight ones: "'),
    ("[−–]\\d", "that line has a dash for a minus; type -"),
    (r"=\s*-?\d+,\d", "write decimals with a point, and lists in [brackets]"),
    (r"=\s*(True|False|TRUE|FALSE)\b", "write true and false in lower case"),
    ("^```", "take out the lines of backticks"),
)
_VALUE_REMEDIES = (
    ("missing required field", "add it"),
    (r"Expected (int|float)( \| null)?, got str", "write a number, with no quotation marks"),
)

Settings = TypeVar("Settings", bound=msgspec.Struct)


def read_settings(path: Path, layout: type[Settings], version: int) -> Settings:
    """The file as a struct with a `version` field. Keys and choices may be in any letter case."""
    data = read_whole(path, MOST_BYTES, "check that this is the right file")
    try:
        text = io.StringIO(data.decode("utf-8-sig"), newline=None).read()  # with any kind of line end
        if dotted_keys.has_too_long_a_key(text):
            raise InputError(f"{path}: {dotted_keys.REFUSAL}")
        table = tomllib.loads(text)
    except UnicodeDecodeError:
        raise undecodable(path, "a TOML file") from None
    except RecursionError:
        raise InputError(f"{path}: not valid TOML: brackets nest too deeply; check that it is the right file") from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {error}; {_syntax_remedy(str(error), text)}") from None
    if not table:
        raise InputError(f"{path}: the file is empty; start from an example in the docs")
    if isinstance(table.get("version"), int) and table["version"] > version:
        raise InputError(f"{path}: version {table['version']} is newer than this glovesim reads ({version}); upgrade")
    try:
        return msgspec.convert(_spelt_out(table, inspect.type_info(layout), str(path)), layout)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).replace("`", "").partition(" - at $.")
        place = re.sub(r"\[(\d+)\]\.?", lambda index: f" {int(index[1]) + 1} ", place).strip()
        remedy = next((own for fault, own in _VALUE_REMEDIES if re.search(fault, cause)), "correct that value")
        raise InputError(f"{path}: {place or 'top level'}: {cause}; {remedy}") from None


def unknown(what: str, given: str, choices: list[str]) -> str:
    """Words for a name that is not one of the choices."""
    likely = difflib.get_close_matches(given.lower(), choices, n=1)
    guess = f'did you mean "{likely[0]}"? ' if likely else ""
    return f"no {what} {msgspec.json.encode(given).decode()}; {guess}choose from {', '.join(choices)}"


def _syntax_remedy(error: str, text: str) -> str:
    if re.match(r"Unescaped '\\'|Invalid hex", error):
        return BACKSLASH_REMEDY
    place = re.search(r"\(at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1][:200] if place else ""
    return next((remedy for fault, remedy in _SYNTAX_REMEDIES if re.search(fault, line)), "correct that line")


def _spelt_out(value: Any, kind: inspect.Type, place: str) -> Any:
    """`value` with its keys and choices as the layout spells them; msgspec's own errors would not list them."""
    if isinstance(kind, inspect.UnionType) and isinstance(kind.types[-1], inspect.NoneType):
        kind = kind.types[0]
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in kind.fields}
        spelt = {}
        for key, item in value.items():
            if key.lower() not in fields:
                raise InputError(f"{place}: {unknown('key', key, list(fields))}")
            if key.lower() in spelt:
                raise InputError(f"{place}: {key.lower()} is given twice; keep one")
            spelt[key.lower()] = _spelt_out(item, fields[key.lower()], f"{place}: {key}")
        return spelt
    if isinstance(kind, inspect.CollectionType) and isinstance(value, dict):
        key = place.rpartition(": ")[2]
        raise InputError(f"{place}: this is a list; write each entry under [[{key}]], with two pairs of brackets")
    if isinstance(kind, inspect.CollectionType) and isinstance(value, list):
        return [_spelt_out(item, kind.item_type, f"{place} {number}") for number, item in enumerate(value, 1)]
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str) and isinstance(kind.values[0], str):
        if value.strip().lower() not in kind.values:
            raise InputError(f"{place}: {unknown('choice', value, [str(choice) for choice in kind.values])}")
        return value.strip().lower()
    return value
