"""Ctrl-C, a polite kill and a closed terminal all end a command alike: by one `KeyboardInterrupt`, which unwinds it."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import TypeVar

from sim.runtime.windows_console import silence_output, stop_on_close

Result = TypeVar("Result")

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]
PATIENCE_S = 5.0  # a second signal sooner than this is a double tap, and must not cut the saving short
AGAIN_S = 0.05
_CALLED_FROM_C = ("llvmlite.binding.executionengine", "numba.core.serialize")  # where an exception crashes the caller


class _State:
    status = 0  # for the shell, once a signal has come
    raised_at = -PATIENCE_S
    holding = waiting = ended = False


class _Stop(KeyboardInterrupt):
    """Python drops an exception in a finaliser, a C callback or some imports. One that is dropped comes again."""

    def __init__(self, number: int) -> None:
        self.number = number

    def __del__(self) -> None:
        if not _State.ended:
            _State.raised_at = -PATIENCE_S
            _again(self.number)


def run_stoppably(command: Callable[[], int]) -> int:
    """Take over the signals for the rest of the process, and return the command's exit status."""
    atexit.register(_leave)  # the first to be registered is the last to run
    sys.unraisablehook, sys.excepthook = _unless_stopping(sys.unraisablehook), _unless_stopping(sys.excepthook)
    try:
        for number in SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, _on_signal)
        stop_on_close()  # after those, since Windows calls the last handler first
        status = command()
        _State.ended = True
    except BaseException:  # libraries turn an interruption into ImportError, SystemError and others
        _State.ended = True
        if not _State.status:
            raise
    return _State.status or status


def is_stopping() -> bool:
    """Whether an error may be only a library's account of being interrupted."""
    return bool(_State.status)


@contextmanager
def unbroken() -> Iterator[None]:
    """A short step that must not be left half done. A signal takes effect after it."""
    if _State.holding or threading.current_thread() is not threading.main_thread():
        yield
        return
    _State.holding = True
    try:
        yield
    finally:
        _State.holding = False
        if _State.waiting:
            _State.waiting = False
            raise _Stop(_State.status - 128)


def interruptibly(call: Callable[[], Result]) -> Result:
    """Python answers no signal during a call into C. This makes a long one in a thread, which a signal abandons."""
    if signal.getsignal(signal.SIGINT) is not _on_signal:  # only our own way of leaving is safe after that
        return call()
    results: list[Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(call())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(AGAIN_S)  # on Windows, an endless wait hears no Ctrl-C
    if errors:
        raise errors[0]
    return results[0]


def _on_signal(number: int, frame: FrameType | None) -> None:
    if any(own.f_globals.get("__name__") in _CALLED_FROM_C for own, _ in traceback.walk_stack(frame)):
        _again(number)
        return
    if signal.Signals(number).name == "SIGHUP":
        silence_output()
    _State.status = 128 + number
    if time.monotonic() - _State.raised_at < PATIENCE_S:
        if number == signal.SIGINT:
            with suppress(OSError):
                os.write(2, b"\nFinishing. If that takes too long, press Ctrl-C again in a few seconds.\n")
        return
    stuck, _State.raised_at = _State.raised_at > 0, time.monotonic()
    if _State.ended:
        if stuck:
            os._exit(_State.status)
    elif _State.holding and not _State.waiting:
        _State.waiting = True
    else:
        raise _Stop(number)


def _again(number: int) -> None:
    timer = threading.Timer(AGAIN_S, signal.raise_signal, [number])
    timer.daemon = True
    timer.start()


def _unless_stopping(report: Callable[..., object]) -> Callable[..., object]:
    """C code prints the interruption itself, and what was left half built often fails to be finalised."""
    return lambda *error: None if _State.status else report(*error)


def _leave() -> None:
    """Skip the libraries' own teardown, which would crash under a call that was abandoned."""
    if _State.status:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(_State.status)
    gc.freeze()  # or Python spends a fifth of a short command's time in searching the libraries' objects as it ends
