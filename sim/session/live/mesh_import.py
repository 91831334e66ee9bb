"""Bringing meshes into a session that is running.

A mesh joins as soon as its distance field and hull exist, which is all that a hand needs. Its true collision shape
follows as a `Reshape`. Both are made in other processes, and reach the session through the cache.
"""

import os
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from sim.errors import InputError
from sim.frame import AddObject, Command, Frame, Reshape, Status
from sim.hand.kinematics import AT_ORIGIN
from sim.runtime.link import Link
from sim.session.live.command_preloader import CommandPreloader, make_shape, read_model
from sim.world.meshes.reader import checked_path
from sim.world.meshes.shape import has_parts, load_shape
from sim.world.placement import bounds
from sim.world.scene import MOST_OBJECTS, Scene, SceneObject, Table, with_distinct_names
from sim.world.scene_file import is_model

WITHIN_REACH = (0.0, -0.25)  # a new object goes in the free place nearest to this
GAP_M = 0.03


class Importer:
    def __init__(self, table: Table, send: Callable[[Command], None], unfinished: Sequence[SceneObject] = ()) -> None:
        self.refused: list[tuple[SceneObject, InputError]] = []  # for the caller to show and take out
        self.as_clay = False  # whether files come in soft and fixed
        self._table, self._send = table, send
        self._hulls, self._parts = _Queue(make_shape), _Queue(make_shape)
        self._models = _Queue(lambda item: read_model(item, table))
        self._parts.items += unfinished

    def add_file(self, path: str) -> None:
        mesh = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
        (self._models.items.append if is_model(mesh) else self.add_new)(SceneObject(mesh, name=Path(path).stem))

    def add_new(self, item: SceneObject) -> None:
        """Add it as clay, if that has been asked for."""
        self.add(replace(item, softness=1.0, fixed=True) if self.as_clay else item)

    def add(self, item: SceneObject) -> None:
        try:
            checked_path(item)
        except InputError as error:
            self.refused.append((item, error))
        else:
            self._hulls.items.append(replace(item, collision="hull"))

    def take(self, frame: Frame) -> None:
        """Send the session whatever has become ready."""
        if frame.tick < 0:  # the session is still starting, and needs the cores
            return
        if item := self._hulls.finished(self.refused):
            for added in self._add([replace(item, position=_free_place(item, frame, self._table))], frame):
                if not added.softness:
                    self._parts.items.append(replace(added, collision="parts"))
        elif self._models.finished(self.refused):
            links: Sequence[SceneObject] = self._models.messages[0]
            shift = np.subtract(_free_place(links[0], frame, self._table)[:2], links[0].position[:2])
            self._add([link if link.parent else _shifted(link, shift) for link in links], frame)
        if item := self._parts.finished(self.refused):
            for body, (own, _) in enumerate(frame.objects):  # it may have been edited meanwhile
                if (own.name, own.mesh, own.collision) == (item.name, item.mesh, "hull"):
                    self._send(Reshape(body, replace(own, collision="parts")))

    def progress(self) -> list[str]:
        queues = (
            ("Reading", self._hulls.items + self._models.items),
            ("Finding the convex parts of", self._parts.items),
        )
        return [
            f"{doing} {items[0].name}{f' and {len(items) - 1} more' * (len(items) > 1)}…"
            for doing, items in queues
            if items
        ]

    def close(self) -> None:
        self._hulls.stop()
        self._parts.stop()
        self._models.stop()

    def _add(self, items: Sequence[SceneObject], frame: Frame) -> Sequence[SceneObject]:
        """Returns them with the names that they get, or nothing if there is no room."""
        if len(frame.objects) + len(items) > MOST_OBJECTS:
            self.refused.append((items[0], InputError(f"{items[0].name}: a scene is full at {MOST_OBJECTS} objects")))
            return ()
        items = with_distinct_names([*(body.item for body in frame.objects), *items])[len(frame.objects) :]
        for item in items:
            self._send(AddObject(item))
        return items


class SessionImporter(CommandPreloader):
    """An `Importer` as a participant, for the meshes that do not come through a view."""

    def __init__(self, name: str, scene: Scene, unfinished: Sequence[SceneObject] = ()) -> None:
        super().__init__(name, scene)
        self.importer, self._progress = Importer(scene.table, self.send, unfinished), Status(name)

    def take(self, frame: Frame) -> None:
        if self._progress.health or self.importer.progress() or self.importer.refused:
            self.importer.take(frame)
            faults = tuple(str(error) for _, error in self.importer.refused)
            status = Status(self._progress.source, " ".join(self.importer.progress()), "", faults)
            if status != self._progress:
                self._progress = status
                self.send(status)

    def close(self) -> None:
        self.importer.close()
        super().close()


class _Queue:
    """Shapes to make, one process at a time."""

    def __init__(self, start: Callable[[SceneObject], Link]) -> None:
        self.items: deque[SceneObject] = deque()
        self.messages: list[Any] = []  # of the last process that finished
        self._start = start
        self._link: Link | None = None

    def finished(self, refused: list[tuple[SceneObject, InputError]]) -> SceneObject | None:
        if self.items and not self._link:
            self._link = self._start(self.items[0])
        if not (self._link and self._link.ended.is_set()):
            return None
        self.messages = list(self._link.inbox)
        item, error, self._link = self.items.popleft(), self._link.error, None
        if error:
            refused.append((item, error))
        return None if error else item

    def stop(self) -> None:
        if self._link:
            self._link.close()


def with_hulls_first(scene: Scene) -> tuple[Scene, list[SceneObject]]:
    """A scene's only object has nothing to hold, so it need not keep the user waiting for its convex parts.

    Returns the scene to start with, and the objects whose parts a `SessionImporter` is to make.
    """
    if len(scene.objects) != 1 or scene.objects[0].collision == "hull" or has_parts(scene.objects[0]):
        return scene, []
    return replace(scene, objects=(replace(scene.objects[0], collision="hull"),)), list(scene.objects)


def _shifted(item: SceneObject, shift: np.ndarray) -> SceneObject:
    return replace(item, position=(*(item.position[:2] + shift).tolist(), *item.position[2:]))


def _free_place(item: SceneObject, frame: Frame, table: Table) -> tuple[float, ...]:
    """A `position` on the table where the object touches no other, or else above them all."""
    own = bounds(load_shape(item), AT_ORIGIN)
    half = (own[1, :2] - own[0, :2]) / 2
    room = np.maximum(np.divide(table.size, 2) - half, 0)
    places = np.stack(np.meshgrid(*np.linspace(-room, room, 41).T), axis=-1).reshape(-1, 2)
    others = [bounds(load_shape(body.item), place) for body, place in zip(frame.objects, frame.poses, strict=True)]
    taken = np.zeros(len(places), bool)
    for low, high in others:
        taken |= ((places + half + GAP_M > low[:2]) & (places - half - GAP_M < high[:2])).all(axis=1)
    best = np.lexsort((np.linalg.norm(places - WITHIN_REACH, axis=1), taken))[0]
    x, y = (places[best] - own.mean(axis=0)[:2]).tolist()
    return (x, y, float(max(high[2] for _, high in others) + GAP_M - own[0, 2])) if taken[best] else (x, y)
