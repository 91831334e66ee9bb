"""One reading of one Shape Tape (Naik 2002, Table 1), and the mending that makes a raw one usable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.avatar.tape.dead_sensors import bridge, living
from sim.avatar.tape.vectors import crosses, lengths, nearest_rotations, rejected, units
from sim.errors import InputError

FEWEST_SENSORS = 3
LEADS = (0.0, 0.5, -0.5)  # a sensor's axes are those at the sensor, of the link before it, or of the link after it
SIMPLER_BY = 0.6  # a lead or a rotation is believed only where it leaves under this share of the misfit
PLAIN_MISFIT_RAD = 0.002  # below this, rounding in the file decides
SLACK_RADIUS_M = 0.3  # the flat of the thickest thigh curves more than this
SHORTEST_SLACK_M = 0.07
FEWEST_WOUND = 8  # sensors; with fewer, the whole tape is kept, to be refused for what it is
READINGS_COMPARED = 20


class TapeError(InputError):
    """The tape shows no limb. The message has the cause and the remedy; the caller knows the file."""


class Tape(NamedTuple):
    positions: np.ndarray  # (sensors, 3): R, in metres in the tape's frame
    axes: np.ndarray  # (sensors, 3, 3): each sensor's rows are U along the tape, N out of its face and B across it
    bridged: np.ndarray | None = None  # once mended, (sensors,): which were dead


class Alignment(NamedTuple):
    """What is constant in how a tape's axes relate to its positions and to the limb."""

    axes_to_positions: np.ndarray  # (3, 3), a rotation
    lead: float  # in links: how far along the tape the axes must be moved to lie at their sensors
    outward: float  # 1 where N points out of the limb, −1 where it points in

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arccos(np.clip((np.trace(self.axes_to_positions) - 1) / 2, -1, 1))))


def align(raw: Tape) -> Alignment:
    """Finds the rotation that lays each U along its link.

    On an even helix, a rotation about the limb looks just like a lead. Either mends it equally well, and a bend or an
    oval section tells them apart, so each lead is tried, with and without a rotation.
    """
    alive = _living(raw)
    linked = np.flatnonzero(alive[:-1] & alive[1:])
    links = units(raw.positions[linked + 1] - raw.positions[linked])
    before, after = raw.axes[linked], raw.axes[linked + 1]
    choices = []
    for lead in LEADS:
        along = units((0.5 - lead) * before[:, 0] + (0.5 + lead) * after[:, 0])
        for rotation, doubt in ((np.eye(3), 1.0), (_rotation_onto(links, along), 1 / SIMPLER_BY)):
            misfit = np.quantile(lengths(links - along @ rotation.T), 0.75) + PLAIN_MISFIT_RAD
            choices.append((misfit * doubt / (SIMPLER_BY**0.5 if lead else 1), rotation, lead))
    _, rotation, lead = min(choices, key=lambda choice: choice[0])
    spreading = np.vecdot(links, (after[:, 1] - before[:, 1]) @ rotation.T).sum()  # outward normals fan out
    return Alignment(rotation, lead, 1.0 if spreading >= 0 else -1.0)


def mend(raw: Tape, alignment: Alignment | None = None) -> Tape:
    """Bridges dead sensors, and turns the axes to agree with the positions, N outward. Live positions are kept.

    In a stream, find the `alignment` once and pass it with each reading.
    """
    rotation, lead, outward = alignment or align(raw)
    alive = _living(raw, rotation)
    axes = np.where(alive[:, None, None], raw.axes, np.eye(3)) @ rotation.T
    axes = _squared(axes[:, 0], outward * axes[:, 1])
    positions = raw.positions
    if not alive.all():
        positions, axes = bridge(positions, axes, alive, lead)
    if lead:
        ahead = axes if lead > 0 else axes[::-1]
        ahead = ahead + np.concatenate([ahead[1:], [ahead[-1] @ ahead[-2].T @ ahead[-1]]])
        halfway = nearest_rotations(ahead)
        axes = halfway if lead > 0 else halfway[::-1]
    return Tape(positions, axes, ~alive)


def _living(raw: Tape, axes_to_positions: np.ndarray | None = None) -> np.ndarray:
    count = len(raw.positions)
    if count < FEWEST_SENSORS:
        raise TapeError(f"the tape has only {count} of its points, too few to show a limb; give the whole reading")
    alive = living(raw.positions, raw.axes, axes_to_positions)
    if np.count_nonzero(alive[:-1] & alive[1:]) < max(FEWEST_SENSORS - 1, count // 4):
        raise TapeError(f"only {alive.sum()} of the tape's {count} sensors give usable readings; check its connection")
    return alive


def _rotation_onto(links: np.ndarray, along: np.ndarray) -> np.ndarray:
    """The least rotation among those that fit, with the links that do not fit weighted down."""
    weights = np.ones(len(links))
    for _ in range(4):
        rotation = nearest_rotations((links.T * weights) @ along + 1e-5 * weights.sum() * np.eye(3))
        misfits = lengths(links - along @ rotation.T)
        weights = 1 / (1 + (misfits / (3 * np.median(misfits) + PLAIN_MISFIT_RAD)) ** 2)
    return rotation


def _squared(along: np.ndarray, out: np.ndarray) -> np.ndarray:
    along = units(along)
    out = units(rejected(out, along))
    return np.stack([along, out, crosses(along, out)], axis=1)


def wound_span(tapes: Sequence[Tape]) -> slice:
    """Of mended readings of one tape, the sensors from where it begins to curl round the limb to where it stops.

    A tape is often longer than its limb needs, and what hangs loose at either end is no part of the limb.
    """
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
