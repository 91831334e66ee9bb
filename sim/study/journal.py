"""A study's journal: a line of JSON for everything that has happened, from which it can always be resumed."""

import hashlib
import operator
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import filelock
import msgspec
from msgspec import Struct, field

from sim.errors import InputError
from sim.files.whole_file import append

VERSION = 2  # version 1 has the same layout, but its simulated trials were played and judged in other ways
MOST_BYTES = 2**29  # over a million trials
FILE = "journal.jsonl"
OUTPUTS = ("report.html", "report", "results.csv", "trials.csv", "comparisons.csv", "answers.csv", "recordings")
CODE_OF = "the code of"  # begins the name of a rule's or a via's digest
_LOCK = ".journal.lock"
_CHOSEN_SETTINGS = ("seed", "clips", "clips' digest")  # a simulated study's others are glovesim's own
_OPENING = b'{"type":"Design"'


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Design(Struct, frozen=True, tag=True):
    """What a study is. Each list is in the report's order, and the first condition is the one compared with."""

    title: str
    kind: Literal["reaches", "clips", "live"]
    conditions: dict[str, str]  # each with a few words on what it is
    objects: list[str]
    tasks: list[str]
    people: list[str]
    planned: int  # trials, leaving out practice
    settings: dict[str, Any]
    digests: dict[str, str] = {}  # of the files that its results depend on
    version: int = VERSION
    criteria: dict[str, str] = {}  # for each task; none in a journal from before tasks had files

    def is_of_other_release(self, other: "Design") -> bool:
        return (self.version, self.settings.get("glovesim")) != (other.version, other.settings.get("glovesim"))


def digests_of(files: Mapping[str, str | Path]) -> dict[str, str]:
    """One that cannot be read has none, so it may be put right later."""
    by_path = {}
    for path in set(files.values()):
        with suppress(OSError, ValueError):
            if Path(path).is_file():
                by_path[path] = hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16]
    return {what: by_path[path] for what, path in files.items() if path in by_path}


class Trial(Struct, frozen=True, order=True):
    person: str
    object: str
    task: str
    label: str  # tells one person's trials of the same thing apart: a grip, a clip or a number
    condition: str
    practice: bool = False


class Result(Struct, frozen=True, tag=True):
    trial: Trial
    outcome: Literal["success", "failure", "error"]
    reason: str = ""
    seconds: float | None = None  # until it was decided
    drops: int = 0
    false_grasps: int = 0
    penetration: float | None = None  # metres; None if the object was never carried
    gap: float | None = None
    telling_moment: float = 0.0  # what a picture of it should show
    recording: str = ""  # from the study's folder


class Began(Struct, frozen=True, tag=True):
    trial: Trial
    recording: str
    when: str = field(default_factory=_now)


class Redone(Struct, frozen=True, tag=True):
    """The trial's last attempt does not count."""

    trial: Trial
    reason: str
    when: str = field(default_factory=_now)


class Answer(Struct, frozen=True, tag=True):
    person: str
    condition: str
    question: str
    value: int


class Note(Struct, frozen=True, tag=True):
    person: str
    text: str
    when: str = field(default_factory=_now)


Entry = Design | Result | Began | Redone | Answer | Note


