"""Things with names, such as poses: some built in, and the user's own in a TOML file that can be typed by hand."""

import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from sim.errors import InputError
from sim.files.settings import MOST_BYTES, unknown
from sim.files.whole_file import locked, write_whole

LONGEST_NAME = 60


class Named(Protocol):
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


class NamedLibrary(ABC, Generic[Item]):
    """Letter case makes no difference to a name. One of the user's items hides a built-in one of the same name.

    Each change is made to the file as it is at that moment, under a lock, and appears all at once. So neither a
    crash nor a second program costs an item, and the user's comments stay.
    """

    kind: str  # what an item is called, in messages and as [[kind]] in the file
    version: int

    def __init__(self, built_in: Path, path: Path | None = None) -> None:
        """`path` is the user's file, which need not exist yet. With none, the library cannot be changed."""
        self.path, self._built_in = path, self._by_name(built_in, built_in=True)
        self.reload()

    def reload(self) -> None:
        """See what other programs have saved."""
        self._own = self._by_name(self.path) if self.path and os.path.lexists(self.path) else {}
        self._items = self._built_in | self._own

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items.values())

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._items

    def __getitem__(self, name: str) -> Item:
        if name not in self:
            raise InputError(unknown(self.kind, name, [item.name for item in self]))
        return self._items[name_key(name)]

    def is_own(self, name: str) -> bool:
        return name_key(name) in self._own

    def delete(self, name: str) -> None:
        with self._editing() as entries:
            del entries[self._place_of(name)]

    @abstractmethod
    def _read(self, path: Path, built_in: bool) -> Iterator[Item]:
        """The file's items, in order."""

    def _by_name(self, path: Path, built_in: bool = False) -> dict[str, Item]:
        items = {}
        for number, item in enumerate(self._read(path, built_in), 1):
            place = f"{path}: {self.kind} {number}: "
            if name_key(checked_name(item.name, place)) in items:
                raise InputError(f"{place}an earlier {self.kind} is also called {item.name!r}; rename one")
            items[name_key(item.name)] = item
        return items

    def _store(self, values: dict[str, Any], replace: bool) -> None:
        import tomlkit

        with self._editing() as entries:
            if not replace:
                self._check_free(values["name"])
            entry: Any = tomlkit.inline_table() if isinstance(entries, tomlkit.items.Array) else tomlkit.table()
            entry.update(values)
            if self.is_own(values["name"]):
                entries[self._place_of(values["name"])] = entry
            else:
                entries.append(entry)

    def _check_free(self, name: str) -> None:
        if name in self:
            raise InputError(f"there is already a {self.kind} called {self[name].name!r}; choose another name")

    def _place_of(self, name: str) -> int:
        if not self.is_own(name):
            raise InputError(f"{self[name].name!r} is built in; save a copy under another name")
        return list(self._own).index(name_key(name))

    @contextmanager
    def _editing(self) -> Iterator[Any]:
        """The file's list of items, in the order of `_own`. A file that cannot be read is never written."""
        import tomlkit

        if self.path is None:
            raise InputError(f"these {self.kind}s have no file; name one to save them in")
        path = self.path
        with locked(path):
            self.reload()
            stored = path.read_text("utf-8-sig") if path.exists() else f"version = {self.version}"
            document = tomlkit.parse(stored.rstrip() + "\n")  # or a new item would join an unfinished last line
            yield document.setdefault(as_spelt(document, self.kind), tomlkit.aot())
            document.setdefault(as_spelt(document, "version"), self.version)
            text = tomlkit.dumps(document).encode()
            if len(text) > MOST_BYTES:
                raise InputError(f"{path}: the library is full; delete some {self.kind}s, or start another file")
            write_whole(path, text, overwrite=True)
            self.reload()


def name_key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip().casefold())  # macOS gives a folder's accents apart


def as_spelt(table: Any, key: str) -> str:
    return next((spelt for spelt in table if spelt.lower() == key), key)


def checked_name(name: str, place: str = "") -> str:
    if not 0 < len(name.strip()) <= LONGEST_NAME or any(letter < " " for letter in name.strip()):
        raise InputError(f"{place}a name needs 1 to {LONGEST_NAME} characters on one line; type another")
    return name.strip()
