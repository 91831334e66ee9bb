"""A robot's contacts in PyBullet, in the form of a person's, so that tasks, haptics and exports need no other."""

from collections.abc import Mapping

import numpy as np

from sim.hand.capsules import CAPSULES_PER_HAND, PARTS
from sim.hand.shape import DIGITS, SIDES
from sim.rig.poses import pose, untransform
from sim.rig.rotations import unrotate
from sim.rig.vectors import Vec
from sim.robot.body import RobotBody
from sim.robot.model import Robot
from sim.world.bullet import pybullet
from sim.world.contacts import CONTACT, NO_CONTACTS

BONES_PER_DIGIT = 3


def parts_of_links(robot: Robot) -> np.ndarray:
    """For each link, the part of a person's hand that it stands for (`sim.hand.parts`).

    A finger's last joint moves its last bone, the joint before that its middle bone, and any earlier joint its first.
    """
    joints_above = np.zeros(len(robot.links), int)
    for number, link in enumerate(robot.tree[1:], 1):
        joints_above[number] = joints_above[link["parent"]] + (link["joint"] >= 0)
    parts = np.zeros(len(robot.links), int)
    for finger in robot.fingers:
        links, tip = list(finger.links), BONES_PER_DIGIT * (DIGITS.index(finger.name) + 1)
        parts[links] = tip - np.clip(joints_above[finger.tip_link] - joints_above[links], 0, BONES_PER_DIGIT - 1)
    return parts


class ContactReader:
    def __init__(self, robot: Robot) -> None:
        self._fingers, self._finger_of_link = len(robot.fingers), robot.finger_of_link.tolist()
        self._owner, self._parts = SIDES.index(robot.side), parts_of_links(robot).tolist()
        self._colliders = [self._owner * CAPSULES_PER_HAND + PARTS.tolist().index(part) for part in self._parts]

    def read(self, body: RobotBody, awake: Mapping[int, int], poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last step's `CONTACT` records, and the force of each finger. `poses` are the objects' before that step.

        A part has one record for each object: at its hardest or else nearest point, with the sum of its forces.
        """
        objects, forces = {handle: index for index, handle in awake.items()}, np.zeros((self._fingers, 3))
        found: dict[tuple[int, int], tuple[int, Vec, Vec, float, np.ndarray]] = {}
        points = pybullet.getContactPoints(body.handle, physicsClientId=body.client)
        for _, _, other, own, _, _, point, normal, gap, *loads in sorted(points, key=lambda own: (-own[9], own[8])):
            link, force = body.links[own], np.zeros(3)
            if loads[0] > 0:  # along the normal, then along two tangents, each followed by its direction
                force, gap = -np.dot((loads[0], loads[1], loads[3]), (normal, loads[2], loads[4])), min(gap, 0.0)
                if self._finger_of_link[link] >= 0:
                    forces[self._finger_of_link[link]] += force
            if other in objects:
                key = objects[other], self._colliders[link]
                found.setdefault(key, (self._parts[link], point, normal, -gap, np.zeros(3)))[-1][:] += force
        records = []
        for (index, collider), (part, point, normal, depth, force) in sorted(found.items()):
            place, (x, y, z) = pose(poses[index].tolist()), force.tolist()
            in_object = untransform(place, point), unrotate(place[1], normal)
            where = index, self._owner, part, collider, depth, 0.5, point, normal, *in_object
            records.append((*where, (x, y, z), unrotate(place[1], (x, y, z))))
        return np.array(records, CONTACT) if records else NO_CONTACTS, forces
