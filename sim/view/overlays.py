"""What the simulator knows, drawn over the picture as capsules and balls."""

import colorsys
import functools
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from sim.frame import Frame, Pulse
from sim.hand.capsules import capsules
from sim.hand.shape import REGIONS, SIDES, Side
from sim.rig.axes import turned_axes
from sim.rig.poses import pose, transform
from sim.rig.rotations import quat
from sim.view.gpu_mesh import GpuMesh
from sim.view.programs import Programs
from sim.world.meshes.shape import load_shape
from sim.world.scene import MOST_OBJECTS, SceneObject

OVERLAYS = ("cylinders", "contacts", "forces", "shapes", "motors", "trails")
TRAIL_S, TRAIL_STEP_S = 1.5, 1 / 40
MOST_EDGES = 4000  # that are drawn of one object
ARROW_M = 0.018  # for one newton
SHORTEST_FLASH_S = 0.15  # a pulse may be too short to see
_MOTORS = ((0, (0.05, 0, 0.018)), *((joint, (0.012, 0, 0.011)) for joint in range(2, 21, 4)))  # on each region's back
_TRAIL_COLOURS = np.array([colorsys.hsv_to_rgb(0.12 + 0.16 * digit, 0.7, 1) for digit in range(5)])


class Overlays:
    def __init__(self, programs: Programs) -> None:
        self._mesh = GpuMesh(programs, "capsule", *_capsule(), {"start": 3, "end": 3, "radius": 1, "colour": 4})
        self._buzzing: dict[tuple[Side, str], float] = {}  # until when
        self._trails: dict[Side, deque[tuple[float, np.ndarray]]] = {side: deque() for side in SIDES}
        self._time = 0.0

    def show(self, frame: Frame, drawn: dict[Side, np.ndarray], names: frozenset[str]) -> None:
        self._remember(frame, drawn)
        rows = [np.zeros((0, 11)), *(_ring(*status.goal) for status in frame.statuses.values() if status.goal)]
        for side, joints in drawn.items():
            if "cylinders" in names:
                tracked = capsules(frame.hands[side].joints)
                rows.append(_rows(tracked[:, :3], tracked[:, 3:6], tracked[:, 6], (0.3, 0.75, 1, 0.35)))
            if "motors" in names:
                rows.append(self._motors(side, joints))
            if "trails" in names:
                rows.append(self._trail(side, joints))
        for owner in range(len(SIDES)) if "contacts" in names else ():
            rows += _contacts(frame.contacts[frame.contacts["owner"] == owner])
        if "forces" in names:
            rows += _forces(frame.contacts)
        if "shapes" in names:
            rows += [_collision_edges(body.item, place) for body, place in zip(frame.objects, frame.poses, strict=True)]
        self._mesh.place(np.concatenate(rows))

    def draw(self) -> None:
        self._mesh.draw("overlay")

    def _remember(self, frame: Frame, drawn: dict[Side, np.ndarray]) -> None:
        rewound, self._time = frame.time < self._time, frame.time
        if rewound:
            self._buzzing.clear()
        for event in frame.events:
            if isinstance(event, Pulse):
                for region in event.regions:
                    self._buzzing[event.side, region] = event.time + max(event.duration, SHORTEST_FLASH_S)
        for side, trail in self._trails.items():
            while trail and (rewound or side not in drawn or trail[0][0] < frame.time - TRAIL_S):
                trail.popleft()
            if side in drawn and (not trail or frame.time >= trail[-1][0] + TRAIL_STEP_S):
                trail.append((frame.time, drawn[side][4::4, :3]))

    def _motors(self, side: Side, joints: np.ndarray) -> np.ndarray:
        places = np.array([transform(pose(joints[joint].tolist()), offset) for joint, offset in _MOTORS])
        on = np.array([self._buzzing.get((side, region), -1) > self._time for region in REGIONS])
        return _rows(places, places, 0.004 + 0.003 * on, np.where(on[:, None], (1, 0.85, 0.1, 1), (0.2, 0.2, 0.25, 1)))

    def _trail(self, side: Side, joints: np.ndarray) -> np.ndarray:
        times, places = zip(*self._trails[side], strict=True)
        tips = np.concatenate([*places, joints[4::4, :3]])
        fresh = 1 - (self._time - np.repeat(times, 5)) / TRAIL_S
        return _rows(tips[:-5], tips[5:], 0.0012 * fresh, np.c_[np.tile(_TRAIL_COLOURS, (len(times), 1)), fresh**0])


