"""Morphological anti-aliasing (Reshetov 2009). With no GPU, multisampling costs twice as much as the picture itself."""

import numpy as np

from sim.runtime.compiled import inlined, kernel

CONTRAST = 20  # of 255, in any channel, makes an edge between two pixels


def smoothed(pixels: np.ndarray) -> np.ndarray:
    """(height, width, 3) bytes, with each staircase replaced by the slanted line that it stands for."""
    pixels = np.array(pixels, order="C")
    blended = pixels + np.float32(0.5)
    _blend_rows(pixels, blended)
    _blend_rows(pixels.swapaxes(0, 1), blended.swapaxes(0, 1))
    return blended.clip(0, 255).astype(np.uint8)


@kernel
def _blend_rows(pixels: np.ndarray, blended: np.ndarray) -> None:
    """Follow each edge between two rows. Where it steps into one of them, the line starts half a pixel that way."""
    height, width = pixels.shape[:2]
    for row in range(height - 1):
        start = 0
        for stop in range(width + 1):
            if stop < width and _differ(pixels, row, stop, row + 1, stop):
                continue
            if 0 < start < stop:
                _blend_from_end(pixels, blended, row, start, 1, (stop - start) / 2)
            if start < stop < width:
                _blend_from_end(pixels, blended, row, stop - 1, -1, (stop - start) / 2)
            start = stop + 1


@inlined
def _blend_from_end(pixels: np.ndarray, blended: np.ndarray, row: int, end: int, inward: int, half: float) -> None:
    """The line meets the edge in its middle. Each pixel takes of the other row's colour the area that it cuts off."""
    steps_up = _differ(pixels, row, end, row, end - inward)
    if steps_up == _differ(pixels, row + 1, end, row + 1, end - inward):
        return
    own, other = (row, row + 1) if steps_up else (row + 1, row)
    for near in range(int(half + 0.5)):
        far, column = min(near + 1, half), end + inward * near
        area = 0.5 * (far - near) * (1 - (near + far) / (2 * half))
        for channel in range(3):
            blended[own, column, channel] += area * (
                float(pixels[other, column, channel]) - float(pixels[own, column, channel])
            )


@inlined
def _differ(pixels: np.ndarray, row: int, column: int, other_row: int, other_column: int) -> bool:
    most = 0.0
    for channel in range(3):
        most = max(most, abs(float(pixels[row, column, channel]) - float(pixels[other_row, other_column, channel])))
    return most > CONTRAST
