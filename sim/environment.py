"""A Gymnasium environment for any task, with the observations and actions of a LeRobot export (docs/learning.md)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict
from msgspec.structs import replace

from sim.errors import InputError
from sim.files.settings import unknown
from sim.grasp.rule import DEFAULT_RULE
from sim.hand.shape import SIDES, HandShape
from sim.learning.hands import embodiment_of, fingerprint, size_of
from sim.learning.images import Images
from sim.learning.observations import DEFAULT_SIZE, FPS, IMAGES, MOST_PIXELS, FeatureLayout, Observer, feature_names
from sim.learning.simulation import Simulation
from sim.learning.start import EpisodeStart
from sim.learning.stored import StoredStarts
from sim.robot.model import load_robot
from sim.runtime import plugins
from sim.tasks.starts import start_scene
from sim.tasks.task import PythonStep, Task, filled_in, names_in
from sim.tasks.task_file import SceneTask, load_task
from sim.view.mounts import choose_cameras
from sim.world.scene import Scene
from sim.world.scene_file import load_scene

ID = "glovesim/Task-v0"
USUAL_TIME_LIMIT_S = 60.0
LARGEST = float(np.finfo("f4").max)
HANDS = {"left": SIDES[:1], "right": SIDES[1:], "both": SIDES}
NO_GOAL = Task(instructions="Nothing moved in this episode", steps=(PythonStep(test=lambda _: False),))
Observation = dict[str, np.ndarray]


class TaskEnv(gymnasium.Env[Observation, np.ndarray]):
    """The reward is 1 at the step at which the task is done, and else 0.

    A `dataset` is a LeRobot export. It sets the hands, the cameras, the grasp rule and the order of the objects, and
    with no `task`, the goal is to move the objects as one of its episodes did.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": FPS}  # noqa: RUF012

    def __init__(
        self,
        task: str | Path | Task | None = None,
        *,
        dataset: str | Path | None = None,
        robot: str | Path | None = None,
        hands: Literal["left", "right", "both"] | None = None,
        scene: str | Path | None = None,
        grasp: str | None = None,
        cameras: Sequence[str] | None = None,
        size: tuple[int, int] | None = None,
        vary_looks: bool = False,
        normalised_actions: bool = False,
        time_limit_s: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(unknown("render_mode", str(render_mode), ["rgb_array"]))
        if dataset and (hands or scene or grasp or size or cameras):
            raise InputError("a dataset sets hands, scene, grasp, cameras and size; leave those out")
        self.render_mode, self._vary_looks, self._time_limit_s = render_mode, vary_looks, time_limit_s
        self._robot = load_robot(robot) if robot else None
        self._stored = StoredStarts(dataset) if dataset else None
        self._given: SceneTask | None = None
        if self._stored:
            self._first, self._layout = self._stored.start(0), self._stored.layout
            self._layout = self._layout if cameras is None else replace(self._layout, cameras=())
            self._given = load_task(task, self._first.scene) if task else None
            self._check_dataset(self._stored)
        else:
            self._given = load_task(task or "grasp", load_scene(scene) if scene else None)
            self._first, self._layout = self._plain_start(self._given.scene, hands or "right", grasp, cameras, size)
        hand = embodiment_of(self._robot, self._first.hands)
        self.feature_names = feature_names(self._layout, hand) | {"action": hand.action_names}
        spaces = {key: Box(-LARGEST, LARGEST, (len(own),)) for key, own in feature_names(self._layout, hand).items()}
        picture = (*self._layout.size[::-1], 3)
        self.observation_space: gymnasium.Space[Any] = Dict(
            spaces | {IMAGES + own: Box(0, 255, picture, np.uint8) for own in self._layout.cameras}
        )
        low, high = hand.bounds(self._first.scene.table).astype("f4")
        self.action_space = Box(-1.0, 1.0, low.shape) if normalised_actions else Box(low, high)
        self._scaling = ((high + low) / 2, (high - low) / 2) if normalised_actions else None
        self._images, self._view = Images(self._layout.size), Images(self._layout.size)
        self._simulation: Simulation | None = None
        self.task_description = ""  # the instructions of the present episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"episode": N}` starts as that episode of the dataset did."""
        super().reset(seed=seed)
        if others := set(options or ()) - {"episode"}:
            raise InputError(unknown("option", str(others.pop()), ["episode"]))
        self._start, task = self._choose_start((options or {}).get("episode"))
        hand = embodiment_of(self._robot, self._start.hands)
        if len(self._start.action) != len(hand.action_names) or hand.action_names != self.feature_names["action"]:
            raise InputError("an episode's start does not fit the rest of the dataset; export again")
        self._end_episode()
        limit = self._time_limit_s or task.time_limit_s or USUAL_TIME_LIMIT_S
        self._simulation = simulation = Simulation(self._start, hand, replace(task, time_limit_s=limit))
        self._observer, self._is_rewarded = Observer(self._layout, hand, self._start), False
        side = self._robot.side if self._robot else self._start.hands[-1].side
        self.task_description = filled_in(task.instructions, simulation.thing, side)
        self._looks = int(self.np_random.integers(2**31)) if self._vary_looks else None
        self._images.begin(self._start.scene if self._layout.cameras else Scene(), self._looks)
        if self.render_mode:
            self._view.begin(replace(self._start.scene, cameras=tuple(choose_cameras(["head"]))), self._looks)
        return self._observe(simulation), self._info(simulation)

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        simulation, action = self._running(), np.array(action, float)
        if action.shape != self.action_space.shape or not abs(action).max() <= LARGEST:
            raise InputError(f"an action has the shape {action.shape}; give {self.action_space.shape} finite numbers")
        simulation.step(self._scaling[0] + self._scaling[1] * action if self._scaling else action)
        info, is_late = self._info(simulation), simulation.judge.is_out_of_time
        reward, self._is_rewarded = float(info["is_success"] and not self._is_rewarded), info["is_success"]
        return self._observe(simulation), reward, bool(simulation.verdict) and not is_late, is_late, info

    def render(self) -> Any:
        """A picture from where a seated person's eyes are."""
        return self._view.observe(self._running().frame)[f"{IMAGES}head"] if self.render_mode else None

    def close(self) -> None:
        self._end_episode()
        self._images.close()
        self._view.close()

    def _plain_start(
        self, scene: Scene, hands: str, grasp: str | None, cameras: Sequence[str] | None, size: tuple[int, int] | None
    ) -> tuple[EpisodeStart, FeatureLayout]:
        if hands not in HANDS:
            raise InputError(unknown("hands", str(hands), list(HANDS)))
        if size and not (len(size) == 2 and all(side in range(2, MOST_PIXELS + 1) for side in size)):
            raise InputError(f"size is {size}; give a width and a height from 2 to {MOST_PIXELS}")
        plugins.find("grasp_rules", grasp or DEFAULT_RULE)
        chosen = choose_cameras([cameras] if isinstance(cameras, str) else cameras or (), scene.cameras)
        sizes = () if self._robot else tuple(size_of(HandShape.typical(side)) for side in HANDS[hands])
        action, names = (
            embodiment_of(self._robot, sizes).at_rest(scene.table),
            tuple(item.name for item in scene.objects),
        )
        start = EpisodeStart(replace(scene, cameras=tuple(chosen)), sizes, tuple(action), 0, names)
        joints = tuple(joint.name for item in scene.objects for joint in item.joints)
        layout = FeatureLayout(
            names, joints, tuple(own.name for own in chosen), size or DEFAULT_SIZE, fingerprint(self._robot)
        )
        return replace(start, grasp=grasp or DEFAULT_RULE), layout

    def _check_dataset(self, stored: StoredStarts) -> None:
        if stored.layout.robot != fingerprint(self._robot):
            remedy = "give its URDF as `robot`" if stored.layout.robot else "leave out `robot`"
            raise InputError(f"{stored.root}: it was made with another hand; {remedy}")
        if self._given and self._given.is_own_scene:
            items = self._given.scene.objects
            unknown_objects = {item.name for item in items} - set(stored.layout.objects)
            unknown_joints = {joint.name for item in items for joint in item.joints} - set(stored.layout.joints)
            if lacking := sorted(unknown_objects | unknown_joints):
                raise InputError(
                    f"{stored.root}: it has nothing named {lacking[0]!r}, which the task has; "
                    "give the task that was recorded, and export with --keep-texts if names were hidden"
                )

    def _choose_start(self, episode: int | None) -> tuple[EpisodeStart, Task]:
        """A dataset's episode gives the whole start, unless the task has its own scene in which to draw one."""
        given, stored, start, draw = self._given, self._stored, self._first, self.np_random.integers
        if episode is not None and not (stored and episode in range(stored.count)):
            remedy = f"give 0 to {stored.count - 1}" if stored else "give a `dataset` when you make the environment"
            raise InputError(f"there is no episode {episode!r}; {remedy}")
        if stored:
            start = stored.start(int(draw(stored.count) if episode is None else episode))
            if not given:
                return start, start.goal or NO_GOAL
            if episode is not None or not given.is_own_scene:
                return start, given.task
        assert given
        named = (name for each in given.task.conditions for name in names_in(each.object))
        thing = given.candidates[draw(len(given.candidates))].name if given.task.takes_any_object else next(named, "")
        scene = replace(start_scene(given, draw(2**63), thing), cameras=start.scene.cameras)
        names = tuple(item.name for item in scene.objects)
        moved = [item.name for item in scene.objects if any(_is_tested(own.name, given.task) for own in item.joints)]
        main = names.index(thing or next(iter(moved), names[0])) if names else 0
        return replace(start, scene=scene, main_object=main, object_names=names, poses=(), goal=None), given.task

    def _observe(self, simulation: Simulation) -> Observation:
        return self._observer.observe(simulation.frame) | self._images.observe(simulation.frame)

    def _info(self, simulation: Simulation) -> dict[str, Any]:
        outcome, reason = simulation.verdict[:2] if simulation.verdict else ("", "")
        return {"is_success": outcome == "success", "failure": reason, "steps_done": simulation.judge.steps_done}

    def _running(self) -> Simulation:
        if not self._simulation:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._simulation

    def _end_episode(self) -> None:
        if self._simulation:
            self._simulation.close()
        self._simulation = None


def _is_tested(joint: str, task: Task) -> bool:
    return any(each.joint == joint for each in task.conditions)


gymnasium.register(ID, f"{__name__}:TaskEnv")
