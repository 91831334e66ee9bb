"""A clip's hand as a page would report it, through JSON, on the session's clock."""

from collections.abc import Iterator, Sequence

import msgspec
import numpy as np

from sim.frame import Sample
from sim.inputs.clip_file import Clip
from sim.inputs.steamvr.connection import ROOM_TO_WORLD
from sim.inputs.webxr.headset import Headset
from sim.inputs.webxr.source import WebXrSource
from sim.inputs.webxr.tracking import Tracking, keypoints_in_xr

HEADSET_HZ = 72  # the slowest that is usual


class ClipOverWebXr(WebXrSource):
    """Like `ClipSource`, it looks ahead only to the clip's next frame, to interpolate."""

    def __init__(self, clip: Clip) -> None:
        super().__init__(Headset())
        self._clip, self._sent = clip, 0

    def poll(self, time: float) -> Sequence[Sample]:
        for report in self.reports(time):
            self._headset.report(report)
        return super().poll(time)

    def reports(self, time: float) -> Iterator[Tracking]:
        """Those that have come by this time."""
        while (sent := self._sent / HEADSET_HZ) <= time:
            self._sent += 1
            yield msgspec.json.decode(msgspec.json.encode(report_of(self._clip, sent)), type=Tracking)


def report_of(clip: Clip, time: float) -> Tracking:
    """After the clip's end, its last frame."""
    last = len(clip.keypoints) - 1
    frame, share = divmod(min(time * clip.fps, last), 1)
    keypoints, following = clip.keypoints[int(frame)], clip.keypoints[min(int(frame) + 1, last)]
    if not np.isfinite(keypoints).all():
        return Tracking(time)
    if np.isfinite(following).all():
        keypoints = keypoints + share * (following - keypoints)
    return Tracking(time, hands={clip.side: keypoints_in_xr(keypoints, np.array(ROOM_TO_WORLD))})
