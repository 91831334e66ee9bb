"""A stand-in for kernel32 does as Windows documents: it calls the handler on a thread, then ends the process."""

import subprocess
import sys

PROGRAM = """
import ctypes, os, pathlib, sys, threading, time, types
from sim.runtime import interrupts, windows_console

handlers = []
kernel32 = types.SimpleNamespace(SetConsoleCtrlHandler=lambda handler, add: handlers.append(handler))
ctypes.windll, ctypes.WINFUNCTYPE = types.SimpleNamespace(kernel32=kernel32), ctypes.CFUNCTYPE
windows_console.sys, windows_console.GRACE_S = types.SimpleNamespace(platform="win32"), 60

def command():
    try:
        assert not handlers[0](0)  # Ctrl-C is left to Python
        threading.Thread(target=lambda: (handlers[0](2), os._exit(9)), daemon=True).start()
        while True:
            time.sleep(0.01)
    finally:
        pathlib.Path(sys.argv[1]).write_text("saved")

interrupts.run_stoppably(command)
"""


def test_closing_the_console_leaves_time_to_save(tmp_path):
    assert subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "work"], timeout=120).returncode == 143
    assert (tmp_path / "work").read_text() == "saved"
