"""A tape is often longer than its limb needs. What hangs loose at either end is no part of the limb."""

from collections.abc import Sequence

import numpy as np

from sim.avatar.tape import Tape
from sim.avatar.tape.vectors import lengths

SLACK_RADIUS_M = 0.3  # the flat of the thickest thigh curves more than this
SHORTEST_SLACK_M = 0.07
FEWEST_WOUND = 8  # sensors; with fewer, the whole tape is kept, to be refused for what it is
READINGS_COMPARED = 20


def wound_span(tapes: Sequence[Tape]) -> slice:
    """Of mended readings of one tape, the sensors from where it begins to curl round the limb to where it stops."""
    some = tapes[:: len(tapes) // READINGS_COMPARED + 1]
    links = np.diff([tape.positions for tape in some], axis=1)
    fanning = np.diff([tape.axes[:, 1] for tape in some], axis=1)
    curvatures = np.median(np.vecdot(links, fanning) / (np.vecdot(links, links) + 1e-12), axis=0)
    slack = lengths(links[0]) * np.clip(1 - SLACK_RADIUS_M * curvatures, -2, 1)
    first, end = _loose_links(slack), len(slack) + 1 - _loose_links(slack[::-1])
    return slice(first, end) if end - first >= FEWEST_WOUND else slice(None)


def _loose_links(slack: np.ndarray) -> int:
    """`slack` is a straight link's length, and negative for a curled one."""
    totals = np.cumsum(slack)
    return int(totals.argmax()) + 1 if totals.max() > SHORTEST_SLACK_M else 0


def part(tape: Tape, span: slice) -> Tape:
    return Tape(tape.positions[span], tape.axes[span], None if tape.bridged is None else tape.bridged[span])
