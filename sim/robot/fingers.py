"""Finding a robot's fingers from its kinematic tree and its shapes, with no use of their names."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sim.errors import InputError
from sim.hand.shape import DIGITS, Side

SHORTEST_FINGER = 0.45  # of the longest; a shorter branch is a part of a linkage
TIP_DEPTH_M = 0.002  # the tip is the middle of what lies this near to a finger's very end
LEAST_FLEXION_M = 0.003  # fingertips that move less than this do not show on which side the palm is
LEAST_FLEXION = 0.15  # radians from straight to mid-range; a joint with less bends as far either way
CENTRAL_M = 0.005  # a hand whose thumb is no farther than this to the left counts as a right hand
JAW_ANGLE = np.radians(60)  # a gripper's jaws point as a person's pinch does: this far below the palm

Poser = Callable[[float], np.ndarray]  # the links' poses, with the joints this share of the way to their mid-range


class Finger(NamedTuple):
    name: str  # the person's digit that it stands for
    links: tuple[int, ...]  # from the root outwards, with whatever is fixed to them
    tip_link: int  # the link of its last joint
    tip: np.ndarray  # the end of the finger, in that link's frame
    pad: np.ndarray  # the direction in which its pad faces, likewise


class Layout(NamedTuple):
    side: Side
    fingers: tuple[Finger, ...]  # the thumb first
    palm_link: int
    palm_to_base: np.ndarray  # a pose with a person's palm's axes (`sim.hand`), midway between the fingers' roots


def find_layout(tree: np.ndarray, corners: Sequence[np.ndarray], poser: Poser, named: Mapping[str, int]) -> Layout:
    """`corners` are those of each link's shapes. `named` gives a link at the end of each digit, or is empty."""
    straight, bent = poser(0.0), poser(1.0)
    paths = [_path(tree, link) for link in range(len(tree))]
    hosts = [next((own for own in reversed(path) if tree["joint"][own] >= 0), 0) for path in paths]
    carriers = {own for host in set(hosts) for own in paths[host][:-1]}
    ends = [hosts[link] for link in named.values()] or sorted(set(hosts) - carriers - {0})
    if len(set(ends) - {0}) < max(len(ends), 2):
        raise InputError("it has fewer than two fingers that move by themselves; give a robot hand or gripper")
    if any(end in paths[other] for end, other in itertools.permutations(ends, 2)):
        raise InputError("its settings name two links of one finger; give the last link of each finger")
    palm = [links[0] for links in zip(*(paths[end] for end in ends), strict=False) if len(set(links)) == 1][-1]
    roots = {end: next(own for own in paths[end] if own > palm and tree["joint"][own] >= 0) for end in ends}
    placed = [_turn(pose).apply(own) + pose[:3] for pose, own in zip(straight, corners, strict=True)]
    tips = {end: _tip(tree[end], straight[end], _points(placed, straight, hosts, [end])) for end in ends}
    lengths = {end: np.linalg.norm(tips[end] - straight[roots[end], :3]) for end in ends}
    middles = {
        end: _middle(_points(placed, straight, hosts, [own for own in paths[end] if own > palm])) for end in ends
    }
    if not named:
        ends = [end for end in ends if lengths[end] >= SHORTEST_FINGER * max(lengths.values())]
        if not 2 <= len(ends) <= len(DIGITS):
            raise InputError(f"it seems to have {len(ends)} fingers; name their last links in a file of settings")
        thumb = max(ends, key=lambda end: _remoteness(end, ends, tips, straight[:, :3], roots))
        ends = [thumb, *_across([end for end in ends if end != thumb], tips, middles[thumb])]
    in_link = {end: _turn(straight[end]).inv().apply(tips[end] - straight[end, :3]) for end in ends}
    fingertips = np.mean([tips[end] for end in ends[1:]], axis=0)
    ahead = direction_of(fingertips - np.mean([middles[end] for end in ends[1:]], axis=0))
    knuckles = fingertips + ahead * np.mean([(straight[roots[end], :3] - fingertips) @ ahead for end in ends[1:]])
    bent_tips = {end: _turn(bent[end]).apply(in_link[end]) + bent[end, :3] for end in ends}
    flexion = _square_to(np.mean([bent_tips[end] - tips[end] for end in ends[1:]], axis=0), ahead)
    if len(ends) == 2 or np.linalg.norm(flexion) < LEAST_FLEXION_M:
        flexion = _square_to(straight[roots[ends[0]], :3] - knuckles, ahead)
    if np.linalg.norm(flexion) < 1e-9 or np.linalg.norm(ahead) < 0.5:
        raise InputError("the direction of its fingers cannot be found; give each finger's last link a collision shape")
    back = -direction_of(flexion)
    axes = np.column_stack([ahead, np.cross(back, ahead), back])
    if len(ends) == 2:
        axes = axes @ Rotation.from_rotvec((0, -JAW_ANGLE, 0)).as_matrix()
    fingers = []
    for name, end in zip(named or DIGITS, ends, strict=False):
        others = {own for other in ends if other != end for own in paths[other]}
        first = next(own for own in paths[end] if own not in others)
        links = tuple(link for link, path in enumerate(paths) if first in path)
        opposite = np.mean([bent_tips[own] for own in (ends[1:] if end == ends[0] else ends[:1])], axis=0)
        closing = _turn(bent[end]).inv().apply(opposite - bent_tips[end])
        turned = (_turn(straight[tree["parent"][end]]).inv() * _turn(straight[end])).inv()
        turned *= _turn(bent[tree["parent"][end]]).inv() * _turn(bent[end])
        pad = _pad(tree[end], in_link[end], closing, turned.as_rotvec() @ tree["axis"][end])
        fingers.append(Finger(name, links, end, in_link[end], pad))
    side: Side = "right" if (middles[ends[0]] - knuckles) @ axes[:, 1] > -CENTRAL_M else "left"
    return Layout(side, tuple(fingers), palm, np.array([*knuckles, *Rotation.from_matrix(axes).as_quat()]))


