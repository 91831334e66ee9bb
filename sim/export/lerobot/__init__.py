"""A LeRobot v3 dataset, with the observations and actions of `sim.learning`."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing

import numpy as np
from tqdm import tqdm

from sim.errors import InputError
from sim.export.collection import Collection
from sim.export.folder import Folder
from sim.export.lerobot.goals import goal_of, plays_again
from sim.export.lerobot.runs import Run, find_runs
from sim.export.lerobot.starts import StartWriter, start_of
from sim.export.lerobot.writer import DatasetWriter, EpisodeColumns
from sim.frame import Frame
from sim.learning.hands import Embodiment, embodiment_of, fingerprint
from sim.learning.images import Images
from sim.learning.observations import ACTION, FPS, IMAGES, STATE, FeatureLayout, Observer, feature_names
from sim.learning.simulation import head_samples
from sim.learning.start import EpisodeStart
from sim.learning.stored import StoredStarts
from sim.tasks.task import Task
from sim.tasks.task_file import load_task
from sim.view.mounts import choose_cameras
from sim.view.mp4 import mp4_writer

NO_TASK = "Handle the objects."
KEYFRAME_EVERY = 2  # as in LeRobot's own videos, since training reads single frames
SAMPLED_FRAMES, SAMPLED_PIXELS = 10, 251  # one in so many goes into the statistics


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
    starts, images = StartWriter(folder, layout, collection.texts), Images(layout.size)
    with closing(images), tqdm(total=sum(run.frames for run in runs), unit="frame", disable=None, leave=False) as bar:
        for number, run in enumerate(runs):
            start, seed = start_of(run, choices), None if choices.seed is None else choices.seed + number
            hand = embodiment_of(robot, start.hands)
            if run.entry is not runs[number - 1].entry:
                images.close()  # it has the soft objects of another recording
            images.begin(start.scene, seed)
            if task:
                run.judge(task, start.scene.objects[start.main_object].name if start.scene.objects else "")
            columns = _observe(run, start, hand, layout, images, writer)
            starts.write(number, start, columns[ACTION], goal_of(start, layout, columns, run.ends_holding))
            source: dict[str, object] = {"recording": run.entry.name, "participant": run.entry.participant}
            source |= {"recorded_episode": run.episode.number, "success": run.episode.success}
            writer.add(columns, run.successes, public("task", run.episode.task) or NO_TASK, source)
            bar.update(run.frames)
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
    verified_count = sum(episode["verified"] for episode in writer.episodes)
    print(f"{len(runs)} episode{'s' * (len(runs) != 1)}, {verified_count} verified in the environment")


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


def _observe(
    run: Run, start: EpisodeStart, hand: Embodiment, layout: FeatureLayout, images: Images, writer: DatasetWriter
) -> EpisodeColumns:
    """The columns of a run, whose videos it writes."""
    observer, rows = Observer(layout, hand, start), defaultdict(list)
    with ExitStack() as videos:
        add_picture = {
            key: videos.enter_context(mp4_writer(writer.video_file(key), layout.size, FPS, KEYFRAME_EVERY))
            for key in (IMAGES + name for name in layout.cameras)
        }
        for number, frame in enumerate(_frames(run, start, images)):
            for key, values in (observer.observe(frame) | {ACTION: observer.action(frame)}).items():
                rows[key].append(values)
            for key, pixels in images.observe(frame).items() if number < run.frames - 1 else ():
                add_picture[key](pixels)
                if number % SAMPLED_FRAMES == 0:
                    rows[key].append(pixels.reshape(-1, 3)[::SAMPLED_PIXELS].copy())
    return {key: np.concatenate(own) if key in add_picture else np.array(own) for key, own in rows.items()}


def _frames(run: Run, start: EpisodeStart, images: Images) -> Iterator[Frame]:
    images.skip(run.first._replace(samples=head_samples(start)))
    for frame in run.ticks():
        if (frame.tick - run.first.tick) % run.step:
            images.skip(frame)
        else:
            yield frame
