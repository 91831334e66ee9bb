"""A robot hand on the GPU."""

import numpy as np

from sim.frame import Frame, RobotFile
from sim.record.robots import recorded_robot
from sim.view.appearance import link_appearance
from sim.view.labels import FIRST_OF_ROBOT
from sim.view.model import PER_COPY, Model
from sim.view.programs import Programs

COARSE_FACES = 30_000  # of a whole robot; one that comes from CAD may have half a million


class RobotModel:
    def __init__(self, programs: Programs) -> None:
        self._programs, self._is_shown = programs, False
        self._file: RobotFile | None = None
        self._links: dict[int, Model] = {}

    def show(self, frame: Frame) -> None:
        """The meshes are loaded as soon as the session names a robot, so that its coming stalls nothing."""
        file = frame.robot.file if frame.robot else frame.state.robot
        if file and file != self._file:
            self._load(file)
        self._is_shown = frame.robot is not None
        if frame.robot:
            rows = np.zeros((len(frame.robot.links), sum(PER_COPY.values())), "f4")
            rows[:, :7], rows[:, -1] = frame.robot.links, FIRST_OF_ROBOT + np.arange(len(rows))
            for link, model in self._links.items():
                model.place(rows[link : link + 1])

    def draw(self, fragment: str = "object") -> None:
        for model in self._links.values() if self._is_shown else ():
            model.draw(fragment)

    def _load(self, file: RobotFile) -> None:
        links = recorded_robot(file).links
        faces = sum(len(mesh.faces) for link in links for mesh in link.seen)
        share = COARSE_FACES / max(faces, 1) if self._programs.coarse else 1.0
        for model in self._links.values():
            model.release()
        self._links = {
            number: Model(self._programs, link_appearance(own, share)) for number, own in enumerate(links) if own.seen
        }
        self._file = file
