"""A mesh that takes dents."""

from typing import NamedTuple

import numpy as np

from sim.rig.vectors import Vec, along
from sim.sculpt.boxes import NO_BOX, RUN, Box, empty_boxes, fit_faces, fit_points, including, runs_near
from sim.sculpt.displacement import MARK, plan_steps, prevent_flips, take_steps
from sim.sculpt.gaussian import Press, reach
from sim.sculpt.ray_cast import first_hit
from sim.sculpt.subdivision import EDGE_SIGMAS, add_middles, flip_diagonals, follow_parents, long_edges, split_faces

SPARE_VERTICES = 2**19  # reserved at the start, so that no tick copies the mesh; after that dents get coarser
MOST_HALVINGS = 16


class Change(NamedTuple):
    box: Box = NO_BOX  # round the vertices that moved noticeably
    farthest: float = 0.0  # that one of them went


class _Stroke(NamedTuple):
    vertices: np.ndarray
    places: np.ndarray  # where they were on the other side of it
    first_later: int  # vertices from this one on are younger


class Clay:
    """Vertices and faces keep their numbers. Refinement only adds to them, and undoing a stroke leaves it in place.

    It is quick if neighbours lie side by side in both arrays, as `load_base_mesh` leaves them.
    """

    def __init__(self, points: np.ndarray, faces: np.ndarray) -> None:
        room, face_room = len(points) + SPARE_VERTICES, len(faces) + 2 * SPARE_VERTICES
        self._points, self._starts, self._steps = np.zeros((room, 3)), np.zeros((room, 3)), np.zeros(room)
        self._marks, self._moved, self._parents = np.zeros(room, MARK), np.zeros(room, "i4"), np.zeros((room, 2), "i4")
        self._faces, self._origins = np.zeros((face_room, 3), "i4"), np.zeros(face_room, "i4")
        self._point_boxes, self.face_boxes = empty_boxes(room), empty_boxes(face_room)
        self.points, self.faces = self._points[: len(points)], self._faces[: len(faces)]
        self.points[:], self.faces[:], self._origins[: len(faces)] = points, faces, np.arange(len(faces))
        self._rests = np.zeros((room, 3))
        self._rests[: len(points)] = points
        self._steps[: len(points)] = self._starts[: len(points)] = self._marks[: len(points)] = 0  # maps their pages
        self.stale_runs = np.zeros(face_room // RUN + 1, bool)  # of faces; for a picture to redraw and clear
        self._layer, self._stroke, self._moved_count = 1, 1, 0
        self._done: list[_Stroke] = []
        self._undone: list[_Stroke] = []
        self._fit(_runs(0, len(points)), _runs(0, len(faces)))

    @property
    def origins(self) -> np.ndarray:
        """For each face, the one of the first mesh of which it is a part."""
        return self._origins[: len(self.faces)]

    @property
    def rests(self) -> np.ndarray:
        """Where each vertex would be with no dents."""
        return self._rests[: len(self.points)]

    def cast(self, start: Vec, direction: Vec, length: float) -> tuple[float, float, Vec]:
        """See `first_hit`."""
        runs = runs_near(self.face_boxes, including((start, start), along(start, direction, length)), 0.0)
        state = self._marks, self._layer, self._starts, self._stroke
        return first_hit(start, direction, length, runs, self.points, self.faces, *state)

    def press(self, press: Press, afresh: bool = False) -> Change:
        self._layer += afresh
        box = reach(press)
        for _ in range(MOST_HALVINGS):
            if not self._halve_edges(press, box):
                break
        point_runs, face_runs = runs_near(self._point_boxes, box, 0.0), runs_near(self.face_boxes, box, 0.0)
        plan_steps(press, point_runs, self.points, self._marks, self._layer, self._steps)
        if not prevent_flips(press.direction, face_runs, self.points, self.faces, self._steps):
            self._steps[: len(self._steps) // RUN * RUN].reshape(-1, RUN)[point_runs] = 0
        state = self._marks, self._layer, self._steps, self._stroke, self._starts, self._moved[self._moved_count :]
        count, changed, farthest = take_steps(press.direction, point_runs, self.points, *state)
        self._moved_count += count
        self._fit(point_runs, face_runs)
        return Change(changed, farthest)

    def end_stroke(self) -> None:
        vertices = self._moved[: self._moved_count].copy()
        self._done.append(_Stroke(vertices, self._starts.take(vertices, axis=0), len(self.points)))
        self._layer, self._stroke, self._moved_count, self._undone = self._layer + 1, self._stroke + 1, 0, []

    def undo(self) -> Change:
        return self._cross(self._done, self._undone)

    def redo(self) -> Change:
        return self._cross(self._undone, self._done)

    def _cross(self, behind: list[_Stroke], ahead: list[_Stroke]) -> Change:
        """Go to the other side of a stroke."""
        if not behind:
            return Change()
        vertices, places, first_later = behind.pop()
        now = self.points[vertices]
        ahead.append(_Stroke(vertices, now, first_later))
        self.points[vertices] = places
        follow_parents(first_later, self._parents, self.points)
        steps = np.linalg.norm(places - now, axis=1)
        if not steps.any():
            return Change()
        both = np.r_[places[steps > 0], now[steps > 0]]
        box = tuple(both.min(axis=0).tolist()), tuple(both.max(axis=0).tolist())
        point_runs = np.union1d(vertices // RUN, _runs(first_later, len(self.points)))
        self._fit(point_runs, runs_near(self.face_boxes, box, 1e-9))  # with all whose edge may have ended in it
        return Change(box, float(steps.max()))

    def _halve_edges(self, press: Press, box: Box) -> bool:
        runs = runs_near(self.face_boxes, box, EDGE_SIGMAS * press.sigma)
        which, edges = long_edges(press, runs, self.points, self.faces)
        if not len(which):
            return False
        halved = np.unique(edges[edges >= 0])
        first, first_face = len(self.points), len(self.faces)
        last = first + len(halved)
        if last + RUN > len(self._points) or first_face + 3 * len(which) > len(self._faces):
            return False
        self._parents[first:last, 0], self._parents[first:last, 1] = halved >> 32, halved & 0xFFFFFFFF
        add_middles(
            first, self._parents[first:last], self._points, self._starts, self._marks, self._layer, self._stroke
        )
        self._moved[self._moved_count :][: len(halved)] = np.arange(first, last)
        self._moved_count += len(halved)
        middles = np.where(edges < 0, -1, first + halved.searchsorted(edges))
        count = split_faces(which, middles, self._points, self._faces, self._origins, first_face)
        self.points, self.faces = self._points[:last], self._faces[:count]
        follow_parents(first, self._parents, self.rests)
        split = np.concatenate([which, np.arange(first_face, count)])
        flip_diagonals(split, self.points, self.rests, self.faces, self.origins)
        self._fit(_runs(first, last), np.concatenate([runs, _runs(first_face, count)]))
        return True

    def _fit(self, point_runs: np.ndarray, face_runs: np.ndarray) -> None:
        fit_points(self._point_boxes, point_runs, self.points)
        fit_faces(self.face_boxes, face_runs, self.points, self.faces)
        self.stale_runs[face_runs] = True


def _runs(first: int, last: int) -> np.ndarray:
    return np.arange(first // RUN, -(-last // RUN))
