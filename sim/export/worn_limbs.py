"""A recording's limbs as skins on bones, which have the names of the body's skeleton."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from sim.avatar.limbs.limb import Limb
from sim.avatar.limbs.placement import joint_names
from sim.avatar.limbs.samples import limb_of, tape_of
from sim.avatar.limbs.skins import colour_of, into_world
from sim.export.limb_animation import bone_names, bone_placements, limb_skin
from sim.export.track import Track
from sim.frame import WornLimb
from sim.hand.shape import Side
from sim.rig.skinning import Skin


class LimbTracks:
    """A limb that was measured again has its last measurements throughout, so that it is one skin."""

    def __init__(self, last: Iterable[WornLimb]) -> None:
        """`last` has each limb as it is in the last frame that shows it."""
        self._limbs = {worn.fit.limb: (limb_of(worn.fit), len(worn.sensors)) for worn in last}
        self._tracks = {name: Track((len(bone_names(joint_names(name))), 10)) for name in self._limbs}

    def add(self, frame: int, limbs: Sequence[WornLimb], drawn_hands: dict[Side, np.ndarray]) -> None:
        for worn in limbs:
            limb, sensors = self._limbs[worn.fit.limb]
            if len(worn.sensors) == sensors:
                self._tracks[worn.fit.limb].add(frame, _placed(limb, worn, drawn_hands))

    def skins(self) -> Iterator[tuple[str, Skin, list[str], Track]]:
        """Each limb's name, skin and bones, and their placements in the world."""
        for name, (limb, _) in self._limbs.items():
            skin = limb_skin(limb, colour_of(name))
            yield name.replace("_", " "), skin, bone_names(joint_names(name)), self._tracks[name]


def _placed(limb: Limb, worn: WornLimb, hands: dict[Side, np.ndarray]) -> np.ndarray:
    bones = bone_placements(limb, tape_of(worn.sensors))
    turn, shift = into_world(worn, bones[-1, :3], hands)
    bones[:, :3], bones[:, 3:7] = turn.apply(bones[:, :3]) + shift, (turn * Rotation.from_quat(bones[:, 3:7])).as_quat()
    return bones
