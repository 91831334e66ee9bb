"""The newest frame as calls for the page to replay, and what each page still lacks of it."""

import struct
from collections.abc import Mapping, Sequence
from typing import Any, cast

import msgspec
import numpy as np

from sim.frame import Frame, HandSample, Pulse
from sim.hand.kinematics import pose_hand
from sim.hand.parts import PART_COUNT
from sim.hand.shape import REGIONS, SIDES, HandShape, Side, joint_of, region_of
from sim.hand.skin_bones import BONES, FIRST_KNUCKLE, FIRST_METACARPAL
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Anchor
from sim.inputs.webxr.tracking import IN_ROOM, pose_in_world
from sim.view.browser.remote_gl import Change, Context, Screen
from sim.view.camera import Camera
from sim.view.controls import messages
from sim.view.late_latching import at_newest_palms
from sim.view.panels import Panel
from sim.view.renderer import Renderer
from sim.view.target import Target
from sim.world.scene import Scene

FREE_AT_M = 0.01  # a digit that is this far from everything follows the page's newest joints alone
RESTING_M = 0.003  # and one that is drawn this far from where it was tracked does not follow them at all
_ANY_CAMERA = Camera(np.eye(4), np.eye(4))
# For each bone of the skin: the keypoint that it starts at, which is the wrist for all but the digits, and its region.
_PARTS = [*range(FIRST_KNUCKLE), *range(1, PART_COUNT), *[0] * (len(BONES) - FIRST_METACARPAL)]
_BONES = [{"keypoint": joint_of(part), "region": REGIONS[region_of(part)]} for part in _PARTS]


class Copy:
    """What one page has been sent."""

    def __init__(self) -> None:
        self.versions: dict[int, int] = {}
        self.parts: dict[str, Any] = {}


class PagePicture:
    """`parts` are the fields of `Update` in `page/messages.d.ts`. Add any that the renderer does not give."""

    def __init__(self, scene: Scene, first: Frame) -> None:
        self.context = Context()
        self.parts: dict[str, Any] = {"bones": _BONES}
        self._renderer = Renderer(self.context, scene, keeps_shadows=False)
        self._renderer.limbs.hurried = True
        # Whatever has been drawn once is sent with the first message, so that a hand's coming stalls nothing.
        self._renderer.warm_up(first)
        hands = {side: HandSample(0.0, side, pose_hand(HandShape.typical(side), np.zeros((5, 3, 3)))) for side in SIDES}
        blank = self.context.texture((1, 1), 4, bytes(4))
        self._draw(first._replace(hands=hands), [Panel(np.eye(4), blank)])
        self.show(first)

    @property
    def is_behind(self) -> bool:
        """Whether showing the same frame again would add to it."""
        return self._renderer.limbs.behind or bool(self.context.unsettled)

    def show(
        self, frame: Frame, panels: Sequence[Panel] = (), anchors: Mapping[Side, tuple[Anchor, float]] = {}
    ) -> None:
        frame = at_newest_palms(frame)
        self._draw(frame, panels)
        room_to_world = np.array(frame.state.room_to_world or ROOM_TO_WORLD)
        self.parts["xr_to_world"] = pose_in_world(tuple(IN_ROOM), room_to_world).tolist()
        self.parts["messages"] = [message._asdict() for message in messages(frame)]
        self.parts["hands"] = [self._hand(frame, side, anchors.get(side)) for side in frame.hands]

    def update(self, copy: Copy, pulses: Sequence[Pulse] = ()) -> bytes:
        """The message that brings a page up to date, which is empty if it is already.

        That is the length of a JSON header in four bytes, the header, and the data of each change that it lists.
        """
        changes: list[Change] = []
        for number, resource in self.context.shared.items():
            if (had := copy.versions.get(number)) != resource.version:
                changes += resource.changes(had)
                copy.versions[number] = resource.version
        for number in copy.versions.keys() - self.context.shared.keys():
            changes.append(({"kind": "Release", "number": number}, b""))
            del copy.versions[number]
        header = {name: part for name, part in self.parts.items() if copy.parts.get(name) != part}
        if not (changes or header or pulses):
            return b""
        copy.parts |= header
        header |= {"changes": [{**what, "bytes": len(data)} for what, data in changes], "pulses": pulses}
        text = msgspec.json.encode(header, enc_hook=float)
        return b"".join([struct.pack("<I", len(text)), text, *(data for _, data in changes)])

    def _draw(self, frame: Frame, panels: Sequence[Panel]) -> None:
        self.context.take_calls()
        self._renderer.show(frame, panels=panels)
        self.parts["shadows"] = self.context.take_calls()
        self._renderer.draw(cast(Target, Screen()), _ANY_CAMERA)
        self.parts["scene"] = [call for call in self.context.take_calls() if call[0] != "look"]
        self.context.end_frame()

    def _hand(self, frame: Frame, side: Side, anchor: tuple[Anchor, float] | None) -> dict[str, Any]:
        """What the page needs to move this hand, and what it holds, on to its own newest pose."""
        tracked, drawn = frame.hands[side].joints[:, :3], self._renderer.hands.drawn[side][:, :3]
        free = np.r_[0.0, 1 - np.linalg.norm((drawn - tracked)[4::4], axis=1) / RESTING_M]
        near = frame.near[frame.near["owner"] == SIDES.index(side)]
        np.minimum.at(free, region_of(near["part"]), -near["depth"] / FREE_AT_M)
        held = [hold.body for hold in frame.holds if hold.side == side and not frame.robot]
        places = [place for body in held for place in self._renderer.objects.pose_places(body)]
        return {
            "side": side,
            "anchor": anchor,
            "keypoints": tracked.ravel().round(5).tolist(),
            "free": free[1:].clip(0, 1).round(2).tolist(),
            "bones": self._renderer.hands.meshes[side].bones.share(),
            "held": [(buffer.share(), start) for buffer, start in places],
        }
