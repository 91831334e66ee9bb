"""A take's free paths and carries, joined and timed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.retarget.carry_path import CarryPath
from sim.retarget.clearance import Obstacles, Solver, obstacles_of
from sim.retarget.free_path import free_path, over_obstacles
from sim.retarget.situation import pinch_of
from sim.retarget.takes import FPS, Take, padded, scene_after
from sim.retarget.waypoints import Waypoints, arrival_times, joined, sampled, waypoints
from sim.robot.follower import Follower
from sim.world.editing import is_present
from sim.world.fields import field_shape

AT_OBJECT_M = 0.05  # while the person's fingers are this near to where they took or left it, the robot goes its own way
STAYING_M = 0.01  # an object that moves more during a carry goes along with it, or is moved by the other hand
RESTING_S = 0.3  # at the end


class Marks(NamedTuple):
    """Frames of the robot's motion for one carry. All are the same if it has no path."""

    approaches: int
    closes: int
    arrives: int


class Timed(NamedTuple):
    states: np.ndarray  # at `FPS`
    source_time: np.ndarray
    marks: list[Marks]  # for each carry


def following_states(solver: Solver, take: Take) -> np.ndarray:
    follower = Follower(solver.robot)
    return np.array([np.concatenate(follower.follow(keypoints)) for keypoints in take.keypoints])


def assemble(solver: Solver, take: Take, following: np.ndarray, paths: Sequence[CarryPath | None]) -> Timed:
    """`paths` has one for each of the take's carries. The robot passes over a carry that has none."""
    pinches = pinch_of(take.keypoints)
    pieces, ends = list[Waypoints](), dict[int, np.ndarray]()
    frame, state, passed_over = 0, None, list[np.ndarray]()

    def go_freely(last: int, poses: np.ndarray, end: np.ndarray | None) -> None:
        frames = np.arange(frame, max(last, frame) + 1)
        scenes = [poses, *passed_over, *(own for at, own in take.edited.items() if frame <= at <= last)]
        is_away = np.linalg.norm(pinches[frames, None] - pinches[frames[[0, -1]]], axis=2) > AT_OBJECT_M
        first = int(is_away[:, 0].argmax()) if state is not None else 0
        stop = len(frames) - (int(is_away[::-1, 1].argmax()) if end is not None else 0)
        frames = frames[first : max(stop, first + 1)]
        pieces.append(free_path(solver, following, take.times, frames, _obstacles(take, scenes), state, end))

    for number, (carry, path) in enumerate(zip(take.carries, paths, strict=True)):
        if path:
            go_freely(carry.first, carry.before, path.way_in.states[0])
            if not take.items[carry.body].joints:
                later = scene_after(take, number)
                stays = np.linalg.norm(later[:, :3] - carry.before[:, :3], axis=1) < STAYING_M
                stays[carry.body] = False
                others = _obstacles(take, [np.where(stays[:, None], later, padded(later[:0], len(later)))])
                path = over_obstacles(solver, path, others._replace(planes=others.planes[:0])) if stays.any() else path
            pieces += path
            ends[number] = np.cumsum([len(piece.states) for piece in pieces])[[-5, -4, -2]] - 1
            frame, state = carry.last, path.way_out.states[-1] if carry.is_released else None
        else:
            passed_over.append(carry.before)
    if not (paths and paths[-1] and not take.carries[-1].is_released):
        go_freely(len(take.times) - 1, take.after, None)
    whole = joined(*pieces)
    whole = joined(whole, waypoints(whole.states[-1:], RESTING_S, len(take.times) - 1))
    times, states = arrival_times(whole, solver.robot), sampled(whole, solver.robot, FPS)
    frames = np.interp(np.arange(len(states)) / FPS, times, np.maximum.accumulate(whole.frames))
    marks = []
    for number, carry in enumerate(take.carries):
        if number in ends:
            own = Marks(*np.ceil(times[ends[number]] * FPS).astype(int).tolist())
            marks.append(own if carry.is_released else own._replace(arrives=len(states) - 1))
        else:
            marks.append(Marks(*[int(np.abs(frames - (carry.first + carry.last) / 2).argmin())] * 3))
    return Timed(states, np.interp(frames, np.arange(len(take.times)), take.times), marks)


def _obstacles(take: Take, scenes: list[np.ndarray]) -> Obstacles:
    """Each object, wherever it is in any of these scenes."""
    places = {
        (body, *poses[body].round(3).tolist()): poses[body]
        for poses in scenes
        for body in np.flatnonzero(is_present(poses)).tolist()
    }
    return obstacles_of([field_shape(take.items[place[0]]) for place in places], np.array(list(places.values())))
