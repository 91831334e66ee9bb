"""All that is needed to begin an episode."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from sim.grasp.rule import DEFAULT_RULE
from sim.hand.shape import Side
from sim.tasks.task import Task
from sim.world.scene import Scene

Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
Pose = Annotated[tuple[Number, ...], Meta(min_length=7, max_length=7)]
BoneLengths = Annotated[tuple[Annotated[float, Meta(ge=-1, le=1)], ...], Meta(min_length=15, max_length=15)]


class HandSize(Struct, frozen=True):
    """The arrays of a `HandShape`, flattened."""

    side: Side
    roots: BoneLengths
    lengths: BoneLengths


class EpisodeStart(Struct, frozen=True):
    scene: Scene  # its joints start as the episode does, and its cameras are those that are observed
    hands: Annotated[tuple[HandSize, ...], Meta(max_length=2)]  # none for a robot
    action: tuple[Number, ...]  # where the hand is
    main_object: int  # the body whose pose is the `environment_state`
    object_names: tuple[str, ...]  # each body's, in `observation.objects`
    poses: tuple[Pose, ...] = ()  # each body's, if they are not the scene's
    grasp: str = DEFAULT_RULE
    head: Pose | None = None
    goal: Task | None = None  # what the exported episode did to the objects

    def __post_init__(self) -> None:
        if any(abs(math.hypot(*pose[3:]) - 1) > 0.1 for pose in (*self.poses, self.head) if pose):
            raise ValueError("a quaternion is not of length 1")
