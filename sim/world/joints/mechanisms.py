"""A scene's joints, as the arrays that the kernels use."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from sim.rig.poses import compose, pose
from sim.world.bodies import ANCHORED
from sim.world.joints.kinematics import place_links
from sim.world.joints.records import JOINT, LINK, MECHANISM, Linkage
from sim.world.joints.tree import Tree, grow_tree
from sim.world.meshes.shape import Shape
from sim.world.placement import from_degrees, start_pose
from sim.world.scene import Joint, SceneObject

DRAG_PER_S = 2.0  # for a joint with no stated damping
# A joint has at least the inertia that its friction would slow by this much, or the solver would not converge.
SHARPEST_M_S2, SHARPEST_RAD_S2 = 20.0, 500.0


class Mechanisms:
    """`bodies` must have each root, and each link that is joined to the world, at its place."""

    def __init__(self, items: Sequence[SceneObject], bodies: np.ndarray) -> None:
        tree, members = grow_tree(items), defaultdict(list)
        for body, first in tree.mechanism_of.items():
            members[first].append(body)
        self.mechanisms, self.links = np.zeros(len(members), MECHANISM), np.zeros(len(tree.mechanism_of), LINK)
        self.joints = np.zeros(sum(len(item.joints) for item in items), JOINT)
        self._rows: dict[str, int] = {}
        ends = np.zeros(3, int)
        for number, (mechanism, own) in enumerate(zip(self.mechanisms, members.values(), strict=True)):
            is_loose = not items[own[0]].joints
            size = self._fill(self.links[ends[0] :], sorted(own), items, tree, bodies)
            starts, ends = ends, ends + np.array([len(own), len(self._rows) - ends[1], size])
            mechanism["links"], mechanism["joints"], mechanism["coordinates"] = zip(starts, ends, strict=True)
            mechanism["is_loose"], mechanism["group"] = is_loose, number + 1 if is_loose else ANCHORED
        self.momenta = np.zeros(ends[2])
        self.arrays = self.mechanisms, self.links, self.joints, self.momenta
        self._bodies = {joint.name: body for body, item in enumerate(items) for joint in item.joints}
        self._rows = {name: self._rows[name] for name in self._bodies}

    def values(self) -> Mapping[str, float]:
        """In the scene's order."""
        values = self.joints["value"].tolist()
        return {name: values[row] for name, row in self._rows.items()}

    def continue_from(self, earlier: "Mechanisms", but: Collection[int] = ()) -> None:
        """Keep the state of the joints that there were, but for those that move these bodies."""
        for name, row in earlier._rows.items():
            for field in ("value", "speed", "notch", "at_stop") if self._bodies[name] not in but else ():
                self.joints[self._rows[name]][field] = earlier.joints[row][field]
        for link in earlier.links:
            for field in ("origin", "is_off", "contact") if link["body"] not in but else ():
                self.links[field][self.links["body"] == link["body"]] = link[field]

    def move_with(self, body: int, bodies: np.ndarray) -> None:
        """A body has been put somewhere else. Its links go with it, and so does its joint, if that is to the world."""
        self.links["origin"][(self.links["body"] == body) & (self.links["parent"] < 0)] = bodies["pose"][body]
        self.place(bodies)

    def place(self, bodies: np.ndarray) -> None:
        """Put each link where its joints have it, and mark its body."""
        for mechanism in self.mechanisms:
            links, joints = self.links[slice(*mechanism["links"])], self.joints[slice(*mechanism["joints"])]
            place_links(Linkage(links, joints, bodies, bool(mechanism["is_loose"]), 0))
            joined = ~links["is_off"]
            joined[0] &= not mechanism["is_loose"] or joined[1:].any()  # a bottle with no cap is an ordinary body
            bodies["group"][links["body"]] = mechanism["group"] * joined
            bodies["added_mass"][links["body"][~joined]] = 0
            links["contact"][~joined] = 0

    def _fill(
        self, links: np.ndarray, own: list[int], items: Sequence[SceneObject], tree: Tree, bodies: np.ndarray
    ) -> int:
        """Fill in one mechanism's links and joints. Returns how many coordinates it has."""
        size, first = 0 if items[own[0]].joints else 6, len(self._rows)
        for number, body in enumerate(own):
            item, link, parent = items[body], links[number], tree.parents[body]
            link["body"], link["parent"], link["parent_link"] = body, parent, own.index(parent) if parent in own else -1
            link["origin"] = origin_of(item) if item.parent else bodies[body]["pose"]
            link["joints"] = np.array([0, len(item.joints)]) + len(self._rows) - first
            for joint in item.joints:
                self._rows[joint.name] = len(self._rows)
                record = self.joints[self._rows[joint.name]]
                _describe(record, joint)
                record["link"], record["coordinate"], record["ratio"] = number, size, 1.0
                if joint.follows:
                    leader, unit = self.joints[self._rows[joint.follows]], _unit(joint)
                    ratio = joint.ratio * unit / (math.radians(1) if leader["turn"] else 1.0)
                    record["coordinate"], record["ratio"] = leader["coordinate"], ratio * leader["ratio"]
                    record["value"], record["drag"] = ratio * leader["value"] + joint.offset * unit, 0.0
                    record["lower"] = min(record["lower"], record["value"])
                    record["upper"] = max(record["upper"], record["value"])
                else:
                    size += 1
                record["at_stop"] = record["value"] in (record["lower"], record["upper"])
                record["notch"] = round(record["value"] / record["click"]) if record["click"] else 0
        return size


def start_poses(items: Sequence[SceneObject], shapes: Sequence[Shape]) -> np.ndarray:
    """Where each object is given, with its joints at their `zero`."""
    poses, numbers = np.zeros((len(items), 7)), {item.name: number for number, item in enumerate(items)}
    for number, (item, shape) in enumerate(zip(items, shapes, strict=True)):
        if item.parent:
            poses[number] = np.concatenate(compose(pose(poses[numbers[item.parent]]), pose(np.array(origin_of(item)))))
        else:
            poses[number] = start_pose(replace(item, fixed=True) if item.joints else item, shape)[0]
    return poses


def origin_of(item: SceneObject) -> tuple[float, ...]:
    """A link's pose in its parent's frame."""
    return *(*item.position, 0.0)[:3], *from_degrees(item.rotation)


def _unit(joint: Joint) -> float:
    return 1.0 if joint.type == "slider" else math.radians(1)


def _describe(record: np.void, joint: Joint) -> None:
    unit, is_slider = _unit(joint), joint.type == "slider"
    lower, upper = joint.limits or (-math.inf, math.inf)
    record["axis"], record["anchor"] = np.divide(joint.axis, math.hypot(*joint.axis)), joint.anchor
    record["turn"], record["advance"] = not is_slider, joint.pitch / math.tau if joint.type == "screw" else is_slider
    record["lower"], record["upper"], record["value"] = (
        lower * unit,
        upper * unit,
        min(max(joint.start, lower), upper) * unit,
    )
    record["zero"], record["rest"], record["click"] = joint.zero * unit, joint.rest * unit, joint.click * unit
    record["friction"], record["spring"], record["comes_off"] = joint.friction, joint.spring, joint.type == "screw"
    record["damping"], record["drag"] = joint.damping or 0.0, DRAG_PER_S * (joint.damping is None)
    least = joint.friction / (SHARPEST_M_S2 if is_slider else SHARPEST_RAD_S2)
    record["armature"] = max(joint.armature, least, 1e-9)
