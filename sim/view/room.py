"""The table, and the room round it."""

import itertools

import numpy as np

from sim.view.gpu_mesh import GpuMesh
from sim.view.programs import Programs
from sim.world.meshes.paint import linear
from sim.world.scene import Colour, Table

TOP_M, LEG_M = 0.03, 0.05  # thicknesses
WALKWAY_M, CEILING_M = 2.2, 2.9


class Room:
    def __init__(self, programs: Programs, table: Table) -> None:
        (x, y), height = np.divide(table.size, 2), table.height
        legs = [
            _box((i * x * 0.9, j * y * 0.85, -(height + TOP_M) / 2), (LEG_M / 2, LEG_M / 2, abs(height - TOP_M) / 2))
            for i, j in itertools.product((-1, 1), repeat=2)
        ]
        self._table = _mesh(programs, np.concatenate([_box((0, 0, -TOP_M / 2), (x, y, TOP_M / 2)), *legs]))
        self.paint_table(table.colour)
        half = (x + WALKWAY_M, y + WALKWAY_M, (height + CEILING_M - 0.75) / 2)
        sides = _box((0, 0, half[2] - height), half)[:, ::-1] * (1, 1, 1, -1, -1, -1)
        groups = {"wall": sides[:4], "ceiling": sides[4:5], "floor": sides[5:]}
        self._sides = {fragment: _mesh(programs, own) for fragment, own in groups.items()}
        for fragment, mesh in self._sides.items():
            program = mesh.prepare(fragment).program
            program["table"].value, program["room"].value = (x, y, height), half

    def paint_table(self, colour: Colour) -> None:
        self._table.prepare("table").program["wood"].value = tuple(linear(colour))

    def draw(self) -> None:
        self._table.draw("table")
        for fragment, mesh in self._sides.items():
            mesh.draw(fragment)


def _box(centre: tuple[float, ...], half: tuple[float, ...]) -> np.ndarray:
    """Six sides of four corners, anticlockwise from outside, each a position and a normal."""
    sides = []
    for axis, sign in itertools.product(range(3), (1, -1)):
        normal, across, up = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
        corners = [normal + i * across + j * up for i, j in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        sides.append([(*(centre + corner * half), *normal) for corner in corners])
    return np.array(sides)


def _mesh(programs: Programs, sides: np.ndarray) -> GpuMesh:
    corners, faces = sides.reshape(-1, 6), 4 * np.arange(len(sides))[:, None] + (0, 1, 2, 0, 2, 3)
    return GpuMesh(programs, "fixed", faces, {"position": corners[:, :3], "normal": corners[:, 3:]})
