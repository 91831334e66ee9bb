"""The scene's objects on the GPU."""

from collections.abc import Mapping

import moderngl
import numpy as np

from sim.sculpt.soft_body import SoftBody
from sim.view.appearance import load_appearance
from sim.view.labels import FIRST_OF_OBJECTS
from sim.view.model import Model
from sim.view.programs import Programs
from sim.view.shadow_map import Resting
from sim.view.soft_model import SoftModel
from sim.view.variation import Variation
from sim.world.fields import field_shape
from sim.world.scene import MeshFile
from sim.world.world import Body


class ObjectModels:
    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._objects: tuple[Body, ...] = ()
        self._soft: list[SoftBody] = []
        self._models: dict[MeshFile | SoftBody, Model] = {}
        self._bodies: dict[MeshFile | SoftBody, list[int]] = {}
        self._rows = np.zeros((0, 12), "f4")
        self._shows, self._variation = 0, Variation()
        self._changed: dict[MeshFile | SoftBody, int] = {}  # the count of `show`s when each last did

    def vary(self, variation: Variation) -> None:
        self._variation, self._objects = variation, ()

    def show(self, objects: tuple[Body, ...], poses: np.ndarray, soft: Mapping[int, SoftBody]) -> None:
        for model in self._models.values() if soft else ():
            if isinstance(model, SoftModel):
                model.refresh()
        if objects != self._objects or len(objects) != len(self._rows) or list(soft.values()) != self._soft:
            self._load(objects, soft)
        moved = (self._rows[:, :7] != poses.astype("f4")).any(axis=1)
        self._rows[:, :7], self._shows = poses, self._shows + 1
        for source, bodies in self._bodies.items():
            if isinstance(source, SoftBody) or moved[bodies].any():
                self._models[source].place(self._rows[bodies])
                self._changed[source] = self._shows

    def pose_places(self, body: int) -> list[tuple[moderngl.Buffer, int]]:
        """Each buffer that holds this body's pose, and at which of its numbers the pose begins."""
        source, bodies = next((source, bodies) for source, bodies in self._bodies.items() if body in bodies)
        return [(buffer, bodies.index(body) * self._rows.shape[1]) for buffer in self._models[source].copy_buffers()]

    def draw(self, fragment: str = "object", in_view: np.ndarray | None = None) -> None:
        for source, model in self._models.items():
            if in_view is None or in_view[self._bodies[source]].any():
                model.draw(fragment)

    def draw_moving(self, fragment: str) -> None:
        """The meshes that are soft, or of which a copy moved in the last `show`."""
        for source, shows in self._changed.items():
            if shows == self._shows:
                self._models[source].draw(fragment)

    def resting(self) -> Resting:
        """All the others."""
        rested = tuple((self._models[source], shows) for source, shows in self._changed.items() if shows < self._shows)

        def draw(fragment: str) -> None:
            for model, _ in rested:
                model.draw(fragment)

        return Resting(draw, rested)

    def _load(self, objects: tuple[Body, ...], soft: Mapping[int, SoftBody]) -> None:
        bodies: dict[MeshFile | SoftBody, list[int]] = {}
        rows = np.zeros((len(objects), 12), "f4")
        rows[:, :7], self._changed = np.nan, {}  # so that every body counts as moved
        for body, (item, _) in enumerate(objects):
            source = soft.get(body) or MeshFile(item.mesh, item.units, item.up, item.scale)
            bodies.setdefault(source, []).append(body)
            if source not in self._models and body in soft:
                self._models[source] = SoftModel(self._programs, soft[body])
            elif source not in self._models:
                self._models[source] = Model(self._programs, load_appearance(item), field_shape(item))
            rows[body, 7:] = *self._variation.tint(item), FIRST_OF_OBJECTS + body
        for source in self._models.keys() - bodies.keys():
            self._models.pop(source).release()
        self._objects, self._bodies, self._rows, self._soft = objects, bodies, rows, list(soft.values())
