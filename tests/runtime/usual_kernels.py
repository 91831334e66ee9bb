"""Rewrites `sim/runtime/usual_kernels.json`, by running each command and noting which kernels it called."""

import inspect
import json
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sim.cli import main
from sim.inputs.reaches import reach_clip, save_clip
from sim.runtime.compile_ahead import USUAL_KERNELS
from sim.runtime.compiler import Kernel
from sim.runtime.signatures import from_plain, to_plain

COMMANDS = {
    "replay": "{clip}",
    "demo": "--headless",
    "run": "--headless --input clip:{clip} --seconds 0.5",
    "dent": "{clip} --out {clip}.ply",
}
SMALLEST_BYTES = 12_000  # of optimised code; a smaller kernel compiles in about a fifth of a second


def called_kernels():
    """For each large kernel that this process has called: the size of its code, and the types of its arguments."""
    found = {}
    for module in [module for name, module in sys.modules.items() if name.startswith("sim.")]:
        for value in filter(callable, list(vars(module).values())):
            kernel = inspect.unwrap(value, stop=lambda own: isinstance(own, Kernel))
            if isinstance(kernel, Kernel) and kernel.overloads:
                arguments, result = next(iter(kernel.overloads.items()))
                size, plain = len(result.library._get_module_for_linking().as_bitcode()), list(map(to_plain, arguments))
                if size > SMALLEST_BYTES and tuple(map(from_plain, plain)) == arguments:
                    found[f"{kernel.py_func.__module__}:{kernel.py_func.__name__}"] = size, plain
    return found


def kernels_of(command, clip):
    main([command, *COMMANDS[command].format(clip=clip).split()])
    return called_kernels()


def make_clip(path):
    save_clip(reach_clip("mug/rim"), path)


if __name__ == "__main__":
    commands, arguments = {}, {}
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        fresh.submit(make_clip, clip := Path(folder, "clip.npz")).result()
        for command in COMMANDS:
            called = fresh.submit(kernels_of, command, clip).result()
            commands[command] = sorted(called, key=lambda name: -called[name][0])
            arguments |= {name: plain for name, (_, plain) in called.items()}
    tables = {"commands": commands, "arguments": dict(sorted(arguments.items()))}
    rows = {title: (f'    "{key}": {json.dumps(row)}' for key, row in table.items()) for title, table in tables.items()}
    parts = (f'  "{title}": {{\n' + ",\n".join(own) + "\n  }" for title, own in rows.items())
    USUAL_KERNELS.write_text("{\n" + ",\n".join(parts) + "\n}\n", "utf-8")
