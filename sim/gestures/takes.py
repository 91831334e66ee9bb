"""Where one take of a gesture ends and the next begins, in a file that holds several."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from sim.gestures.clock import USUAL_STEP_S
from sim.gestures.library import FEWEST_SAMPLES, Example, Library
from sim.gestures.pauses import Pauses
from sim.gestures.recogniser import Recogniser
from sim.gestures.signal import BREAK_S, Signal

SHORTEST_TAKE_S = 0.2
FEWEST_ROWS = 15  # of a take that has no times
TINYML_ROWS = 119  # one second, as Arduino's sketch prints it
LENGTH_TOLERANCE = 0.03  # a serial link loses a row now and then
FRAGMENT_SHARE = 0.3  # of the usual take: a shorter one was cut off
JUMP_RATIO = 3.5  # against the roughest of the neighbouring steps
NEIGHBOURS = 5
LEAST_JUMP = 0.15  # of a sensor's standard deviation
MAJORITY = 0.7
MOST_TAKES = 1000
CALM_SHARE = 0.25  # of the usual fast step
LEAST_REST_S = 0.6  # between repeats: longer than any pause within a gesture that can be spotted


def untimed_takes(values: np.ndarray, breaks: np.ndarray, tinyml: bool) -> list[slice]:
    """The rows of each take. `values` are acceleration and spin, and `breaks` the rows that follow an empty line."""
    if len(values) < 2 * FEWEST_SAMPLES:
        return [slice(0, len(values))]
    steps = _scaled_steps(values)
    speed, scores = np.linalg.norm(steps, axis=(1, 2)), _jump_scores(steps)
    if len(cuts := _real_breaks(breaks, speed, scores)) < len(breaks):
        cuts = np.union1d(cuts, _breaks_between_repeats(values, breaks))
    if len(cuts):
        return _divided(cuts, len(values), _common_length(_lengths(cuts, len(values))))
    return _unmarked_takes(values, scores, tinyml)


def timed_takes(signal: Signal) -> list[Signal]:
    """The parts between breaks in the times, unless any is too short to be a gesture."""
    rows = np.split(np.arange(len(signal.times)), np.flatnonzero(np.diff(signal.times) > BREAK_S) + 1)
    if any(len(own) < FEWEST_SAMPLES or np.ptp(signal.times[own]) < SHORTEST_TAKE_S for own in rows):
        return [signal]
    return [signal.part(own) for own in rows]


def repeats(signal: Signal, left_out: list[str] | None = None) -> list[Signal]:
    """The movements between rests, if most of them are one gesture made again and again; else the whole signal."""
    pauses, cuts, rested = Pauses(), [], np.nan
    rows = signal.acceleration if signal.spin is None else np.c_[signal.acceleration, signal.spin]
    for time, row in zip(signal.times.tolist(), rows.tolist(), strict=True):
        if pauses.changed(time, row):
            if pauses.resting:
                rested = time
            elif time - rested >= LEAST_REST_S:
                cuts.append((time + rested) / 2)
    parts = np.split(np.arange(len(rows)), signal.times.searchsorted(cuts))
    movements = [signal.part(own) for own in parts if len(own) >= FEWEST_SAMPLES] if cuts else []
    kept = alike(movements)
    if kept and left_out is not None:
        left_out += [f"{own.times[0]:.1f}-{own.times[-1]:.1f} s" for n, own in enumerate(movements) if n not in kept]
    return [movements[index] for index in kept] or [signal]


def moving_seconds(signal: Signal) -> float:
    """For how long the acceleration changes at a good share of its fastest rate."""
    steps = np.diff(signal.times)
    rates = np.linalg.norm(np.diff(signal.acceleration, axis=0), axis=1) / steps
    rates = uniform_filter1d(rates, max(round(SHORTEST_TAKE_S / np.median(steps)), 1))
    return float(steps[rates > CALM_SHARE * rates.max()].clip(max=SHORTEST_TAKE_S).sum())


def alike(signals: list[Signal]) -> list[int]:
    """The indices of those that are one gesture, if more than half are; else none. A few are tried as its example."""
    best: list[int] = []
    for example in signals[:: len(signals) // 5 + 1]:
        recogniser = Recogniser(Library((Example("one", example),)))
        best = max(best, [index for index, own in enumerate(signals) if recogniser.recognise(own).gesture], key=len)
    return best if len(best) > max(len(signals) / 2, 1) else []


def _scaled_steps(values: np.ndarray) -> np.ndarray:
    """From each row to the next, as (rows - 1, sensor, axis), in units of that sensor's standard deviation."""
    sensors = np.ma.masked_invalid(values).reshape(len(values), -1, 3)
    spread = np.linalg.norm(sensors.std(axis=0).filled(0), axis=1, keepdims=True)
    return np.ma.diff(sensors, axis=0).filled(0) / np.maximum(spread, 1e-9)


