"""The folder that an export goes into. Its files appear together at the end, and replace nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sim.errors import InputError
from sim.files.whole_file import draft_in, writing
from sim.runtime.interrupts import unbroken


class Folder:
    def __init__(self, out: Path, draft: Path) -> None:
        self._out, self.draft = out, draft

    def file(self, name: str) -> Path:
        """Where to write what will have this name, which may have folders in it."""
        self.check_free(Path(name).parts[0])
        path = self.draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def check_free(self, name: str) -> None:
        if os.path.lexists(self._out / name):
            raise InputError(f"{self._out / name}: it already exists; move it away, or choose another --out")


@contextmanager
def new_files(out: Path) -> Iterator[Folder]:
    with writing(out), draft_in(out) as draft:
        draft.mkdir(parents=True)
        yield (folder := Folder(out, draft))
        written = list(draft.iterdir())
        for path in written:
            folder.check_free(path.name)
        with unbroken():
            for path in written:
                path.rename(out / path.name)
