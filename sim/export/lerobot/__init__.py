"""A LeRobot v3 dataset, with the observations and actions of `sim.learning`."""

import itertools
import sys

import numpy as np
from tqdm import tqdm

from sim.errors import InputError
from sim.export.collection import Collection
from sim.export.folder import Folder
from sim.export.lerobot.goals import goal_of, plays_again
from sim.export.lerobot.runs import Run, find_runs
from sim.export.lerobot.starts import StartWriter, start_of
from sim.export.lerobot.writer import DatasetWriter, EpisodeColumns
from sim.learning.hands import Embodiment, embodiment_of, fingerprint
from sim.learning.observations import ACTION, STATE, FeatureLayout, Observer, feature_names
from sim.learning.start import EpisodeStart
from sim.learning.stored import StoredStarts
from sim.tasks.task import Task
from sim.tasks.task_file import load_task
from sim.view.mounts import choose_cameras

NO_TASK = "Handle the objects."


def check(collection: Collection, folder: Folder) -> None:
    """Refuse now what would otherwise be found only after slow work."""
    for name in ("meta", "data", *["videos"] * bool(collection.choices.cameras)):
        folder.check_free(name)
    for entry in collection.entries:
        choose_cameras(collection.choices.cameras, entry.recording.scene.cameras, collection.choices.more_cameras)
    _task(collection)


def export(collection: Collection, folder: Folder) -> None:
    choices, public = collection.choices, collection.texts.public
    writer, task = DatasetWriter(folder), _task(collection)
    runs = [run for entry in collection for run in find_runs(collection, entry)]
    layout, robot = _layout(runs, collection), runs[0].robot
    starts, start_writer = [start_of(run, choices) for run in runs], StartWriter(folder, layout, collection.texts)
    for number, run in enumerate(tqdm(runs, unit="episode", disable=None, leave=False)):
        start = starts[number]
        hand = embodiment_of(robot, start.hands)
        columns = _observe(run, start, hand, layout)
        start_writer.write(number, start, columns[ACTION], goal := goal_of(start, layout, columns, run.ends_holding))
        if task:
            run.judge(task, start.scene.objects[start.main_object].name if start.scene.objects else "")
        elif goal:
            run.time_success(goal)
        source: dict[str, object] = {"recording": run.entry.name, "participant": run.entry.participant}
        source |= {"recorded_episode": run.episode.number, "success": run.success}
        writer.add(columns, run.successes, public("task", run.episode.task) or NO_TASK, source)
    if layout.cameras:
        from sim.export.lerobot.videos import write_videos  # slow to import

        writer.add_videos(write_videos(runs, [start.scene for start in starts], choices, folder))
    writer.flatten_noise()
    stored = StoredStarts(folder.draft)
    for number, run in enumerate(tqdm(runs, unit="episode", disable=None, leave=False)):
        verified = run.is_faithful and plays_again(stored.start(number), robot, stored.layout, writer.columns[number])
        writer.episodes[number]["verified"] = verified
    names = feature_names(stored.layout, hand) | {ACTION: hand.action_names}
    if robot:
        shown = {name: public("robot joint", name) for name in robot.joint_names}
        names |= {key: [shown.get(name, name) for name in names[key]] for key in (STATE, ACTION)}
    writer.finish(names, layout, public("robot", robot.name) if robot else "human_hand")
    _report(runs, sum(episode["verified"] for episode in writer.episodes))


def _report(runs: list[Run], verified: int) -> None:
    successes = sum(run.success is True for run in runs)
    episodes = f"{len(runs)} episode{'s' * (len(runs) != 1)}"
    print(f"{episodes}, {successes} with a success, {verified} verified in the environment")
    if unjudged := sum(run.episode.success is None for run in runs):
        print(f"No task judged {unjudged} of them, so their next.success is false; add --judge TASK", file=sys.stderr)
    busy = {(run.entry.name, run.episode.number, run.sides) for run in runs if run.touches and not run.is_idle}
    if any((name, number, ("left",)) in busy for name, number, sides in busy if sides == ("right",)):
        print("Where both hands work, each has an episode of its own; --both-hands joins them", file=sys.stderr)


def _task(collection: Collection) -> Task | None:
    name = collection.choices.judge
    return load_task(name, collection.entries[0].recording.scene).task if name else None


def _layout(runs: list[Run], collection: Collection) -> FeatureLayout:
    choices = collection.choices
    if not runs:
        wanted = "both hands at once" if choices.both_hands else "a tracked hand"
        raise InputError(f"no recording shows {wanted}; give one that does")
    if other := next((run for run in runs if fingerprint(run.robot) != fingerprint(runs[0].robot)), None):
        first, second = (
            f"{own.entry.recording.path} ({own.robot.name if own.robot else 'a person'})" for own in (runs[0], other)
        )
        raise InputError(f"{first} and {second} show different hands; export them apart, or give one --robot for all")
    objects = dict.fromkeys(name for run in runs for name in run.object_names)
    joints = dict.fromkeys(name for run in runs for name in run.first.joints)
    cameras = tuple(dict.fromkeys(choices.cameras))
    return FeatureLayout(tuple(objects), tuple(joints), cameras, choices.size, fingerprint(runs[0].robot))


def _observe(run: Run, start: EpisodeStart, hand: Embodiment, layout: FeatureLayout) -> EpisodeColumns:
    observer = Observer(layout, hand, start)
    names = feature_names(layout, hand) | {ACTION: hand.action_names}
    columns = {key: np.zeros((run.frames, len(own)), "f4") for key, own in names.items()}
    for row, frame in enumerate(itertools.islice(run.ticks(), 0, None, run.step)):
        for key, values in (observer.observe(frame) | {ACTION: observer.action(frame)}).items():
            columns[key][row] = values
    return columns
