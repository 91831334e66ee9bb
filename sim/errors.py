"""The one error that users are meant to see."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something that the user gave us cannot be used. The message is one line: the file, the cause and the remedy."""

    def __str__(self) -> str:
        """A name that it quotes may hold a line break, or a code that a terminal would obey."""
        return re.sub(r"[\0-\x1f\x7f-\x9f]", lambda control: repr(control[0])[1:-1], super().__str__())


@contextmanager
def errors_about(place: object, kind: type[Exception] = InputError) -> Iterator[None]:
    """Make an error of this kind an `InputError` whose message begins with the file, or other place, that it is in."""
    try:
        yield
    except kind as error:
        raise InputError(f"{place}: {error}") from None
