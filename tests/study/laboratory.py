"""An emulated glove and controller, a participant who uses them, and an operator."""

import functools

import numpy as np

from sim.frame import Calibrate, Choose, StartRecording
from sim.hand.shape import HandShape
from sim.inputs.calibration.profile import Profile
from sim.inputs.controller.controllers import Controllers
from sim.inputs.controller.hand import PALM_TO_CONTROLLER
from sim.inputs.glove.performance import follow_guide, lie_flat, play_clip
from sim.inputs.glove.sensor_model import Sensors
from sim.inputs.glove.via import BRISK, SimulatedSource
from sim.inputs.reaches import Reach, plan
from sim.inputs.steamvr.connection import open_steamvr
from sim.inputs.steamvr.emulator import EmulatedController, EmulatedSteamVr
from sim.rig.poses import compose, invert, pose
from sim.study.dialogue import NAME, REDO
from sim.study.live import blinded
from sim.world.scene_file import load_scene

HAND = HandShape.typical("right")


@functools.cache
def lifting():
    """Reaching for the bowl, and holding it up from then on."""
    scene = load_scene("paper")
    bowl = next(item for item in scene.objects if item.name == "bowl")
    motion = plan([Reach(bowl, "rim", (0.0, 0.0, 0.15), lift=0.0)], HAND)
    return motion._replace(joints=motion.joints[: round(motion.phases[0].open * motion.fps)]), scene


class Wearer(Sensors):
    def perform(self, performance, start):
        """The same chips, on a hand that now does this."""
        chips = self._chips  # with the yaw origins that they took on starting
        self.__init__(performance._replace(times=performance.times - performance.times[0] + start))
        self._chips = chips


class WornGlove(SimulatedSource):
    def __init__(self, laboratory):
        self._laboratory, self._wearer = laboratory, Wearer(lie_flat(HAND))
        super().__init__(self._wearer, Profile.uncalibrated(HAND), laboratory.time)

    def apply(self, command):
        super().apply(command)
        if isinstance(command, Calibrate):
            guided = follow_guide(HAND, BRISK.pace)
            self._wearer.perform(guided, self.time + guided.times[0])
        elif isinstance(command, StartRecording):
            motion, scene = lifting()
            reach = play_clip(motion.clip(scene))[0]
            self._wearer.perform(reach if self._laboratory.tries else lie_flat(HAND), self.time)

    def take(self, frame):
        self._laboratory.buzzes += len(self.chain.take_pulses())


class HeldController(Controllers):
    def __init__(self, laboratory):
        self._laboratory, self._began = laboratory, np.inf
        device = EmulatedController("LHR-C", self._pose, trigger=self._trigger)
        self._runtime = EmulatedSteamVr({1: device}, lambda: laboratory.time)
        super().__init__(open_steamvr(openvr=self._runtime))

    def poll(self, time):
        self._runtime.dashboard_open = time < self._laboratory.dashboard_until
        return super().poll(time)

    def _pose(self, time):
        motion = lifting()[0]
        frame = int(np.clip((time - self._began) * motion.fps, 0, len(motion.joints) - 1))
        return np.concatenate(compose(pose(motion.joints[frame, 0].tolist()), invert(PALM_TO_CONTROLLER["right"])))

    def _trigger(self, time):
        return float(self._laboratory.tries and time - self._began > lifting()[0].phases[0].close)

    def apply(self, command):
        super().apply(command)
        if isinstance(command, StartRecording):
            self._began = self._laboratory.time

    def take(self, frame):
        self._laboratory.buzzes += len(self._runtime.buzzes)
        self._runtime.buzzes.clear()


class Laboratory:
    """A sink that presses the last button on offer. `script` maps a trial's number to what goes wrong in it."""

    def __init__(self, script):
        self.time, self.tries, self.buzzes, self.trials = 0.0, True, 0, 0
        self.prompts, self.buzzes_by_trial, self.calibrations = [], {}, 0
        self.dashboard_until, self.shown = 0.0, set()
        self._script, self._commands, self._offered, self._began = script, [], (), 0.0

    def commands(self):
        commands, self._commands = self._commands, []
        return commands

    def take(self, frame):
        self.time = frame.time
        seen = blinded(frame)
        self.shown |= {text for own in seen.statuses.values() for text in (own.health, own.prompt, *own.faults)}
        self.shown |= {repr(each) for each in (*seen.commands, *seen.events)}
        self.calibrations += Calibrate() in frame.commands
        if (status := frame.statuses.get(NAME)) is None:
            return
        assert not any("calibration" in fault for fault in status.faults), status.faults  # or it would retry for ever
        if status.prompt and self.prompts[-1:] != [status.prompt]:
            self.prompts.append(status.prompt)
        if any(isinstance(command, StartRecording) for command in frame.commands):
            self._began, self.buzzes = frame.time, 0
        if status.choices and not self._offered:
            self._commands.append(Choose(NAME, status.choices[-1]))
            if "Start" in status.choices:
                self.trials += 1
                self.tries, self._began = self._script.get(self.trials) != "idle", np.inf
        self._offered = status.choices
        if frame.time > self._began:
            self.buzzes_by_trial[self.trials] = self.buzzes
        if frame.time > self._began + 0.5 and (mishap := self._script.pop(self.trials, None)):
            if mishap == "crash":
                raise RuntimeError("the power failed")
            if mishap == "redo":
                self._commands += [Choose(NAME, REDO, " "), Choose(NAME, REDO, "<b>sneezed</b>")]
            elif mishap == "dashboard":
                self.dashboard_until = frame.time + 2
            elif mishap != "idle":
                self._commands.append(mishap)

    def close(self):
        pass
