"""Listening for the Blender add-on, on loopback, and only for the user who started the session."""

import json
import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from glove_pi.private_file import write_private
from sim.blender_addon import wire
from sim.errors import InputError

MOST_CONNECTIONS = 16
IDLE_S = 24 * 3600.0

Answer = Callable[[wire.Message], wire.Message]


@contextmanager
def serving(answer: Answer) -> Iterator[None]:
    """Other threads call `answer` with each request. It may raise an `InputError` for the add-on to show."""
    key, path = secrets.token_bytes(32), wire.link_file()
    with socket.create_server((wire.HOST, 0)) as listener:
        link = json.dumps({"version": wire.VERSION, "port": listener.getsockname()[1], "key": key.hex()}).encode()
        try:
            write_private(path, link)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; set GLOVESIM_BLENDER_LINK to a place that you own") from None
        threading.Thread(target=_accept, args=(listener, key, answer), daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):
                if path.read_bytes() == link:  # else a later session has taken over
                    path.unlink()
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)


def _accept(listener: socket.socket, key: bytes, answer: Answer) -> None:
    threads: list[threading.Thread] = []
    with suppress(OSError):  # it has been closed
        while True:
            connection = listener.accept()[0]
            threads = [thread for thread in threads if thread.is_alive()]
            if len(threads) < MOST_CONNECTIONS:
                threads.append(threading.Thread(target=_answer_requests, args=(connection, key, answer), daemon=True))
                threads[-1].start()
            else:
                connection.close()


def _answer_requests(connection: socket.socket, key: bytes, answer: Answer) -> None:
    with connection, suppress(OSError, wire.LinkError):
        wire.greet(connection, key, b"simulator", b"add-on")
        while True:
            try:
                request = wire.receive(connection, IDLE_S)
            except wire.LinkError as error:  # what follows can no longer be told apart
                return wire.send(connection, {"error": str(error)})
            try:
                wire.send(connection, answer(request))
            except (InputError, wire.LinkError) as error:
                wire.send(connection, {"error": str(error)})
