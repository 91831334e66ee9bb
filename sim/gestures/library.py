"""Named examples of gestures, and what each is bound to, kept in an XML file (docs/gestures.md)."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from sim.errors import InputError, errors_about
from sim.files.named_library import name_key
from sim.files.settings import unknown
from sim.files.whole_file import locked, read_whole, write_whole
from sim.gestures.signal import Signal

VERSION = 1
MOST_BYTES = 64 * 2**20
MOST_EXAMPLES = 5000
MOST_NAME = 100
FEWEST_SAMPLES = 5
_NESTING = ("gestures", "gesture", "example")
_COLUMNS = ["t", "ax", "ay", "az", "gx", "gy", "gz"]
# What a gesture can be bound to. A library names one of these, and can cause nothing else.
ACTIONS = {
    "start-recording": "start a recording, unless one is running",
    "stop-recording": "finish the recording",
    "toggle-recording": "start a recording, or finish the one that is running",
    "mark-episode": "keep the recording's episode, and begin the next",
    "discard-episode": "discard the recording's episode, and begin the next",
    "reset": "put every object back where it started",
    "re-zero": "zero the gloves when the hands next lie flat",
    "undo": "take back the last stroke on a soft object",
    "redo": "make that stroke again",
}


class Example(NamedTuple):
    name: str
    signal: Signal


@dataclass(frozen=True)
class Library:
    examples: tuple[Example, ...] = ()
    actions: Mapping[str, str] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(example.name for example in self.examples))

    def spelt(self, name: str) -> str:
        """The name of a gesture that is here, from the way that somebody typed it."""
        for own in self.names:
            if _key(own) == _key(name):
                return own
        raise InputError(unknown("gesture", name, self.names))

    def with_examples(self, *new: Example) -> "Library":
        """One that is here already is not added again. Letter case does not make another gesture."""
        examples, names = list(self.examples), {_key(name): name for name in self.names}
        seen: dict[tuple[str, str], list[Signal]] = {}
        for name, signal in examples:
            seen.setdefault((name, _sketch(signal)), []).append(signal)
        for name, signal in new:
            name = names.setdefault(_key(name), checked_name(name))
            alike = seen.setdefault((name, _sketch(signal)), [])
            if not any(_text(signal) == _text(other) for other in alike):
                alike.append(signal)
                examples.append(Example(name, signal))
        return Library(tuple(examples), self.actions)

    def bound(self, name: str, action: str | None) -> "Library":
        name = self.spelt(name)
        others = {other: own for other, own in self.actions.items() if other != name}
        return Library(self.examples, others | ({name: known_action(action)} if action else {}))

    def only(self, names: list[str]) -> "Library":
        kept = tuple(example for example in self.examples if example.name in names)
        return Library(kept, {name: action for name, action in self.actions.items() if name in names})


def checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MOST_NAME or re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", name):
        raise InputError(f"{name[:MOST_NAME]!r} cannot name a gesture; use 1 to {MOST_NAME} printable characters")
    return name


def load_library(path: Path | str) -> Library:
    if_missing = "check the path, or make it with `gestures learn`"
    data = read_whole(Path(path), MOST_BYTES, "check that this is the right file", if_missing)
    with errors_about(path):
        try:
            parser = DefusedXMLParser(target=_Reader(), forbid_dtd=True)
            parser.feed(data)
            return parser.close()
        except DefusedXmlException:
            raise InputError("it has a DOCTYPE or entities, which a library never needs; take them out") from None
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise InputError(f"not a gesture library in XML ({error}); mend it, or name another file") from None


def save_library(library: Library, path: Path | str, overwrite: bool = True) -> None:
    root = ElementTree.Element("gestures", version=str(VERSION))
    gestures = {name: ElementTree.SubElement(root, "gesture", name=name) for name in library.names}
    for name, signal in library.examples:
        columns = " ".join(_COLUMNS[: 4 if signal.spin is None else 7])
        ElementTree.SubElement(gestures[name], "example", columns=columns).text = f"\n{_text(signal)}    "
        if name in library.actions:
            gestures[name].set("action", library.actions[name])
    ElementTree.indent(root)
    data = ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n"
    if len(data) > MOST_BYTES or len(library.examples) > MOST_EXAMPLES:
        most = f"{MOST_EXAMPLES:,} examples and {MOST_BYTES // 2**20} MiB"
        raise InputError(f"{path}: a library holds up to {most}; teach fewer examples")
    write_whole(Path(path), data, overwrite)


@contextmanager
def editing(path: Path) -> Iterator[Library]:
    """The library, or an empty one if there is none yet. No other program changes it before the block ends."""
    with locked(path):
        yield load_library(path) if path.exists() and path.stat().st_size else Library()


def add_examples(path: Path, examples: Iterable[Example]) -> None:
    with editing(path) as library:
        save_library(library.with_examples(*examples), path)


def _key(name: str) -> str:
    return name_key(" ".join(name.split()))


def _sketch(signal: Signal) -> str:
    """A few rows as they are saved, which tell most examples apart."""
    return _text(signal.part(slice(None, None, len(signal.times) // 8 + 1)))


def _text(signal: Signal) -> str:
    rows = np.column_stack([signal.times - signal.times[0], *(part for part in signal[1:] if part is not None)])
    return (("%.6f" + " %.5g" * (rows.shape[1] - 1) + "\n") * len(rows)) % tuple(rows.ravel().tolist())


class _Reader:
    """The parser's target. It stops at the first element that is out of place, so nesting costs nothing."""

    def __init__(self) -> None:
        self._depth, self._name, self._columns = 0, "", _COLUMNS
        self._text: list[str] = []
        self._names: dict[str, str] = {}
        self._examples: list[Example] = []
        self._actions: dict[str, str] = {}

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, attributes = tag.rpartition("}")[2], {key.lower(): value for key, value in attributes.items()}
        if _NESTING[self._depth : self._depth + 1] != (tag.lower(),):
            raise InputError(f"<{tag[:40]}> is out of place; a library has <gestures>, <gesture> and <example> in turn")
        self._depth, self._text = self._depth + 1, []
        if self._depth == 1 and float(attributes.get("version", VERSION)) > VERSION:
            raise InputError(f"version {attributes['version']} is newer than this glovesim reads ({VERSION}); upgrade")
        if self._depth == 2:
            name = checked_name(attributes.get("name", ""))
            self._name = self._names.setdefault(_key(name), name)
            if attributes.get("action"):
                self._actions[self._name] = known_action(attributes["action"])
        if self._depth == 3:
            self._columns = attributes.get("columns", " ".join(_COLUMNS)).lower().split()

    def data(self, text: str) -> None:
        if self._depth == 3:
            self._text.append(text)

    def end(self, _: str) -> None:
        if self._depth == 3:
            self._examples.append(Example(self._name, self._signal()))
            if len(self._examples) > MOST_EXAMPLES:
                raise InputError(f"over {MOST_EXAMPLES:,} examples; split it")
        self._depth -= 1

    def close(self) -> Library:
        return Library(tuple(self._examples), self._actions)

    def _signal(self) -> Signal:
        columns, values = self._columns, np.array("".join(self._text).split(), float)
        if sorted(columns) in (sorted(_COLUMNS[:4]), sorted(_COLUMNS)) and len(values) % len(columns) == 0:
            rows = values.reshape(-1, len(columns))[:, [columns.index(name) for name in _COLUMNS[: len(columns)]]]
            sound = len(rows) >= FEWEST_SAMPLES and (abs(rows) < 1e10).all()
            if sound and (np.diff((rows[:, 0] - rows[0, 0]).round(6)) > 0).all():  # as the next save will round them
                return Signal(rows[:, 0], rows[:, 1:4], rows[:, 4:] if rows[:, 4:].any() else None)
        raise InputError(
            f"an example of {self._name!r} needs {FEWEST_SAMPLES} or more rows of t ax ay az, with or without "
            "gx gy gz as its `columns` say, and rising times; mend it or take it out"
        )


def known_action(text: str) -> str:
    """An action's name, from the way that somebody typed it."""
    name = "-".join(text.lower().replace("_", " ").split())
    if name not in ACTIONS:
        raise InputError(unknown("action", text, list(ACTIONS)))
    return name
