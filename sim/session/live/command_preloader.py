"""Getting ready for Commands away from the tick, so that it finds each shape and rule in memory."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sim.frame import AddObject, Command, Reshape, Sample, Status, UseGraspRule
from sim.participant import Mailbox
from sim.runtime.link import Link
from sim.session.live.warm_up import parts_needed, warm_up, warm_up_sculpting
from sim.world.meshes.shape import has_parts, load_shape
from sim.world.scene import Scene, SceneObject, Table
from sim.world.scene_file import locate_all


class CommandPreloader(Mailbox):
    """Commands keep their order, except that a new rule may be overtaken while it is being got ready."""

    def __init__(self, name: str, scene: Scene) -> None:
        """`name` is that of the `Status` in which it says what went wrong."""
        super().__init__()
        for item in scene.objects:  # before a view's process starts, or both would make the same shapes at once
            load_shape(item)
        self._scene, self._said = scene, Status(name)
        self._rule: UseGraspRule | None = None  # the last that was asked for
        self._making: Link | None = None  # convex parts for that rule
        self._loader, self._switcher, self._changing = ThreadPoolExecutor(1), ThreadPoolExecutor(1), threading.Lock()

    def send(self, message: Command | Sample) -> None:
        if isinstance(message, UseGraspRule):
            self._want_rule(message)
            self._switcher.submit(self._try, self._switch, message)
        elif isinstance(message, Command):
            self._loader.submit(self._try, self._load, message)
        else:
            super().send(message)

    def close(self) -> None:
        self._want_rule(None)
        self._loader.shutdown(cancel_futures=True)
        self._switcher.shutdown(cancel_futures=True)

    def _load(self, command: Command) -> None:
        items = [command.item] if isinstance(command, AddObject | Reshape) else []
        for item in items:
            load_shape(item)
            warm_up_sculpting([item])
        with self._changing:
            if items:
                self._scene = replace(self._scene, objects=(*self._scene.objects, *items))
            if self._said.faults:
                self._say()
            super().send(command)

    def _switch(self, command: UseGraspRule) -> None:
        """Go round again if an object has come meanwhile."""
        while command is self._rule:
            scene = self._scene
            for item in parts_needed(scene.objects, command.name):
                with self._changing:
                    if command is not self._rule or has_parts(item):
                        continue
                    self._say(f"The {command.name} rule will begin once {item.name} is in convex parts")
                    self._making = making = make_shape(item)
                making.result()
            if command is self._rule:
                warm_up(scene, command.name)
            with self._changing:
                if command is self._rule and scene is self._scene:
                    self._say()
                    return super().send(command)

    def _want_rule(self, command: UseGraspRule | None) -> None:
        with self._changing:
            self._rule = command
            if self._making:
                self._making.close()

    def _try(self, prepare: Callable[[Any], None], command: Command) -> None:
        try:
            prepare(command)
        except Exception as error:  # a user's own rule may raise anything, which must not end their session
            if command is self._rule or prepare == self._load:  # else another rule has been asked for since
                self._say(fault=f"that change was not made: {error}")

    def _say(self, prompt: str = "", fault: str = "") -> None:
        status = Status(self._said.source, prompt=prompt, faults=(fault,) if fault else ())
        if status != self._said:
            self._said = status
            super().send(status)


def make_shape(item: SceneObject) -> Link:
    """In another process. The result reaches this one through the cache."""
    crash = f"{item.mesh}: making its {item.collision} crashed; simplify or repair the mesh"
    return Link(f"{__name__}:prepare", item, crash=crash)


def read_model(item: SceneObject, table: Table) -> Link:
    """Its one message is the objects of a URDF or MJCF file, whose shapes have been made."""
    return Link(f"{__name__}:prepare_model", item, table, crash=f"{item.mesh}: reading it crashed; check the file")


def prepare_model(pipe: Connection, item: SceneObject, table: Table) -> None:
    links = locate_all([item], Path(), table)
    for link in links:
        load_shape(link)
    pipe.send(links)


def prepare(pipe: Connection, item: SceneObject) -> None:
    load_shape(item)
    warm_up_sculpting([item])  # so that the session has only to load the loops, not compile them
