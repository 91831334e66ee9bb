"""The words that users typed, on their way into an export. Every such text goes through `FreeTexts.public`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from sim.export.name_matcher import NameMatcher
from sim.export.vocabulary import is_in_vocabulary

HIDDEN = "hidden-"  # how a label begins
TYPED_FOR_PUBLISHING = ("licence", "credit", "robot joint", "robot link")


class FreeTexts:
    """A text goes out only if it is known to be harmless, since no rule can list every form that a name may take."""

    def __init__(self, names: Collection[str], keep: Iterable[str] = (), keep_texts: bool = False) -> None:
        """With no `names` to keep out, every text stays. Those in `keep` always do.

        With `keep_texts`, the user has read them all, so only those that spell a name are replaced.
        """
        self._matcher, self._keep = NameMatcher(names), set(keep)
        self._keeps_texts = keep_texts or not any(name.strip() for name in names)
        self._exported: dict[tuple[str, str], str] = {}
        self._hidden: Counter[str] = Counter()

    def public(self, kind: str, text: str) -> str:
        """What to write for this text: itself, or a label such as `hidden-task-01`."""
        if text and (kind, text) not in self._exported:
            self._exported[kind, text] = text
            is_known = self._keeps_texts or kind in TYPED_FOR_PUBLISHING or is_in_vocabulary(text)
            if text not in self._keep and (not is_known or self._matcher.spells_a_name(text)):
                self._hidden[kind] += 1
                self._exported[kind, text] = f"{HIDDEN}{kind.replace(' ', '-')}-{self._hidden[kind]:02d}"
        return self._exported.get((kind, text), text)

    def report(self) -> Iterator[str]:
        """Lines for the terminal."""
        texts = sorted(self._exported.items(), key=lambda item: item[0][0])
        if kept := [f"  {kind} {text!r}" for (kind, text), public in texts if public == text]:
            yield "These texts are in the export as they were typed:"
            yield from kept
        if hidden := [f"  {kind} {text!r} is {public}" for (kind, text), public in texts if public != text]:
            yield "These may name somebody, so labels replace them. If they do not, add --keep TEXT or --keep-texts:"
            yield from hidden
