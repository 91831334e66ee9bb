import random

import pytest

from sim.files.lz_string import decompressed
from tests.baselines.lz_compress import base64_of, compress_to_base64

# From lz-string 1.3.3 in Node.js.
FROM_JAVASCRIPT = b"N4IgLglmA2CmIC4QHEBOAfg+7ABIaHIQAaEAM1QEMBbWAZ0QG0BGQ51llgXQF8gA"


def test_javascripts_output_is_read_as_people_save_it():
    for data in (FROM_JAVASCRIPT, b"\xef\xbb\xbf" + FROM_JAVASCRIPT[:9] + b"\r\n" + FROM_JAVASCRIPT[9:] + b"\n"):
        assert decompressed(data, 100) == '{"title":"Grüße ✋","frames":[1,1,1,1,1,1]}'


def test_the_limit_is_exact():
    dice = random.Random(0)
    for length in range(1, 300):
        text = "".join(dice.choices("aab✋cdefgh"[: dice.randint(1, 10)], k=length))
        data = compress_to_base64(text).encode()
        assert decompressed(data, length) == text
        with pytest.raises(ValueError, match="when decompressed"):
            decompressed(data, length - 1)


def test_a_small_file_that_stands_for_gigabytes_is_refused():
    """After one letter, each code names the phrase that it is itself making, which is a letter longer than the last."""
    codes = [(0, 2), (ord("a"), 8), *((code, code.bit_length()) for code in range(4, 100_000)), (2, 17)]
    data = base64_of(codes)
    with pytest.raises(ValueError, match="over 256 MiB when decompressed"):
        decompressed(data, 2**28)


def test_damage_gives_text_or_a_cause():
    dice, causes = random.Random(0), set()
    for _ in range(500):
        data = bytearray(FROM_JAVASCRIPT[: dice.randint(1, 2 * len(FROM_JAVASCRIPT))])
        data[dice.randrange(len(data))] = dice.choice(b"AQgw/z{")
        try:
            assert len(decompressed(bytes(data), 1000)) <= 1000
        except ValueError as error:
            causes.add(str(error).partition(";")[0])
    assert causes == {"its compressed data is damaged or cut short", "not compressed by lz-string"}
