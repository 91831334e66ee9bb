"""Writing a recording, so that every whole half second of it can be read whatever happens next."""

import itertools
import os
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
from google.protobuf.wrappers_pb2 import BytesValue
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema

from sim.errors import InputError
from sim.frame import TICK_HZ, DiscardEpisode, Frame, LabelEpisode, MarkEpisode, RobotFile, StartRecording
from sim.participant import Participant, dispatch, handles
from sim.record import layout
from sim.record.block import log_contacts, pack_block
from sim.record.columns import pack
from sim.record.foxglove import FoxgloveTopics, warm_up
from sim.record.layout import EpisodeLabel, EpisodeMark, Header
from sim.record.mesh_files import content_name, pack_mesh
from sim.record.reader import shape_key
from sim.record.surfaces import Surface, load_surface
from sim.sculpt.nearest_points import project
from sim.sculpt.sculptures import Sculptures
from sim.world.contacts import is_touching
from sim.world.meshes.shape import load_shape
from sim.world.scene import MeshFile, Scene, SceneObject
from sim.world.world import ShapeLoader

SOFTWARE = f"glovesim {version('glovesim')}"
FIRST_BLOCK_TICKS = 4


class RecordingWriter(Participant):
    """A sink that writes in the caller's process. `scene` and `grasp` are as they stand before the first frame.

    It never overwrites: with `numbered`, it adds a number to a name that is taken. A fault of the disk is an
    `InputError`, after which it takes no more. With `durable`, each block is forced onto the disk, against a power cut.
    """

    def __init__(
        self,
        start: StartRecording,
        scene: Scene,
        grasp: str,
        settings: Callable[[], Mapping[str, Any]] = dict,
        shapes: ShapeLoader = load_shape,
        durable: bool = False,
        numbered: bool = False,
    ) -> None:
        self.path, self._start, self._scene, self._grasp = Path(start.path), start, scene, grasp
        self._settings, self._shapes, self._durable = settings, shapes, durable
        self._frames: list[Frame] = []
        self._host_times: list[float] = []
        self._mesh_names: dict[str, str] = {}
        self._surfaces: dict[tuple[Any, ...], Surface] = {}
        self._sculptures = Sculptures()
        self._dent_totals = (0, 0)  # at the ends of the last two blocks
        self._episodes = _EpisodeLog(start.task, self._add_metadata)
        self._noted, self._begun, self._blocks = b"", False, 0
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._create(numbered)
        except OSError as error:
            cause = "already exists" if os.path.lexists(self.path) else error.strerror
            raise InputError(f"{self.path}: {cause}; record to another file") from None
        self._mcap = Writer(self._file, chunk_size=2**62)  # a chunk ends only with its block
        self._foxglove = FoxgloveTopics(self._mcap, scene, self._time_ns)
        with self._writing():  # the slow steps, while no frame waits
            warm_up(scene)

    def take(self, frame: Frame, host_time: float | None = None) -> None:
        if self._file.closed:
            return
        host_time = time.time() if host_time is None else host_time
        with self._writing():
            if not self._begun:
                self._begin(frame.tick, host_time)
            if self._frames and frame.objects != self._frames[0].objects:
                self._write_block()
            if not self._frames:
                self._note_settings(frame.tick)
            for command in frame.commands:
                dispatch(self._episodes, command, frame.tick)
            self._frames.append(self._onto_dents(frame))
            self._host_times.append(host_time)
            if len(self._frames) >= (layout.BLOCK_S * TICK_HZ if self._blocks else FIRST_BLOCK_TICKS):
                self._write_block()

    def close(self) -> None:
        if self._file.closed:
            return
        with self._writing():
            if self._frames:
                self._write_block()
            if self._begun:
                self._mcap.finish()
                self._file.flush()
            self._close_file()

    def _create(self, numbered: bool) -> BinaryIO:
        """Only creating the file shows that no other session has taken its name."""
        stem = self.path.stem
        for number in itertools.count(2) if numbered else ():
            with suppress(FileExistsError):
                return self.path.open("xb")
            self.path = self.path.with_stem(f"{stem}-{number}")
        return self.path.open("xb")

    def _begin(self, tick: int, host_time: float) -> None:
        start, self._begun = self._start, True
        self._header = Header(
            id=uuid.uuid4().hex,
            software=SOFTWARE,
            started_ns=round(host_time * 1e9),
            first_tick=tick,
            tick_hz=TICK_HZ,
            grasp=self._grasp,
            participant=start.participant,
            task=start.task,
            notes=start.notes,
        )
        self._mcap.start(library=SOFTWARE)
        self._add_metadata(layout.HEADER, self._header, format_version=str(layout.FORMAT_VERSION))
        self._attach(layout.SCENE, msgspec.msgpack.encode(pack([self._scene], self._name_mesh)))
        schema = register_schema(self._mcap, BytesValue)
        self._channel = self._mcap.register_channel(layout.BLOCK_TOPIC, "protobuf", schema)

    def _note_settings(self, tick: int) -> None:
        settings = _to_json(self._settings())
        if settings != self._noted:
            self._noted = settings
            self._add_metadata(layout.SETTINGS, {"tick": tick, "sources": msgspec.Raw(settings)})

    def _onto_dents(self, frame: Frame) -> Frame:
        """The frame with its contacts on soft bodies moved onto their meshes, while those are as it has them."""
        self._sculptures.follow(frame)
        for number, body in self._sculptures.bodies.items():
            near = frame.near.copy()
            own = (near["body"] == number) & is_touching(near)
            near["point_in_object"][own] = project(body.clay, near["point_in_object"][own])[0]
            frame = frame._replace(near=near)
        return frame

    def _write_block(self) -> None:
        frames, host_times, self._frames, self._host_times = self._frames, self._host_times, [], []
        for body in frames[0].objects:
            self._name_mesh(body.item)
        surfaces = [self._surfaces[shape_key(body.item)] for body in frames[0].objects]
        soft = self._sculptures.bodies
        contacts = log_contacts(frames, lambda body, points: points if body in soft else surfaces[body].nearest(points))
        # Each dent goes in two blocks, so that one damaged block loses none.
        block = pack_block(frames, host_times, contacts, self._name_mesh, self._dent_totals[0])
        time_ns, self._dent_totals = self._time_ns(frames[0].tick), (self._dent_totals[1], frames[-1].dents.total)
        # Wrapped, since Rerun refuses a whole file for one channel with no schema.
        self._mcap.add_message(self._channel, time_ns, BytesValue(value=block).SerializeToString(), time_ns)
        if not self._blocks:  # a file can be read from here on, without the long message that draws its scene
            self._mcap.flush()
        self._blocks += 1
        self._foxglove.add(frames, contacts, surfaces, self._sculptures)
        self._mcap.flush()
        if self._durable:
            os.fsync(self._file.fileno())

    def _name_mesh(self, item: MeshFile | RobotFile) -> str:
        """The name of a file's attachment. It and an object's convex shapes are written on first being named."""
        if isinstance(item, RobotFile):
            from sim.record.robot_files import pack_robot  # slow to import

            return self._attach_archive(item.urdf, pack_robot, layout.ROBOTS)
        name = self._attach_archive(item.mesh, pack_mesh, layout.MESHES)
        if isinstance(item, SceneObject) and shape_key(item) not in self._surfaces:
            self._surfaces[shape_key(item)] = load_surface(item)
            shapes = pack([item, self._shapes(item).parts], self._name_mesh)
            self._attach(f"{layout.SHAPES}{len(self._surfaces)}", msgspec.msgpack.encode(shapes))
        return name

    def _attach_archive(self, file: str, packed: Callable[[Path], bytes], folder: str) -> str:
        if file not in self._mesh_names:
            try:
                archive = packed(Path(file))
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}; put it back, and record to a new file") from None
            name = f"{folder}{content_name(archive)}.zip"
            if name not in self._mesh_names.values():
                self._attach(name, archive, "application/zip")
            self._mesh_names[file] = name
        return self._mesh_names[file]

    def _attach(self, name: str, data: bytes, media_type: str = "application/msgpack") -> None:
        self._mcap.add_attachment(self._header.started_ns, self._header.started_ns, name, media_type, data)

    def _add_metadata(self, name: str, value: Any, **others: str) -> None:
        self._mcap.add_metadata(name, {"json": _to_json(value).decode(), **others})
        self._file.flush()

    def _time_ns(self, tick: int) -> int:
        return self._header.started_ns + (tick - self._header.first_tick) * 10**9 // TICK_HZ

    def _close_file(self) -> None:
        with suppress(OSError):
            self._file.close()
            if not self._begun:
                self.path.unlink()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            self._close_file()
            raise
        except OSError as error:
            self._close_file()
            raise InputError(
                f"{self.path}: {error.strerror}; recording has stopped, and what was written can be read. "
                "Free some space, and record to a new file"
            ) from None


class _EpisodeLog:
    """Turns the Commands about episodes into metadata. A task lasts until one of them names another."""

    def __init__(self, task: str, add_metadata: Callable[[str, Any], None]) -> None:
        self._task, self._add_metadata = task, add_metadata

    @handles(MarkEpisode)
    def _mark(self, command: MarkEpisode, tick: int) -> None:
        self._task = command.task or self._task
        self._add_metadata(layout.EPISODE, EpisodeMark(tick, self._task, discards=False))

    @handles(DiscardEpisode)
    def _discard(self, _: DiscardEpisode, tick: int) -> None:
        self._add_metadata(layout.EPISODE, EpisodeMark(tick, self._task, discards=True))

    @handles(LabelEpisode)
    def _label(self, command: LabelEpisode, tick: int) -> None:
        self._task = command.task or self._task
        self._add_metadata(layout.LABEL, EpisodeLabel(tick, self._task, command.success, command.reason))


def _to_json(value: Any) -> bytes:
    return msgspec.json.encode(value, enc_hook=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))
