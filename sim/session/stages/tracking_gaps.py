"""What becomes of a hand while its samples stop. Until it is back on them, all its parts are marked as inferred."""

from sim.frame import HandSample
from sim.hand.interpolation import blend_hands
from sim.hand.parts import ALL_PARTS
from sim.hand.shape import Side
from sim.record.lost_hands import GAP_S

LINGER_S = 1.0  # an unseen hand stays where it was, holding what it held, for this long
GLIDE_S = 0.1  # after a gap it glides to where it now is, as a jump would knock things away


class GapFiller:
    def __init__(self) -> None:
        self._hands: dict[Side, HandSample] = {}
        self._heard: dict[Side, float] = {}
        self._all_heard = 0.0  # the earliest of those times
        self._glides: dict[Side, tuple[float, HandSample, HandSample]] = {}  # since when, from where, to where

    def hands(self, time: float, newest: dict[Side, HandSample]) -> dict[Side, HandSample]:
        """The hands for this tick, given the samples that came for it."""
        if time - self._all_heard <= GAP_S and newest.keys() == self._hands.keys() and not self._glides:  # as usual
            self._hands, self._all_heard = newest, time
            for side in newest:
                self._heard[side] = time
            return newest
        hands = {side: hand for side, hand in self._hands.items() if time - self._heard[side] <= LINGER_S}
        for side, sample in newest.items():
            if side in hands and time - self._heard[side] > GAP_S:
                self._glides[side] = (time, hands[side], sample)
            hands[side], self._heard[side] = sample, time
        for side, hand in hands.items():
            if time - self._heard[side] > GAP_S:
                hands[side] = hand._replace(inferred=ALL_PARTS)
        if self._glides:
            self._glide(time, newest, hands)
        self._hands, self._all_heard = hands, min(map(self._heard.__getitem__, hands), default=time)
        return hands

    def _glide(self, time: float, newest: dict[Side, HandSample], hands: dict[Side, HandSample]) -> None:
        for side, (since, start, end) in list(self._glides.items()):
            end, share = newest.get(side, end), min((time - since) / GLIDE_S, 1.0)
            joints = blend_hands(start.joints, end.joints, share * share * (3 - 2 * share))
            hands[side] = end._replace(joints=joints, inferred=ALL_PARTS)
            self._glides[side] = (since, start, end)
            if share == 1:
                del self._glides[side]
