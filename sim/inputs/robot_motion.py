"""A retargeted motion, played in the scene of the clip or recording that it was made from."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from sim import frame
from sim.errors import InputError
from sim.files.kinds import is_mcap
from sim.frame import TICK_HZ, Command, HeadSample, Reset, Restore, RobotFile, RobotSample, Sample, StartRecording
from sim.inputs.clip_file import load_clip
from sim.inputs.source import Source
from sim.rig.poses import blend, pose
from sim.robot.model import load_robot
from sim.robot.motion import RobotMotion
from sim.world.meshes.shape import load_shape
from sim.world.world import ShapeLoader

_EDITS = (frame.AddObject, frame.Reshape, frame.MoveObject, frame.DeleteObject, frame.SetMass, frame.Presculpt)
_REPEATED = (*_EDITS, Reset, frame.UseScene, frame.MarkEpisode, frame.DiscardEpisode)
_OF_OBJECTS = ("world", "dents")  # in a snapshot


class MotionSource(Source):
    """For a new session with its `scene` and `shapes`, which it gives the robot at the first tick.

    A recording's changes to the objects, its episodes and its headset follow the motion's `source_time`.
    """

    def __init__(self, motion: RobotMotion) -> None:
        robot = load_robot(motion.robot)
        if sorted(motion.joint_names) != sorted(robot.joint_names):
            raise InputError(f"{motion.robot}: its joints are not the motion's; run glovesim retarget again")
        self.times = np.arange(len(motion.base)) / motion.fps
        self.about = StartRecording()  # what the source says of its participant, task and notes
        self.shapes: ShapeLoader = load_shape
        self._motion, self._ticks = motion, 0
        self._targets = motion.targets[:, [motion.joint_names.index(name) for name in robot.joint_names]]
        self._commands: dict[int, list[Command]] = defaultdict(list)  # by tick, as is the next
        self._heads: dict[int, HeadSample] = {}
        self._jumps: set[int] = set()  # the frames at which the robot appears anew
        if is_mcap(motion.source):
            self._follow_recording()
        else:
            self.scene = load_clip(motion.source).scene
        self._commands[0].append(frame.UseRobot(RobotFile(str(robot.path))))

    def commands(self) -> Sequence[Command]:
        return self._commands.get(self._ticks, ())

    def poll(self, time: float) -> Sequence[Sample]:
        tick, self._ticks = self._ticks, self._ticks + 1
        place = min(tick * self._motion.fps / TICK_HZ, len(self.times) - 1)
        before = int(place + 1e-9)
        after = before if before + 1 in self._jumps else min(before + 1, len(self.times) - 1)
        share, bases, targets = max(place - before, 0.0), self._motion.base, self._targets
        base = np.concatenate(blend(pose(bases[before].tolist()), pose(bases[after].tolist()), share))
        heads = [self._heads[tick]._replace(time=time)] if tick in self._heads else []
        return [*heads, RobotSample(time, base, targets[before] + share * (targets[after] - targets[before]))]

    def settings(self) -> dict[str, Any]:
        return {"input": "retargeted", "robot": self._motion.robot.stem, "verified": self._motion.verified}

    def _follow_recording(self) -> None:
        from sim.record.reader import Recording

        recording = Recording(self._motion.source)
        header, self.scene, self.shapes = recording.header, recording.scene, recording.shape
        self.about = StartRecording("", header.participant, header.task, header.notes)
        with recording.checked():
            for block in recording.blocks():
                for row, (commands, samples) in enumerate(zip(block.commands, block.samples, strict=True)):
                    seconds = (block.tick + row - header.first_tick) / header.tick_hz
                    index = int(np.searchsorted(self._motion.source_time, seconds - 1e-6))
                    tick = math.ceil(index * TICK_HZ / self._motion.fps - 1e-6)
                    if heads := [sample for sample in samples if type(sample) is HeadSample]:
                        self._heads[tick] = heads[-1]
                    if repeated := [own for own in map(_for_the_robot, commands) if own is not None]:
                        self._commands[tick] += repeated
                        if {Reset, frame.UseScene} & set(map(type, repeated)):
                            self._jumps.add(index)


def _for_the_robot(command: object) -> Command | None:
    """What the robot's session repeats of a recorded Command. How the person held things, and fared, is left out."""
    match command:
        case Restore(memory=memory):
            return Restore(memory={name: memory[name] for name in _OF_OBJECTS if name in memory})
        case frame.LabelEpisode(task=task) if task:
            return frame.LabelEpisode(task)
    return command if isinstance(command, _REPEATED) else None
