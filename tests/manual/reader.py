"""Somebody who does all that a page says, from top to bottom, in an empty folder and home."""

import contextlib
import ctypes
import faulthandler
import glob
import io
import itertools
import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import duckdb
from joblib.externals.loky import reusable_executor

import glove_pi.cli
import sim.cli
from glove_pi.clock import SimulatedClock
from sim.runtime import plugins
from tests.manual.commands import is_command, parses
from tests.manual.devices import SERIAL_PORT, at_the_desk
from tests.manual.files import READERS, provide
from tests.window.desktop import PATIENCE_S

PAGE_S = 900  # only a failure waits this long
LANGUAGES = ("sh", "python", "sql")
PROGRAMS = ("glovesim", "glove-pi", "dask", "make", "pip")
PORTS = ("5570", "8786")  # which some other program may have
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check", "--quiet"]


def follow(blocks, folder, display):
    """Takes over this process's folder, home and output, which goes to `output.txt`."""
    (folder / "work").mkdir()
    os.chdir(folder / "work")
    with (folder / "output.txt").open("a") as output:
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(line_buffering=True)
            os.dup2(output.fileno(), stream.fileno())
    home = {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder / "config"), "LOKY_MAX_CPU_COUNT": "1"}
    home["BROWSER"] = "true"  # a program that opens nothing
    with patch.dict(os.environ, home), contextlib.ExitStack() as running:
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            os.environ.pop(name, None)
        faulthandler.dump_traceback_later(PAGE_S, exit=True)
        running.callback(faulthandler.cancel_dump_traceback_later)
        running.callback(_end_workers)
        Reader(display, running).follow(blocks)


class Reader:
    def __init__(self, display, running):
        self._display, self._running, self._code, self._pairing_line = display, running, "", ""
        self._ours = {"/dev/ttyUSB0": SERIAL_PORT} | {port: _free_port() for port in PORTS}

    def follow(self, blocks):
        samples = [block for block in blocks if block.title]
        for sample in samples:
            assert sample.title in READERS, f"nothing reads {sample.title}; add its reader to tests/manual/files.py"
            provide(re.findall(r'"([\w.-]+)', sample.text))
            Path(sample.title).parent.mkdir(exist_ok=True)
            Path(sample.title).write_text(sample.text, "utf-8")
        for block in blocks:
            if not block.title:
                assert block.language in LANGUAGES, (
                    f'nothing reads this block; give its fence a title="…":\n{block.text}'
                )
                text = re.sub("|".join(self._ours), lambda found: self._ours[found[0]], block.text)
                getattr(self, block.language)(text)
                ctypes.CDLL("libEGL.so.1").eglReleaseThread()  # as a process's end would, or no window could open
        for sample in samples:
            assert READERS[sample.title](Path(sample.title)), sample.title

    def python(self, text):
        provide(re.findall(r'"([\w.-]+)', text))
        exec(text, {})

    def sql(self, text):
        print(rows := duckdb.sql(text).fetchall())
        assert rows

    def sh(self, line):
        print("$", line)
        program, *words = shlex.split(line, comments=True)
        assert program in PROGRAMS and not re.search(r"[|<>;$`]", "".join(words)), "nothing runs this line; see NOT_RUN"
        assert not is_command(line) or parses(line), "its options are wrong"
        pairs = itertools.pairwise(["", *words])
        provide(word.partition("/")[0] for option, word in pairs if option not in ("--out", "--record"))
        words = [each for word in words for each in (sorted(glob.glob(word)) if "*" in word else [word])]  # noqa: PTH207
        getattr(self, program.replace("-", "_"))(words)

    def glovesim(self, words):
        display = {"DISPLAY": self._display} if self._needs_display(words) else {}
        typed = patch("sys.stdin", io.StringIO(self._pairing_line))
        with patch.dict(os.environ, display), typed, at_the_desk(words) as person:
            assert sim.cli.main(words) == (130 if person.pressed_ctrl_c else 0)

    def glove_pi(self, words):
        words += ["--emulate"] * (words[0] in ("run", "doctor") and "--emulate" not in words)
        if words[0] == "run":
            agent = self._start(
                "glove_pi", *words, "--port=0", "--json", "--until-stdin-closes", stdout=subprocess.PIPE
            )
            port = json.loads(agent.stdout.readline())["port"]
            self._pairing_line = f"right@127.0.0.1:{port}/{self._code}"
            return
        said = io.StringIO()
        with (
            patch("glove_pi.cli.SystemClock", SimulatedClock),
            patch("glove_pi.cli._on_signals"),
            contextlib.redirect_stdout(said),
        ):
            status = glove_pi.cli.main(words)
        print(said.getvalue())
        assert status == ("--fault" in words)
        if words[0] == "pair":
            self._code = said.getvalue().strip().partition("/")[2]

    def dask(self, words):
        assert words.pop() == "&"
        if words[0] == "scheduler":
            self._start("dask", *words, "--port", self._ours["8786"], "--dashboard-address", "127.0.0.1:0")
            return
        from distributed import Client

        with Client(words[1], timeout=PATIENCE_S) as client:  # a person takes a moment between these lines
            self._start("dask", *words, "--host", "127.0.0.1", "--no-nanny")
            client.wait_for_workers(1, PATIENCE_S)

    def make(self, words):
        subprocess.run(["make", *words], input=b"", check=True, timeout=PATIENCE_S)

    def pip(self, words):
        subprocess.run([sys.executable, "-m", "pip", *words, *OFFLINE, "--target", "site"], check=True)
        self._running.callback(plugins.declared.cache_clear)
        self._running.enter_context(patch("sys.path", [*sys.path, str(Path("site").resolve())]))
        plugins.declared.cache_clear()

    def _needs_display(self, words):
        """A session's window is a process, and costs seconds. So those with another input than the mouse go without."""
        inputs = [word for option, word in itertools.pairwise(words) if option == "--input"]
        return words[0] != "run" or "mouse" in inputs or not (inputs or self._pairing_line)

    def _start(self, module, *words, **pipes):
        process = subprocess.Popen([sys.executable, "-m", module, *words], stdin=subprocess.PIPE, **pipes)
        self._running.enter_context(process)
        self._running.callback(process.kill)
        return process


def _end_workers():
    """joblib keeps its processes, in this page's folder, for five minutes."""
    if reusable_executor._executor:
        reusable_executor._executor.shutdown(kill_workers=True)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])
