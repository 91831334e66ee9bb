"""PyBullet, holding the table, the floor and whichever bodies are awake."""

import contextlib
import functools
import itertools
import os
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sim.rig.axes import turned_axes
from sim.rig.poses import Pose, pose
from sim.rig.rotations import from_joint_angles, multiply, swing_angles
from sim.rig.vectors import Vec, unit
from sim.runtime.scratch import scratch_folder
from sim.world.bodies import GRAVITY
from sim.world.meshes.shape import Shape
from sim.world.scene import SceneObject, Table

SOLVER_ITERATIONS = 30  # between equal masses
MOST_SOLVER_WORK = 1800  # iterations × bodies × substeps, so that a tumbling pile still fits in a tick
SLAB_M = 0.2  # the table is solid this far down, so that nothing thrown passes through in one tick
FLOOR_M = 2000.0  # farther than anything is thrown, or it would fall for ever
ROLLING_FRICTION_M = 0.0004  # so that a can rolls to a stop
SPINNING_FRICTION_M = 0.001
# Collision groups, of which the first two are PyBullet's own for loose and fixed bodies.
CONVEX, SLABS, CONCAVE, THIN_SHAPE, ANY_SHAPE, ANCHORED_LINKS = 1, 2, 4, 8, 16, 32
_Z_TO_X = (0.0, 0.5**0.5, 0.0, 0.5**0.5)  # PyBullet's capsules lie along Z


def _import_without_banner() -> Any:
    """PyBullet prints its build time from C."""
    standard_error = os.dup(2)
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), 2)
    try:
        import pybullet
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    return pybullet


pybullet = _import_without_banner()
_idle_clients: list[int] = []  # connecting costs more than a whole clip
# PyBullet never releases the rows of a list of vertices, so each shape's is made once.
_hull_lists: WeakKeyDictionary[Shape, list[list[float]]] = WeakKeyDictionary()
_part_files: WeakKeyDictionary[Shape, Path] = WeakKeyDictionary()
_file_numbers = itertools.count()


class Bullet:
    def __init__(self, table: Table, dt: float) -> None:
        self._collision_shapes: dict[Shape, int] = {}
        self._substeps, self._iterations = 1, SOLVER_ITERATIONS
        self.leaked = 0  # bodies and convex parts, whose memory only a new instance frees
        self._table, self._dt, self._stepping, self._has_soft = table, dt, (1, 1.0, 0.0), False
        self._masses: dict[int, float] = {}
        self._capsules: dict[tuple[bytes, float], int] = {}

    @functools.cached_property
    def client(self) -> int:
        """It is set up when first needed, which in many clips is never."""
        table, client = self._table, _idle_clients.pop() if _idle_clients else pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(*GRAVITY, client)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=self._dt,
            numSolverIterations=SOLVER_ITERATIONS,
            deterministicOverlappingPairs=1,
            numSubSteps=1,
            contactERP=0.15,
            contactBreakingThreshold=0.1,  # of a body's radius, so that contacts are seen coming
            useSplitImpulse=1,  # overlap is undone without adding speed
            splitImpulsePenetrationThreshold=0.0,
            physicsClientId=client,
        )
        for (width, depth), top in ((table.size, 0.0), ((FLOOR_M, FLOOR_M), -table.height)):
            half = (width / 2, depth / 2, SLAB_M / 2)
            box = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half, physicsClientId=client)
            slab = _create(client, 0.0, box, ((0.0, 0.0, top - SLAB_M / 2), (0.0, 0.0, 0.0, 1.0)))
            pybullet.changeDynamics(slab, -1, lateralFriction=table.friction, physicsClientId=client)
            pybullet.setCollisionFilterGroupMask(slab, -1, SLABS, CONVEX | CONCAVE | ANY_SHAPE, client)
        return int(client)

    def retire(self, shape: Shape) -> None:
        """A soft body has no more use for this shape, which PyBullet cannot free."""
        self._collision_shapes.pop(shape, None)
        self.leaked, self._has_soft = self.leaked + len(shape.parts), True

    def prepare(self, shape: Shape) -> bool:
        """Make its collision shape, which for many parts takes milliseconds. Returns whether that was still to do."""
        if new := shape not in self._collision_shapes:
            self._collision_shapes[shape] = collision_shape(shape, self.client)
        return new

    def add(
        self, item: SceneObject, shape: Shape, inertial_to_world: Pose, groups: tuple[int, int] | None = None
    ) -> int:
        """Put a body in, at rest, and return PyBullet's id for it. `groups` are its own and those that it meets."""
        self.prepare(shape)
        self.leaked += 1
        mass = 0.0 if item.fixed else item.mass
        handle = _create(self.client, mass, self._collision_shapes[shape], inertial_to_world)
        pybullet.changeDynamics(
            handle,
            -1,
            mass=mass,
            localInertiaDiagonal=(shape.moments * mass).tolist(),
            lateralFriction=item.friction,
            rollingFriction=ROLLING_FRICTION_M,
            spinningFriction=SPINNING_FRICTION_M,
            linearDamping=0.0,
            angularDamping=0.05,
            physicsClientId=self.client,
        )
        if groups:
            pybullet.setCollisionFilterGroupMask(handle, -1, *groups, self.client)
        if mass:
            self._masses[handle] = mass
            self._choose_iterations()
        return handle

    def put(self, handle: int, inertial_to_world: Pose) -> None:
        pybullet.resetBasePositionAndOrientation(handle, *inertial_to_world, self.client)

    def drive(self, handle: int, shape: Shape, mass: float, velocity: Sequence[float], spin: Sequence[float]) -> None:
        """Set a body's motion for the coming step, and its mass, which is greater while it carries other bodies."""
        if mass != self._masses[handle]:
            inertia, self._masses[handle] = (shape.moments * mass).tolist(), mass
            pybullet.changeDynamics(handle, -1, mass=mass, localInertiaDiagonal=inertia, physicsClientId=self.client)
            self._choose_iterations()
        pybullet.resetBaseVelocity(handle, velocity, spin, self.client)

    def step(self, substeps: int, share: float = 1.0, finger_kg: float = 0.0) -> None:
        """Advance by this share of a tick. `finger_kg` is the mass with which a motor may press on a body."""
        if (substeps, share, finger_kg) != self._stepping:
            pybullet.setPhysicsEngineParameter(
                fixedTimeStep=self._dt * share, numSubSteps=substeps, physicsClientId=self.client
            )
            self._stepping, self._substeps = (substeps, share, finger_kg), round(substeps / share)
            self._choose_iterations()
        pybullet.stepSimulation(self.client)

    def capsules(self, axes: Sequence[tuple[Vec, Vec]], radius: float) -> int:
        """A collision shape, to the nearest millimetre, since PyBullet never frees one."""
        ends, radius = np.round(axes, 3), round(radius, 3)
        key = (ends.tobytes(), radius)
        if key not in self._capsules:
            spans = ends[:, 1] - ends[:, 0]
            along_x = [from_joint_angles((*swing_angles(unit(span)), 0.0)) for span in spans.tolist()]
            self._capsules[key] = pybullet.createCollisionShapeArray(
                [pybullet.GEOM_CAPSULE] * len(ends),
                radii=[radius] * len(ends),
                lengths=np.linalg.norm(spans, axis=1).tolist(),
                collisionFramePositions=ends.mean(axis=1).tolist(),
                collisionFrameOrientations=[multiply(turn, _Z_TO_X) for turn in along_x],
                physicsClientId=self.client,
            )
        return self._capsules[key]

    def remove(self, handle: int) -> None:
        pybullet.removeBody(handle, self.client)
        if self._masses.pop(handle, None):
            self._choose_iterations()

    def close(self) -> None:
        if "client" not in vars(self):
            return
        pybullet.resetSimulation(physicsClientId=self.client)
        if self._has_soft:  # it keeps every file that it has read, until told to keep none
            for keeping in (0, 1):
                pybullet.setPhysicsEngineParameter(enableFileCaching=keeping, physicsClientId=self.client)
        _idle_clients.append(self.client)

    def _choose_iterations(self) -> None:
        """The solver converges as slowly as masses differ and stacks are tall. Cut short, it lets a mug squeeze out a
        block under it, a tower of five topple, and a pen spin between a robot's fingers.
        """
        masses = self._masses.values() or [1.0]
        pressing = min(self._stepping[2] / min(masses), 4)
        needed = SOLVER_ITERATIONS * max(max(masses) / min(masses), min(len(masses) / 2, 2), pressing)
        crowding = max(len(masses) / 4, 1)  # in a pile each body has more contacts, and finding them takes time too
        wanted = min(needed, MOST_SOLVER_WORK / len(masses) / self._substeps / crowding)
        iterations = max(int(wanted), SOLVER_ITERATIONS)
        if iterations != self._iterations:
            pybullet.setPhysicsEngineParameter(numSolverIterations=iterations, physicsClientId=self.client)
            self._iterations = iterations


