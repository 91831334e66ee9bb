"""The picture behind a window's panels. With no graphics card it is redrawn only when it changes."""

import time
from collections.abc import Callable

import numpy as np

from sim.view.target import Target
from sim.view.window.shell import Window
from sim.view.window.widgets import backdrop

STILL = 1e-4  # in metres or quaternions: well under a pixel
SLOW_S = 0.06  # with no graphics card, a full picture that takes longer is kept for when nothing moves


class Canvas:
    def __init__(self, window: Window) -> None:
        self._window, self._software = window, window.in_software
        self._targets: tuple[Target, ...] = ()  # full size, and half
        self._shown: Target | None = None
        self._state, self._slow = np.zeros(0), False

    @property
    def aspect(self) -> float:
        return float(np.divide(*self._window.pixels))

    def fill(self, paint: Callable[[Target], None], state: np.ndarray, always: bool = False) -> None:
        """`state` holds the numbers that decide what `paint` draws."""
        full, half = self._fitted_targets()
        moved = state.shape != self._state.shape or abs(state - self._state).max() > STILL
        if not self._software or moved or always or self._shown is not full:
            self._state, self._shown = state, half if moved and self._slow else full
            began = time.perf_counter()
            paint(self._shown)
            if self._software and self._shown is full:
                self._window.context.finish()
                self._slow = time.perf_counter() - began > SLOW_S
        backdrop((self._shown or full).texture)

    def _fitted_targets(self) -> tuple[Target, ...]:
        context, size = self._window.context, self._window.pixels
        if not self._targets or size != self._targets[0].size:
            for target in self._targets:
                target.release()
            half = (size[0] // 2 + 1, size[1] // 2 + 1)
            self._targets = (Target(context, size, 0 if self._software else 4), Target(context, half, 0))
        return self._targets
