"""Saving the scene as it stands. It asks before it replaces a file."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from imgui_bundle import imgui

from sim.frame import Frame
from sim.session.live.scene_saver import save_scene, scene_path
from sim.view.window.notices import Notices
from sim.view.window.widgets import button, lines, may_replace, text_field, typed_path, was_entered
from sim.world.scene import Scene


class SavingPanel:
    def __init__(self, scene: Scene, notices: Notices) -> None:
        self._scene, self._notices, self._typed = scene, notices, "my-scene.toml"
        self._worker = ThreadPoolExecutor(1)  # a dented mesh takes seconds
        self._saving: tuple[Path, Future[None]] | None = None

    def report(self) -> None:
        if self._saving and self._saving[1].done():
            (path, saving), self._saving = self._saving, None
            with self._notices.trying():
                saving.result()
                self._notices.say(f"Saved {path}")

    def draw(self, frame: Frame) -> None:
        self._typed = text_field("##scene", self._typed, "The scene file's name", -lines(3.5))
        entered = was_entered()
        imgui.same_line()
        path, is_ready = scene_path(typed_path(self._typed)), bool(self._typed.strip()) and not self._saving
        if button("Save", is_ready) or (entered and is_ready):
            if os.path.lexists(path):
                imgui.open_popup("replace")
            else:
                self._save(frame, path, overwrite=False)
        if may_replace(f"{path.name} exists. Replace it?"):
            self._save(frame, path, overwrite=True)

    def close(self) -> None:
        self._worker.shutdown()

    def _save(self, frame: Frame, path: Path, overwrite: bool) -> None:
        self._saving = path, self._worker.submit(save_scene, self._scene, frame, path, overwrite)
