"""A clip's hand as the tracker reports it."""

import math
import zlib
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from msgspec.structs import replace

from sim.frame import Frame, HandSample, HeadSample, Sample
from sim.hand.kinematics import angles_of, pose_hand
from sim.inputs.clip import ClipSource
from sim.inputs.clip_file import Clip
from sim.inputs.optical.model import Errors, OpticalModel
from sim.inputs.optical.sight import head_for, hide_behind_hand, hide_behind_object, in_view
from sim.inputs.source import Source
from sim.world.fields import as_surface
from sim.world.joints.mechanisms import start_poses
from sim.world.meshes.shape import load_shape

_DIGIT_PARTS = 0b1110 << 3 * np.arange(5)  # for each digit, a mask of its three parts; see `sim.hand.parts`


class OpticalTracker(Source):
    """Unless it or the clip has a `head`, it looks at the first object's start from where the hand first appears."""

    def __init__(self, clip: Clip, model: OpticalModel | None = None, head: np.ndarray | None = None) -> None:
        self.model, self.head = model or OpticalModel(), clip.head if head is None else head
        self._truth, self._side = ClipSource(clip), clip.side
        shapes = [load_shape(replace(item, collision="hull")) for item in clip.scene.objects]
        self._poses = start_poses(clip.scene.objects, shapes)
        self._target = self._poses[0, :3] if shapes else np.zeros(3)
        self._fields = [as_surface(shape) for shape in shapes if self.model.objects_hide]
        self._errors: Errors | None = None
        self._exposures, self._in_sight_since = 0, -math.inf  # tracking began before the clip
        self._angles: np.ndarray | None = None
        self._on_the_way: deque[HandSample] = deque()

    def poll(self, time: float) -> Sequence[Sample]:
        while (exposed := self._exposures / self.model.rate_hz) <= time:
            self._exposures += 1
            if seen := self._expose(exposed):
                self._on_the_way.append(seen)
        samples: list[Sample] = [] if self.head is None else [HeadSample(time, self.head)]
        while self._on_the_way and self._on_the_way[0].time + self.model.latency_s <= time:
            samples.append(self._on_the_way.popleft())
        return samples

    def take(self, frame: Frame) -> None:
        self._poses = frame.poses
        heads = (sample.head_to_world for sample in frame.samples if type(sample) is HeadSample)
        self.head = next(heads, self.head)  # the trackers of two hands share the first one's

    def settings(self) -> dict[str, Any]:
        return {"input": "optical", "model": asdict(self.model)}

    def _expose(self, time: float) -> HandSample | None:
        joints, model = self._truth.joints_at(time), self.model
        if joints is None:
            return None
        if self.head is None:
            self.head = head_for(joints, self._target)
        if self._errors is None:  # from the first hand and not the whole clip, which would be looking ahead
            self._errors = Errors(model, zlib.crc32(joints.round(4).tobytes()))
        shift, bends = self._errors.next()
        hidden = self._hidden(joints, self.head)
        if hidden is None:
            self._in_sight_since, self._angles = time, None
        if hidden is None or time - self._in_sight_since < model.reacquisition_s:
            return None
        angles, guessed = angles_of(self._side, joints), hidden[1:].reshape(5, 4)[:, 2:].all(axis=1)
        if self._angles is not None:
            kept = math.exp(-1 / (model.rate_hz * model.hidden_lag_s)) if model.hidden_lag_s else 0.0
            angles[guessed] += kept * (self._angles - angles)[guessed]
        self._angles, palm = angles.copy(), joints[0].copy()
        angles[:, :, 0] += bends
        palm[:3] += shift
        seen = pose_hand(self._truth.shape, angles, palm)
        return HandSample(time, self._side, seen, int(_DIGIT_PARTS[guessed].sum()))

    def _hidden(self, joints: np.ndarray, head: np.ndarray) -> np.ndarray | None:
        """Which keypoints cannot be seen, or None if the hand is lost."""
        if not in_view(head, (joints[0, :3] + joints[9, :3]) / 2, self.model):
            return None
        hidden = np.zeros(21, bool)
        hide_behind_hand(joints, head, hidden)
        for field, object_to_world in zip(self._fields, self._poses, strict=False):
            hide_behind_object(joints, head, *field, object_to_world, hidden)
        return hidden if 1 - hidden.mean() >= self.model.least_seen else None