def collision_shape(shape: Shape, client: int) -> int:
    """A new shape of PyBullet's, in the inertial frame."""
    create = functools.partial(pybullet.createCollisionShape, pybullet.GEOM_MESH, physicsClientId=client)
    if len(shape.parts) == 1:
        if shape not in _hull_lists:
            _hull_lists[shape] = _inertial_parts(shape)[0].tolist()
        return int(create(vertices=_hull_lists[shape]))
    if shape not in _part_files:
        _part_files[shape] = _as_obj_file(_inertial_parts(shape))
        weakref.finalize(shape, _part_files[shape].unlink, missing_ok=True)
    with openable_name(_part_files[shape]) as name:
        return int(create(fileName=name))


@contextlib.contextmanager
def openable_name(file: Path) -> Iterator[str]:
    """A name by which PyBullet can open one of our files. On Windows, C's fopen does not take UTF-8."""
    is_ascii = str(file).isascii()
    with contextlib.nullcontext() if is_ascii else contextlib.chdir(file.parent):
        yield str(file) if is_ascii else file.name


def _create(client: int, mass: float, shape: int, place: Pose) -> int:
    return int(pybullet.createMultiBody(mass, shape, -1, *place, useMaximalCoordinates=True, physicsClientId=client))


def _inertial_parts(shape: Shape) -> list[np.ndarray]:
    """The convex parts in the inertial frame, which is the one that PyBullet reports."""
    centre, axes = pose(shape.inertial_to_object)
    axes_as_columns = turned_axes(axes).T
    return [(part - centre) @ axes_as_columns for part in shape.parts]


def _as_obj_file(parts: list[np.ndarray]) -> Path:
    """PyBullet takes several hulls only from a file, uses only vertices that a face names, and caches by name."""
    lines, first = [], 1
    for number, part in enumerate(parts):
        lines += [f"o part{number}", *(f"v {x} {y} {z}" for x, y, z in part.tolist())]
        lines += [f"f {first + i} {first + i + 1} {first + i + 2}" for i in range(len(part) - 2)]
        first += len(part)
    text = "\n".join(lines).encode() + b"\n"
    file = scratch_folder() / f"parts-{next(_file_numbers)}.obj"
    file.write_bytes(text)
    return file
