"""The `glovesim` command.

Each command is a module here with `add_arguments(parser)`, `run(arguments)`, which returns the exit status, and a
docstring whose first line is its entry in `--help`. They import the simulator inside `run`, so that `--help` is quick.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from glove_pi.errors import GloveError
from sim.errors import InputError
from sim.runtime.interrupts import run_stoppably

COMMANDS = {
    "Sessions": ["demo", "run"],
    "Your glove": ["pair", "doctor", "calibrate"],
    "Recordings and clips": ["track", "info", "play", "render", "cameras", "replay", "export"],
    "Research": ["study", "retarget", "truth"],
    "Sculpting": ["dent", "blender"],
    "Animation and gestures": ["studio", "gestures", "perform"],
    "Shape Tape": ["avatar", "tapes"],
}


def main(argv: Sequence[str] | None = None) -> int:
    """With no `argv`, this is the whole process, and answers its signals."""
    if argv is None:
        os.environ["GLOVESIM_COMMAND"] = "".join(sys.argv[1:2])  # tells which kernels to compile ahead
        return run_stoppably(lambda: _run(sys.argv[1:]))
    try:
        return _run(argv)
    except KeyboardInterrupt:
        return 130


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="glovesim",
        description="Grasping in VR with a real hand. With no hardware, start with `glovesim demo`.",
        epilog="`glovesim COMMAND --help` gives a command's options.",
        usage="glovesim COMMAND ...",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = top.add_subparsers(required=True, prog="glovesim", metavar="COMMAND", help=argparse.SUPPRESS)
    for title, names in COMMANDS.items():
        lines = []
        for name in names:
            module = importlib.import_module(f"sim.cli.{name}")
            command = commands.add_parser(name, description=module.__doc__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            lines.append(f"{name:<11}{str(module.__doc__).splitlines()[0].removesuffix('.')}")
        top.add_argument_group(title, "\n".join(lines))  # argparse has no groups of commands
    return top


def _run(argv: Sequence[str]) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here is big enough to repay its spinning threads
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot carry every letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args(argv or ["--help"])
    try:
        status = int(arguments.run(arguments))
        sys.stdout.flush()
        return status
    except (InputError, GloveError) as error:
        print(f"glovesim: {InputError(error)}", file=sys.stderr)  # which escapes a terminal's control codes
        return 1
    except BrokenPipeError:  # as with `| head`; Python would complain again on flushing at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MemoryError:
        print("glovesim: out of memory; give smaller files, or fewer --jobs", file=sys.stderr)
        return 1
    except OSError as error:  # such as a full disk under `> file`, or too long a name
        if not error.strerror:
            raise
        place = f"{error.filename}: " if error.filename else ""
        print(f"glovesim: {place}{error.strerror}; check the paths, and the space on the disk", file=sys.stderr)
        return 1
