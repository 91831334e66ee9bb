"""Reading a recording, whole or cut short."""

import bisect
import dataclasses
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from google.protobuf.wrappers_pb2 import BytesValue
from mcap.records import Channel, McapRecord, Message
from msgspec.structs import replace

from sim.errors import InputError
from sim.frame import Dent, Event, Frame, SessionState
from sim.hand.shape import Side
from sim.record import layout, tracks
from sim.record.arrays import Node
from sim.record.block import Block
from sim.record.columns import Foreign, unpack
from sim.record.container import open_container
from sim.record.layout import Episode, EpisodeLabel, EpisodeMark, Header
from sim.record.lost_hands import mark_lost_hands
from sim.record.mesh_files import unpack_mesh
from sim.record.settled_grasps import SettledReleases
from sim.world.meshes.shape import Shape, load_shape
from sim.world.scene import Scene, SceneObject
from sim.world.world import Body

LOST_DENT = Dent(-1, "end")  # of no body, so it changes nothing
MOST_LOST_DENTS = 10**7


class Recording:
    """One session's file. Only what is asked for is read, so length costs no memory.

    Frames keep the session's clock, on which the recording begins at `start_time`. All else counts from that start.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._file = open_container(self.path)
        self._meshes: dict[str, str] = {}
        self._shapes: dict[SceneObject, Shape] = {}
        self._objects: tuple[Node, tuple[Body, ...]] = ({}, ())
        self._dents: list[Dent] = []
        self._blocks_for_dents = self.blocks()
        self._shown: tuple[int, list[Frame]] = (-1, [])
        self.finished = self._file.finished  # False after a crash or a full disk, and while it is being written
        self.damaged: set[int] = set()  # the chunks found to be unreadable so far
        with self.checked():
            self.header = self._read_header()
            self._channel = self._find_channel()
        self.start_time = self.header.first_tick / self.header.tick_hz
        self.ticks = self._count_ticks()
        self.duration = self.ticks / self.header.tick_hz

    @cached_property
    def scene(self) -> Scene:
        """As it was at the start, with each mesh a real file for as long as this process runs."""
        with self.checked():
            scene: Scene = self._attached(layout.SCENE)[0]
        return scene

    @cached_property
    def episodes(self) -> list[Episode]:
        episodes: list[Episode] = []
        start, task = 0, self.header.task
        with self.checked():
            marks = self._metadata(layout.EPISODE, EpisodeMark)
            labels = {own.tick - self.header.first_tick: own for own in self._metadata(layout.LABEL, EpisodeLabel)}
        label_ticks = sorted(labels)
        for mark in [*marks, EpisodeMark(self.header.first_tick + self.ticks, "", discards=False)]:
            stop = min(mark.tick - self.header.first_tick, self.ticks)
            if stop > start:
                episode = Episode(len(episodes) + 1, start, stop, task, mark.discards)
                if (before := bisect.bisect_left(label_ticks, stop)) and label_ticks[before - 1] >= start:
                    label = labels[label_ticks[before - 1]]
                    episode = episode._replace(task=label.task, success=label.success, reason=label.reason)
                episodes.append(episode)
            start, task = stop, mark.task
        return episodes

    @cached_property
    def settings(self) -> list[tuple[int, dict[str, Any]]]:
        """The sources' settings and calibrations at the start and after each change, with the tick of each."""
        found = []
        for record in self._file.metadata:
            if record.name == layout.SETTINGS:
                try:
                    own = msgspec.json.decode(record.metadata["json"], type=layout.Settings)
                    found.append((own.tick - self.header.first_tick, own.sources))
                except (KeyError, RecursionError, msgspec.MsgspecError):  # the frames do not depend on it
                    print(f"glovesim: {self.path}: damaged settings of an input are left out", file=sys.stderr)
        return found

    def check(self) -> None:
        """Raise now what reading all but the blocks would raise later."""
        _ = self.scene, self.episodes, self.settings
        for name in self._file.attachments:
            if name.startswith((layout.MESHES, layout.ROBOTS)):
                self._find_mesh(name)

    def hand(self, side: Side) -> tracks.HandTrack:
        """A tracked hand, at every tick at which it was seen."""
        return tracks.hand(self.marked_blocks(), self.header, side)

    def drawn_hand(self, side: Side) -> tuple[np.ndarray, np.ndarray]:
        """The times, 30 a second, and the (times, 26, 7) joints of the hand as it was drawn."""
        return tracks.drawn_hand(self._messages(f"/hands/{side}/drawn"), self.header)

    def objects(self) -> tracks.Objects:
        return tracks.objects(self.blocks(), self.header)

    def joints(self) -> dict[str, np.ndarray]:
        """For each joint of the objects, its value at each tick."""
        return tracks.joints(self.blocks(), self.header, self.ticks)

    def robot(self) -> tracks.RobotTrack | None:
        """The robot hand at every tick at which it was there, if there was one. Of several, the first."""
        with self.checked():
            return tracks.robot(self.blocks(), self.header)

    def contacts(self) -> np.ndarray:
        """`sim.record.tracks.TOUCH` records: one for each capsule of a hand on each object at each tick."""
        return np.concatenate([tracks.touches(block, self.header) for block in self.marked_blocks()])

    def events(self) -> list[Event]:
        releases = SettledReleases()
        ticks = (tick for own in self.blocks() for tick in zip(own.events, own.holds, own.hands, strict=True))
        return [self.from_start(event) for tick in ticks for event in releases.events(*tick)]

    def from_start(self, event: Any) -> Any:
        """An event of a frame, with its times counted from the start of the recording."""
        if isinstance(event, Foreign):
            return event
        times = (name for name in ("time", "start", "end") if hasattr(event, name))
        return replace(event, **{name: getattr(event, name) - self.start_time for name in times})

    def shape(self, item: SceneObject) -> Shape:
        """For `Session(shapes=)`: the recorded convex shapes, and the distance field of the recorded mesh."""
        if item not in self._shapes:
            key = shape_key(item)
            parts = next((parts for other, parts in self._parts if shape_key(other) == key), None)
            if parts is None:
                return load_shape(item)
            self._shapes[item] = dataclasses.replace(load_shape(replace(item, collision="hull")), parts=parts)
        return self._shapes[item]

    def frame_at(self, seconds: float) -> Frame:
        """The frame this long after the start, or the nearest that there is. Its `near` has no gaps."""
        tick = round(min(max(seconds, 0.0), self.duration) * self.header.tick_hz)
        number = self._chunk_at(tick)
        if number != self._shown[0]:
            blocks = next(filter(None, map(self._blocks_in, range(number, -1, -1))), None) or [next(self.blocks())]
            self._shown = (number, [frame for block in blocks for frame in self.frames_in(block)])
        frames = self._shown[1]
        return frames[min(max(self.header.first_tick + tick - frames[0].tick, 0), len(frames) - 1)]

    def frames(self, start: float = 0.0) -> Iterator[Frame]:
        """From this long after the start, without reading what comes before."""
        tick = round(start * self.header.tick_hz)
        for number in range(max(self._chunk_at(tick) - 1, 0) if tick else 0, len(self._file.chunks)):
            for block in self._blocks_in(number):
                yield from self.frames_in(block)[max(self.header.first_tick + tick - block.tick, 0) :]

    def blocks(self) -> Iterator[Block]:
        for number in range(len(self._file.chunks)):
            yield from self._blocks_in(number)

    def marked_blocks(self) -> Iterator[Block]:
        """As `blocks`, with a hand marked as inferred for as long as it was lost."""
        return mark_lost_hands(self.blocks(), self.header.tick_hz)

    def frames_in(self, block: Block) -> list[Frame]:
        with self.checked():
            self._read_dents(block.dent_totals[-1])
            return block.frames(self._dents, SessionState(self.header.grasp))

    def _metadata(self, name: str, kind: type[Any]) -> list[Any]:
        return [msgspec.json.decode(own.metadata["json"], type=kind) for own in self._file.metadata if own.name == name]

    def _chunk_at(self, tick: int) -> int:
        time_ns = self.header.started_ns + (tick + 0.5) * 1e9 // self.header.tick_hz
        return max(bisect.bisect_right(self._file.chunk_times, time_ns) - 1, 0)

    def _read_dents(self, total: int) -> None:
        """Dents that were only in damaged blocks become `LOST_DENT`, so that the later ones keep their numbers."""
        while len(self._dents) < total and (block := next(self._blocks_for_dents, None)):
            from sim.sculpt.soft_body import is_possible

            lost = block.dent_totals[-1] - len(block.dents) - len(self._dents)
            if lost > MOST_LOST_DENTS or not all(map(is_possible, block.dents)):
                raise ValueError("an impossible dent")
            self._dents += [LOST_DENT] * lost + block.dents[max(-lost, 0) :]

    def _read_objects(self, node: Node) -> tuple[Body, ...]:
        if node != self._objects[0]:
            self._objects = node, tuple(unpack(node, self._find_mesh))
        return self._objects[1]

    def _blocks_in(self, number: int) -> list[Block]:
        messages = [record for record in self._chunk(number, self._channel) if type(record) is Message]
        with self.checked():
            own = [BytesValue.FromString(message.data).value for message in messages]
            return [Block(data, self.header.tick_hz, self._find_mesh, self._read_objects) for data in own]

    def _messages(self, topic: str) -> Iterator[Message]:
        channel = None
        for number in range(len(self._file.chunks)):
            for record in self._chunk(number):
                if type(record) is Channel and record.topic == topic:
                    channel = record.id
                elif type(record) is Message and record.channel_id == channel:
                    yield record

    def _chunk(self, number: int, channel: int | None = None) -> list[McapRecord]:
        """A damaged chunk costs only its own half second."""
        try:
            return self._file.chunk(number, channel)
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}; check that the file is still there") from None
        except Exception:  # zstd and MCAP each have their own errors
            if number not in self.damaged:
                self.damaged.add(number)
                seconds = max(self._file.chunk_times[number] - self.header.started_ns, 0) / 1e9
                print(f"glovesim: {self.path}: damaged at {seconds:.1f} s; that moment is left out", file=sys.stderr)
            return []

    def _read_header(self) -> Header:
        found = next((record.metadata for record in self._file.metadata if record.name == layout.HEADER), None)
        if found is None:
            if self._file.library is None or self._file.library.startswith("glovesim"):
                if self._file.chunks:
                    raise ValueError("no header")
                raise self._no_frames()
            raise InputError(
                f"{self.path}: another program's MCAP file (written by {self._file.library[:80]!r}); "
                "give a recording made with --record"
            )
        if (version := int(found["format_version"])) > layout.FORMAT_VERSION:
            raise InputError(
                f"{self.path}: format version {version} is newer than this glovesim reads "
                f"({layout.FORMAT_VERSION}); upgrade glovesim"
            )
        return msgspec.json.decode(found["json"], type=Header)

    def _find_channel(self) -> int:
        """It is written as 1, but a tool that copies the file may number the channels anew."""
        records = self._chunk(0) if self._file.chunks else []
        return next((r.id for r in records if type(r) is Channel and r.topic == layout.BLOCK_TOPIC), 1)

    def _count_ticks(self) -> int:
        blocks = next(filter(None, map(self._blocks_in, reversed(range(len(self._file.chunks))))), None)
        if not blocks:
            raise self._no_frames()
        with self.checked():
            ticks = blocks[-1].tick + blocks[-1].count - self.header.first_tick
            if not 0 < ticks <= self.path.stat().st_size:  # each takes some bytes, for its time alone
                raise ValueError("an impossible length")
        return ticks

    def _no_frames(self) -> InputError:
        return InputError(f"{self.path}: it was cut off before its first frame; use a whole copy, or record again")

    @cached_property
    def _parts(self) -> list[tuple[SceneObject, tuple[Any, ...]]]:
        with self.checked():
            return [tuple(self._attached(name)) for name in self._file.attachments if name.startswith(layout.SHAPES)]

    def _attached(self, name: str) -> list[Any]:
        return unpack(msgspec.msgpack.decode(self._file.attachment(name)), self._find_mesh)

    def _find_mesh(self, name: str) -> str:
        if name not in self._meshes:
            with self.checked():
                unpacked = _unpack_robot if name.startswith(layout.ROBOTS) else unpack_mesh
                self._meshes[name] = str(unpacked(self._file.attachment(name)))
        return self._meshes[name]

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Within this, whatever goes wrong is put down to the file."""
        try:
            yield
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror} on unpacking it; check the temporary folder") from None
        except Exception as error:
            raise InputError(f"{self.path}: the recording is damaged ({error!r:.80}); use another copy") from None


def _unpack_robot(data: bytes) -> Path:
    from sim.record.robot_files import unpack_robot  # slow to import

    return unpack_robot(data)


def shape_key(item: SceneObject) -> tuple[Any, ...]:
    """What decides an object's convex shapes."""
    return item.mesh, item.units, item.up, item.scale, item.collision
