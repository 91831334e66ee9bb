"""What an episode did to the objects, and whether its actions do that again in the environment."""

import math
from collections.abc import Iterator
from contextlib import closing

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

from sim.export.lerobot.writer import EpisodeColumns
from sim.learning.hands import embodiment_of
from sim.learning.observations import ACTION, JOINTS, OBJECTS, FeatureLayout, Observer
from sim.learning.simulation import Simulation
from sim.learning.start import EpisodeStart
from sim.robot.model import Robot
from sim.tasks.task import MOST_CONDITIONS, Condition, Step, Task
from sim.world.editing import is_present
from sim.world.meshes.shape import load_shape

WITHIN_M, WITHIN_RAD = 0.03, 0.2  # what moves less than this has stayed, and a path that is this near is the same
FARTHEST_M = 100.0  # an object that is thrown farther is no part of a goal
INSTRUCTIONS = "Move the objects as in the exported episode"
_Moved = tuple[float, Condition, Condition]  # how far, in tolerances; at its farthest; and at the end


def goal_of(start: EpisodeStart, layout: FeatureLayout, columns: EpisodeColumns, ends_holding: bool) -> Task | None:
    """The thing that moves most is taken as far as it went. Then all that moved are where the episode left them."""
    moved = sorted(
        [*_moved_objects(start, layout, columns), *_moved_joints(start, layout, columns)], key=lambda own: -own[0]
    )
    if not moved:
        return None
    ends = tuple(end for _, _, end in moved[:MOST_CONDITIONS])
    if not ends_holding:
        ends = tuple(replace(end, held=False) if end.object else end for end in ends)
    return Task(instructions=INSTRUCTIONS, steps=(Step(also=(moved[0][1],)), Step(also=ends)))


def plays_again(start: EpisodeStart, robot: Robot | None, layout: FeatureLayout, columns: EpisodeColumns) -> bool:
    """Whether the actions reach the goal, with every object and joint near its exported path all the way."""
    if not start.goal:
        return False
    hand = embodiment_of(robot, start.hands)
    observer = Observer(layout, hand, start)
    with closing(Simulation(start, hand, start.goal)) as simulation:
        for frame, action in enumerate(columns[ACTION][1:].astype(float), 1):
            simulation.step(action)
            seen = observer.observe(simulation.frame)
            distance = np.linalg.norm((seen[OBJECTS] - columns[OBJECTS][frame]).reshape(-1, 7)[:, :3], axis=1).max()
            turn = np.abs(seen[JOINTS] - columns[JOINTS][frame]).max() if layout.joints else 0.0
            if not (distance <= WITHIN_M and turn <= WITHIN_RAD):
                return False
        return bool(simulation.verdict and simulation.verdict.outcome == "success")


def _moved_objects(start: EpisodeStart, layout: FeatureLayout, columns: EpisodeColumns) -> Iterator[_Moved]:
    for item, name, first in zip(start.scene.objects, start.object_names, start.poses, strict=True):
        poses = columns[OBJECTS].reshape(-1, len(layout.objects), 7)[:, layout.objects.index(name)].astype(float)
        if is_present(np.array(first)) and np.ptp(poses, axis=0).any():
            centre = load_shape(replace(item, collision="hull")).inertial_to_object[:3]
            centres = poses[:, :3] + Rotation.from_quat(poses[:, 3:]).apply(centre.copy())
            distances = np.linalg.norm(centres - centres[0], axis=1)
            if WITHIN_M < distances.max() < FARTHEST_M:
                within = min(WITHIN_M, float(distances.max()) / 2)
                places = (tuple(centres[frame].tolist()) for frame in (distances.argmax(), -1))
                farthest, end = (Condition(object=item.name, near=place, within=within) for place in places)
                yield distances.max() / WITHIN_M, farthest, end


def _moved_joints(start: EpisodeStart, layout: FeatureLayout, columns: EpisodeColumns) -> Iterator[_Moved]:
    """A slider is left to the place of its object."""
    for joint in (own for item in start.scene.objects for own in item.joints if own.type != "slider"):
        degrees, within = np.degrees(columns[JOINTS][:, layout.joints.index(joint.name)]), math.degrees(WITHIN_RAD)
        if (turns := np.abs(degrees - degrees[0])).max() > 2 * within:
            values = degrees[[turns.argmax(), -1]].tolist()
            farthest, end = (Condition(joint=joint.name, at_least=own - within, at_most=own + within) for own in values)
            yield turns.max() / within, farthest, end
