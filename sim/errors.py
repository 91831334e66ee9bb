"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Something that the user gave us cannot be used. The message is one line: the file, the cause and the remedy."""


@contextmanager
def errors_about(place: object, kind: type[Exception] = InputError) -> Iterator[None]:
    """Make an error of this kind an `InputError` whose message begins with the file, or other place, that it is in."""
    try:
        yield
    except kind as error:
        raise InputError(f"{place}: {error}") from None
