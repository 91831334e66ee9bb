"""A block's limbs. Their tapes and fits are among its samples, so only those from before the block are added."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from sim.frame import LIMBS, Frame, LimbFit, TapeSample, WornLimb


def limb_columns(frames: Sequence[Frame]) -> dict[str, Sequence[Any]]:
    """Nothing, for a block with no limbs. Poses and axes go limb by limb, so that like rows follow each other."""
    first = {limb.fit.limb: limb for frame in reversed(frames) for limb in frame.limbs}
    if not first:
        return {}
    worn = sorted((limb for frame in frames for limb in frame.limbs), key=lambda limb: LIMBS.index(limb.fit.limb))
    return {
        "first_limbs": list(first.values()),
        "limbs": [[LIMBS.index(limb.fit.limb) for limb in frame.limbs] for frame in frames],
        "limb_poses": [limb.tape_to_world.astype("f4") for limb in worn],
        "limb_axes": [limb.axis.astype("f4") for limb in worn],
    }


def worn_limbs(column: Callable[[str], list[Any]], samples: Sequence[Sequence[Any]]) -> list[list[WornLimb]]:
    """Each tick's limbs again."""
    first: list[WornLimb] = column("first_limbs")
    fits, sensors = {own.fit.limb: own.fit for own in first}, {own.fit.limb: own.sensors for own in first}
    poses, axes, present, ticks = column("limb_poses"), column("limb_axes"), column("limbs"), []
    order = sorted(number for numbers in present for number in numbers)
    rows = {number: itertools.count(order.index(number)) for number in set(order)}
    for numbers, arrived in zip(present, samples, strict=True):
        for sample in arrived:
            if type(sample) is TapeSample:
                sensors[sample.limb] = sample.sensors
            elif type(sample) is LimbFit:
                fits[sample.limb] = sample
        ticks.append(worn := list[WornLimb]())
        for number in numbers:
            name, row = LIMBS[number], next(rows[number])
            worn.append(WornLimb(fits[name], sensors[name], poses[row].astype(float), axes[row].astype(float)))
    return ticks
