"""Finding a tape's dead sensors, and bridging them."""

from collections.abc import Iterator

import numpy as np

from sim.avatar.tape.vectors import lengths, rotation_vector_of, rotations_by, units

UNIT_TOLERANCE = np.array([[0.2, 0.45], [0.45, 0.2]])  # of U · U, U · N and N · N
LINK_RANGE = (0.6, 1.45)  # of the usual link nearby: a repeat gives 0, then nearly 2
NEARBY_LINKS = 11
SHARPEST_TURN_RAD = 2.3  # from one sensor to the next: 60 mm round an ankle
ASKEW_RAD = 0.75  # of a link from its sensors' U
LONGEST_STRAY = 12
FARTHEST_M = 1e3


def living(positions: np.ndarray, axes: np.ndarray, axes_to_positions: np.ndarray | None = None) -> np.ndarray:
    """A sensor lives if its numbers are sane, and a link to a sane neighbour has a usual length, turn and direction.

    The direction can be judged only once the rotation between axes and positions is known.
    """
    with np.errstate(invalid="ignore", over="ignore"):
        flaws = np.abs(axes[:, :2] @ axes[:, :2].mT - np.eye(2)) / UNIT_TOLERANCE
        sane = (flaws.max(axis=(1, 2)) < 1) & (lengths(positions) < FARTHEST_M)
        links = positions[1:] - positions[:-1]
        steps = lengths(links)
        turns = np.vecdot(axes[1:, :2], axes[:-1, :2]).min(axis=1)
        sound = sane[1:] & sane[:-1] & (steps > 0) & (turns > np.cos(SHARPEST_TURN_RAD))
        if axes_to_positions is not None:
            along = units(axes[1:, 0] + axes[:-1, 0]) @ axes_to_positions.T
            sound &= np.vecdot(links, along) > np.cos(ASKEW_RAD) * steps
    alive = np.zeros(len(positions), bool)
    if not sound.any():
        return alive
    steps = steps[sound]
    width = min(NEARBY_LINKS, len(steps))
    nearby = np.clip(np.arange(len(steps)) - width // 2, 0, len(steps) - width)[:, None] + np.arange(width)
    shares = steps / np.sort(steps[nearby])[:, width // 2]
    sound[sound] = (shares > LINK_RANGE[0]) & (shares < LINK_RANGE[1])
    alive[1:] = sound
    alive[:-1] |= sound
    if not sound.all():
        for first, end in _strays(positions, sound, float(np.quantile(steps, 0.8))):
            alive[first:end] = False
    return alive


def _strays(positions: np.ndarray, sound: np.ndarray, step: float) -> Iterator[tuple[int, int]]:
    """Short runs of sensors that agree with each other, but lie farther from a longer run than the tape could reach."""
    trusted: list[tuple[int, int]] = []
    runs = np.flatnonzero(np.diff(sound, prepend=False, append=False)).reshape(-1, 2).tolist()
    for first, last in sorted(runs, key=lambda run: run[0] - run[1]):
        gaps = [(last, start) if last < start else (stop, first) for start, stop in trusted]
        near, far = min(gaps, key=lambda gap: gap[1] - gap[0], default=(0, 0))
        reach = LINK_RANGE[1] * step * (far - near)
        if last - first < LONGEST_STRAY and lengths(positions[far] - positions[near]) > reach:
            yield first, last + 1
        else:
            trusted.append((first, last))


def bridge(positions: np.ndarray, axes: np.ndarray, alive: np.ndarray, lead: float) -> tuple[np.ndarray, np.ndarray]:
    """Carries the spiral across each gap at the rate that it turns on either side, and shares out what fails to meet.

    Past the last live sensor there is nothing to meet, and the spiral just goes on.
    """
    positions, axes = positions.copy(), axes.copy()
    linked = np.flatnonzero(alive[:-1] & alive[1:])
    turns = axes[linked + 1] @ axes[linked].mT  # in the sensor's own axes
    steps = lengths(positions[linked + 1] - positions[linked])
    edges = np.flatnonzero(np.diff(alive, prepend=True, append=True))
    for first, end in edges.reshape(-1, 2):
        nearby = np.argsort(np.abs(linked - (first + end - 2) / 2))[:6]
        turn, step = rotation_vector_of(turns[nearby].mean(axis=0)), steps[nearby].mean()
        way = -1 if first == 0 else 1
        closed = first > 0 and end < len(alive)
        run = np.arange(end, -1, -1) if first == 0 else np.arange(first - 1, end + closed)
        counts = np.arange(len(run))[:, None]
        shares = counts / (len(run) - 1)
        carried = rotations_by(way * counts * turn) @ axes[run[0]]
        if closed:
            carried = carried @ rotations_by(shares * rotation_vector_of(carried[-1].T @ axes[end]))
        links = way * step * units((0.5 - way * lead) * carried[:-1, 0] + (0.5 + way * lead) * carried[1:, 0])
        reached = positions[run[0]] + np.cumsum(links, axis=0)
        if closed:
            reached += shares[1:] * (positions[end] - reached[-1])
        positions[run[1:]], axes[run[1:]] = reached, carried[1:]
    return positions, axes
