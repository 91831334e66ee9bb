"""Finds which link, IMU, motor or tracker is at fault, as the simulator sees them."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from glove_pi.doctor import BUZZ_S, SETTLE_S, SLOW_SWEEP_HZ, WIGGLE_S, Finding, levels_finding
from glove_pi.protocol import ADVICE, FINGERS, IMUS, MOTORS, Levels, Status
from glove_pi.wiggle import INSTRUCTIONS, judge_wiggle
from sim.errors import InputError
from sim.frame import GloveSweep
from sim.inputs.glove.glove import Glove
from sim.inputs.glove.gloves import GloveSource
from sim.inputs.glove.streams import READING_COLUMNS
from sim.inputs.glove.terminal import answering
from sim.inputs.source import Listen, wait_until

LISTEN_S = 2.0
FAILED_READS = 0.02  # a greater share than this is a fault
LONGEST_GAP_S = 0.15


def examine(source: GloveSource, listen: Listen, wiggle: bool) -> Iterator[Finding]:
    if isinstance(source.trackers, str):
        yield Finding("FAULT", *source.trackers.split(": ", 1))
    for glove in source.gloves:
        name = f"glove {glove.name}"
        try:
            solver = answering(glove, listen)
        except InputError as error:
            yield Finding("FAULT", name, str(error))
            continue
        wait_until(listen, SETTLE_S, lambda streams=solver.streams: not any(streams.statuses))  # type: ignore[misc]
        sweeps = _sweeps(glove, listen, LISTEN_S)
        yield _link(glove, sweeps)
        yield from _imus(name, _readings(sweeps), glove.client.levels)
        if not isinstance(source.trackers, str):
            yield _tracker(glove)
        if solver.profile.bone_to_sensor is None:
            yield Finding("note", f"{name}, profile", "not calibrated for this person; run `glovesim calibrate`")
        else:
            yield Finding(
                "ok", f"{name}, profile", f"calibrated, for a hand of {100 * solver.profile.shape.length:.1f} cm"
            )
        yield from _motors(glove, listen)
        if wiggle:
            yield from _wiggle(glove, listen)


def _sweeps(glove: Glove, listen: Listen, seconds: float) -> list[GloveSweep]:
    samples = (sample for batch in listen(seconds) for sample in batch)
    return [sample for sample in samples if type(sample) is GloveSweep and sample.side == glove.client.side]


def _readings(sweeps: list[GloveSweep]) -> np.ndarray:
    return np.concatenate([np.empty((0, READING_COLUMNS)), *(sweep.readings for sweep in sweeps)])


def _link(glove: Glove, sweeps: list[GloveSweep]) -> Finding:
    subject, times = f"glove {glove.name}, link", [sweep.time for sweep in sweeps]
    gap = max([*np.diff(times), LISTEN_S - np.ptp(times or 0)])
    if gap > LONGEST_GAP_S:
        return Finding("FAULT", subject, f"silent for {1000 * gap:.0f} ms; use 5 GHz Wi-Fi or a cable")
    if dropped := glove.client.dropped:
        counts = ", ".join(f"{count} {why}" for why, count in dropped.items())
        return Finding("note", subject, f"messages were dropped ({counts}); if that goes on, check the Wi-Fi")
    delay = np.median([sweep.time - sweep.readings[:, 3].max() for sweep in sweeps])
    return Finding("ok", subject, f"{glove.client.side} hand; readings arrive in {1000 * delay:.0f} ms")


def _imus(name: str, readings: np.ndarray, levels: Mapping[int, Levels]) -> Iterator[Finding]:
    if not levels:
        yield Finding("note", f"{name}, agent", "it cannot calibrate its chips; update glove-pi on the Pi")
    rates = []
    for index, imu in enumerate(IMUS):
        statuses = readings[readings[:, 0] == index, 1].astype(int).tolist()
        failures = Counter(status for status in statuses if status)
        if not statuses:
            yield Finding("FAULT", f"{name}, IMU {imu}", "is never read; run `glove-pi doctor` on the Pi")
        elif failures.total() > FAILED_READS * len(statuses):
            status = Status(failures.most_common(1)[0][0])
            where = "" if status is Status.UNWIRED else " (`glove-pi doctor` names its bus and mux)"
            yield Finding("FAULT", f"{name}, IMU {imu}", ADVICE[status] + where)
        else:
            rates.append(len(statuses) / LISTEN_S)
            if index in levels:
                yield levels_finding(f"{name}, IMU {imu}", levels[index])
    if rates:
        slow = min(rates) < SLOW_SWEEP_HZ
        advice = "; that is too few, so run `glove-pi doctor` on the Pi" * slow
        yield Finding(
            "FAULT" if slow else "ok", f"{name}, IMUs", f"{len(rates)} work, at {min(rates):.0f} reads a second{advice}"
        )


def _tracker(glove: Glove) -> Finding:
    subject = f"glove {glove.name}, tracker"
    if glove.tracker_fault:
        return Finding("FAULT", subject, glove.tracker_fault)
    if glove.tracker_prompt:
        return Finding("note", subject, "not known yet which is on this glove; `glovesim calibrate` finds out")
    return Finding("ok", subject, f"{glove.serial} is seen")


def _motors(glove: Glove, listen: Listen) -> Iterator[Finding]:
    """Nothing senses a motor, so the wearer must."""
    yield Finding(
        "do",
        f"glove {glove.name}, motors",
        f"feel for {', '.join(MOTORS)}, in that order; for one that is still or out of turn, run `glove-pi doctor`",
    )
    for motor in np.eye(len(MOTORS)):
        wait_until(listen, BUZZ_S / 2, lambda: False)
        glove.client.buzz(motor.tolist(), (BUZZ_S * motor).tolist())
        wait_until(listen, BUZZ_S, lambda: False)


def _wiggle(glove: Glove, listen: Listen) -> Iterator[Finding]:
    for part in ("thumb", *FINGERS):
        subject = f"glove {glove.name}, map of {part}"
        yield Finding("do", subject, f"rest your palm on the table's edge, and {INSTRUCTIONS[part]}")
        wait_until(listen, WIGGLE_S / 2, lambda: False)
        rows = _readings(_sweeps(glove, listen, WIGGLE_S)).tolist()
        fault = judge_wiggle(
            part, [(int(imu), status, count, at, x, y, z, w) for imu, status, count, at, x, y, z, w in rows]
        )
        yield Finding("FAULT" if fault else "ok", subject, fault or "its IMUs moved, in order from base to tip")
