"""The web server, on a thread of its own, so that poses pass through it however long a picture takes."""

import asyncio
import errno
import logging
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from pathlib import PurePath
from typing import Self

import msgspec
from websockets.asyncio.server import ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from sim.errors import InputError
from sim.frame import Pulse
from sim.inputs.webxr.tracking import Tracking
from sim.view.browser import messages
from sim.view.browser.access import Gate, lan_addresses
from sim.view.browser.address import MORE_PORTS, PORT, Address, Serving
from sim.view.browser.certificate import fingerprint, load_certificate
from sim.view.browser.messages import Hello, Leave, Received, Refusal, Role, Seek, Welcome
from sim.view.browser.picture import PagePicture
from sim.view.browser.visitor import Visitor

MOST_VISITORS = 16
HELLO_WITHIN_S, HEARTBEAT_S, PING_S = 10.0, 0.5, 5.0
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class Server:
    """`receive` is called on the server's thread, with each `Seek`, and with the driver's `Tracking`.

    The driver is the first page that reports tracking, until it leaves VR, falls silent, or its link ends.
    """

    def __init__(self, serving: Serving, receive: Callable[[Tracking | Seek], None]) -> None:
        self.visitors: tuple[Visitor, ...] = ()
        self._receive, self._gate = receive, Gate(serving.lan)
        self._tls: ssl.SSLContext | None
        self._tls, certificate = load_certificate() if serving.lan else (None, None)
        self._socket = _listen(serving)
        port = self._socket.getsockname()[1]
        code, ticket = self._gate.code, self._gate.ticket
        if certificate:
            urls = tuple(f"https://{host}:{port}/" for host in lan_addresses() or ["127.0.0.1"])
            self.address = Address(urls, code, urls[0] + ticket, fingerprint(certificate))
        else:
            root = f"http://127.0.0.1:{port}/"
            self.address = Address((root + code,), code, root + ticket)
        page = files(__package__) / "page"
        self._files = {
            f"/{own.name}": own.read_bytes() for own in page.iterdir() if PurePath(own.name).suffix in _TYPES
        }
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=lambda: self._loop.run_until_complete(self._serve()), daemon=True)

    def is_awaited(self) -> bool:
        """Whether any page is ready for another picture."""
        return any(visitor.is_ready() for visitor in self.visitors)

    def publish(self, picture: PagePicture, pulses: Sequence[Pulse] = ()) -> None:
        """Pulses that come while a page is behind are dropped, as they would be late."""
        for visitor in self.visitors:
            if visitor.is_ready():
                visitor.post(picture.update(visitor.copy, pulses if visitor.drives else ()))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self) -> None:
        quiet = logging.Logger("page", logging.CRITICAL)  # every browser breaks off once, over the certificate
        async with serve(
            self._visit,
            sock=self._socket,
            ssl=self._tls,
            process_request=self._answer,
            compression=None,
            max_size=messages.MOST_BYTES,
            ping_interval=PING_S,
            ping_timeout=2 * PING_S,
            close_timeout=HEARTBEAT_S,
            server_header=None,
            logger=quiet,
        ):
            await self._stop.wait()

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        """A file, a refusal, or None for a WebSocket. The files hold nothing of the session."""
        host, origin = (",".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        path = request.path.partition("?")[0]
        if not self._gate.is_own_host(host, connection.local_address[0]):
            return connection.respond(HTTPStatus.FORBIDDEN, "Use the address that glovesim has printed.\n")
        if (origin or path == "/session") and not self._gate.is_own_origin(origin, host):
            return connection.respond(HTTPStatus.FORBIDDEN, "Only glovesim's own page may connect.\n")
        if path == "/session":
            return None
        if re.fullmatch(r"/\d*", path):  # the page gives these digits as its code
            path = "/index.html"
        if path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        headers = {
            "Content-Type": f"{_TYPES[PurePath(path).suffix]}; charset=utf-8",
            "Content-Length": str(len(self._files[path])),
            "Content-Security-Policy": _POLICY,
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
            "Connection": "close",
        }
        return Response(HTTPStatus.OK, "OK", Headers(headers), self._files[path])

    async def _visit(self, connection: ServerConnection) -> None:
        with suppress(ConnectionClosed, TimeoutError):
            try:
                hello = messages.decode(await asyncio.wait_for(connection.recv(), HELLO_WITHIN_S))
                if not isinstance(hello, Hello):
                    raise msgspec.ValidationError("the first message must be Hello")
                answer = self._gate.admit(hello, connection.remote_address[0])
                if isinstance(answer, Welcome):
                    answer = self._make_room(hello.page) or answer
                if isinstance(answer, Refusal):
                    return await connection.send(messages.encode(answer))
                await self._attend(Visitor(connection, hello.page), answer)
            except (msgspec.DecodeError, UnicodeError) as error:
                await connection.close(CloseCode.POLICY_VIOLATION, ascii(str(error))[:120])

    def _make_room(self, page: str) -> Refusal | None:
        """A page that connects again has lost its last link, though this end may not know yet."""
        for visitor in self.visitors:
            if visitor.page == page:
                self._forget(visitor)
                visitor.connection.transport.abort()
        if len(self.visitors) >= MOST_VISITORS:
            return Refusal(f"This session has {MOST_VISITORS} visitors already.")
        return None

    def _forget(self, visitor: Visitor) -> None:
        self.visitors = tuple(other for other in self.visitors if other is not visitor)

    async def _attend(self, visitor: Visitor, welcome: Welcome) -> None:
        self.visitors += (visitor,)
        tasks = []
        try:
            await visitor.say(welcome)
            tasks = [asyncio.create_task(work) for work in (visitor.send_updates(), self._tell_role(visitor))]
            await self._read(visitor)
        finally:
            self._forget(visitor)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _read(self, visitor: Visitor) -> None:
        second, count = time.monotonic(), 0
        async for text in visitor.connection:
            match message := messages.decode(text):
                case Received():
                    visitor.confirm()
                case Leave():
                    visitor.stop_driving()
                case Seek():
                    self._receive(message)
                case Tracking():
                    if visitor in self.visitors and self._driver() in (visitor, None):
                        visitor.drive()
                        self._receive(message)
            if (count := count + 1) == messages.MOST_PER_SECOND:
                await asyncio.sleep(second + 1 - time.monotonic())
                second, count = time.monotonic(), 0

    async def _tell_role(self, visitor: Visitor) -> None:
        while True:
            await visitor.say(Role("you" if visitor.drives else "another" if self._driver() else "nobody"))
            await asyncio.sleep(HEARTBEAT_S)

    def _driver(self) -> Visitor | None:
        return next((visitor for visitor in self.visitors if visitor.drives), None)


def _listen(serving: Serving) -> socket.socket:
    ports = range(PORT, PORT + MORE_PORTS) if serving.port is None else [serving.port]
    for port in ports:
        try:
            return socket.create_server(("0.0.0.0" if serving.lan else "127.0.0.1", port))
        except OSError as error:
            cause = "another program uses it" if error.errno == errno.EADDRINUSE else "this user may not use it"
    raise InputError(f"the page cannot be served on port {ports[0]}, as {cause}; give another with --port")
