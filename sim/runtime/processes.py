"""Our other processes. Each talks to its parent over a private pipe, and never outlives it."""

import atexit
import gc
import multiprocessing
import os
import pickle
import pkgutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path

from sim.errors import InputError
from sim.runtime.interrupts import SIGNALS, unbroken
from sim.runtime.scratch import nest_scratch, scratch_folder


class Child:
    """Runs `module:function` on its end of the pipe and the arguments, importing that module only there.

    Its last message is None if the function returned, or the `InputError` that it raised. A crash sends neither.
    """

    def __init__(self, function: str, *arguments: object) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        # Packed, so that the slow imports which unpacking needs come after Ctrl-C has been left to the parent.
        packed = pickle.dumps(arguments)
        self._process = context.Process(target=_run, args=(function, far_end, packed, scratch_folder()))
        with deaf_children():
            self._process.start()
            atexit.register(self.end)  # if an interruption comes before it has an owner, Python would wait for ever
        far_end.close()

    def end(self, patience_s: float = 0.0) -> None:
        try:
            self._process.join(patience_s)
        finally:
            self._process.kill()
            self._process.join()
            atexit.unregister(self.end)


@contextmanager
def deaf_children() -> Iterator[None]:
    """A terminal signals every process of a command. Those started within this hear nothing, even as they start."""
    if sys.platform == "win32":
        yield
        return
    with unbroken():
        before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        try:
            resource_tracker.ensure_running()  # which ends by unblocking them, if it has to start
            signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def become_child(scratch: Path) -> None:
    """Leave it to the parent to say when to stop, and to remove this process's temporary files if it kills it."""
    for number in SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    nest_scratch(scratch)
    atexit.register(gc.freeze)  # so that it ends sooner


def _run(function: str, pipe: Connection, arguments: bytes, scratch: Path) -> None:
    become_child(scratch)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # the parent has gone
        try:
            pkgutil.resolve_name(function)(pipe, *pickle.loads(arguments))
        except InputError as error:
            pipe.send(error)
        else:
            pipe.send(None)


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
