"""The participants that keep sculpting from being lost, and that give it back after a crash."""

import sys
import threading
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from sim.errors import InputError
from sim.frame import Choose, Dent, Frame, Status
from sim.participant import StatusFilter, handles
from sim.session.live.mesh_import import SessionImporter
from sim.session.live.mesh_saver import MeshSaver, save_sculpture, sculpture_folder
from sim.session.live.sculpture_journal import SculptureJournal, abandoned_journals
from sim.world.scene import Scene, SceneObject

JOURNAL_EVERY_S = 1.0
AUTOSAVE, RECOVERY = "autosave", "recovery"  # the names of their statuses
BRING_BACK, LEAVE = "Put it on the table", "Not now"


class Autosave(MeshSaver):
    """Also writes each soft object's dents to a journal as they come, and saves its mesh when the session ends."""

    def __init__(self) -> None:
        super().__init__()
        self._last: Frame | None = None
        self._dents: dict[int, list[Dent]] = defaultdict(list)
        self._journals: dict[int, SculptureJournal] = defaultdict(SculptureJournal)
        self._sorted = self._journalled = 0  # how many dents are in `_dents`, and on the disk
        self._due, self._told = 0.0, StatusFilter(Status(AUTOSAVE))
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future[None] | None = None

    def take(self, frame: Frame) -> None:
        super().take(frame)
        self._last = frame
        due = frame.dents.total > self._journalled and frame.time >= self._due
        if due and (self._writing is None or self._writing.done()):
            self._due, self._writing = frame.time + JOURNAL_EVERY_S, self._writer.submit(self._write_journals, frame)

    def close(self) -> None:
        """Raises if a sculpture could not be saved, so that a script hears of it."""
        super().close()
        self._writer.shutdown()
        frame, self._last = self._last, None
        if not (frame and frame.dents.total):
            return
        self._write_journals(frame)
        kept = " The next session will try again." * (self._journalled == frame.dents.total)
        failures = []
        for body, dents in self._dents.items():
            item, unsaved = frame.objects[body].item, frame.dents.since(self.saved.get(body, 0)).log
            try:
                if any(dent.body == body and dent.kind != "end" for dent in unsaved):
                    path = save_sculpture(item, dents, [sculpture_folder(), Path()])
                    print(f"{item.name}: saved {path}", file=sys.stderr)
                self._journals[body].remove()
            except InputError as error:
                self._journals[body].lock.release()
                failures.append(f"the sculpted {item.name} was not saved: {error}.{kept}")
        if failures:
            raise InputError(" ".join(failures))

    def _write_journals(self, frame: Frame) -> None:
        for dent in frame.dents.since(self._sorted).log:
            self._dents[dent.body].append(dent)
        self._sorted, status = frame.dents.total, Status(AUTOSAVE)
        try:
            for body, dents in self._dents.items():
                self._journals[body].write(frame.objects[body].item, dents)
            self._journalled = frame.dents.total
        except OSError as error:
            fault = f"{sculpture_folder()}: {error.strerror}, so a crash would lose the sculpting; press Save"
            status = Status(AUTOSAVE, faults=(fault,))
        for changed in self._told.changes(status):
            self.send(changed)


class Recovery(SessionImporter):
    """Saves the meshes that killed sessions left as journals, and offers to put each on the table."""

    def __init__(self, scene: Scene) -> None:
        super().__init__("recovered mesh", scene)
        self._recovered: list[SceneObject] = []
        self._offered: SceneObject | None = None
        self._thread: threading.Thread | None = None

    def take(self, frame: Frame) -> None:
        super().take(frame)
        if self._thread is None:
            self._thread = threading.Thread(target=self._recover)
            self._thread.start()
        if self._recovered and not self._offered:
            self._offered = self._recovered.pop(0)
            prompt = f"An earlier session ended without saving the sculpted {self._offered.name}. It has been recovered"
            self.send(Status(RECOVERY, prompt=prompt, choices=(BRING_BACK, LEAVE)))

    def close(self) -> None:
        if self._thread:
            self._thread.join()
        super().close()

    @handles(Choose)
    def _answer(self, command: Choose) -> None:
        if command.source == RECOVERY and self._offered:
            if command.choice == BRING_BACK:
                self.importer.add(self._offered)
            self._offered = None
            self.send(Status(RECOVERY))

    def _recover(self) -> None:
        for journal in abandoned_journals():
            from sim.sculpt.mesh_writer import as_saved  # slow to import

            try:
                item, dents = journal.read()
                path = save_sculpture(item, dents, [sculpture_folder(), Path()])
            except InputError as error:
                journal.lock.release()
                sys.stderr.write(f"glovesim: an earlier session's sculpture was not recovered: {error}\n")
            else:
                journal.remove()
                sys.stderr.write(f"{item.name}: recovered from an earlier session, and saved {path}\n")
                self._recovered.append(as_saved(item, path))
