"""Calibrating with no scene: the guided calibration, and the paper's jig (Liu et al. 2019, §IV-A)."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from glove_pi.name_lookup import LOOK_UP_S
from sim.errors import InputError
from sim.frame import Calibrate, Status
from sim.hand.imus import imu_angles
from sim.hand.shape import HandShape
from sim.inputs.calibration.profile import Profile
from sim.inputs.calibration.takes import STILL
from sim.inputs.glove.glove import Glove
from sim.inputs.glove.solver import GloveSolver
from sim.inputs.source import Listen, wait_until

CONNECT_S = 4.0
PERSON_S = 60.0  # to do as a prompt says
JIG_READY_S, JIG_TAKE_S = 8.0, 2.0
JIG_MISFIT = math.radians(3)
JIG_FARTHEST = math.radians(20)
_JIG_IMUS = 0b11000  # index_base and index_middle

Say = Callable[[str], None]


def answering(glove: Glove, listen: Listen) -> GloveSolver:
    wait_until(listen, LOOK_UP_S, lambda: not glove.client.looking_up)
    wait_until(listen, CONNECT_S, lambda: glove.solver and glove.client.connected)
    if glove.solver is None or not glove.client.connected:
        raise InputError(str(glove.client.problem))
    return glove.solver


def guide(glove: Glove, shape: HandShape, listen: Listen, say: Say) -> None:
    """Run the guided calibration, which the glove then stores."""
    glove.use_profile(
        replace(answering(glove, listen).profile, roots=shape.roots.tolist(), lengths=shape.lengths.tolist())
    )
    solver = answering(glove, listen)
    wait_until(listen, 0.5, lambda: False)  # for the trackers to be found
    if glove.tracker_prompt:
        say(f"{shape.side} hand: {glove.tracker_prompt}")
        if not wait_until(listen, PERSON_S, lambda: not glove.tracker_prompt):
            raise InputError("no tracker turned with the glove; fix one to it, or switch the others off")
    if glove.tracker_fault:
        say(f"note: {glove.tracker_fault}")
    if fault := glove.offsets_fault():
        say(f"note: {fault}, and then calibrate here again")
    glove.apply(Calibrate())
    said = ""
    for samples in listen(math.inf):
        if not solver.calibrating:
            break
        for sample in samples:
            if type(sample) is Status and sample.prompt not in ("", said):
                say(said := sample.prompt)
    if solver.refusal or glove.unsaved:
        raise InputError(solver.refusal or glove.unsaved)


def jig(glove: Glove, angles: Sequence[float], listen: Listen, say: Say, pace: float = 1.0) -> Profile:
    """The profile with a compensation fitted to what the index finger's middle joint reads at these true angles."""
    solver, sensed = answering(glove, listen), []
    say(solver.prompt())
    if not wait_until(listen, PERSON_S, lambda: solver.fingers):
        raise InputError(f"the glove was not zeroed: {solver.not_flat or 'no IMU works; run `glovesim doctor`'}")
    for angle in angles:
        say(f"set the index finger's middle joint to {math.degrees(angle):g}° on the jig, and keep it still")
        wait_until(listen, pace * JIG_READY_S, lambda: False)
        flexions = [jig_flexion(solver) for _ in listen(pace * JIG_TAKE_S)]
        if not np.std(flexions) < STILL:
            raise InputError("the joint moved or an IMU dropped out, so the old profile stands; try again")
        sensed.append(np.mean(flexions))
        say(f"  it reads {math.degrees(sensed[-1]):.1f}°")
    return replace(solver.profile, jig=fit_compensation(np.array(sensed), np.array(angles)))


def jig_flexion(solver: GloveSolver) -> float:
    """Before any joint limit or compensation; NaN unless both its IMUs work."""
    if solver.fingers is None or solver.fingers.measured & _JIG_IMUS != _JIG_IMUS:
        return math.nan
    return float(imu_angles(solver.profile.side, solver.fingers.bones)[1, 1, 0])


def fit_compensation(sensed: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The least-squares line from a sensed angle to what must be added to it."""
    if np.abs(true - sensed).max() < JIG_FARTHEST:
        slope, intercept = np.polyfit(sensed, true - sensed, 1)
        if (
            np.abs(sensed + slope * sensed + intercept - true).max() < JIG_MISFIT
            and max(abs(slope), abs(intercept)) < 1
        ):
            return float(slope), float(intercept)
    raise InputError("the readings do not follow the jig, so the old profile stands; check the angles and their order")
