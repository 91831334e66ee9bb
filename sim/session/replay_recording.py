"""A recording through the loop again, as fast as it goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sim.frame import Command, Event, Reset, Restore, RobotState, StartRecording, UseGraspRule
from sim.inputs.calibration.profile import Profile
from sim.inputs.recording import RecordingSource
from sim.inputs.source import settings_of
from sim.participant import Participant
from sim.record.reader import Recording
from sim.record.settled_grasps import SettledReleases
from sim.session.session import Session
from sim.world.joints.tracks import JointTracks


class Playback(NamedTuple):
    """Times count from the start of the recording."""

    poses: np.ndarray  # (ticks, 1, 7): the first object's, if there is one. A sink sees them all
    events: list[Event]
    differs_from: float | None  # when its events or poses first differed from the recorded ones
    joints: JointTracks


def replay_recording(
    recording: Recording,
    grasp: str | None = None,
    sinks: Sequence[Participant] = (),
    record: StartRecording | None = None,
    profiles: Sequence[Profile] = (),
) -> Playback:
    """With no `grasp`, the recorded rules apply. With `profiles`, their hands are solved again from the raw samples."""
    source, scene, rule = RecordingSource(recording, profiles), recording.scene, grasp or recording.header.grasp
    poses = np.full((recording.ticks, len(scene.objects[:1]), 7), np.nan)
    events: list[Event] = []
    releases, differs_from, joints = SettledReleases(), None, JointTracks(recording.ticks)
    with Session(scene, [source], sinks, rule, recording.shape) as session:
        if record:
            from sim.record.writer import RecordingWriter

            own = recording.header
            start = record.filled_from(StartRecording("", own.participant, own.task, own.notes))
            session.join(RecordingWriter(start, scene, rule, lambda: settings_of([source]), recording.shape))
        for recorded in source.frames():
            session.ticks = recorded.tick
            frame = session.tick(_to_apply(recorded.commands, grasp))
            if len(frame.poses):
                poses[frame.tick - recording.header.first_tick] = frame.poses[: poses.shape[1]]
            joints.note(frame.tick - recording.header.first_tick, frame.joints)
            events += map(recording.from_start, releases.events(frame.events, frame.holds, frame.hands.values()))
            if differs_from is None and not (
                tuple(frame.events) == recorded.events
                and np.array_equal(frame.poses, recorded.poses)
                and _is_same(frame.robot, recorded.robot)
            ):
                differs_from = frame.time - recording.start_time
    return Playback(poses, events, differs_from, joints)


def _is_same(robot: RobotState | None, recorded: RobotState | None) -> bool:
    return np.array_equal(robot.links, recorded.links) if robot and recorded else robot is recorded


def _to_apply(recorded: Sequence[Command], grasp: str | None) -> list[Command]:
    """A frame's Commands for a replay, which keeps to the rule `grasp` if there is one."""
    commands: list[Command] = []
    for command in recorded:
        if type(command) is StartRecording:
            if Restore not in map(type, recorded):  # in format version 1 it began the session afresh
                commands += [Restore(), Reset()]
        elif type(command) is Restore and grasp and command.state:
            commands.append(replace(command, state=replace(command.state, grasp=grasp)))
        elif isinstance(command, Command) and not (grasp and type(command) is UseGraspRule):
            commands.append(command)
    return commands
