"""A webcam's picture with the hands that were found, and cues for how far away each hand is."""

import moderngl
import numpy as np
from imgui_bundle import imgui

from sim.frame import Frame
from sim.inputs.webcam.source import Preview
from sim.view.camera import Camera
from sim.view.window.marks import GREEN, YELLOW, draw_path, draw_plumb_line
from sim.view.window.widgets import card
from sim.world.scene import Table

WIDTH_LINES = 14.0
RING_M = 0.025
OBJECT, TABLE, REACH = 0xFFE0E0E0, 0xFF3A526B, 0x50FFFFFF  # alpha, blue, green, red
_DIGITS = [[0, *range(root, root + 4)] for root in range(1, 21, 4)]


class WebcamPanel:
    def __init__(self, context: moderngl.Context, table: Table) -> None:
        self._context, self._table = context, table
        self._texture = context.texture((1, 1), 3)

    def draw(self, preview: Preview, frame: Frame, camera: Camera) -> None:
        """`camera` is the one whose picture fills the window."""
        boxes = np.reshape([frame.box(body) for body in frame.present], (-1, 2, 3))
        pinches = [hand.joints[[4, 8], :3].mean(axis=0) for hand in frame.hands.values()]
        marks = [(pinch, _top_under(pinch, boxes)) for pinch in pinches]
        for pinch, top in marks:
            draw_plumb_line(pinch, np.r_[pinch[:2], top], RING_M, GREEN if top else YELLOW, camera)
        with card("webcam", (1.0, 0.92), clickable=False):
            width = WIDTH_LINES * imgui.get_font_size()
            self._draw_picture(preview, width)
            imgui.same_line()
            self._draw_map(preview, boxes, marks, width)

    def _draw_picture(self, preview: Preview, longest: float) -> None:
        """As in a mirror, so that the hand moves the same way as the one on the table."""
        size = preview.picture.shape[1::-1]
        if self._texture.size != size:
            self._texture.release()
            self._texture = self._context.texture(size, 3)
        self._texture.write(preview.picture.tobytes())
        corner, scale = imgui.get_cursor_screen_pos(), longest / max(size)
        imgui.image(imgui.ImTextureRef(self._texture.glo), (scale * size[0], scale * size[1]), (1, 0), (0, 1))
        for pixels in preview.pixels:
            points = (pixels.clip(0, size) * (-1, 1) + (size[0], 0)) * scale + (corner.x, corner.y)
            for digit in _DIGITS:
                draw_path(imgui.get_window_draw_list(), points[digit], GREEN)

    def _draw_map(
        self, preview: Preview, boxes: np.ndarray, marks: list[tuple[np.ndarray, float]], longest: float
    ) -> None:
        """The table from above."""
        corner, size, drawing = imgui.get_cursor_screen_pos(), np.array(self._table.size), imgui.get_window_draw_list()
        scale = longest / size.max()

        def on_map(point: np.ndarray) -> tuple[float, float]:
            x, y = (point[:2] * (1, -1) + size / 2).clip(0, size) * scale
            return corner.x + x, corner.y + y

        areas = [(np.array([-size / 2, size / 2]), TABLE)]
        areas += [] if preview.reach is None else [(preview.reach, REACH)]
        for (low, high), colour in [*areas, *((box, OBJECT) for box in boxes)]:
            drawing.add_rect_filled(on_map(np.r_[low[0], high[1]]), on_map(np.r_[high[0], low[1]]), colour)
        for pinch, top in marks:
            drawing.add_circle_filled(on_map(pinch), 0.35 * imgui.get_font_size(), 0xFF000000)
            drawing.add_circle_filled(on_map(pinch), 0.27 * imgui.get_font_size(), GREEN if top else YELLOW)
        imgui.dummy((scale * size[0], scale * size[1]))


def _top_under(point: np.ndarray, boxes: np.ndarray) -> float:
    """The height of the object under a point, up to the point's own, or 0 over the bare table."""
    under = ((boxes[:, 0] <= point) & ((point <= boxes[:, 1]) | (False, False, True))).all(axis=1)
    return float(min(boxes[under, 1, 2].max(initial=0.0), point[2]))
