import io
import struct
import zlib

import pytest
from PIL import Image

from sim.errors import InputError
from sim.world.meshes.reader import read_pieces
from sim.world.scene import MeshFile


@pytest.mark.parametrize("side", [10_000, 16_384])
def test_a_texture_past_the_limit_is_refused_however_far_past(tmp_path, side):
    Image.new("RGB", (4, 4)).save(small := io.BytesIO(), "PNG")
    png, limit = small.getvalue(), Image.MAX_IMAGE_PIXELS
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    (tmp_path / "a.mtl").write_text("newmtl m\nmap_Kd a.png\n")
    corners = "v 0 0 0\nv .1 0 0\nv 0 .1 .1\nvt 0 0\nvt 1 0\nvt 0 1\n"
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\nusemtl m\n{corners}f 1/1 2/2 3/3\n")
    with pytest.raises(InputError, match=f"{side} × {side} pixels"):
        read_pieces(MeshFile(str(tmp_path / "a.obj")))
    assert limit == Image.MAX_IMAGE_PIXELS
