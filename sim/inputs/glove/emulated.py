"""A clip played through a real `glove-pi run --emulate` process, real encrypted sockets and the live input.

    with emulated_glove(path) as glove, Session(scene, [glove.source]) as session:
        for frame in live_frames(session):
            glove.take_pulses()

The clip starts as the first `with` is entered and runs on the wall clock, so do whatever is slow beforehand.
"""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from glove_pi.emulator.motor import Pulse as PinPulse
from glove_pi.emulator.process import EmulatedAgent
from glove_pi.errors import GloveError
from sim.errors import InputError
from sim.frame import TICK_HZ
from sim.inputs.calibration.profile import DEFAULT_PERSON, profile_path, save_profile
from sim.inputs.clip_file import load_clip
from sim.inputs.glove.gloves import GloveSource
from sim.inputs.glove.performance import APPROACH_S, lead_into, lie_flat, play_clip
from sim.inputs.glove.scripted_wearer import ScriptedWearer
from sim.inputs.glove.sensor_model import Sensors
from sim.inputs.glove.solver import Solving
from sim.inputs.glove.source import connect
from sim.inputs.glove.via import SERIAL, calibrated_profile, warm_up
from sim.inputs.steamvr.emulator import EmulatedDevice, EmulatedSteamVr
from sim.runtime.scratch import scratch_folder

START_UP_S = (4.0, 10.0, 30.0)  # allowed for the agent to start and the hand to be zeroed; more on a busy machine
_PERFORM = "perform="


@dataclass(frozen=True)
class EmulatedGlove:
    source: GloveSource
    agent: EmulatedAgent
    steamvr: EmulatedSteamVr
    origin: float  # the clip's time 0, by `time.perf_counter`

    def clip_time(self) -> float:
        """A session that has stalled is behind this."""
        return time.perf_counter() - self.origin

    def take_pulses(self) -> list[PinPulse]:
        """Those that have ended since the last call, read back from the emulated pins, on the clip's clock."""
        return self.agent.take_pulses()


def clip_motion(path: str) -> Sensors:
    """For `glove-pi run --emulate CLIP`: a flat hand until just before time 0, then the clip.

    In place of a clip, `perform=wave+punch` makes those built-in gestures over and over.
    """
    sensors: Sensors
    if path.lower().startswith(_PERFORM):
        sensors = ScriptedWearer(path[len(_PERFORM) :])
    else:
        performance, shape = play_clip(load_clip(path))
        sensors = Sensors(lead_into(lie_flat(shape), performance))
    sensors.orientation(0, 0.0)  # loads the compiled loop now, and not while a bus is being read
    return sensors


@contextlib.contextmanager
def emulated_glove(path: str | Path) -> Iterator[EmulatedGlove]:
    """As with a real glove, it was calibrated earlier (here, on a simulated clock) and is zeroed flat at the start."""
    sensors, shape = clip_motion(str(path)), play_clip(load_clip(path))[1]
    profile = calibrated_profile(shape)
    warm_up()
    for allowed in START_UP_S:
        with contextlib.ExitStack() as stack:
            origin = time.perf_counter() + allowed
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=scratch_folder())))
            try:
                agent = stack.enter_context(EmulatedAgent(str(path), origin, within=folder))
            except GloveError as error:
                raise InputError(str(error)) from None
            save_profile(profile, profile_path(DEFAULT_PERSON, agent.pairing.name, folder))
            steamvr = EmulatedSteamVr({3: EmulatedDevice(SERIAL, sensors.tracker)})
            source = connect([agent.pairing], DEFAULT_PERSON, Solving(), folder, steamvr)
            stack.callback(source.close)
            glove = EmulatedGlove(source, agent, steamvr, origin)
            steamvr.clock = glove.clip_time
            _poll_until(glove, -2 * APPROACH_S)
            if (solver := source.gloves[0].solver) and solver.fingers:
                _poll_until(glove, -1 / TICK_HZ)
                yield glove
                return
    raise InputError(f"the emulated glove was not ready in {START_UP_S[-1]:g} s; close other programs and try again")


def _poll_until(glove: EmulatedGlove, end: float) -> None:
    while (now := glove.clip_time()) < end:
        glove.source.poll(now)
        time.sleep(1 / TICK_HZ)
