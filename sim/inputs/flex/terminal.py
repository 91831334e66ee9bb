"""Calibrating a flex glove with no scene."""

import math

from sim.errors import InputError
from sim.frame import Calibrate
from sim.inputs.flex.source import FlexGlove
from sim.inputs.glove.terminal import CONNECT_S, Say
from sim.inputs.source import Listen, wait_until


def guide(glove: FlexGlove, listen: Listen, say: Say) -> None:
    """Lead the two poses, which the glove then stores."""
    if not wait_until(listen, CONNECT_S, lambda: glove.sensors):
        raise InputError(glove.fault())
    if glove.palm.tracker and not wait_until(listen, CONNECT_S, lambda: glove.palm.seen):
        raise InputError(glove.palm.tracker.problem())
    glove.apply(Calibrate())
    wait_until(listen, CONNECT_S, lambda: glove.poses)
    if not glove.poses:
        raise InputError(glove.fault())
    said = ""
    for _ in listen(math.inf):
        if not glove.poses:
            break
        if glove.poses.prompt != said:
            said = glove.poses.prompt
            say(f"{glove.setup.side} hand: {said}")
    if glove.refusal:
        raise InputError(glove.refusal)
