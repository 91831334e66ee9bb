"""Whether a text spells part of a participant's name. That hides even an everyday word, as in Mark Hand."""

import itertools
import re
from collections.abc import Iterable

from anyascii import anyascii

from sim.export.vocabulary import LONGEST_NUMBER, stems_of, words_of

_CODE_WORDS = frozenset({"participant", "subject", "person", "user", "pilot", "test", "sub", "subj", "id", "no", "nr"})


class NameMatcher:
    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: set[str] = set()
        self._initials: set[str] = set()
        for name in names:
            words = words_of(name)
            parts = [word for word in words if not word.isdigit()]
            if numbers := [word for word in words if word.isdigit()]:  # a code, such as P01 or Subject 3
                parts = [part for part in parts if len(part) > 1 and part.casefold() not in _CODE_WORDS]
            letters = [_ascii(part)[:1].upper() for part in parts]
            self._initials |= {*letters, "".join(letters), "".join(letters[:1] + letters[-1:])} - {""}
            syllables = [own for part in parts if not part.isascii() for own in (part[0], part[1:])]  # 田中太郎
            spellings = ["".join(words), *parts, *syllables, *(own for own in numbers if len(own) >= LONGEST_NUMBER)]
            self._spellings |= {own for own in map(_ascii, spellings) if len(own) > 1}
        self._longest = max(map(len, self._spellings | self._initials), default=0) + 1

    def spells_a_name(self, text: str) -> bool:
        """In one word or in several in a row, as in `p_01` and `A. S.`, whatever the script and the accents."""
        words = [re.sub(r"[\W_]", "", anyascii(word)) for word in words_of(text)]
        runs = (itertools.accumulate(words[first : first + self._longest]) for first in range(len(words)))
        return any(
            run in self._initials or not self._spellings.isdisjoint({*stems_of(run), run.lower().removesuffix("s")})
            for run in itertools.chain(*runs)
        )


def _ascii(word: str) -> str:
    return re.sub(r"[\W_]", "", anyascii(word)).lower()
