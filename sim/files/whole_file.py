"""Whole files: reading one that is not too large, and writing one so that nobody ever finds half of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sim.errors import InputError

LOCK_WAIT_S = 10
OVERWRITE_REMEDY = "choose another name, or add --overwrite"


def read_whole(path: Path, most_bytes: int, if_too_large: str, if_unreadable: str = "check the path") -> bytes:
    """The last two are the remedies that its errors give."""
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; {if_unreadable}") from None
    if len(data) > most_bytes:
        raise InputError(f"{path}: over {most_bytes // 2**20} MiB; {if_too_large}")
    return data


@contextmanager
def whole_file(path: Path, overwrite: bool = False) -> Iterator[BinaryIO]:
    """A stream whose bytes appear at `path` all at once, and only if the block ends well."""
    target = Path(os.path.realpath(path))  # a link to a shared file stays a link
    with writing(path), draft_in(target.parent) as draft:
        check_free(path, overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            yield stream
            if target.exists():  # a power cut must not leave an empty file in place of the old one
                stream.flush()
                os.fsync(stream.fileno())
                shutil.copymode(target, draft)
        put_in_place(draft, path, overwrite)


def write_whole(path: Path, data: bytes, overwrite: bool = False) -> None:
    with whole_file(path, overwrite) as stream:
        stream.write(data)


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A hidden name for a file or a folder that is being written. Whatever is left under it is removed."""
    draft = folder / f".glovesim-{os.urandom(4).hex()}.part"
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def put_in_place(draft: Path, path: Path, overwrite: bool = False, remedy: str = OVERWRITE_REMEDY) -> None:
    check_free(path, overwrite, remedy)  # the writing may have taken minutes
    draft.replace(os.path.realpath(path))


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` into the message that `path` cannot be written."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error  # some libraries' own words run to several lines
        if isinstance(error, FileExistsError | NotADirectoryError):
            cause = "one of its folders is a file"
        raise InputError(f"{path}: cannot be written ({cause}); choose another place") from None


def append(path: Path, data: bytes, after: int | None = None) -> None:
    """Add to a journal, first cutting it to the length `after`. The data is on the disk when this returns."""
    with path.open("ab") as file:
        if after is not None:
            file.truncate(after)
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other programs from changing a library between reading it and writing it back."""
    import filelock

    check_free(path, overwrite=True)
    target = Path(os.path.realpath(path))
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            (lock := filelock.FileLock(target.with_name(f".{target.name}.lock"))).acquire(LOCK_WAIT_S)
        except filelock.Timeout:
            raise InputError(f"{path}: another program is still saving it; try again") from None
    try:
        yield
    finally:
        lock.release()


def check_free(path: Path, overwrite: bool, remedy: str = OVERWRITE_REMEDY) -> None:
    if os.path.isdir(path):  # noqa: PTH112  (pathlib's raises for too long a name)
        raise InputError(f"{path}: it is a folder; give a file's name")
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110
        raise InputError(f"{path}: it is a device or a pipe; give a file's name")
    if os.path.lexists(path) and not overwrite:
        raise InputError(f"{path}: it already exists; {remedy}")
