"""Recording ground truth. Another process does it, so the window stays as quick as it was."""

import itertools
import os
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from imgui_bundle import imgui

from sim.apps.studio.views import Views
from sim.apps.truth.dataset import PictureSettings, truth_writer
from sim.errors import InputError
from sim.files.names import file_stem
from sim.runtime.link import Link, wait_for
from sim.studio.animation import Animation, Key
from sim.studio.document import Document
from sim.view.image import offscreen_context
from sim.view.stage.background import Background
from sim.view.stage.cameras import CAMERAS, Viewpoint
from sim.view.stage.stage import Stage, StagedHand, Style
from sim.view.window.notices import Notices
from sim.view.window.widgets import PROMPT, button, lines, typed_path

PIXELS = (16, 4096)
TIDYING_S = 20.0  # for a cancelled recording to finish its frame and remove its files


class Job(NamedTuple):
    out: Path
    animation: Animation
    viewpoints: dict[str, Viewpoint]
    size: tuple[int, int]
    style: Style
    background: Background


class RecordPanel:
    def __init__(self, views: Views, notices: Notices) -> None:
        self._views, self._notices = views, notices
        self._chosen, self._size, self._folder, self._still = set(CAMERAS), [640, 480], "", False
        self._running: tuple[Job, Link] | None = None
        self._done, self._cancelled = 0, False

    @property
    def job(self) -> Job | None:
        return self._running and self._running[0]

    def draw(self, document: Document) -> None:
        imgui.text_disabled("For each frame and camera: the image, depth, part mask, angles, keypoints and matrices.")
        for place, name in enumerate(CAMERAS):
            if place % 2:
                imgui.same_line(lines(10.5))
            if imgui.checkbox(name, name in self._chosen)[0]:
                self._chosen ^= {name}
        imgui.push_item_width(-lines(4))
        _, size = imgui.input_int2("pixels", self._size)
        self._size = [min(max(pixels, PIXELS[0]), PIXELS[1]) for pixels in size]
        folder = _free_folder(document.name)
        _, self._folder = imgui.input_text_with_hint("folder", folder, self._folder)
        imgui.pop_item_width()
        _, self._still = imgui.checkbox("Only the posture at the playhead", self._still)
        animation = document.editor.animation
        if self._still:
            animation = Animation((Key(0.0, document.editor.posture),), animation.hand, animation.fps)
        imgui.text_disabled(f"{_counted(animation.frame_count, 'frame')} × {_counted(len(self._chosen), 'camera')}")
        if button("Record##start", bool(self._chosen) and not self._running, width=-1):
            self._start(Path(typed_path(self._folder) or folder), animation)

    def draw_progress(self) -> None:
        """Call it every frame."""
        with self._notices.trying():
            if finished := self.outcome():
                self._notices.say(finished)
        if self._running:
            frames = self._running[0].animation.frame_count
            imgui.same_line()
            imgui.text_colored(PROMPT, "Recording")
            imgui.same_line()
            imgui.progress_bar(self._done / frames, (lines(10), 0), f"{self._done} of {frames}")
            imgui.same_line()
            if button("Cancel", not self._cancelled):
                self._cancel()

    def outcome(self, wait: bool = False) -> str:
        """Say how the other process ended, if it has."""
        if not self._running:
            return ""
        job, link = self._running
        if not (wait_for(link.ended) if wait else link.ended.is_set()):
            return ""
        self._running = None
        link.result()
        return f"Recorded {_counted(self._done, 'frame')} in {job.out.absolute()}"

    def close(self) -> None:
        if self._running:
            self._cancel()
            self._running[1].close(TIDYING_S)

    def _start(self, out: Path, animation: Animation) -> None:
        views, (width, height) = self._views, self._size
        viewpoints = {name: views.viewpoints[name] for name in CAMERAS if name in self._chosen}
        job = Job(out, animation, viewpoints, (width, height), views.style, views.background)
        self._done, self._cancelled = 0, False
        crash = f"{out}: the recording stopped unexpectedly; try a smaller size"
        self._running = job, Link(f"{__name__}:record", job, crash=crash, receive=self._count)

    def _count(self, done: int) -> None:
        self._done = done

    def _cancel(self) -> None:
        assert self._running
        self._cancelled = True
        self._running[1].send("cancel")


def record(pipe: Connection, job: Job) -> None:
    """The other process. It sends the number of frames done, and leaves nothing behind once it is sent a message."""
    animation, settings = job.animation, PictureSettings(job.animation.fps, job.size, job.style, job.background)
    with truth_writer(job.out, Stage(offscreen_context()), settings) as writer:
        for number in range(animation.frame_count):
            if pipe.poll():
                raise InputError(f"{job.out}: the recording was cancelled, and none of it is kept")
            posed = animation.frame(number)
            writer.add(StagedHand(animation.hand.side, posed.joints, posed.bones), job.viewpoints)
            pipe.send(number + 1)


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _free_folder(name: str) -> str:
    first = f"{file_stem(name)}-truth"
    folders = (first if number == 1 else f"{first}-{number}" for number in itertools.count(1))
    return next(folder for folder in folders if not os.path.lexists(folder))
