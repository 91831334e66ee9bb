"""A scene in motion."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from msgspec.structs import replace

from sim.hand.capsules import CAPSULES_PER_HAND
from sim.hand.shape import SIDES, Side
from sim.rig.poses import pose, transform, untransform
from sim.rig.rotations import Quat
from sim.rig.vectors import Vec, vec
from sim.runtime.compiled import kernel
from sim.world.active_bodies import SLEEP_AFTER_S
from sim.world.bodies import BODY, OWNERS, WorldArrays, inertial_pose, set_shape, touched_pose
from sim.world.bullet import Bullet, pybullet
from sim.world.close_fits.stepper import CloseFits
from sim.world.colliders import hand_colliders, place_hand
from sim.world.contacts import CONTACT, NO_CONTACTS, find_contacts
from sim.world.fields import FieldStore
from sim.world.holding import PRESS, Hold
from sim.world.joints.in_bullet import hand_over_links, with_links
from sim.world.joints.mechanisms import Mechanisms
from sim.world.joints.step import drive_links, settle_links
from sim.world.joints.tree import grow_tree
from sim.world.limbs import LimbColliders
from sim.world.meshes.shape import Shape, load_shape
from sim.world.meshes.surface import probe
from sim.world.overlap import rise_to_clear
from sim.world.placement import SNAP_M, bounds, depth_in_table, start_pose
from sim.world.scene import Scene, SceneObject, with_distinct_names
from sim.world.step import DRIVE, after_step, before_step

CONTACT_BLOCK = 512  # several ticks' contacts share one allocation
# PyBullet keeps some 6 kB of each body that it ever had. After the first of these numbers it is renewed once everything
# rests, and after the second at once.
MANY_LEAKED, MOST_LEAKED = 500, 2000

ShapeLoader = Callable[[SceneObject], Shape]


class Body(NamedTuple):
    """What a body is. Its id is its place in `World.objects`, and in every array of bodies."""

    item: SceneObject
    shape_version: int = 0


class HandBodies(Protocol):
    """Hands that are themselves in PyBullet. With them the world pushes nothing and applies no hold."""

    is_always_stepped: bool  # also while no object is awake, as a robot that meets the table must be

    def wake(self, bodies: np.ndarray, near: np.ndarray) -> None:
        """Zero the `rest` of each body that they may touch in the coming step."""

    def step(self, bullet: Bullet, awake: dict[int, int]) -> None:
        """Advance PyBullet by one tick. `awake` gives its id for each body that is in it."""

    def leave(self) -> None:
        """Come out of PyBullet until the next `step`."""


class World:
    """Bodies, the hands' colliders and their contacts. Only bodies that are awake are in PyBullet at all."""

    bodies: np.ndarray  # a `BODY` record for each object
    poses: np.ndarray  # replaced, never changed, so a frame may keep it
    joint_values: Mapping[str, float]  # likewise
    near: np.ndarray  # contacts, and gaps of up to `NEAR_M`
    distances: np.ndarray
    arrays: WorldArrays
    mechanisms: Mechanisms

    def __init__(self, scene: Scene, dt: float, shapes: ShapeLoader = load_shape) -> None:
        self.dt, self.table, self._load_shape = dt, scene.table, shapes
        self.objects = tuple(Body(item) for item in scene.objects)
        self.shapes = [shapes(item) for item in scene.objects]
        self.colliders, self.palms = hand_colliders(), np.zeros((OWNERS, 7))
        self.limbs: LimbColliders | None = None
        # What a grasp rule may write at each tick:
        self.holds_are_attached = True  # a held body goes wherever its hand does; if not, only as far as `presses` can
        self.presses = np.zeros(len(self.colliders), PRESS)
        self.closing_round = np.full(OWNERS, -1)  # the body that each hand is closing round, and so hardly pushes
        self._room = np.empty(len(self.colliders), CONTACT)  # for the next contacts, since a frame keeps the last
        self._hands: HandBodies | None = None
        self._unsettled = False  # a body that is not in PyBullet may have to wake
        self._coasted = -1  # the body that has moved on without PyBullet
        self._unprepared: set[int] = set()
        self._fields = FieldStore(shape.distances for shape in self.shapes)
        self._start()

    def reset(self) -> None:
        """Put every object back where it started."""
        self.embody(self._hands)
        self._bullet.close()
        if self.limbs:
            self.limbs.near = NO_CONTACTS
        self._start()

    def add(self, item: SceneObject) -> None:
        item = with_distinct_names([*(body.item for body in self.objects), item])[-1]
        self.shapes.append(self._load_shape(item))
        self.objects += (Body(item),)
        self.bodies = np.concatenate([self.bodies, np.zeros(1, BODY)], dtype=BODY)
        self._take_shapes([len(self.objects) - 1])
        self._place(len(self.objects) - 1)
        if item.joints:
            self._join(self.mechanisms)
        self._note_poses()

    def reshape(self, body: int, item: SceneObject) -> None:
        """Give a body another shape in the same frame, where it now is."""
        self.shapes[body] = self._load_shape(item)
        version = self.objects[body].shape_version + 1
        self.objects = (*self.objects[:body], Body(item, version), *self.objects[body + 1 :])
        self._take_out(body)
        self._take_shapes([body])

    def restart(self, moved: Sequence[int], item: SceneObject) -> None:
        """Give the first body of an assembly a new start, and put it there with its links at their start values."""
        self.reshape(moved[0], item)
        for number in moved:
            self._take_out(number)
            self.bodies[number] = np.zeros((), BODY)
            self._take_shapes([number])
            self._place(number)
        self._join(self.mechanisms, moved)

    def embody(self, hands: HandBodies | None) -> None:
        """Choose the hands' bodies. These meet an object's convex shapes, so for them a hull will not do."""
        if self._hands:
            self._hands.leave()
        self._hands, self.holds_are_attached, self.presses["limit"], self.closing_round[:] = hands, True, 0, -1
        for body in list(self._awake):  # what it meets in PyBullet depends on the hands
            self._take_out(body)
        for body, (item, _) in enumerate(self.objects if hands else ()):
            if item.collision == "hull":
                self.reshape(body, replace(item, collision="parts"))

    def adopt(self, body: int, shape: Shape) -> None:
        """Give a soft body a shape of its own, or that shape with new convex parts."""
        self._bullet.retire(self.shapes[body])
        self._unprepared.add(body)
        same_field, self.shapes[body] = shape.distances is self.shapes[body].distances, shape
        self._take_out(body)
        if not same_field:
            self._take_shapes([body])

    def update_field(self, body: int, cells: tuple[slice, ...]) -> None:
        """Take in a change to these cells of a soft body's own field."""
        own, first = self.shapes[body].distances, self.bodies[body]["surface"]["first"]
        self.distances[first : first + own.size].reshape(own.shape)[cells] = own[cells]

    def put(self, index: int, object_to_world: np.ndarray) -> None:
        """Set a body down somewhere else, where it stays until it is woken."""
        self._take_out(index)
        body = self.bodies[index]
        body["pose"] = object_to_world
        body["centre"] = transform(pose(object_to_world), vec(body["inertial_to_object"]))
        body["velocity"], body["spin"], body["rest"] = 0, 0, SLEEP_AFTER_S
        self.mechanisms.move_with(index, self.bodies)
        self._note_poses()

    def wake(self, body: int) -> None:
        self.bodies[body]["rest"], self._unsettled = 0.0, True

    def move_hand(self, side: Side, joints: np.ndarray | None) -> None:
        """Put a hand's colliders at its joints, or take them away."""
        owner = SIDES.index(side)
        if joints is None:
            self.colliders["radius"][owner * CAPSULES_PER_HAND : (owner + 1) * CAPSULES_PER_HAND] = 0
        else:
            place_hand(self.colliders, self.palms, owner, joints, self.dt)

    def touch(self) -> None:
        while (
            count := find_contacts(self.colliders, self.palms, self.bodies, self.distances, self.near, self._room)
        ) < 0:
            self._room = np.empty(2 * len(self._room) + CONTACT_BLOCK, CONTACT)
        if count:
            self.near, self._room = self._room[:count], self._room[count:]
        else:
            self.near = NO_CONTACTS
        if self.limbs:
            self.limbs.touch(self.palms, self.bodies, self.distances)

    def contains(self, body: int, side: Side, point: Vec) -> bool:
        """Whether a point of the world is inside a body, as that hand finds it."""
        return _contains(self.bodies, self.distances, self.palms, body, SIDES.index(side), point)

    def step(self, holds: Sequence[Hold]) -> None:
        """Apply the hands and advance one tick."""
        near, hands, limbs = self.near, self._hands, self.limbs if self.limbs and len(self.limbs.near) else None
        always = hands is not None and hands.is_always_stepped
        if not (self._awake or self._unsettled or holds or len(near) or limbs or always):
            return
        if hands:
            hands.wake(self.bodies, near)
            holds, near = (), NO_CONTACTS
        elif self._bullet.leaked > MOST_LEAKED:
            self._renew_bullet()
        if holds or self.holds:
            self._take(holds)
        arrays, near = limbs.joined(self.arrays, near) if limbs else (self.arrays, near)
        are_attached, has_joints = self.holds_are_attached, bool(self.joint_values)
        driven, changes, substeps = before_step(arrays, near, are_attached, not has_joints, self._drives)
        if has_joints:
            drive_links(*self.mechanisms.arrays, arrays, near, are_attached)
            changes = changes or bool((self.bodies["wanted"] != self.bodies["awake"]).any())
        if limbs and not hands:  # the forces were written to a copy
            self.near[:] = near[: len(self.near)]
        if changes:
            self._wake_and_sleep()
        if not self._awake:
            if hands and (not always or self._bullet.leaked > MANY_LEAKED):
                hands.leave()
            if self._bullet.leaked > MANY_LEAKED:
                self._renew_bullet()
            if not always:
                return
        if substeps:
            self._step_bullet(driven, substeps)
        else:
            (self._coasted,) = self._awake
        self._note_poses()

    def prepare(self) -> None:
        """With time to spare, do one piece of the work that waking a body would need. It changes no result."""
        while self._unprepared:
            if self._bullet.prepare(self.shapes[self._unprepared.pop()]):
                return

    def close(self) -> None:
        self._bullet.close()

    def _start(self) -> None:
        self._bullet = Bullet(self.table, self.dt)
        self._awake: dict[int, int] = {}  # body → PyBullet's id
        self._crowd = 0  # the most bodies that have been awake since everything last slept
        self.bodies = np.zeros(len(self.objects), BODY)
        self.near = NO_CONTACTS
        self.holds: Sequence[Hold] = ()
        self._take_shapes(range(len(self.objects)))
        for body in range(len(self.objects)):
            self._place(body)
        self._join()

    def _take_shapes(self, bodies: Iterable[int]) -> None:
        for body in bodies:
            self._unprepared.add(body)
            shape = self.shapes[body]
            set_shape(self.bodies[body], self.objects[body].item, shape, self._fields.first_of(shape.distances))
        self.distances, table = self._fields.distances, np.array([*np.divide(self.table.size, 2), self.table.height])
        hands = self.colliders, self.palms, self.presses, self.closing_round
        self.arrays = WorldArrays(self.bodies, self.distances, table, *hands, self.dt)
        self._held_by, self._grips, self._poses = (self.bodies[field] for field in ("held_by", "grip", "pose"))
        self._drives = np.empty(len(self.bodies), DRIVE)
        self._fixed = [
            (own.item, shape) for own, shape in zip(self.objects, self.shapes, strict=True) if own.item.fixed
        ]
        self._choose_fits()

    def _choose_fits(self) -> None:
        items = [body.item for body in self.objects]
        left_to_bullet = {*grow_tree(items).mechanism_of, *(body for body, item in enumerate(items) if item.softness)}
        self._fits = CloseFits(self.bodies, self.shapes, self.distances, self.table, left_to_bullet)

    def _note_poses(self) -> None:
        self.poses = self._poses.copy()

    def _step_bullet(self, driven: int, substeps: int) -> None:
        bodies, bullet, awake = self.bodies, self._bullet, self._awake
        if self._coasted in awake:
            bullet.put(awake[self._coasted], inertial_pose(bodies[self._coasted]))
        self._coasted = -1
        for body, mass, *motion in map(self._drives.item, range(driven)):
            bullet.drive(awake[body], self.shapes[body], mass, motion[:3], motion[3:])
        if self.joint_values:
            hand_over_links(bullet, awake, bodies, self.shapes)
        if self._hands:
            self._hands.step(bullet, awake)
        else:
            self._fits.step(bullet, awake, bodies, substeps, self.dt)
        self._crowd = max(self._crowd, len(awake))
        for body, handle in awake.items():
            centre, axes = pybullet.getBasePositionAndOrientation(handle, bullet.client)
            velocity, spin = pybullet.getBaseVelocity(handle, bullet.client)
            if after_step(bodies, body, centre, axes, velocity, spin, self._crowd, self.dt):
                self._lift_out_of_table(body, centre, axes, velocity, spin)
        if self.joint_values:
            if settle_links(*self.mechanisms.arrays, bodies, self.dt):
                groups = bodies["group"].copy()
                self.mechanisms.place(bodies)
                for body in np.flatnonzero(groups != bodies["group"]).tolist():
                    self._take_out(body)
            self.joint_values = self.mechanisms.values()

    def _lift_out_of_table(self, index: int, centre: Vec, axes: Quat, velocity: Vec, spin: Vec) -> None:
        """A crowd has too few substeps to stop every corner at the table. The next step stops the one that sank."""
        body, (x, y, z), handle = self.bodies[index], centre, self._awake[index]
        radius = body["radius"]
        if self.objects[index].item.softness or not self.table.is_under(abs(x) + radius, abs(y) + radius):
            return
        if sunk := depth_in_table(self.shapes[index], body["pose"]):
            body["pose"][2] += sunk
            body["centre"][2] += sunk
            self._bullet.put(handle, ((x, y, z + sunk), axes))
            pybullet.resetBaseVelocity(handle, velocity, spin, self._bullet.client)

    def _join(self, earlier: Mechanisms | None = None, but: Collection[int] = ()) -> None:
        self.mechanisms = Mechanisms([body.item for body in self.objects], self.bodies)
        if earlier:
            self.mechanisms.continue_from(earlier, but)
        self.mechanisms.place(self.bodies)
        self.joint_values = self.mechanisms.values()
        self._note_poses()
        if self.joint_values:  # load the compiled loops now, not in the tick in which a link is first touched
            none = self.mechanisms.mechanisms[:0], *self.mechanisms.arrays[1:]
            drive_links(*none, self.arrays, self.near, True)
            settle_links(*none, self.bodies, self.dt)

    def _take(self, holds: Sequence[Hold]) -> None:
        self.holds = holds
        self._held_by.fill(False)
        for hold in holds:
            place = hold.body, SIDES.index(hold.side)
            self._held_by[place], self._grips[place] = True, hold.object_to_palm

    def _take_out(self, body: int) -> None:
        """Remove a body from PyBullet. The next step puts it back as it then is, if it is still wanted."""
        if body in self._awake:
            self._bullet.remove(self._awake.pop(body))
            self.bodies[body]["awake"], self._unsettled = False, True

    def _renew_bullet(self) -> None:
        """Free what PyBullet has leaked. Bodies that are awake go on as they were, but find their contacts anew."""
        for body in list(self._awake):
            self._take_out(body)
        self._bullet.close()
        self._bullet, self._unprepared = Bullet(self.table, self.dt), set(range(len(self.objects)))

    def _wake_and_sleep(self) -> None:
        self._unsettled = False
        for index in np.flatnonzero(self.bodies["wanted"] != self.bodies["awake"]).tolist():
            body = self.bodies[index]
            body["awake"] = body["wanted"]
            if body["awake"]:
                groups = with_links(None if self._hands else self._fits.collision_filter(index), body)
                self._awake[index] = handle = self._bullet.add(
                    self.objects[index].item, self.shapes[index], inertial_pose(body), groups
                )
                pybullet.resetBaseVelocity(
                    handle, body["velocity"].tolist(), body["spin"].tolist(), self._bullet.client
                )
            else:
                self._bullet.remove(self._awake.pop(index))
                body["velocity"] = body["spin"] = body["last_change"] = 0
        self._crowd *= bool(self._awake)

    def _place(self, index: int) -> None:
        """An object that is stable on the table starts asleep. Any other falls into place."""
        item = self.objects[index].item
        body, (place, resting) = self.bodies[index], start_pose(item, self.shapes[index], self._fixed)
        if item.joints:  # `_join` puts it on its parent
            body["pose"] = start_pose(replace(item, fixed=True), self.shapes[index])[0]
            body["centre"], body["rest"], body["blocked"] = np.inf, SLEEP_AFTER_S * item.asleep, True
            self._unsettled |= not item.asleep
            return
        centre = np.array(transform(pose(place), vec(body["inertial_to_object"])))
        if len(item.position) == 2 and self.table.is_under(*place[:2]) and not self.table.is_under(*centre[:2]):
            place[:2], centre[:2] = 2 * place[:2] - centre[:2], item.position  # a mesh far from its own origin
        body["pose"], body["centre"] = place, centre
        if not item.fixed and (rise := rise_to_clear(self.bodies, self.distances, index)):
            body["pose"][2] += rise
            body["centre"][2] += rise
            resting = False
        resting = resting and (self.table.is_under(*centre[:2]) or bounds(self.shapes[index], place)[0, 2] > SNAP_M)
        body["rest"], body["blocked"] = SLEEP_AFTER_S * resting, resting
        self._unsettled |= not resting


@kernel
def _contains(bodies: np.ndarray, distances: np.ndarray, palms: np.ndarray, index: int, owner: int, point: Vec) -> bool:
    body = bodies[index]
    return probe(body.surface, distances, untransform(touched_pose(body, owner, palms), point))[0] <= 0
