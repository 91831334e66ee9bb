"""Shader programs, and the values that all of them share."""

import re
from importlib.resources import files

import moderngl
import numpy as np

from sim.view.camera import Camera

_SHADERS = files("sim.view") / "shaders"
BLOCKS = ("View", "Lighting", "Bones")  # in the order of their binding points
UNITS = {"picture": 0, "shadow_map": 1, "shadow_depths": 2, "contact_shade": 3, "field": 4}  # of samplers


class Programs:
    """Compiles each pairing of a vertex and a fragment shader once. With `measures`, they draw depth and labels too.

    `coarse` is for small pictures: shadows are hard, and hands and robots have fewer faces, within about a millimetre.
    """

    def __init__(
        self,
        context: moderngl.Context,
        lights: int,
        quick: bool,
        table: bool = True,
        measures: bool = False,
        coarse: bool = False,
    ) -> None:
        self.context, self.quick, self.table, self.measures = context, quick, table, measures
        self.coarse = coarse
        self._header = "#version 330 core\n" + "#define MEASURES\n" * measures + f"const int LIGHTS = {lights};\n"
        self._header += f"const bool QUICK = {int(quick)} == 1, TABLE = {int(table)} == 1;\n"
        self._header += f"const bool COARSE = {int(coarse)} == 1;\n"
        self._compiled: dict[tuple[str, str], moderngl.Program] = {}
        self.view, self.lighting = context.buffer(reserve=80, dynamic=True), context.buffer(reserve=288, dynamic=True)

    def get(self, vertex: str, fragment: str) -> moderngl.Program:
        if (vertex, fragment) not in self._compiled:
            program = self._compiled[vertex, fragment] = self.context.program(
                vertex_shader=self._header + _source(f"{vertex}.vert.glsl"),
                fragment_shader=self._header + _source(f"{fragment}.frag.glsl"),
            )
            for name in program:
                if name in BLOCKS:
                    program[name].binding = BLOCKS.index(name)
                elif name in UNITS:
                    program[name].value = UNITS[name]
        return self._compiled[vertex, fragment]

    def look(self, world_to_clip: np.ndarray, eye: np.ndarray) -> None:
        """Set the view for the draws that follow."""
        self.view.write(np.concatenate([world_to_clip.ravel(), eye], dtype="f4"))
        for binding, block in enumerate((self.view, self.lighting)):
            block.bind_to_uniform_block(binding)

    def look_through(self, camera: Camera) -> None:
        self.look(camera.projection @ camera.world_to_eye, np.linalg.inv(camera.world_to_eye)[:, 3])


def _source(name: str) -> str:
    return re.sub(r'#include "(.+)"', lambda line: _source(line[1]), (_SHADERS / name).read_text("utf-8"))
