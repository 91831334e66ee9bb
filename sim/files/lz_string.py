"""Text compressed by JavaScript's lz-string into Base64, as in leapjs-playback's `.json.lz` files."""

import base64
import binascii
from collections.abc import Iterator

MOST_PACKED_BYTES = 16 * 2**20
_LITERAL_BITS = (8, 16)  # after the codes 0 and 1, which bring a new character
_END = 2
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_DAMAGED = "its compressed data is damaged or cut short; copy the file again"


def decompressed(data: bytes, most_characters: int) -> str:
    """ValueError gives the cause and the remedy. A byte order mark, line breaks and spaces are ignored."""
    if len(data) > MOST_PACKED_BYTES:
        raise ValueError(f"over {MOST_PACKED_BYTES // 2**20} MiB compressed; save it uncompressed")
    text = b"".join(data.removeprefix(b"\xef\xbb\xbf").split()).rstrip(b"=")
    text += b"A" * (-len(text) % 4)
    try:
        packed = base64.b64decode(text, validate=True)
    except binascii.Error:
        raise ValueError("not compressed by lz-string; give a file that leapjs-playback saved") from None
    # The text can grow as the square of the data: 100 kB can stand for over 1 GB. So it is measured first.
    if any(start + length > most_characters for start, length, _ in _phrases(packed)):
        raise ValueError(f"over {most_characters // 2**20} MiB when decompressed; split it into shorter files")
    units = bytearray()
    for _, length, source in _phrases(packed):
        if isinstance(source, bytes):
            units += source
        else:  # a phrase may end with its own first character
            last = 2 * (source + length - 1)
            units += units[2 * source : last]
            units += units[last : last + 2]
    return units.decode("utf-16-le", "replace")


def _phrases(packed: bytes) -> Iterator[tuple[int, int, bytes | int]]:
    """LZW's phrases: where each starts in the text, its length, and its new character or where it was seen before."""
    bits, position = packed.translate(_BITS_REVERSED), 0

    def take(count: int) -> int:
        nonlocal position
        start, position = position, position + count
        if position > 8 * len(bits):
            raise ValueError(_DAMAGED)
        return int.from_bytes(bits[start // 8 : start // 8 + 5], "little") >> start % 8 & (1 << count) - 1

    known, previous, total = [(0, 0)] * 3, 0, 0  # for each code, a start and a length
    while (code := take(len(known).bit_length())) != _END:
        character = take(_LITERAL_BITS[code]).to_bytes(2, "little") if code < _END else b""
        if character:
            known.append((total, 1))
            code = len(known) - 1
        if previous:
            known.append((total - previous, previous + 1))
        if code >= len(known):
            raise ValueError(_DAMAGED)
        source, previous = known[code]
        yield total, previous, character or source
        total += previous
