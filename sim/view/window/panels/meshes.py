"""Adding an object to the scene: choose a built-in one, drop a mesh on the window, or type its path."""

import math
from pathlib import Path

from imgui_bundle import imgui
from msgspec.structs import replace

from sim.errors import InputError
from sim.session.live.mesh_import import Importer
from sim.view.window.widgets import FAULT, card, make_room, typed_path
from sim.world.meshes.reader import WrongUnits
from sim.world.scene import SceneObject
from sim.world.scene_file import locate

LIKELIEST_M = 0.1  # across, for a thing that is meant for a hand
READY_MADE = (
    SceneObject(shape="box", size=0.06, mass=0.1, colour=(0.8, 0.35, 0.25)),
    SceneObject(shape="cylinder", size=(0.05, 0.05, 0.12), mass=0.15, colour=(0.3, 0.6, 0.4)),
    SceneObject(shape="sphere", size=0.06, mass=0.1, colour=(0.9, 0.7, 0.2)),
    *(SceneObject(name) for name in ("bowl", "goose", "lump", "mug", "racket")),
)


def ask_for_mesh(importer: Importer) -> None:
    imgui.set_next_item_width(-1)
    if imgui.begin_combo("##built in", "A shape or a built-in mesh", imgui.ComboFlags_.height_large):
        for item in READY_MADE:
            if imgui.selectable(item.shape or item.mesh, False)[0]:
                importer.add_new(locate(item))
        imgui.end_combo()
    imgui.set_next_item_width(-1)
    flags = imgui.InputTextFlags_.enter_returns_true
    entered, path = imgui.input_text_with_hint("##mesh", "Drop a mesh or URDF, or type its path", "", flags)
    if entered and path.strip():
        importer.add_file(typed_path(path))
    importer.as_clay = imgui.checkbox("add as clay", importer.as_clay)[1]


def draw_progress(importer: Importer) -> None:
    if lines := importer.progress():
        with card("progress", (1.0, 0.93), clickable=False):
            for line in lines:
                imgui.text_disabled(line)


def draw_refusal(importer: Importer) -> None:
    """The oldest mesh that could not be added, until the user answers."""
    if not importer.refused:
        return
    item, error = importer.refused[0]
    with card("refusal", (0.4, 0.4), lines=30):
        answered = _ask_for_units(importer, item, error)
        if imgui.button("Leave it out") or answered:
            importer.refused.pop(0)


def _ask_for_units(importer: Importer, item: SceneObject, error: InputError) -> bool:
    if not (isinstance(error, WrongUnits) and error.sizes):
        imgui.text_colored(FAULT, str(error))
        return False
    imgui.text(f"{Path(item.mesh).name} is not in metres. Which units is it in?")
    for units, size in sorted(error.sizes.items(), key=lambda choice: abs(math.log(choice[1] / LIKELIEST_M))):
        if imgui.button(f"{units}: {100 * size:.3g} cm across"):
            importer.add(replace(item, units=units))
            return True
        make_room("in: 00.0 cm across")
    return False
