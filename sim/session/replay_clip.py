"""A clip or a robot's motion through the loop, as fast as it goes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim.errors import InputError, errors_about
from sim.files.kinds import is_mcap
from sim.frame import TICK_HZ, Event, StartRecording
from sim.grasp.rule import DEFAULT_RULE
from sim.inputs.clip_file import Clip, load_clip
from sim.inputs.source import Source, settings_of
from sim.participant import Participant
from sim.record.layout import SUFFIX
from sim.record.settled_grasps import SettledReleases
from sim.robot.motion import RobotMotion, is_motion, load_motion
from sim.runtime import plugins
from sim.session.session import Session
from sim.world.joints.tracks import JointTracks
from sim.world.meshes.shape import load_shape
from sim.world.placement import start_pose
from sim.world.scene import Scene, SceneObject
from sim.world.world import ShapeLoader

DEEPEST_START_M = 0.1


class _Outcome(NamedTuple):
    object_position: np.ndarray  # (frames, 3): a clip's frames, or a recording's ticks; none if there is no object
    object_quaternion_xyzw: np.ndarray  # (frames, 4)
    events: list[Event]


class Replay(_Outcome):
    """It unpacks as the three fields above."""

    joint_position: JointTracks  # for each joint's name, its value at each frame


def _outcome(poses: np.ndarray, events: list[Event], joints: JointTracks) -> Replay:
    result = Replay(poses[..., :3].reshape(-1, 3), poses[..., 3:].reshape(-1, 4), events)
    result.joint_position = joints
    return result


def replay(
    clip: str | Path | Clip,
    grasp: str | None = None,
    via: str = "direct",
    sinks: Sequence[Participant] = (),
    record: StartRecording | None = None,
) -> Replay:
    """Play a clip, a recording or a robot's motion, and say where its first object went.

    The same file always gives the same result. With no `grasp`, a clip has the default rule and a recording its own.
    """
    if not isinstance(clip, Clip) and (is_mcap(Path(clip)) or Path(clip).suffix.lower() == SUFFIX):
        from sim.record.reader import Recording
        from sim.session.replay_recording import replay_recording

        if via.lower() != "direct":
            raise InputError(f"{clip}: a recording's hands have come through their device already; leave out via")
        poses, events, _, joints = replay_recording(Recording(clip), grasp, sinks, record)
        return _outcome(poses, events, joints)
    if not isinstance(clip, Clip) and is_motion(clip):
        if via.lower() != "direct":
            raise InputError(f"{clip}: a robot's motion goes through no device; leave out via")
        return play_motion(load_motion(clip), sinks, record)
    if not isinstance(clip, Clip):
        path, clip = clip, load_clip(clip)
        with errors_about(path):
            for item in clip.scene.objects:
                if not (item.joints or item.fixed):
                    _check_object(item)
    times = np.arange(len(clip.keypoints)) / clip.fps
    sources = [plugins.find("vias", via)(hand) for hand in clip.by_hand()]
    return play(clip.scene, sources, times, grasp or DEFAULT_RULE, sinks, record)


def play_motion(motion: RobotMotion, sinks: Sequence[Participant] = (), record: StartRecording | None = None) -> Replay:
    """Play it in its source's scene, and say where the first object was at each of its frames. Sinks see each tick."""
    from sim.inputs.robot_motion import MotionSource  # slow to import

    source = MotionSource(motion)
    record = record and record.filled_from(source.about)
    return play(source.scene, [source], source.times, sinks=sinks, record=record, shapes=source.shapes)


def _check_object(item: SceneObject) -> None:
    """Lifting it out of the table by more than this would take it away from the hand."""
    height = start_pose(item, load_shape(item))[0][2]
    if len(item.position) == 3 and (sunk := height - item.position[2]) > DEEPEST_START_M:
        raise InputError(f"the object starts {sunk:.2f} m below the table; give the clip Z up, with the table at z = 0")


def play(
    scene: Scene,
    sources: Sequence[Source],
    times: np.ndarray,
    grasp: str = DEFAULT_RULE,
    sinks: Sequence[Participant] = (),
    record: StartRecording | None = None,
    shapes: ShapeLoader = load_shape,
) -> Replay:
    """Run sources that keep the session's time, and say where the first object was at each of `times`."""
    poses = np.empty((len(times), len(scene.objects[:1]), 7))
    events, releases = list[Event](), SettledReleases()
    joints = JointTracks(len(times))
    with Session(scene, sources, sinks, grasp, shapes) as session:
        if record:
            from sim.record.writer import RecordingWriter

            session.join(RecordingWriter(record, scene, grasp, lambda: settings_of(sources), shapes))
        for index, due in enumerate(np.round(times * TICK_HZ).astype(int).tolist()):
            while session.ticks <= due:
                frame = session.tick()
                if frame.events or frame.holds:
                    events += releases.events(frame.events, frame.holds, frame.hands.values())
            poses[index] = frame.poses[:1]
            if frame.joints:
                joints.note(index, frame.joints)
    return _outcome(poses, events, joints)
