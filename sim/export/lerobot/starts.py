"""How each episode begins, written so that the environment can start there."""

import functools
import math
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from sim.export.collection import Choices
from sim.export.folder import Folder
from sim.export.free_texts import FreeTexts
from sim.export.lerobot.runs import Run
from sim.export.meshes import built_in_name, write_model
from sim.grasp.rule import DEFAULT_RULE
from sim.hand.shape import HandShape
from sim.learning.hands import size_of
from sim.learning.observations import FeatureLayout
from sim.learning.start import EpisodeStart
from sim.learning.stored import FOLDER, LAYOUT_FILE, START_FILE
from sim.record.surfaces import mesh_file
from sim.runtime import plugins
from sim.tasks.task import Condition, Step, Task
from sim.view.mounts import choose_cameras
from sim.world.editing import is_present
from sim.world.scene import Joint, MeshFile, SceneObject


def start_of(run: Run, choices: Choices) -> EpisodeStart:
    """With the recording's own names and meshes, and as yet with no action or goal."""
    frame, scene, head = run.first, run.entry.recording.scene, run.seen[0].head
    items = [
        replace(item, joints=tuple(_at(own, frame.joints[own.name]) for own in item.joints))
        for item, _ in frame.objects
    ]
    cameras = choose_cameras(choices.cameras, scene.cameras, choices.more_cameras)
    if len(run.sides) == 1:  # the other hand may be in the picture too
        cameras = [replace(own, mount=f"{run.sides[0]}_wrist") if own.mount == "wrist" else own for own in cameras]
    first_present = int(np.r_[is_present(frame.poses), True].argmax()) % max(len(items), 1)
    return EpisodeStart(
        scene=replace(scene, objects=tuple(items), cameras=tuple(cameras)),
        hands=tuple(size_of(_median(own)) for own in zip(*run.shapes, strict=True)),
        action=(),
        main_object=max(run.touches, key=run.touches.__getitem__, default=first_present),
        object_names=run.object_names,
        poses=tuple(map(tuple, frame.poses.tolist())),
        grasp=frame.state.grasp,
        head=tuple(head.head_to_world.tolist()) if head else None,
    )


class StartWriter:
    """Every name goes through `texts`, and every mesh but the built-in ones is written anew."""

    def __init__(self, folder: Folder, layout: FeatureLayout, texts: FreeTexts) -> None:
        self._folder, self._meshes = folder, dict[MeshFile, MeshFile]()
        self._public = texts.public
        self._object, self._joint = (functools.partial(texts.public, kind) for kind in ("object", "joint"))
        names = {"objects": tuple(map(self._object, layout.objects)), "joints": tuple(map(self._joint, layout.joints))}
        folder.file(LAYOUT_FILE).write_bytes(msgspec.json.encode(replace(layout, **names)))

    def write(self, episode: int, start: EpisodeStart, actions: np.ndarray, goal: Task | None) -> None:
        grasp = self._public("grasp rule", start.grasp) if start.grasp != DEFAULT_RULE else DEFAULT_RULE
        public = replace(
            start,
            scene=replace(start.scene, objects=tuple(map(self._item, start.scene.objects))),
            action=tuple(actions[0].tolist()),
            object_names=tuple(map(self._object, start.object_names)),
            grasp=grasp if grasp in plugins.names("grasp_rules") else DEFAULT_RULE,
            goal=goal and replace(goal, steps=tuple(map(self._step, goal.steps))),
        )
        self._folder.file(START_FILE.format(episode)).write_bytes(msgspec.json.encode(public))

    def _item(self, item: SceneObject) -> SceneObject:
        if (source := mesh_file(item)) not in self._meshes:
            self._meshes[source] = replace(source, mesh=built_in_name(Path(source.mesh)))
            if not self._meshes[source].mesh:
                self._meshes[source] = MeshFile(f"meshes/{len(self._meshes)}.glb")
                write_model(self._folder.file(f"{FOLDER}/{self._meshes[source].mesh}"), source)
        joints = tuple(
            replace(own, name=self._joint(own.name), follows=self._joint(own.follows)) for own in item.joints
        )
        names = {"name": self._object(item.name), "parent": self._object(item.parent), "joints": joints}
        return replace(item, **names, **msgspec.structs.asdict(self._meshes[source]))

    def _step(self, step: Step) -> Step:
        return replace(step, also=tuple(map(self._condition, step.also)))

    def _condition(self, condition: Condition) -> Condition:
        if condition.joint:
            return replace(condition, joint=self._joint(condition.joint))
        return replace(condition, object=self._object(str(condition.object)))


def _at(joint: Joint, value: float) -> Joint:
    return replace(joint, start=value if joint.type == "slider" else math.degrees(value))


def _median(shapes: tuple[HandShape, ...]) -> HandShape:
    return HandShape(shapes[0].side, *np.median([(own.roots, own.lengths) for own in shapes], axis=0))
