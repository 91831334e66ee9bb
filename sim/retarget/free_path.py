"""The robot's path between grasps and during them: like the person's, but over whatever is in its way."""

import numpy as np
from scipy.spatial.transform import Rotation

from sim.retarget.carry_path import CarryPath, smooth_lift
from sim.retarget.clearance import Obstacles, Solver
from sim.retarget.transforms import eased, interpolated, smoothed
from sim.retarget.waypoints import Waypoints, joined, waypoints

CLEAR_M, CARRYING_CLEAR_M = 0.025, 0.001
CLEARING_M = 0.003  # in each frame from a grasp's own way in or out
LIFT_STEP_M, HIGHEST_LIFT_M = 0.01, 0.6
BLENDING_FRAMES, SMOOTHING_FRAMES, LIFTING_FRAMES = 24, 2.0, 5
FEWEST_FRAMES = 20  # between two grasps
LONGEST_FRAME_S = 0.2  # across a gap in the tracking
LONGEST_STEP_M, LONGEST_STEP_TURN = 0.02, 0.15  # between states that are checked, so that nothing fits between them


def free_path(
    solver: Solver,
    following: np.ndarray,
    times: np.ndarray,
    frames: np.ndarray,
    obstacles: Obstacles,
    start: np.ndarray | None,
    end: np.ndarray | None,
) -> Waypoints:
    """`following` has a state for each of the person's `times`, and `frames` are those to use.

    The path leaves the state `start` and arrives at `end`, where these are given.
    """
    seconds = np.diff(times[frames], prepend=times[frames[0]]).clip(0, LONGEST_FRAME_S)
    if start is not None and end is not None and len(frames) < FEWEST_FRAMES:
        frames, seconds = (
            np.linspace(frames[0], frames[-1], FEWEST_FRAMES).round().astype(int),
            np.full(FEWEST_FRAMES, 1 / 30),
        )
    states = smoothed(following[frames], SMOOTHING_FRAMES)
    ends = [(own, order) for own, order in ((start, slice(None)), (end, slice(None, None, -1))) if own is not None]
    for state, order in ends:
        _begin_at(state, states[order])
    if start is None or end is None:
        _limit_speed(states[:: 1 if end is None else -1, 7:], solver.robot.speed * np.median(seconds))
    places = _close_places(states)
    states = interpolated(states, counts := np.arange(len(frames)), places)
    seconds = np.diff(np.interp(places, counts, np.cumsum(seconds)), prepend=0)
    frames, from_ends = np.interp(places, counts, frames), np.full(len(places), np.inf)
    for _, order in ends:
        from_ends[order] = np.minimum(from_ends[order], np.arange(len(places)))
    states[:, 7:] = solver.robot.within_limits(states[:, 7:])
    gaps = np.minimum(CLEARING_M * from_ends, CLEAR_M)
    needed = np.array([_needed_lift(solver, *own, obstacles) for own in zip(states, gaps, strict=True)])
    states[:, 2] += np.maximum(needed, smooth_lift(needed, LIFTING_FRAMES) * eased(from_ends / LIFTING_FRAMES))
    return waypoints(states, seconds, frames)


def over_obstacles(solver: Solver, path: CarryPath, obstacles: Obstacles) -> CarryPath:
    """The hand is larger than the person's. It carries higher, and lets go from higher, if it would meet something."""
    states, count = joined(path.carrying, path.way_out).states, len(path.carrying.states)
    needed = np.array([_needed_lift(solver, state, CARRYING_CLEAR_M, obstacles) for state in states])
    opening = slice(count - 1, count + len(path.closing.states))
    needed[count - 1 :] = np.maximum(needed[count - 1 :], needed[opening].max())
    if needed[0] or not needed.any():
        return path
    lifts = smooth_lift(needed, LIFTING_FRAMES)
    lifts[opening] = lifts[opening].max()
    states[:, 2] += np.maximum(needed, lifts * eased(np.arange(len(states)) / LIFTING_FRAMES))
    carrying, way_out = path.carrying._replace(states=states[:count]), path.way_out._replace(states=states[count:])
    return path._replace(carrying=carrying, way_out=way_out)


def _begin_at(state: np.ndarray, states: np.ndarray) -> None:
    """Change the first states, less and less, so that they begin at this one."""
    early = states[:BLENDING_FRAMES]
    shares = 1 - eased(np.arange(len(early)) / max(len(early) - 1, 1))[:, None]
    turns = Rotation.from_quat(early[:, 3:7])
    turns = Rotation.from_rotvec(shares * (Rotation.from_quat(state[3:7]) * turns[0].inv()).as_rotvec()) * turns
    early += shares * (state - early[0])
    early[:, 3:7] = turns.as_quat()


def _limit_speed(angles: np.ndarray, strides: np.ndarray) -> None:
    """Slow fingers do less of what the person's did, rather than holding the whole hand up."""
    for frame in range(1, len(angles)):
        angles[frame] = angles[frame].clip(angles[frame - 1] - strides, angles[frame - 1] + strides)


def _close_places(states: np.ndarray) -> np.ndarray:
    """The index of each state, with fractions between those that are far apart."""
    turns = Rotation.from_quat(states[:, 3:7])
    shifts = np.linalg.norm(np.diff(states[:, :3], axis=0), axis=1) / LONGEST_STEP_M
    angles = (turns[1:] * turns[:-1].inv()).magnitude() / LONGEST_STEP_TURN if len(shifts) else shifts
    steps = np.concatenate([[0], np.cumsum(np.maximum(shifts, angles).astype(int) + 1)])
    return np.asarray(np.interp(np.arange(steps[-1] + 1), steps, np.arange(len(states))))


def _needed_lift(solver: Solver, state: np.ndarray, gap: float, obstacles: Obstacles) -> float:
    raised = state.copy()
    while gap and raised[2] - state[2] < HIGHEST_LIFT_M and (found := solver.gap(raised, obstacles, gap)) < gap:
        raised[2] += min(LIFT_STEP_M, 1.5 * (gap - found) + 0.001)
    return float(raised[2] - state[2])
