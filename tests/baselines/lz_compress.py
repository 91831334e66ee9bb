"""Compresses as JavaScript's lz-string does, for characters of up to 16 bits."""

import base64


def base64_of(codes):
    """For (value, width in bits) pairs."""
    bits = "".join(f"{code:0{width}b}"[::-1] for code, width in codes)
    bits += "0" * (-len(bits) % 8)
    return base64.b64encode(int(bits, 2).to_bytes(len(bits) // 8))


def compress_to_base64(text):
    known, sent, codes, phrase = {}, set(), [], ""

    def send():
        width = (3 + len(sent) + max(count - 1, 0)).bit_length()
        if len(phrase) > 1 or phrase in sent:
            return [(known[phrase], width)]
        sent.add(phrase)
        return [(int(ord(phrase) > 255), width), (ord(phrase), 16 if ord(phrase) > 255 else 8)]

    count = 0
    for character in text:
        known.setdefault(character, 3 + len(known))
        if phrase + character not in known:
            codes += send()
            known[phrase + character], count = 3 + len(known), count + 1
            phrase = ""
        phrase += character
    codes += send()
    return base64_of([*codes, (2, (3 + len(sent) + count).bit_length())]).decode()
