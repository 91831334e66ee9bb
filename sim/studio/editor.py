"""Editing an animation at a playhead, with undo."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sim.hand.coupling import NATURAL
from sim.rig.pose_library import NamedPose
from sim.studio.animation import LONGEST_S, Animation, Key
from sim.studio.pose_fit import fitted
from sim.studio.posture import FARTHEST_M, HandPosture

UNDO_STEPS = 500
KEY_GAP_S = 1.0  # from the last key to a new one after it
KEYS_PER_S = 10  # a hand's deliberate motion has little above 5 Hz


class _Moment(NamedTuple):
    animation: Animation
    time: float


class Editor:
    """A change of posture goes into the key at the playhead, and makes one there if need be, so none is ever loose.

    All the edits up to a `commit` are one step to undo: a whole drag, say. Times are on the keys' own clock.
    """

    def __init__(self, animation: Animation) -> None:
        self.animation, self.time, self.constraints = animation, 0.0, NATURAL
        self.playing, self.looping = False, True
        self._past, self._future = deque[_Moment](maxlen=UNDO_STEPS), list[_Moment]()
        self._before: _Moment | None = None  # the uncommitted edits

    @property
    def posture(self) -> HandPosture:
        return self.animation.posture_at(self.time)

    @property
    def selected(self) -> int | None:
        """The number of the key at the playhead."""
        return self.animation.key_at(self.time)

    @property
    def can_undo(self) -> bool:
        return bool(self._past or self._before)

    @property
    def can_redo(self) -> bool:
        return bool(self._future) and not self._before

    def change(self, animation: Animation) -> None:
        self._before, self.animation = self._before or _Moment(self.animation, self.time), animation

    def commit(self) -> None:
        if self._before:
            self._past.append(self._before)
            self._before, self._future = None, []

    def undo(self) -> None:
        self.commit()
        if self._past:
            self._future.append(_Moment(self.animation, self.time))
            (self.animation, self.time), self.playing = self._past.pop(), False

    def redo(self) -> None:
        self.commit()
        if self._future:
            self._past.append(_Moment(self.animation, self.time))
            (self.animation, self.time), self.playing = self._future.pop(), False

    def seek(self, time: float) -> None:
        """Stop at the nearest frame, or at a key that is nearer."""
        stops = (*(key.time for key in self.animation.keys), self._on_frame(time))
        self.time, self.playing = min(stops, key=lambda stop: abs(stop - time)), False

    def step_to_key(self, direction: int) -> None:
        beyond = [key.time for key in self.animation.keys if (key.time - self.time) * direction > 0]
        self.seek(min(beyond, key=lambda time: time * direction, default=self.time))

    def toggle_playing(self) -> None:
        if self.playing:
            self.seek(self.time)
        else:
            self.time, self.playing = self.time if self.time < self.animation.keys[-1].time else 0.0, True

    def advance(self, seconds: float) -> None:
        if self.playing:
            end, self.time = self.animation.keys[-1].time, self.time + seconds * self.animation.speed
            if self.time > end and self.looping and end:
                self.time %= end
            elif self.time > end:
                self.seek(end)

    def set_posture(self, posture: HandPosture, name: str | None = None) -> None:
        self.seek(self.time)
        key = Key(self.time, posture) if self.selected is None else self.animation.keys[self.selected]
        self.change(self.animation.with_key(key._replace(posture=posture, name=key.name if name is None else name)))

    def set_angle(self, joint: int, axis: int, value: float) -> None:
        """Through a drag, neighbours follow from where they were at its start."""
        self.seek(self.time)
        start = (self._before or self).animation.posture_at(self.time)
        self.set_posture(start.with_angle(joint, axis, value, self.constraints))

    def set_position(self, position: np.ndarray) -> None:
        self.set_posture(self.posture._replace(position=position.clip(-FARTHEST_M, FARTHEST_M)))

    def apply(self, pose: NamedPose) -> None:
        self.set_posture(self.posture.with_pose(fitted(pose, self.animation.hand)), pose.name)

    def insert_key(self) -> None:
        """At the playhead. If a key is there, half way to the next, or a second after the last."""
        self.seek(self.time)
        time, keys = self.time, self.animation.keys
        if (number := self.selected) is not None:
            time = self._on_frame((time + keys[number + 1].time) / 2) if keys[number + 1 :] else time + KEY_GAP_S
        if self.animation.key_at(time) is None:
            self.change(self.animation.with_key(Key(time, self.animation.posture_at(time))))
        self.time = time

    def delete_key(self) -> None:
        if self.selected is not None and len(self.animation.keys) > 1:
            self.change(self.animation.without_key(self.selected))
            self.step_to_key(-1)

    def retime_key(self, time: float, with_later: bool = False) -> None:
        """Move the selected key to the nearest frame. It may pass other keys, but never lands on one."""
        if (number := self.selected) is None:
            return
        keys, time = self.animation.keys, self._on_frame(time)
        if self.animation.key_at(time) is not None:
            return
        if not with_later:
            moved = [*keys[:number], keys[number]._replace(time=time), *keys[number + 1 :]]
            moved.sort(key=lambda key: key.time)
        else:
            shift = time - keys[number].time
            moved = [*keys[:number], *(key._replace(time=key.time + shift) for key in keys[number:])]
            if (number and time < keys[number - 1].time) or moved[-1].time > LONGEST_S:
                return
        self.change(replace(self.animation, keys=tuple(moved)))
        self.time, self.playing = time, False

    def _on_frame(self, time: float) -> float:
        return min(round(max(time, 0.0) * self.animation.fps) / self.animation.fps, LONGEST_S)


class KeyRecorder:
    """Adds a live hand's motion as keys after the last, which play back at the pace at which they were made."""

    def __init__(self, editor: Editor) -> None:
        self.editor, self._start = editor, editor.animation.keys[-1].time + KEY_GAP_S
        self._began: float | None = None
        self._due = 0.0

    def add(self, time: float, posture: HandPosture) -> None:
        self._began = time if self._began is None else self._began
        elapsed, animation = time - self._began, self.editor.animation
        if elapsed > self._due - 1e-6:
            key = Key(self._start + elapsed * animation.speed, posture, stop=not elapsed)
            self.editor.change(animation.with_key(key))
            self.editor.seek(key.time)
            self._due = elapsed + 1 / KEYS_PER_S
