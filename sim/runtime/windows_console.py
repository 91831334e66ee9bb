"""Closing a console on Windows ends all of its processes at once, unless they have asked for time."""

import ctypes
import os
import signal
import sys
import time

CTRL_CLOSE_EVENT = 2
GRACE_S = 5.0  # all that Windows gives
_handlers: list[object] = []  # Windows keeps only their addresses


def stop_on_close() -> None:
    """Make the closing of the console a polite kill."""
    if sys.platform == "win32":
        _handlers.append(ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint32)(_on_event))
        ctypes.windll.kernel32.SetConsoleCtrlHandler(_handlers[-1], True)


def outlive_console() -> None:
    """For a child that must go on saving while its parent stops. It can no longer print."""
    if sys.platform == "win32":
        silence_output()
        ctypes.windll.kernel32.FreeConsole()


def silence_output() -> None:
    """Once the terminal has gone, printing would fail in the middle of saving."""
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # On a Windows console, Python writes to the console itself.
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115, PTH123


def _on_event(event: int) -> bool:
    """Windows calls this on a new thread, and ends the process as soon as it returns from a close."""
    if event == CTRL_CLOSE_EVENT:
        silence_output()
        signal.raise_signal(signal.SIGTERM)
        time.sleep(GRACE_S)
    return event == CTRL_CLOSE_EVENT
