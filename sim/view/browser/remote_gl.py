"""The part of moderngl that the renderer uses, with no OpenGL behind it. `page/resources.js` is the other end.

It keeps what every buffer and texture holds, and lists the calls that draw. So any page, however late it comes and
however many frames it misses, can be brought up to date and draw the newest.
"""

import itertools
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sim.view.programs import BLOCKS

Call = tuple[Any, ...]  # a name, and its arguments
Change = tuple[dict[str, Any], bytes]  # what a page needs to make or update a resource
WRITES_REMEMBERED = 1024  # for each buffer; a page that is further behind gets all of it
SETTLING_FRAMES = 30  # a dented body's field is large and only shades its hollows, so it is sent after the stroke
_FORMATS = {(4, "f1"): "RGBA8", (1, "f1"): "R8", (1, "f2"): "R16F", (1, "depth"): "DEPTH_COMPONENT24"}


class Resource:
    """Its `version` goes up with every change."""

    def __init__(self, context: "Context", *needs: "Resource", **description: Any) -> None:
        self.context, self.needs, self.number, self.version = context, needs, next(context.numbers), 0
        self.description = {"kind": type(self).__name__, "number": self.number, **description}

    def changes(self, since: int | None) -> list[Change]:
        """For a page that has this version of it, or none."""
        return [(self.description, b"")]

    def share(self) -> int:
        """Have pages get it, after all that it needs. What no call ever uses is never sent."""
        if self.number not in self.context.shared:
            for needed in self.needs:
                needed.share()
            self.context.shared[self.number] = self
        return self.number

    def release(self) -> None:
        self.context.shared.pop(self.number, None)


class Buffer(Resource):
    def __init__(self, context: "Context", data: bytes) -> None:
        super().__init__(context, indices=False)
        self._data, self._writes = bytearray(data), deque[tuple[int, int]](maxlen=WRITES_REMEMBERED)

    @property
    def size(self) -> int:
        return len(self._data)

    def read(self) -> bytes:
        return bytes(self._data)

    def write(self, data: np.ndarray | bytes, offset: int = 0) -> None:
        data = data.tobytes() if isinstance(data, np.ndarray) else data
        if self._data[offset : offset + len(data)] != data:
            self._data[offset : offset + len(data)] = data
            self._writes.append((offset, offset + len(data)))
            self.version += 1

    def orphan(self, size: int) -> None:
        if size != self.size:
            self._data, self.version = bytearray(size), self.version + 1
            self._writes.clear()

    def bind_to_uniform_block(self, binding: int) -> None:
        if BLOCKS[binding] == "View":  # the one block that changes within a frame
            self.context.calls.append(("look", np.frombuffer(self._data, "f4").tolist()))
        else:
            self.context.calls.append(("block", self.share(), binding))

    def changes(self, since: int | None) -> list[Change]:
        if since is None or self.version - since > len(self._writes):
            return [(self.description, self.read())]
        spans: list[list[int]] = []
        for start, stop in sorted(itertools.islice(reversed(self._writes), self.version - since)):
            if spans and start <= spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], stop)
            else:
                spans.append([start, stop])
        written = {"kind": "Write", "number": self.number}
        return [({**written, "offset": start}, bytes(self._data[start:stop])) for start, stop in spans]


class Texture(Resource):
    def __init__(self, context: "Context", size: Sequence[int], pixel_format: str, data: Any) -> None:
        super().__init__(context, size=tuple(size), format=pixel_format, mipmaps=False)
        self.width, self.repeat_x, self.repeat_y, self.anisotropy = size[0], True, True, 1.0
        self._data = data

    def build_mipmaps(self) -> None:
        self.description["mipmaps"] = True

    def write(self, part: np.ndarray, viewport: Sequence[int]) -> None:
        """Only for three dimensions."""
        x, y, z, width, height, depth = viewport
        self._data[z : z + depth, y : y + height, x : x + width] = part
        self.context.unsettled[self] = SETTLING_FRAMES

    def use(self, unit: int) -> None:
        self.context.calls.append(("texture", self.share(), unit))

    def changes(self, since: int | None) -> list[Change]:
        description = {**self.description, "repeats": self.repeat_x, "anisotropy": self.anisotropy}
        return [(description, b"" if self._data is None else bytes(self._data))]


class Sampler(Resource):
    def use(self, unit: int) -> None:
        self.context.calls.append(("sampler", self.share(), unit))


class Framebuffer(Resource):
    """It is always drawn in whole."""

    scissor: tuple[int, int, int, int] | None = None

    def use(self) -> None:
        self.context.calls.append(("target", self.share()))

    def clear(self) -> None:
        self.context.calls.append(("clear",))


