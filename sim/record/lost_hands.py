"""Finding the ticks at which a recorded hand was lost.

A session knows that a hand is lost only `GAP_S` after its last sample, and glovesim 0.2 did not mark it at all. A
reader can look ahead, so it marks the whole gap, in a file of any age.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from sim.frame import LIMBS, HandSample, LimbName, TapeSample
from sim.hand.parts import ALL_PARTS
from sim.hand.shape import SIDES, Side
from sim.record.robots import recorded_robot

if TYPE_CHECKING:
    from sim.record.block import Block

GAP_S = 0.1  # longer than any source takes between samples
_PALM = 1  # its bit in `inferred`


def is_lost(inferred: np.ndarray) -> np.ndarray:
    """Given hands' `inferred` bits: whether nothing of each was measured."""
    return np.asarray(inferred & ALL_PARTS == ALL_PARTS)


def mark_lost_hands(blocks: Iterable["Block"], tick_hz: int) -> Iterator["Block"]:
    """The same blocks, with every bit of `inferred` set while a hand is lost.

    That is while it stays in place with no samples, while it glides back to them, and while its tracker is hidden.
    A tape's gaps are marked likewise, in `silent_limbs`. A robot that follows no hand is never lost.
    """
    gap, stop = round(GAP_S * tick_hz), -1
    waiting: deque[Block] = deque()  # a gap that is not yet known may have begun in these
    newest: dict[Side, HandSample] = {}
    heard: dict[Side | LimbName, int] = {}
    was_tracked = np.zeros(len(SIDES), bool)  # a glove that has no tracker still measures its fingers

    def mark_any_gap(name: Side | LimbName, until: int) -> None:
        for block in waiting if until - heard[name] > gap else ():
            rows = slice(max(heard[name] + 1 - block.tick, 0), max(until - block.tick, 0))
            if name in SIDES:
                block.inferred[rows, SIDES.index(name)] |= ALL_PARTS
            else:
                block.silent_limbs[rows, LIMBS.index(name)] = True

    for block in blocks:
        if block.tick != stop:  # at the start, or after a damaged moment
            newest, heard = {}, dict.fromkeys((*SIDES, *LIMBS), block.tick - 1)
        waiting.append(block)
        stop = block.tick + block.count
        tracked = block.inferred & _PALM == 0
        so_far = np.logical_or.accumulate(tracked) | was_tracked
        block.inferred[so_far & ~tracked] |= ALL_PARTS
        was_tracked = so_far[-1]
        for row, (samples, hands) in enumerate(zip(block.samples, block.hands, strict=True)):
            for sample in samples:
                if type(sample) is HandSample:
                    mark_any_gap(sample.side, block.tick + row)
                    newest[sample.side], heard[sample.side] = sample, block.tick + row
                elif type(sample) is TapeSample:
                    mark_any_gap(sample.limb, block.tick + row)
                    heard[sample.limb] = block.tick + row
            for hand in hands:
                sample = newest.get(hand.side, hand)
                if hand is not sample and not np.array_equal(hand.joints, sample.joints):
                    block.inferred[row, SIDES.index(hand.side)] |= ALL_PARTS
        for name in heard:
            mark_any_gap(name, stop)
        while waiting and waiting[0].tick + waiting[0].count + gap <= stop:
            yield _with_robot_found(waiting.popleft())
    yield from map(_with_robot_found, waiting)


def _with_robot_found(block: "Block") -> "Block":
    for row, robot in enumerate(block.robots):
        if robot and (side := recorded_robot(robot.file).side) not in [hand.side for hand in block.hands[row]]:
            block.inferred[row, SIDES.index(side)] = 0
    return block