def _path(tree: np.ndarray, link: int) -> list[int]:
    """The links from the root to this one."""
    path = [link]
    while path[-1]:
        path.append(int(tree["parent"][path[-1]]))
    return path[::-1]


def _points(placed: Sequence[np.ndarray], poses: np.ndarray, hosts: Sequence[int], links: Sequence[int]) -> np.ndarray:
    """The corners of some links and of whatever is fixed to them, or their origins if they have no shapes."""
    chosen = [link for link, host in enumerate(hosts) if host in links]
    points = np.concatenate([placed[link] for link in chosen])
    return points if len(points) else poses[chosen, :3]


def _middle(points: np.ndarray) -> np.ndarray:
    return np.asarray(points.min(axis=0) + points.max(axis=0)) / 2


def _tip(link: np.void, pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The end of a last link's shape that is far from its joint's axis."""
    reach = points @ direction_of(_square_to(_middle(points) - pose[:3], _turn(pose).apply(link["axis"].copy())))
    return _middle(points[reach > reach.max() - TIP_DEPTH_M])


def _remoteness(
    end: int, ends: Sequence[int], tips: Mapping[int, np.ndarray], places: np.ndarray, roots: Mapping[int, int]
) -> float:
    """A thumb starts and ends farther from its neighbour than any finger does."""
    gaps = [(tips[end] - tips[other], places[roots[end]] - places[roots[other]]) for other in ends if other != end]
    return float(np.linalg.norm(gaps, axis=2).min(axis=0).sum())


def _across(ends: list[int], tips: Mapping[int, np.ndarray], thumb: np.ndarray) -> list[int]:
    """The fingers in their row, starting beside the thumb."""
    pairs = itertools.combinations_with_replacement(ends, 2)
    outer = max(pairs, key=lambda pair: float(np.linalg.norm(tips[pair[0]] - tips[pair[1]])))
    across = tips[outer[1]] - tips[outer[0]]
    across = across * (-1 if (thumb - np.mean([tips[end] for end in ends], axis=0)) @ across > 0 else 1)
    return sorted(ends, key=lambda end: tips[end] @ across)


def _pad(link: np.void, tip: np.ndarray, closing: np.ndarray, mid_range: float) -> np.ndarray:
    """The way that the last joint moves the tip as it flexes: towards the middle of its range, else as it closes."""
    moves = link["axis"] if link["slides"] else np.cross(link["axis"], tip)
    if np.linalg.norm(moves) < LEAST_FLEXION_M:
        return direction_of(_square_to(closing, direction_of(tip)))
    return direction_of(moves) * np.copysign(1.0, mid_range if abs(mid_range) > LEAST_FLEXION else moves @ closing)


def _turn(pose: np.ndarray) -> Rotation:
    return Rotation.from_quat(pose[3:])


def direction_of(vector: np.ndarray) -> np.ndarray:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12))


def _square_to(vector: np.ndarray, direction: np.ndarray) -> np.ndarray:
    return np.asarray(vector - (vector @ direction) * direction)
