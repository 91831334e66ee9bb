"""The recordings that go into an export, under the names that they have there."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from tqdm import tqdm

from sim.errors import InputError
from sim.export.free_texts import FreeTexts
from sim.files.names import distinct
from sim.files.settings import unknown
from sim.frame import Command, LabelEpisode
from sim.learning.observations import DEFAULT_SIZE
from sim.record.block import Block
from sim.record.layout import Episode
from sim.record.reader import Recording
from sim.record.surfaces import mesh_file
from sim.record.tracks import ticks_of
from sim.world.scene import MeshFile, SceneCamera
from sim.world.world import Body

UNNAMED = "unnamed"
LEFT_OUT = -1


@dataclass(frozen=True)
class Choices:
    exclude: Sequence[str] = ()  # participants, as they were named for recording
    identify: bool = False  # keep names, notes, file names and dates
    discarded: bool = False  # keep the episodes that were discarded
    both_hands: bool = False
    licence: str = ""
    credits: Sequence[str] = ()
    keep: Sequence[str] = ()  # texts that the user has read, and that name no one
    keep_texts: bool = False  # the user has read them all
    cameras: Sequence[str] = ()
    more_cameras: Sequence[SceneCamera] = ()  # besides those of each recording's scene
    size: tuple[int, int] = DEFAULT_SIZE
    seed: int | None = None  # varies the lights and colours
    robot: Path | None = None  # a URDF to retarget to
    jobs: int = 1  # processes, or -1 for one a core
    judge: str = ""  # a task that decides success, in place of the recorded verdicts


class Entry(NamedTuple):
    name: str
    participant: str
    recording: Recording
    episodes: list[Episode]  # those that are exported
    unverified: Container[int] = ()  # the episodes in which a retargeted robot does not do what the person did
    done_at: Mapping[int, int | None] = {}  # for each episode, that robot's tick at the person's success, if any


class Collection:
    """People are numbered by when they first recorded, and before any is excluded, so no one else's number changes."""

    def __init__(self, recordings: Sequence[Recording], choices: Choices, others: Iterable[str] = ()) -> None:
        """`others` are more names to keep out, such as those in damaged recordings."""
        self.choices, recordings = choices, _without_copies(recordings)
        people: dict[str, str] = {}
        for recording in sorted(recordings, key=lambda recording: recording.header.started_ns):
            if _key(recording.header.participant):
                people.setdefault(_key(recording.header.participant), recording.header.participant.strip())
        excluded = {_key(name) for name in choices.exclude}
        for name in choices.exclude:
            if _key(name) not in people:  # going on would publish whoever was meant
                named = unknown("participant", name, list(people.values())) if people else "no recording names anyone"
                raise InputError(f"--exclude: {named}")
        shown = people if choices.identify else {key: f"person-{n:02d}" for n, key in enumerate(people, 1)}
        names = [] if choices.identify else [*people.values(), *others]
        self.texts = FreeTexts(names, choices.keep, choices.keep_texts)
        self._object_names: dict[tuple[str, MeshFile, int], str] = {}
        self.entries = []
        for number, recording in enumerate(recordings, 1):
            key = _key(recording.header.participant)
            episodes = [episode for episode in recording.episodes if choices.discarded or not episode.discarded]
            if episodes and key not in excluded:
                self.entries.append(Entry(f"recording-{number:04d}", shown.get(key, UNNAMED), recording, episodes))
        if not self.entries:
            raise InputError("every episode is excluded or discarded, so there is nothing to export; give more files")
        self.pseudonyms = {shown[key]: name for key, name in people.items() if key not in excluded}
        self.recorded_objects: tuple[Body, ...] = ()  # those of the newest block, under their recorded names
        self._bar: tqdm | None = None

    @property
    def seconds(self) -> float:
        return sum(entry.recording.duration for entry in self.entries)

    def __iter__(self) -> Iterator[Entry]:
        """With a progress bar, which `blocks` moves."""
        with tqdm(
            total=self.seconds + 1e-3, bar_format="{l_bar}{bar}| {elapsed}<{remaining}", disable=None, leave=False
        ) as self._bar:
            yield from self.entries

    def blocks(self, entry: Entry) -> Iterator[tuple[Block, np.ndarray]]:
        """Each block that has something to export, with the number of each tick's episode, or `LEFT_OUT`.

        Its lost hands are marked, and its objects have distinct names, which have yet to go through `texts`.
        """
        header = entry.recording.header
        starts, stops, numbers = np.array([(own.start, own.stop, own.number) for own in entry.episodes]).T
        recorded: tuple[Body, ...] = ()
        named = recorded
        for block in entry.recording.marked_blocks():
            ticks = ticks_of(block, header)
            latest = np.searchsorted(starts, ticks, "right") - 1
            kept = (latest >= 0) & (ticks < stops[latest])
            if kept.any():
                if block.objects is not recorded:
                    recorded, named = block.objects, self._with_distinct_names(block.objects)
                self.recorded_objects, block.objects = recorded, named
                yield block, np.where(kept, numbers[latest], LEFT_OUT)
            if self._bar is not None:
                self._bar.update(block.count / header.tick_hz)

    def _with_distinct_names(self, bodies: tuple[Body, ...]) -> tuple[Body, ...]:
        """Objects share a name only if they are in different recordings and have the same mesh."""
        counts, named = Counter[tuple[str, MeshFile]](), []
        for body in bodies:
            alike = body.item.name, mesh_file(body.item)
            counts[alike] += 1
            if (key := (*alike, counts[alike])) not in self._object_names:
                self._object_names[key] = distinct([*self._object_names.values(), body.item.name])[-1]
            named.append(body._replace(item=replace(body.item, name=self._object_names[key])))
        return tuple(named)


def labels_success(commands: Iterable[Command]) -> bool:
    return any(type(command) is LabelEpisode and command.success for command in commands)


def _without_copies(recordings: Sequence[Recording]) -> list[Recording]:
    """A session counts once, from its longest file."""
    longest: dict[str, Recording] = {}
    for recording in recordings:
        other = longest.setdefault(recording.header.id, recording)
        if other is not recording:
            kept, copy = (recording, other) if recording.ticks > other.ticks else (other, recording)
            longest[recording.header.id] = kept
            print(f"{copy.path}: a copy of {kept.path}, so it is left out", file=sys.stderr)
    return list(longest.values())


def _key(name: str) -> str:
    """One person, however their name was typed."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
