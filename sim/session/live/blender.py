"""What the Blender add-on may ask of a live session. This runs as a second view, in a process of its own."""

import secrets
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from sim.blender_addon.wire import Message
from sim.errors import InputError
from sim.frame import Status
from sim.hand.shape import DIGITS, SIDES
from sim.hand.skin import hand_skin
from sim.hand.skin_bones import BONES, skin_bones
from sim.rig.skinning import placement_matrices, skinning_matrices
from sim.runtime.scratch import scratch_folder
from sim.sculpt.face_origins import refined
from sim.sculpt.soft_body import rebuilt
from sim.session.live.blender_server import serving
from sim.session.live.mesh_import import Importer
from sim.session.live.remote import RemoteSession
from sim.world.scene import SceneObject

PERIOD_S = 1 / 60
_PHALANGES = {f"{d}_{n}": f"{d}.{name}" for d in DIGITS for n, name in enumerate(("proximal", "middle", "distal"), 1)}
_PHALANGES |= {"thumb_1": "thumb.metacarpal", "thumb_2": "thumb.proximal"}


def serve(session: RemoteSession) -> None:
    requests = BlenderRequests(session)
    try:
        with serving(requests.answer):
            session.send(Status("blender", "served on this computer"))
            while not session.ended:
                with requests.lock:
                    requests.importer.take(session.newest())
                time.sleep(PERIOD_S)
    finally:
        requests.importer.close()


class BlenderRequests:
    def __init__(self, session: RemoteSession) -> None:
        self.lock, self.importer = threading.Lock(), Importer(session.scene.table, session.send)
        self._session = session
        self._sent: dict[str, np.ndarray] = {}  # each mesh's faces, by its ticket
        for side in SIDES:  # now, since it is slow the first time
            hand_skin(side)

    def answer(self, message: Message) -> Message:
        request, ticket = str(message.get("request")), str(message.get("mesh"))
        if request == "hands":
            return self._hands(ticket)
        if request == "skin" and str(message.get("side")) in SIDES:
            return _skin(message["side"])
        if request == "sculpt":
            return self._sculpt(str(message.get("name"))[:64], message.get("vertices"), message.get("faces"))
        if request == "result":
            return self._result(ticket)
        raise InputError("the simulator does not know that request; install the add-on from `glovesim blender`")

    def _hands(self, ticket: str) -> Message:
        frame, (body, news) = self._session.frame, self._find(ticket)
        state: Message = {"news": news if ticket else "Connected"}
        for side, hand in frame.hands.items():
            state[side] = skinning_matrices(hand_skin(side), skin_bones(side, hand.joints.copy()))
        if body is not None and body < len(frame.poses):
            state["world_to_body"] = np.linalg.inv(placement_matrices(np.r_[frame.poses[body], 1, 1, 1][None])[0])
        return state

    def _sculpt(self, name: str, vertices: Any, faces: Any) -> Message:
        for array, kind in ((vertices, "f"), (faces, "i")):
            if not (isinstance(array, np.ndarray) and array.dtype.kind == kind and array.shape[1:] == (3,)):
                raise InputError("the mesh is damaged; send it again")
        if not (len(faces) and np.isfinite(vertices).all() and 0 <= faces.min() <= faces.max() < len(vertices)):
            raise InputError(f"{name} has no faces, or damaged ones; repair it and send it again")
        path = scratch_folder() / f"{secrets.token_hex(8)}.ply"
        trimesh.Trimesh(vertices, faces, process=False).export(path)
        self._sent[path.stem] = faces
        with self.lock:
            self.importer.add(SceneObject(str(path), name=name, softness=1.0, fixed=True, collision="hull"))
        return {"mesh": path.stem}

    def _result(self, ticket: str) -> Message:
        number, news = self._find(ticket)
        if number is None:
            raise InputError(news)
        frame = self._session.frame
        body = rebuilt(frame.objects[number].item, frame.dents.of_body(number))
        points, faces, origins, weights = refined(body, self._sent[ticket])
        moves = points[: len(body.blank.welded)] - body.blank.points[body.blank.welded]
        return {"moves": moves, "added": points[len(moves) :], "faces": faces, "origins": origins, "weights": weights}

    def _find(self, ticket: str) -> tuple[int | None, str]:
        """A sent mesh's body, if it has one yet, and how things stand with it."""
        if ticket not in self._sent:
            return None, "this session does not have the mesh; send it again"
        for number, (item, _) in enumerate(self._session.frame.objects):
            if Path(item.mesh).stem == ticket:
                return number, f"{item.name} is on the table"
        refusals = (
            str(error).replace(item.mesh, item.name) for item, error in self.importer.refused if ticket in item.mesh
        )
        return None, next(refusals, "the mesh is being prepared; wait a moment")


def _skin(side: Any) -> Message:
    skin = hand_skin(side)
    names, rests = [_PHALANGES.get(name, name.replace("_", ".")) for name in BONES], np.linalg.inv(skin.rest_to_bone)
    rests[:, :3, :3] /= np.linalg.norm(rests[:, :3, :3], axis=1, keepdims=True)
    arrays = {name: getattr(skin, name) for name in ("vertices", "faces", "bones", "weights")}
    return {"names": names, "rests": rests, **arrays}
