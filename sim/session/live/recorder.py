"""The participant that records a live session. The tick only collects frames, and another process writes them."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sim.errors import InputError
from sim.frame import (
    TICK_HZ,
    Command,
    DiscardEpisode,
    Frame,
    MarkEpisode,
    Sample,
    StartRecording,
    Status,
    StopRecording,
    UseScene,
)
from sim.inputs.source import settings_of
from sim.participant import Participant, handles
from sim.record.layout import SUFFIX
from sim.runtime.link import Link, wait_for
from sim.runtime.windows_console import outlive_console
from sim.session.live.frame_stream import FrameDecoder, FrameEncoder
from sim.world.scene import Scene

NAME = "recorder"  # of its `Status`, whose health begins with one of:
IDLE, STARTING, RECORDING = "not recording", "starting", "recording"
_LAST_FILE = "; the last file is "
DEFAULT_FOLDER = "recordings"
BATCH_TICKS = 6
SETTINGS_TICKS = TICK_HZ // 2  # between looks at the sources' settings
MOST_BEHIND_S = 120  # a disk that has stalled for this long must not take the memory too
STARTING_S, FINISHING_S = 300.0, 60.0  # a first recorder compiles before it writes anything


def is_recording(frame: Frame) -> bool:
    return NAME in frame.statuses and not frame.statuses[NAME].health.startswith(IDLE)


def episode_number(frame: Frame) -> int:
    """Of the recording that is being made."""
    return int(frame.statuses[NAME].health.rpartition(" ")[2])


def last_file(frame: Frame) -> str:
    """The path of the last recording, once it has stopped without a fault."""
    return frame.statuses[NAME].health.partition(_LAST_FILE)[2]


class Recorder(Participant):
    def __init__(self, scene: Scene, grasp: str, start: StartRecording | None = None) -> None:
        self._sources: Sequence[Participant] = ()  # whose settings are recorded
        self._scene, self._grasp, self._about = scene, grasp, StartRecording()
        self._last: Frame | None = None
        self._files: list[_RecordingFile] = []  # only the last can still take frames
        self._reported: object = ()
        if start:
            self.start(start)

    def start(self, start: StartRecording) -> None:
        """Give the participant, task and notes for recordings that name none; with a path, record from the first tick.

        This waits until the file is open, or raises why it cannot be.
        """
        self._about = start
        if start.path:
            self._begin(start)
            try:
                wait_for(self._files[-1].link.answered)
            finally:
                if self._files[-1].phase != RECORDING:  # refused, or Ctrl-C
                    self.close()
            print(f"Recording to {self._files[-1].path}", file=sys.stderr)

    def get_ready(self, sources: Sequence[Participant]) -> None:
        self._sources = sources

    def poll(self, time: float) -> Sequence[Sample]:
        file = self._files[-1] if self._files else None
        news = file and (file, file.path, file.phase, file.fault, file.episode)
        if news == self._reported:
            return ()
        self._reported = news
        if not file or file.fault:
            return (Status(NAME, IDLE, faults=(file.fault,) if file else ()),)
        if file.phase == IDLE:
            return (Status(NAME, f"{IDLE}{_LAST_FILE}{file.path}"),)
        return (Status(NAME, f"{file.phase} {file.path}, episode {file.episode}"),)

    def take(self, frame: Frame) -> None:
        self._last = frame
        if self._files and self._files[-1].phase != IDLE:
            self._files[-1].take(frame, self._sources)

    def close(self) -> None:
        """Raises the fault of the last recording, if it had one, so that a script hears of it."""
        self._stop()
        files, self._files = self._files, []
        for file in files:
            file.finish()
        if files and files[-1].fault:
            raise InputError(files[-1].fault)

    @handles(StartRecording)
    def _begin(self, start: StartRecording) -> None:
        """A file begins with the objects and the rule of the frame before its first."""
        self._stop()
        scene, grasp = self._scene, self._grasp
        if self._last:
            scene, grasp = replace(scene, objects=tuple(b.item for b in self._last.objects)), self._last.state.grasp
        self._files.append(_RecordingFile(start.filled_from(self._about), scene, grasp))

    @handles(UseScene)
    def _use_scene(self, command: UseScene) -> None:
        self._scene = command.scene

    @handles(StopRecording)
    def _stop(self, _: Command | None = None) -> None:
        if self._files:
            self._files[-1].stop()

    @handles(MarkEpisode, DiscardEpisode)
    def _count_episode(self, _: Command) -> None:
        if self._files:
            self._files[-1].episode += 1


class _RecordingFile:
    """One recording, and the process that writes it."""

    def __init__(self, start: StartRecording, scene: Scene, grasp: str) -> None:
        self.path = Path(start.path or DEFAULT_FOLDER).expanduser()
        self.fault, self.episode = "", 1
        self._batch: list[tuple[Frame, float]] = []  # each frame with the computer's time
        self._encoder, self._settings_due, self._stopped = FrameEncoder(), 0, False
        self.link = Link(
            "sim.session.live.recorder:record",
            replace(start, path=start.path or f"{DEFAULT_FOLDER}/"),
            time.strftime(f"%Y-%m-%d_%H-%M-%S{SUFFIX}"),
            scene,
            grasp,
            crash=f"{self.path}: the recorder has crashed; what was written can be read. Record to a new file",
            receive=self._on_open,
            on_end=self._on_end,
        )

    def take(self, frame: Frame, sources: Sequence[Participant]) -> None:
        if frame.tick >= self._settings_due:
            self._settings_due = frame.tick + SETTINGS_TICKS
            self.link.send(settings_of(sources))
        self._batch.append((self._encoder.encode(frame), time.time()))
        if len(self._batch) == BATCH_TICKS:
            self.link.send(self._batch)
            self._batch = []
            if self.link.backlog * BATCH_TICKS > MOST_BEHIND_S * TICK_HZ:
                self.fault = (
                    f"{self.path}: the disk is {MOST_BEHIND_S} s behind, so recording has stopped; use a local one"
                )
                self.stop()

    def stop(self) -> None:
        if not self._stopped:
            self._stopped = True
            self.link.send(self._batch)
            self.link.send(None)

    def finish(self) -> None:
        wait_for(self.link.answered, STARTING_S)
        if not wait_for(self.link.ended, FINISHING_S):
            self.fault = f"{self.path}: the disk does not answer, so the end is missing; use a local one"
        self.link.close()

    @property
    def phase(self) -> str:
        return IDLE if self._stopped else RECORDING if self.link.answered.is_set() else STARTING

    def _on_open(self, path: Path) -> None:
        self.path = path

    def _on_end(self, error: InputError | None) -> None:
        self.fault, self._stopped = self.fault or str(error or ""), True


def record(pipe: Connection, start: StartRecording, name: str, scene: Scene, grasp: str) -> None:
    """The writing process. It sends the open file's path, then takes settings or lists of frames until None.

    If `start` gives a folder, the file is called `name`, with a number if that is taken.
    """
    from sim.record.writer import RecordingWriter  # slow to import

    outlive_console()
    settings: dict[str, Any] = {}
    path, decoder = Path(start.path).expanduser(), FrameDecoder()
    in_folder = start.path.endswith(("/", "\\")) or os.path.isdir(path)  # noqa: PTH112  (pathlib's may raise)
    start = replace(start, path=str(path / name if in_folder else path))
    with closing(RecordingWriter(start, scene, grasp, lambda: settings, durable=True, numbered=in_folder)) as writer:
        pipe.send(writer.path)
        while (message := pipe.recv()) is not None:
            if isinstance(message, dict):
                settings = message
                continue
            for frame, host_time in message:
                writer.take(_without_own_status(decoder.decode(frame)), host_time)


def _without_own_status(frame: Frame) -> Frame:
    """It has the file's path, and with that often a user's name; and in playback it would claim to be recording."""
    return frame._replace(
        statuses={name: status for name, status in frame.statuses.items() if name != NAME},
        samples=[sample for sample in frame.samples if type(sample) is not Status or sample.source != NAME],
    )
