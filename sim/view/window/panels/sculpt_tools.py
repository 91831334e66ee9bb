"""The sculptor's tools, while the scene has something soft."""

from imgui_bundle import imgui

from sim.frame import LEAST_SIGMA_M, MOST_SIGMA_M, Frame, Redo, SaveMesh, SetSigma, Undo, UseDentMethod
from sim.session.live import mesh_saver
from sim.session.live.remote import RemoteSession
from sim.view.controls import Button, last_sculpted, undo_buttons
from sim.view.window.widgets import button_row, make_room, text_field, typed_path

KEYS = [("Ctrl+Z, Y", "undo and redo a stroke")]


class SculptingPanel:
    def __init__(self, session: RemoteSession) -> None:
        self._session, self._path = session, ""

    def obey_keys(self) -> None:
        io = imgui.get_io()
        for key, command in ((imgui.Key.z, Undo()), (imgui.Key.y, Redo())):
            if io.key_ctrl and not io.want_text_input and imgui.is_key_pressed(key):
                self._session.send(command)

    def draw(self, frame: Frame) -> None:
        session, flags = self._session, imgui.SliderFlags_.logarithmic | imgui.SliderFlags_.always_clamp
        limits = LEAST_SIGMA_M * 1000, MOST_SIGMA_M * 1000
        imgui.set_next_item_width(-1)
        changed, millimetres = imgui.slider_float("##sigma", frame.state.sigma * 1000, *limits, "sigma %.1f mm", flags)
        if changed:
            session.send(SetSigma(millimetres / 1000))
        if imgui.radio_button("along the bone", frame.state.dent_method == "bone"):
            session.send(UseDentMethod("bone"))
        make_room("along an axis", extra=1.0)
        if imgui.radio_button("along an axis", frame.state.dent_method == "axis"):
            session.send(UseDentMethod("axis"))
        body = last_sculpted(frame)
        save = SaveMesh(body, typed_path(self._path))
        label = f"Save {frame.objects[body].item.name}###save"
        button_row([*undo_buttons(session.send), Button(label, lambda: session.send(save))])
        self._path = text_field("##save as", self._path, "Save as (OBJ, PLY, STL or GLB)")
        if mesh_saver.NAME in frame.statuses:
            imgui.text_disabled(frame.statuses[mesh_saver.NAME].health)
