"""What can be checked for Windows without it. mypy also reads the source as for Windows."""

import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest
import serial

from sim.cli.session_options import open_inputs
from sim.errors import InputError
from sim.inputs.flex.dialects import Atmega
from sim.inputs.flex.link import SerialLink
from tests.install.building import ROOT
from tests.window.desktop import wait_for

# Libraries still get these modules, since on Linux they are right to use them.
IMPORT_WITHOUT_UNIX = """
import builtins, importlib, sys

HIDDEN = {"curses", "fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty"}
HIDDEN |= {"RPi", "smbus2"}
real_import = builtins.__import__

def import_as_on_windows(name, globals=None, *others, **named):
    importer = (globals or {}).get("__name__", "")
    if name.partition(".")[0] in HIDDEN and importer.partition(".")[0] in ("sim", "glove_pi"):
        raise ModuleNotFoundError(f"{importer} imports {name}")
    return real_import(name, globals, *others, **named)

builtins.__import__ = import_as_on_windows
for module in sys.argv[1:]:
    importlib.import_module(module)
print(len(sys.argv) - 1)
"""


def test_every_module_imports_with_the_unix_modules_hidden():
    files = [path.relative_to(ROOT) for top in ("sim", "glove_pi") for path in (ROOT / top).rglob("*.py")]
    left_out = {"__main__.py", "build", "blender_addon"}  # the last needs Blender
    modules = [".".join(file.with_suffix("").parts) for file in files if not left_out & {*file.parts}]
    modules = [module.removesuffix(".__init__") for module in modules] + ["sim.blender_addon.wire"]
    done = subprocess.run([sys.executable, "-c", IMPORT_WITHOUT_UNIX, *modules], capture_output=True, text=True)
    assert done.stdout == f"{len(modules)}\n", done.stderr


@pytest.mark.parametrize("given", ["clip:{}.npz", "animation:{}.toml", "flex:{}.toml", "tapes:right_arm={}.csv"])
def test_a_drive_letter_stays_in_an_input_s_path(given):
    with pytest.raises(InputError) as refusal:
        open_inputs([given.format(r"C:\absent\take")])
    assert r"C:\absent\take" in str(refusal.value).replace("/", "\\")


def test_a_com_port_that_another_program_holds_is_called_busy(monkeypatch):
    denied = "PermissionError(13, 'Access is denied.', None, 5)"  # as pyserial's serialwin32.py words it
    refusal = serial.SerialException(f"could not open port 'COM3': {denied}")
    monkeypatch.setattr(serial, "Serial", Mock(side_effect=refusal))
    with closing(SerialLink("COM3", dialect=Atmega)) as link:
        wait_for(lambda: "another program has it open" in link.problem(), meanwhile=lambda: link.poll(0.0))
