"""An animated GLB file of rigid meshes and skins. It takes our world, with Z up, and knows nothing of hands.

A *track* is (frames, 10) placements (see `sim.rig.skinning`), NaN while the thing is absent, when it has no size.
"""

import io
import json
import math
import shutil
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from sim.rig.continuity import continuous
from sim.rig.skinning import Skin
from sim.view.appearance import Piece

MOST_IN_MEMORY = 2**20  # bytes; a longer buffer waits in a temporary file
_COMPONENTS = {"|u1": 5121, "<u4": 5125, "<f4": 5126}
_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_VERTICES, _INDICES = 34962, 34963
_Z_UP_TO_Y_UP = [-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)]
_PATHS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}


class Gltf:
    def __init__(self, times: np.ndarray, turned: bool = True) -> None:
        """Unless it is `turned` to glTF's Y up, the file has the same axes as what it is given."""
        self._lists: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._buffer = SpooledTemporaryFile(MOST_IN_MEMORY)  # noqa: SIM115  (`write` closes it)
        self._animation: dict[str, list[Any]] = {"samplers": [], "channels": []}
        self._seconds = np.asarray(times, "<f4")
        self._times = self._accessor(self._seconds, bounded=True)
        self._children: list[int] = []
        self.extras: dict[str, Any] = {}  # the scene's
        rotation = _Z_UP_TO_Y_UP if turned else [0, 0, 0, 1]
        self._roots = [self._add("nodes", name="world", rotation=rotation, children=self._children)]

    def mesh(self, name: str, pieces: Sequence[Piece], colour: np.ndarray | None = None) -> int:
        """A mesh for `add_rigid`. `colour`, in linear light, replaces its own."""
        primitives = []
        for faces, attributes, picture, _ in pieces:
            paint = attributes["paint"]
            colours = paint[:, :3] if colour is None else np.broadcast_to(colour, (len(paint), 3))
            own = {"POSITION": attributes["position"], "NORMAL": attributes["normal"], "COLOR_0": colours}
            surface: dict[str, Any] = {"roughnessFactor": float(paint[:, 3].mean())}
            if picture and colour is None:
                pixels = Image.fromarray(np.asarray(picture.convert("RGB")))  # its metadata could name somebody
                pixels.save(png := io.BytesIO(), "PNG")
                image = self._add("images", bufferView=self._view(png.getvalue()), mimeType="image/png")
                surface["baseColorTexture"] = {"index": self._add("textures", source=image)}
                own["TEXCOORD_0"] = attributes["uv"] * (1, -1) + (0, 1)
            primitives.append(self._primitive(faces, own, surface))
        return self._add("meshes", name=name, primitives=primitives)

    def add_rigid(self, name: str, mesh: int, track: np.ndarray) -> None:
        self._children.append(self._node(name, track, mesh=mesh))

    def add_skin(
        self, name: str, skin: Skin, bones: Sequence[str], tracks: np.ndarray, parents: Sequence[int] = ()
    ) -> None:
        """`tracks` is (frames, bones, 10), each bone in the frame of its parent, or of the world if that is -1.

        With no `parents` all are in the world, so that one bone's stretch does not reach another.
        """
        joints = [self._node(bone, tracks[:, number]) for number, bone in enumerate(bones)]
        self._children.append(skeleton := self._add("nodes", name=f"{name} bones"))
        for joint, parent in zip(joints, parents or [-1] * len(joints), strict=True):
            self._lists["nodes"][joints[parent] if parent >= 0 else skeleton].setdefault("children", []).append(joint)
        attributes = {"POSITION": skin.vertices, "NORMAL": skin.normals, "COLOR_0": skin.colours}
        attributes |= {"JOINTS_0": np.where(skin.weights > 0, skin.bones, 0).astype("u1"), "WEIGHTS_0": skin.weights}
        mesh = self._add(
            "meshes", name=name, primitives=[self._primitive(skin.faces, attributes, {"roughnessFactor": 0.6})]
        )
        binding = self._accessor(np.ascontiguousarray(skin.rest_to_bone.transpose(0, 2, 1), "<f4"))
        bound = self._add("skins", name=name, joints=joints, skeleton=skeleton, inverseBindMatrices=binding)
        self._roots.append(self._add("nodes", name=name, mesh=mesh, skin=bound))

    def add_blended(
        self, name: str, faces: np.ndarray, attributes: dict[str, np.ndarray], shapes: np.ndarray, weights: np.ndarray
    ) -> None:
        """A mesh plus (shapes, 2, vertices, 3) changes of position and normal, by (frames, shapes) weights."""
        primitive = self._primitive(faces, attributes, {"roughnessFactor": 0.6})
        primitive["targets"] = [
            {"POSITION": self._accessor(moves, _VERTICES, True), "NORMAL": self._accessor(turns, _VERTICES)}
            for moves, turns in shapes.astype("<f4")
        ]
        mesh = self._add("meshes", name=name, primitives=[primitive], weights=weights[0].tolist())
        self._children.append(node := self._add("nodes", name=name, mesh=mesh))
        self._animate(node, "weights", self._times, weights.ravel())

    def add_series(self, name: str, meshes: Iterable[tuple[np.ndarray, dict[str, np.ndarray]]]) -> None:
        """Faces and attributes for each frame. Each mesh has no size outside its own frame."""
        for frame, (faces, attributes) in enumerate(meshes):
            primitives = [self._primitive(faces, attributes, {"roughnessFactor": 0.6})]
            mesh = self._add("meshes", name=f"{name} {frame + 1}", primitives=primitives)
            node = self._add("nodes", name=f"{name} {frame + 1}", mesh=mesh, scale=[float(frame == 0)] * 3)
            keys = np.unique(np.clip([0, frame, frame + 1], 0, len(self._seconds) - 1))
            times = self._accessor(self._seconds[keys], bounded=True)
            self._animate(node, "scale", times, np.outer(keys == frame, np.ones(3)))
            self._children.append(node)

    def write(self, stream: BinaryIO) -> None:
        """Nothing can be added after this."""
        size = self._buffer.tell()
        document = {
            "asset": {"version": "2.0", "generator": "glovesim"},
            "scene": 0,
            "scenes": [{"nodes": self._roots} | ({"extras": self.extras} if self.extras else {})],
            "buffers": [{"byteLength": size}],
            **self._lists,
            **({"animations": [{"name": "recording", **self._animation}]} if self._animation["channels"] else {}),
        }
        text = json.dumps(document, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        start = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + size, len(text), b"JSON")
        stream.writelines([start, text, struct.pack("<I4s", size, b"BIN")])
        with self._buffer:
            self._buffer.seek(0)
            shutil.copyfileobj(self._buffer, stream)

    def _node(self, name: str, track: np.ndarray, **others: int) -> int:
        present = ~np.isnan(track[:, 0])
        latest = np.maximum.accumulate(np.where(present, np.arange(len(track)), present.argmax()))
        track = track[latest].astype("<f4")
        rest = {path: track[0, columns].tolist() for path, columns in _PATHS.items()}
        track[:, 3:7], track[~present, 7:] = continuous(track[:, 3:7]), 0
        node = self._add("nodes", name=name, **rest, **others)
        for path, columns in _PATHS.items():
            if not np.allclose(track[:, columns], rest[path], rtol=0, atol=1e-6):
                self._animate(node, path, self._times, track[:, columns])
        return node

    def _animate(self, node: int, path: str, times: int, values: np.ndarray) -> None:
        sampler = {"input": times, "output": self._accessor(values.astype("<f4"))}
        target = {"node": node, "path": path}
        self._animation["channels"].append({"sampler": len(self._animation["samplers"]), "target": target})
        self._animation["samplers"].append(sampler | ({"interpolation": "STEP"} if path == "scale" else {}))

    def _primitive(
        self, faces: np.ndarray, attributes: dict[str, np.ndarray], surface: dict[str, Any]
    ) -> dict[str, Any]:
        lengths = np.linalg.norm(attributes["NORMAL"], axis=1, keepdims=True)
        attributes = attributes | {
            "NORMAL": np.where(lengths > 0, attributes["NORMAL"] / lengths.clip(1e-12), (0, 0, 1))
        }
        return {
            "indices": self._accessor(faces.ravel().astype("<u4"), _INDICES),
            "attributes": {
                name: self._accessor(
                    values if name == "JOINTS_0" else values.astype("<f4"), _VERTICES, name == "POSITION"
                )
                for name, values in attributes.items()
            },
            "material": self._add("materials", pbrMetallicRoughness={"metallicFactor": 0, **surface}, doubleSided=True),
        }

    def _accessor(self, values: np.ndarray, target: int | None = None, bounded: bool = False) -> int:
        rows = values.reshape(len(values), -1)
        return self._add(
            "accessors",
            bufferView=self._view(values.tobytes(), **({"target": target} if target else {})),
            componentType=_COMPONENTS[values.dtype.str],
            type=_TYPES[values.shape[1:]],
            count=len(values),
            **({"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()} if bounded else {}),
        )

    def _view(self, data: bytes, **others: int) -> int:
        view = self._add("bufferViews", buffer=0, byteOffset=self._buffer.tell(), byteLength=len(data), **others)
        self._buffer.write(data + bytes(-len(data) % 4))
        return view

    def _add(self, kind: str, /, **fields: Any) -> int:
        self._lists[kind].append(fields)
        return len(self._lists[kind]) - 1
