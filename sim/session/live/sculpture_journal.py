"""A soft object's dents on the disk, as they are made, so that a session which is killed loses none.

A journal is a folder with the undented mesh as `mesh.zip`, and `dents.jsonl`, whose first line describes the object and
whose other lines are dents. Its session holds a lock, which the system releases however that process ends.
"""

import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from sim.errors import InputError
from sim.files.whole_file import append
from sim.frame import Dent
from sim.record.mesh_files import pack_mesh, unpack_mesh
from sim.session.live.mesh_saver import sculpture_folder
from sim.world.scene import SceneObject

VERSION = 1
MESH, DENTS = "mesh.zip", "dents.jsonl"


class _Heading(msgspec.Struct):
    version: int
    item: SceneObject


class SculptureJournal:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or sculpture_folder() / "unsaved" / os.urandom(8).hex()
        self.lock = FileLock(self.folder / "in-use.lock", timeout=0, thread_local=False)
        self._dents = self._bytes = 0  # how many are on the disk

    def write(self, item: SceneObject, dents: Sequence[Dent]) -> None:
        """Give all of the object's dents. After an `OSError`, the next call writes what this one could not."""
        lines = msgspec.json.Encoder().encode_lines(dents[self._dents :])
        if not self._bytes:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not self.lock.is_locked:
                self.lock.acquire()
            append(self.folder / MESH, pack_mesh(Path(item.mesh)), after=0)
            lines = msgspec.json.encode(_Heading(VERSION, item)) + b"\n" + lines
        append(self.folder / DENTS, lines, after=self._bytes)
        self._dents, self._bytes = len(dents), self._bytes + len(lines)

    def read(self) -> tuple[SceneObject, list[Dent]]:
        """A line that was cut short or damaged is left out."""
        from sim.sculpt.soft_body import is_possible

        try:
            first, *lines = (self.folder / DENTS).read_bytes().splitlines()
            if msgspec.json.decode(first, type=dict).get("version") != VERSION:
                raise InputError(f"{self.folder}: a newer glovesim left this sculpture; run that one to save it")
            item = msgspec.json.decode(first, type=_Heading).item
            item = replace(item, mesh=str(unpack_mesh((self.folder / MESH).read_bytes())))
        except (OSError, ValueError, msgspec.MsgspecError, zipfile.BadZipFile, zlib.error):
            raise InputError(f"{self.folder}: this unsaved sculpture cannot be read; remove the folder") from None
        dents = []
        for line in lines:
            with suppress(msgspec.MsgspecError, UnicodeError):
                dents.append(msgspec.json.decode(line, type=Dent))
        return item, list(filter(is_possible, dents))

    def remove(self) -> None:
        with suppress(OSError):
            (self.folder / DENTS).unlink()  # first, so that no other session takes it for abandoned
        self.lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)


def abandoned_journals() -> Iterator[SculptureJournal]:
    """Those whose sessions have gone, each with its lock now held."""
    files = []
    with suppress(OSError):
        files = sorted(sculpture_folder().glob(f"unsaved/*/{DENTS}"))
    for file in files:
        journal = SculptureJournal(file.parent)
        try:
            journal.lock.acquire()
        except OSError:  # which includes a lock that is held
            continue
        if file.exists():
            yield journal
        else:
            journal.remove()
