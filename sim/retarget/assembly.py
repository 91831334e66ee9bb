"""A take's free paths and carries, joined and timed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.retarget.carry_path import CarryPath
from sim.retarget.clearance import Solver
from sim.retarget.free_path import free_path
from sim.retarget.situation import FINGERTIPS, THUMB_TIP, nearby
from sim.retarget.takes import FPS, Take
from sim.retarget.waypoints import arrival_times, joined, sampled, waypoints
from sim.robot.follower import Follower

AT_OBJECT_M = 0.05  # while the person's fingers are this near to where they took or left it, the robot goes its own way
RESTING_S = 0.3  # at the end


class Timed(NamedTuple):
    states: np.ndarray  # at `FPS`
    source_time: np.ndarray
    carries: np.ndarray  # (carries, 3): the frames at which the fingers close, the object arrives and the hand is away


def following_states(solver: Solver, take: Take) -> np.ndarray:
    follower = Follower(solver.robot)
    return np.array([np.concatenate(follower.follow(keypoints)) for keypoints in take.keypoints])


def assemble(solver: Solver, take: Take, following: np.ndarray, paths: Sequence[CarryPath | None]) -> Timed:
    """`paths` has one for each of the take's carries. The robot passes over a carry that has none."""
    pinches = take.keypoints[:, [THUMB_TIP, THUMB_TIP, *FINGERTIPS]].mean(axis=1)
    pieces, marks = [], np.zeros((len(paths), 3), int)
    frame, state, count = 0, None, 0

    def go_freely(last: int, poses: np.ndarray, end: np.ndarray | None) -> None:
        frames = np.arange(frame, max(last, frame) + 1)
        is_away = np.linalg.norm(pinches[frames, None] - pinches[frames[[0, -1]]], axis=2) > AT_OBJECT_M
        first = int(is_away[:, 0].argmax()) if state is not None else 0
        frames = frames[
            first : max(len(frames) - (int(is_away[::-1, 1].argmax()) if end is not None else 0), first + 1)
        ]
        pieces.append(
            free_path(solver, following, take.times, frames, nearby(take, poses, pinches[frames]), state, end)
        )

    for number, (carry, path) in enumerate(zip(take.carries, paths, strict=True)):
        if path:
            go_freely(carry.first, carry.before, path.way_in.states[0])
            pieces += path
            ends = np.cumsum([len(piece.states) for piece in pieces])
            marks[number], count = ends[[-4, -2, -1]] - 1, ends[-1]
            frame, state = carry.last, path.way_out.states[-1] if carry.is_released else None
        else:
            marks[number] = max(count - 1, 0)
    if state is not None or not pieces:
        go_freely(len(take.times) - 1, take.after, None)
    whole = joined(*pieces)
    whole = joined(whole, waypoints(whole.states[-1:], RESTING_S, len(take.times) - 1))
    times, states = arrival_times(whole, solver.robot), sampled(whole, solver.robot, FPS)
    frames = np.interp(np.arange(len(states)) / FPS, times, np.maximum.accumulate(whole.frames))
    source_time = np.interp(frames, np.arange(len(take.times)), take.times)
    marks = np.ceil(times[marks] * FPS).astype(int)
    if take.carries and paths[-1] and not take.carries[-1].is_released:
        marks[-1, 1:] = len(states) - 1
    return Timed(states, source_time, marks)