class Uniform:
    """A `value` or `binding` is set once, before the first draw. What changes is set with `write`."""

    def __init__(self, program: "Program", name: str) -> None:
        self.value: int | tuple[float, ...] | None = None
        self.binding: int | None = None
        self._program, self._name = program, name

    def write(self, matrix: bytes) -> None:
        call = "matrix", self._program.share(), self._name, np.frombuffer(matrix, "f4").tolist()
        self._program.context.calls.append(call)


class Program(Resource):
    def __init__(self, context: "Context", vertex: str, fragment: str) -> None:
        super().__init__(context, vertex=vertex, fragment=fragment)
        self._uniforms = {
            name: Uniform(self, name) for name in re.findall(r"uniform (?:\w+ )?(\w+)", vertex + fragment)
        }

    def __iter__(self) -> Iterator[str]:
        return iter(self._uniforms)

    def __getitem__(self, name: str) -> Uniform:
        return self._uniforms[name]

    def get(self, attribute: str, default: None) -> bool:
        """Only the page's compiler knows which attributes are unused."""
        return True

    def changes(self, since: int | None) -> list[Change]:
        uniforms = {name: {"value": own.value, "binding": own.binding} for name, own in self._uniforms.items()}
        return [({**self.description, "uniforms": uniforms}, b"")]


class VertexArray(Resource):
    def __init__(self, context: "Context", program: Program, content: Sequence[Any], faces: Buffer) -> None:
        buffers = [
            {
                "number": buffer.number,
                "widths": dict(zip(names, map(int, re.findall(r"\d+", layout)), strict=True)),
                "instanced": layout.endswith("/i"),
            }
            for buffer, layout, *names in content
        ]
        needs = program, faces, *(buffer for buffer, *_ in content)
        super().__init__(context, *needs, program=program.number, faces=faces.number, buffers=buffers)
        self.program, self._faces, faces.description["indices"] = program, faces, True

    def render(self, vertices: int | None = None, instances: int = 1) -> None:
        count = self._faces.size // 4 if vertices is None else vertices
        self.context.calls.append(("draw", self.share(), int(count), instances, self.context.enabled))


class Screen:
    """Stands for a `Target`. The page binds and clears its own framebuffer."""

    def clear(self, part: None) -> None: ...

    def resolve(self) -> None: ...


class Context:
    """`shared` are the resources that pages need, each after those that it needs itself."""

    def __init__(self) -> None:
        self.numbers = itertools.count()
        self.shared: dict[int, Resource] = {}
        self.calls: list[Call] = []
        self.unsettled: dict[Texture, int] = {}  # each with the frames still to wait
        self.enabled, self.blend_func = 0, ()  # the page has one way of blending

    def take_calls(self) -> list[Call]:
        calls, self.calls = self.calls, []
        return calls

    def end_frame(self) -> None:
        for texture, frames in self.unsettled.items():
            texture.version += frames == 1
        self.unsettled = {texture: frames - 1 for texture, frames in self.unsettled.items() if frames > 1}

    def enable_only(self, flags: int) -> None:
        self.enabled = int(flags)

    def buffer(self, data: Any = None, reserve: int = 0, dynamic: bool = False) -> Buffer:
        return Buffer(self, bytes(reserve if data is None else data))

    def texture(self, size: Sequence[int], components: int, data: Any = None, internal_format: int = 0) -> Texture:
        return Texture(self, size, "SRGB8_ALPHA8" if internal_format else _FORMATS[components, "f1"], data)

    def texture3d(self, size: Sequence[int], components: int, data: np.ndarray, dtype: str) -> Texture:
        return Texture(self, size, _FORMATS[components, dtype], data)

    def depth_texture(self, size: Sequence[int]) -> Texture:
        return Texture(self, size, _FORMATS[1, "depth"], None)

    def sampler(self, repeat_x: bool, repeat_y: bool, filter: Sequence[int], compare_func: str) -> Sampler:
        return Sampler(self, filter=filter[0], compares=bool(compare_func))

    def framebuffer(self, colour: Texture | None = None, depth_attachment: Texture | None = None) -> Framebuffer:
        textures = {name: own for name, own in (("colour", colour), ("depth", depth_attachment)) if own}
        return Framebuffer(self, *textures.values(), **{name: own.number for name, own in textures.items()})

    def program(self, vertex_shader: str, fragment_shader: str) -> Program:
        return Program(self, vertex_shader, fragment_shader)

    def vertex_array(self, program: Program, content: Sequence[Any], faces: Buffer) -> VertexArray:
        return VertexArray(self, program, content, faces)