class Journal:
    """Nothing is ever taken out of it. `results` has the attempt that counts for each trial.

    Simulated results count only until another release begins the study again, so that two releases are never pooled.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / FILE
        self.entries: list[Entry] = []
        self.results: dict[Trial, Result] = {}
        self._torn_at: int | None = None  # where a crash left half a line
        self._unended = False
        self._read()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other studies out of the folder, and read the journal as it now is. An unused new folder is removed."""
        new_folders = list(takewhile(lambda each: not os.path.lexists(each), [self.folder, *self.folder.parents]))
        lock = filelock.FileLock(self.folder / _LOCK, timeout=0)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"{self.folder}: a study is running there now; wait until it ends, or choose another --out"
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.folder}: {error.strerror}; give a folder that you can write to for --out"
            ) from None
        try:
            self._read()
            yield
        finally:
            lock.release()
            if not self.path.exists():
                with suppress(OSError):
                    (self.folder / _LOCK).unlink(missing_ok=True)
                    for folder in new_folders:
                        folder.rmdir()

    @property
    def design(self) -> Design:
        if not self.entries:
            raise InputError(f"{self.folder}: no study has been run there; give the --out of one that has")
        return self.of_kind(Design)[-1]

    def check(self, design: Design) -> None:
        """Refuse unless the folder is free, or holds this study. People may have been added since."""
        if not self.entries:
            if taken := [name for name in OUTPUTS if os.path.lexists(self.folder / name)]:
                raise InputError(f"{self.folder / taken[0]}: it already exists; move it away, or choose another --out")
        elif changed := _changed(self.design, _as_stored(design)):
            raise InputError(
                f"{self.folder}: it holds a study with other {changed}; change that back, or choose another --out"
            )

    def begin(self, design: Design) -> None:
        self.check(design)
        if not self.entries or _as_stored(design) != self.design:
            self.add(_as_stored(design))

    def add(self, *entries: Entry) -> None:
        """They are on the disk when this returns."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            append(self.path, b"\n" * self._unended + msgspec.json.Encoder().encode_lines(entries), self._torn_at)
            self._torn_at, self._unended = None, False
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}; make it writable and run the same command") from None
        for entry in entries:
            self._take(entry)

    def is_done(self, trial: Trial) -> bool:
        return trial in self.results and self.results[trial].outcome != "error"

    def of_kind(self, kind: type[Any]) -> list[Any]:
        return [entry for entry in self.entries if type(entry) is kind]

    def scored(self) -> list[Result]:
        """Without practice, and in an order that does not depend on which trial was run first."""
        return [self.results[trial] for trial in sorted(self.results) if not trial.practice]

    def _read(self) -> None:
        self.entries, self.results, self._torn_at, self._unended = [], {}, None, False
        try:
            with self.path.open("rb") as file:
                data = file.read(MOST_BYTES + 1)
        except FileNotFoundError:
            return
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror}; give a folder for --out") from None
        if len(data) > MOST_BYTES:
            raise InputError(f"{self.path}: over {MOST_BYTES // 2**20} MiB; choose another --out")
        *lines, last = re.split(rb"\r\n?|\n", data)
        for number, line in enumerate(lines, 1):
            if line.strip():
                self._take(self._decoded(line, number))
        if last:
            try:
                self._take(self._decoded(last, len(lines) + 1))
                self._unended = True  # as some editors save it
            except InputError:
                if not (self.entries or _OPENING.startswith(last[: len(_OPENING)])):
                    raise
                self._torn_at = len(data) - len(last)

    def _take(self, entry: Entry) -> None:
        if (
            isinstance(entry, Design)
            and entry.kind != "live"
            and self.entries
            and self.design.is_of_other_release(entry)
        ):
            self.results.clear()
        self.entries.append(entry)
        if isinstance(entry, Result):
            self.results[entry.trial] = entry
        elif isinstance(entry, Redone):
            self.results.pop(entry.trial, None)

    def _decoded(self, line: bytes, number: int) -> Entry:
        try:
            entry: Entry = msgspec.json.decode(
                line.removeprefix(b"\xef\xbb\xbf"), type=Entry if self.entries else Design
            )
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if not self.entries:
                raise InputError(f"{self.path}: it is not a study's journal ({error}); choose another --out") from None
            raise InputError(f"{self.path}: line {number} is damaged ({error}); restore it, or remove it") from None
        if isinstance(entry, Design) and entry.version > VERSION:
            raise InputError(f"{self.path}: version {entry.version} is newer than this glovesim reads; upgrade")
        return entry


def _as_stored(design: Design) -> Design:
    return msgspec.json.decode(msgspec.json.encode(design), type=Design)


def _changed(old: Design, new: Design) -> str:
    for name in ("kind", "conditions", "objects", "tasks"):
        if list(getattr(old, name)) != list(getattr(new, name)) or getattr(old, name) != getattr(new, name):
            return "motions" if name == "kind" else name
    if not old.is_of_other_release(new) and old.criteria not in ({}, new.criteria):
        return "criteria for its tasks"
    if new.people[: len(old.people)] != old.people:
        return "people"
    keys, files = list({**old.settings, **new.settings}), list(old.digests)
    is_upgraded = old.is_of_other_release(new)
    if is_upgraded and new.kind != "live":
        keys, files = list(_CHOSEN_SETTINGS), [what for what in files if not what.startswith(CODE_OF)]
    agrees = _agrees_in_old_fields if is_upgraded else operator.eq
    if keys := [key for key in keys if not agrees(old.settings.get(key), new.settings.get(key))]:
        return f"settings ({', '.join(keys)})"
    return next((f"files ({what})" for what in files if new.digests.get(what) != old.digests[what]), "")


def _agrees_in_old_fields(old: Any, new: Any) -> bool:
    """Fields that a later release has added, such as to an object, are not compared."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.items() <= new.items()
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return all(map(_agrees_in_old_fields, old, new))
    return bool(old == new)