def _contacts(contacts: np.ndarray) -> list[np.ndarray]:
    """Each contact with its normal, and the centroid of those on each body."""
    points = contacts["point"]
    centroids = np.reshape([points[contacts["body"] == body].mean(axis=0) for body in set(contacts["body"])], (-1, 3))
    return [
        _rows(points, points + 0.015 * contacts["normal"], 0.0007, (1, 0.9, 0.3, 1)),
        _rows(points, points, 0.0025, (1, 0.9, 0.3, 1)),
        _rows(centroids, centroids, 0.005, (0.2, 1, 0.45, 1)),
    ]


def _forces(contacts: np.ndarray) -> list[np.ndarray]:
    """An arrow that ends on each loaded contact. Its length grows as the square root of the force."""
    newtons = np.linalg.norm(contacts["force"], axis=1, keepdims=True)
    loaded = newtons[:, 0] > 0
    heads, shafts = contacts["point"][loaded], ARROW_M * contacts["force"][loaded] / np.sqrt(newtons[loaded])
    colour = (0.15, 0.85, 1, 1)
    return [_rows(heads - shafts, heads, 0.0012, colour), _rows(heads - 0.15 * shafts, heads, 0.0026, colour)]


def _collision_edges(item: SceneObject, object_to_world: np.ndarray) -> np.ndarray:
    """The edges with which an object meets other objects."""
    ends = _edge_ends(item) @ turned_axes(quat(object_to_world[3:].tolist())) + object_to_world[:3]
    return _rows(ends[:, 0], ends[:, 1], 0.0003, (1, 0.3, 0.9, 1))


@functools.lru_cache(maxsize=MOST_OBJECTS)
def _edge_ends(item: SceneObject) -> np.ndarray:
    mesh = load_shape(item).collision_mesh
    edges = np.unique(mesh.edges, axis=0)
    return np.array(mesh.points[edges[:: len(edges) // MOST_EDGES + 1], 0])


def _ring(x: float, y: float, radius: float) -> np.ndarray:
    turns = np.linspace(0, 2 * np.pi, 33)
    points = np.c_[x + radius * np.cos(turns), y + radius * np.sin(turns), 0 * turns]
    return _rows(points[:-1], points[1:], 0.002, (0.2, 1, 0.45, 1))


def _rows(starts: np.ndarray, ends: np.ndarray, radii: ArrayLike, colours: ArrayLike) -> np.ndarray:
    rows = np.empty((len(starts), 11))
    rows[:, :3], rows[:, 3:6], rows[:, 6], rows[:, 7:] = starts, ends, radii, colours
    return rows


def _capsule(around: int = 12, rings: int = 5) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A unit sphere cut at its equator; a vertex's last number says to which end of the capsule it belongs."""
    quarter = np.linspace(0, np.pi / 2, rings)
    up, turn = np.meshgrid(np.r_[quarter - np.pi / 2, quarter], np.linspace(0, 2 * np.pi, around + 1), indexing="ij")
    far = np.indices(up.shape)[0] >= rings
    vertices = np.stack([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up), far], axis=2)
    first = np.arange(up.size).reshape(up.shape)[:-1, :-1].reshape(-1, 1)
    return np.add(first, (0, 1, around + 2, 0, around + 2, around + 1)), {"vertex": vertices.reshape(-1, 4)}
