"""Deciding which hand each set of landmarks is, and fitting it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sim.hand.shape import SIDES, HandShape, Side
from sim.inputs.webcam.hand_fit import LONGEST_GAP_S, HandFit
from sim.inputs.webcam.landmarks import Landmarks
from sim.inputs.webcam.messages import CameraSetup

FARTHEST_MOVE = 0.7  # between pictures, as a share of the hand's size in them
MOST_VOTES = 15.0  # so that a hand which was mistaken for the other is put right within half a second
SECOND_HAND_VOTES = 6.0  # MediaPipe sometimes takes a sleeve for a second hand, but not for long


@dataclass(eq=False)
class _Track:
    """One hand, for as long as it stays in view. A picture gives one vote for right or left, or less if in doubt."""

    landmarks: Landmarks
    time: float
    recent_votes: float = 0.0
    all_votes: float = 0.0
    was_shown: bool = False


class HandTracker:
    """MediaPipe often mistakes the side in single pictures, so hands are followed by their place, and vote."""

    def __init__(self, setup: CameraSetup) -> None:
        self._fits = {side: HandFit(HandShape.typical(side, setup.hand / 100), setup.focal_length) for side in SIDES}
        self._tracks: list[_Track] = []

    def identify(self, time: float, found: Sequence[Landmarks]) -> dict[Side, Landmarks]:
        """The hands of the next picture, by what has been seen so far."""
        return _by_side([(track, track.landmarks, track.recent_votes) for track in self._follow(time, found)])

    def fit(self, time: float, hands: dict[Side, Landmarks]) -> dict[Side, np.ndarray]:
        fitted = {side: self._fits[side].fit(time, hand.points) for side, hand in hands.items()}
        return {side: joints for side, joints in fitted.items() if joints is not None}

    def whole_video(self, pictures: Sequence[tuple[float, Sequence[Landmarks]]]) -> list[dict[Side, np.ndarray]]:
        """With hindsight: each hand's side and bones are settled before its first pose is fitted."""
        followed = [[(track, track.landmarks) for track in self._follow(*picture)] for picture in pictures]
        sides = [_by_side([(track, hand, track.all_votes) for track, hand in own]) for own in followed]
        named = [(time, hands) for (time, _), hands in zip(pictures, sides, strict=True)]
        for time, hands in named:
            self.fit(time, {side: hand for side, hand in hands.items() if self._fits[side].learning_s > 0})
        for fit in self._fits.values():
            fit.learning_s = 0.0
        return [self.fit(time, hands) for time, hands in named]

    def _follow(self, time: float, found: Sequence[Landmarks]) -> list[_Track]:
        free = [track for track in self._tracks if time - track.time < LONGEST_GAP_S]
        pairs = [(_distance(hand, track.landmarks), n, track) for n, hand in enumerate(found) for track in free]
        matched: dict[int, _Track] = {}
        for distance, number, track in sorted(pairs, key=lambda pair: pair[0]):
            if distance < FARTHEST_MOVE and number not in matched and track in free:
                matched[number] = track
                free.remove(track)
        tracks = [matched.get(number) or _Track(hand, time) for number, hand in enumerate(found)]
        for track, hand in zip(tracks, found, strict=True):
            vote = 2 * hand.right - 1
            track.landmarks, track.time, track.all_votes = hand, time, track.all_votes + vote
            track.recent_votes = min(max(track.recent_votes + vote, -MOST_VOTES), MOST_VOTES)
        self._tracks = tracks + free
        return tracks


def _by_side(candidates: list[tuple[_Track, Landmarks, float]]) -> dict[Side, Landmarks]:
    """Given each one's votes. Of two for one side, the surer counts."""
    hands: dict[Side, Landmarks] = {}
    for track, hand, votes in sorted(candidates, key=lambda candidate: -abs(candidate[2])):
        side = SIDES[votes > 0]
        if side not in hands and (not hands or track.was_shown or abs(votes) >= SECOND_HAND_VOTES):
            hands[side], track.was_shown = hand, True
    return hands


def _distance(hand: Landmarks, other: Landmarks) -> float:
    return float(np.linalg.norm((hand.points - other.points)[:, :2].mean(axis=0)) / max(hand.size, other.size, 1e-6))
