"""The fixed list of everyday words that may leave an export unread, and how a text is split into words."""

import itertools
import re
import unicodedata
from importlib.resources import files

_WORDS = frozenset(files("sim.export").joinpath("ordinary_words.txt").read_text("utf-8").split())
_ENDINGS = (("s", ""), ("es", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ies", "y"))
_PUNCTUATION = re.compile(r"[ -~\s‘’“”–—…°×]*")
LONGEST_NUMBER = 3  # digits; a longer one may be a date or somebody's number
_UNSPACED = ("CJK", "HANGUL", "HIRAGANA", "KATAKANA")


def is_in_vocabulary(text: str) -> bool:
    """Whether the text has only listed words, short numbers, lone letters and plain punctuation."""
    words = words_of(text)
    spells_by_letters = any(len(a + b) == 2 and (a + b).isalpha() for a, b in itertools.pairwise(words))
    return bool(_PUNCTUATION.fullmatch(text)) and not spells_by_letters and all(map(_is_listed, words))


def words_of(text: str) -> list[str]:
    """Numbers, and runs of letters. A word also ends where camel case or an East Asian script begins another."""

    def kind(character: str) -> str:
        if character.isalpha() or unicodedata.category(character).startswith("M"):
            return next((own for own in _UNSPACED if unicodedata.name(character, "").startswith(own)), "letter")
        return "digit" if character.isdigit() else ""

    visible = (own for own in unicodedata.normalize("NFKC", text) if unicodedata.category(own) != "Cf")
    runs = ("".join(characters) for own, characters in itertools.groupby(visible, kind) if own)
    return [word for run in runs for word in _camel_case(run)]


def stems_of(word: str) -> set[str]:
    """The word in lower case, and what it may be without an English ending."""
    word = word.casefold()
    stems = {word.removesuffix(ending) + other for ending, other in _ENDINGS if word.endswith(ending)}
    stems |= {stem[:-1] for stem in stems if stem[-2:-1] == stem[-1:]}  # dropping
    return {word, *(stem for stem in stems if len(stem) > 2)}


def _is_listed(word: str) -> bool:
    return len(word) <= LONGEST_NUMBER if word.isdigit() else len(word) == 1 or not stems_of(word).isdisjoint(_WORDS)


def _camel_case(word: str) -> list[str]:
    starts = [n for n in range(1, len(word)) if word[n].isupper() and word[n - 1].islower()]
    return [word[start:stop] for start, stop in itertools.pairwise([0, *starts, len(word)])]