def _jump_scores(steps: np.ndarray) -> np.ndarray:
    """How badly each row follows on from the row before; 0 for most. A knock also disturbs its neighbours."""
    padded = np.pad(steps, ((1, 1), (0, 0), (0, 0)), "edge")
    surprise = np.linalg.norm(steps - (padded[:-2] + padded[2:]) / 2, axis=2)
    nearby = np.pad(maximum_filter1d(surprise, NEIGHBOURS, axis=0), ((NEIGHBOURS // 2 + 2,) * 2, (0, 0)), "edge")
    around = np.maximum(nearby[: len(steps)], nearby[-len(steps) :])
    score = (surprise / np.maximum(around, LEAST_JUMP / JUMP_RATIO)).max(axis=1)
    size = np.linalg.norm(surprise, axis=1)
    return np.r_[0, score * (score > JUMP_RATIO) * (size == maximum_filter1d(size, NEIGHBOURS))]


def _real_breaks(breaks: np.ndarray, speed: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """An empty line is a stray one unless such lines come regularly, at a jump, or at rest between two movements."""
    lengths = _lengths(breaks, len(scores))
    if np.median(lengths) <= FEWEST_SAMPLES:
        return breaks[:0]
    if usual := _common_length(lengths):
        return breaks[lengths[:-1] + lengths[1:] > usual]
    before, after = (speed[np.clip(breaks + shift, 0, len(speed) - 1)] for shift in (-2, 0))
    calm = np.maximum(before, after) < CALM_SHARE * np.percentile(speed, 90)
    jumps = (scores[breaks] > 0) | ~calm & (speed[breaks - 1] > 2 * np.maximum(before, after))
    moved = np.add.reduceat(np.r_[0, speed], np.r_[0, breaks])
    comparable = np.minimum(moved[:-1], moved[1:]) > FRAGMENT_SHARE * np.maximum(moved[:-1], moved[1:])
    ends = jumps | calm & comparable
    return breaks if ends.sum() * 2 > len(breaks) else breaks[ends]


def _breaks_between_repeats(values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Those with the same gesture on both sides. One take can end just as the next begins, with no jump."""
    signal, parts = _untimed_signal(values), np.split(np.arange(len(values)), breaks)
    long = np.flatnonzero(_lengths(breaks, len(values)) >= FEWEST_ROWS)[:MOST_TAKES]
    same = np.isin(range(len(parts)), long[alike([signal.part(parts[index]) for index in long])])
    return breaks[same[:-1] & same[1:]]


def _untimed_signal(values: np.ndarray) -> Signal:
    acceleration, spin = np.split(np.nan_to_num(values), 2, axis=1)
    return Signal(np.arange(len(values)) * USUAL_STEP_S, acceleration, spin if spin.any() else None)


def _unmarked_takes(values: np.ndarray, scores: np.ndarray, tinyml: bool) -> list[slice]:
    """Takes with nothing between them but a jump in the signal.

    A sensor that stalls also makes a jump. So the weakest are left out until the parts are of one length, or alike.
    """
    rows, jumps = len(values), np.flatnonzero(scores)
    jumps = jumps[np.argsort(-scores[jumps], kind="stable")][:MOST_TAKES]
    counts = np.unique(np.geomspace(1, max(len(jumps), 1), 60).round().astype(int))[::-1]
    choices = [cuts for count in counts if _lengths(cuts := np.sort(jumps[:count]), rows).min() >= FEWEST_ROWS]
    doubtful = [_divided(cuts, rows, None) for cuts in choices]
    for cuts in [*choices, jumps[:0]]:
        lengths = _lengths(cuts, rows)
        as_printed = tinyml and _fits(lengths, TINYML_ROWS).mean() > MAJORITY
        if usual := TINYML_ROWS if as_printed else _common_length(lengths) if len(cuts) > 1 else None:
            whole = _fits(lengths, usual)
            takes = _divided(cuts[whole[:-1] | whole[1:]], rows, usual)
            if 2 * len(cuts) >= len(takes) - 1:  # jumps bear out most of the starts
                return takes
            doubtful.append(takes)
    signal = _untimed_signal(values)
    for takes in sorted(doubtful, key=len, reverse=True):
        same = alike([signal.part(take) for take in takes]) if len(takes) > 1 else []
        if sum(takes[index].stop - takes[index].start for index in same) > MAJORITY * rows:
            return [takes[index] for index in same]
    return [slice(0, rows)]


def _divided(cuts: np.ndarray, rows: int, usual: int | None) -> list[slice]:
    """The parts between cuts, without fragments. A part as long as several usual takes is divided into those."""
    edges = [0]
    for first, end in pairwise([0, *cuts.tolist(), rows]):
        count = round((end - first) / usual) if usual and _fits(end - first, usual) else 1
        edges += np.linspace(first, end, count + 1)[1:].round().astype(int).tolist()
    shortest = max(FRAGMENT_SHARE * np.median(np.diff(edges)), FEWEST_SAMPLES)
    return [slice(first, end) for first, end in pairwise(edges) if end - first >= shortest]


def _lengths(cuts: np.ndarray, rows: int) -> np.ndarray:
    return np.diff(cuts, prepend=0, append=rows)


def _fits(lengths: np.ndarray | int, usual: int) -> np.ndarray:
    """Whether each is a whole number of takes of the usual length."""
    counts = np.maximum(np.round(np.divide(lengths, usual)), 1)
    return np.asarray(abs(lengths - counts * usual) <= LENGTH_TOLERANCE * usual * np.sqrt(counts))


def _common_length(lengths: np.ndarray) -> int | None:
    """The length that two or more takes have, and of which most are multiples."""
    for usual in np.unique(lengths).tolist():
        same = abs(lengths - usual) <= LENGTH_TOLERANCE * usual
        if same.sum() > 1 and _fits(lengths, usual).mean() > MAJORITY:
            return int(np.median(lengths[same]))
    return None
