"""Stepping PyBullet with the impulses of exact contacts."""

import functools
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sim.rig.rotations import IDENTITY
from sim.rig.vectors import ZERO
from sim.world.active_bodies import substeps_for
from sim.world.bullet import ANCHORED_LINKS, ANY_SHAPE, CONCAVE, CONVEX, SLAB_M, SLABS, THIN_SHAPE, Bullet, pybullet
from sim.world.close_fits.candidates import workspace
from sim.world.close_fits.manifolds import MANIFOLD
from sim.world.close_fits.mesh_store import store_meshes
from sim.world.close_fits.motions import CLOSE, LEFT_TO_BULLET, MOTION, ROUGH, TABLE, THIN, TUMBLING
from sim.world.close_fits.push_apart import find_pairs, follow, push_apart
from sim.world.meshes.collision_mesh import CollisionMesh, box_mesh
from sim.world.meshes.shape import Shape
from sim.world.scene import Table

FIRST_ROOM = 32  # for manifolds; it grows as needed
PILE = 8  # bodies that are awake
TUMBLING_M_S, SETTLING_M_S = 0.4, 0.05
# For each fit, its group in PyBullet and the groups that it meets there. Every other pair is exact.
_FILTERS = {
    CLOSE: (CONVEX, ANY_SHAPE | SLABS | CONVEX),
    ROUGH: (CONCAVE, ANY_SHAPE | SLABS),
    THIN: (THIN_SHAPE, ANY_SHAPE),
    LEFT_TO_BULLET: (ANY_SHAPE, ANY_SHAPE | SLABS | CONVEX | CONCAVE | THIN_SHAPE),
}


class CloseFits:
    """For one set of bodies and shapes. It keeps only contacts, so a new one may take over at any tick."""

    def __init__(
        self,
        bodies: np.ndarray,
        shapes: Sequence[Shape],
        distances: np.ndarray,
        table: Table,
        left_to_bullet: Collection[int],
    ) -> None:
        """`left_to_bullet` are the bodies whose shapes change, or that are jointed."""
        fits = [
            LEFT_TO_BULLET if body in left_to_bullet else THIN if shape.is_thin else CLOSE if shape.is_convex else ROUGH
            for body, shape in enumerate(shapes)
        ]
        self._count = 0  # of the manifolds that are in use
        self._fits, self._tumbling = fits, set[int]()
        self._is_needed = THIN in fits or (ROUGH in fits and len(fits) - fits.count(LEFT_TO_BULLET) > 1)
        if not self._is_needed:
            return
        self._motions = motions = np.zeros(len(bodies) + 2, MOTION)
        meshes = [shape.collision_mesh for shape in shapes]
        store, motions["mesh"] = store_meshes([*meshes, *[_slab(table.size)] * 2])
        for name in ("inertial_to_object", "moments", "friction", "surface"):
            motions[name][:TABLE] = bodies[name]
        for motion, mesh, fit in zip(motions, meshes, fits, strict=False):
            motion["radius"] = np.linalg.norm(mesh.hull - motion["inertial_to_object"][:3], axis=1).max()
            motion["fit"] = fit
        motions["pose"][TABLE:, 6], motions["friction"][TABLE:] = 1.0, table.friction
        self._table = np.array([table.size[0] / 2, table.size[1] / 2, table.height, SLAB_M])
        self._space = workspace(store, distances)
        self._make_room(FIRST_ROOM)
        # Load the compiled loops now, not in the tick in which two bodies first meet.
        push_apart(motions, self._manifolds[:0], self._table, self._space, 1.0)
        follow(motions, 0, ZERO, IDENTITY, ZERO, ZERO)

    def collision_filter(self, body: int) -> tuple[int, int]:
        own, met = _FILTERS[LEFT_TO_BULLET if body in self._tumbling else self._fits[body]]
        return own, met | ANCHORED_LINKS

    def step(self, bullet: Bullet, awake: Mapping[int, int], bodies: np.ndarray, substeps: int, dt: float) -> None:
        """Advance PyBullet by one tick, in at least this many substeps. `awake` gives its id for each body in it."""
        if not self._is_needed:
            return bullet.step(substeps)
        if len(awake) > PILE or self._tumbling:
            self._choose_tumbling(bullet, awake, bodies)
        closing = self._find_pairs(bodies, dt)
        if not self._count:
            return bullet.step(substeps)
        motions, pairs, client = self._motions, self._manifolds[: self._count], bullet.client
        moving = np.flatnonzero(motions["inverse_mass"]).tolist()
        substeps = max(substeps, substeps_for(closing, len(moving)))
        self._space.search["edges"] = 0
        for number in range(substeps):
            for body in moving if number else ():
                place = pybullet.getBasePositionAndOrientation(awake[body], client)
                follow(motions, body, *place, *pybullet.getBaseVelocity(awake[body], client))
            push_apart(motions, pairs, self._table, self._space, dt / substeps)
            velocities, spins = motions["velocity"][moving].tolist(), motions["spin"][moving].tolist()
            for body, velocity, spin in zip(moving, velocities, spins, strict=True):
                pybullet.resetBaseVelocity(awake[body], velocity, spin, client)
            bullet.step(1, 1 / substeps)

    def _choose_tumbling(self, bullet: Bullet, awake: Mapping[int, int], bodies: np.ndarray) -> None:
        """Exact contacts for a whole tumbling pile would not fit in a tick, so there a body has them once it slows."""
        speeds = np.linalg.norm(bodies["velocity"], axis=1) * (bodies["holding_for"] == 0)
        fast = np.flatnonzero(speeds > TUMBLING_M_S).tolist() if len(awake) > PILE else []
        tumbling = {body for body in self._tumbling if speeds[body] > SETTLING_M_S}
        tumbling |= {body for body in fast if self._fits[body] not in (THIN, LEFT_TO_BULLET)}
        changed, self._tumbling = tumbling ^ self._tumbling, tumbling
        for body in sorted(changed):
            self._motions["fit"][body] = TUMBLING if body in tumbling else self._fits[body]
            if body in awake:
                pybullet.setCollisionFilterGroupMask(awake[body], -1, *self.collision_filter(body), bullet.client)

    def _find_pairs(self, bodies: np.ndarray, dt: float) -> float:
        while True:
            self._count, closing = find_pairs(
                bodies, self._motions, self._manifolds, self._count, self._paired, self._table, dt
            )
            if self._count >= 0:
                return closing
            self._make_room(4 * len(self._manifolds))

    def _make_room(self, manifolds: int) -> None:
        self._manifolds = np.zeros(manifolds, MANIFOLD)
        self._count = 0
        self._paired: np.ndarray = np.zeros((len(self._motions),) * 2, bool)


@functools.lru_cache(maxsize=8)
def _slab(size: tuple[float, float]) -> CollisionMesh:
    return box_mesh((-size[0] / 2, -size[1] / 2, -SLAB_M), (size[0] / 2, size[1] / 2, 0.0))
