"""Serves one analog device, as the thesis's driver does (Neshaug 2010, §5.4). Anyone who can reach it can read it."""

import contextlib
import re
import socket
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from sim.errors import InputError
from sim.inputs.vrpn.peer import ANALOG, CONNECT_S, PING, PONG, Peer, VrpnAddress, VrpnMessage

MOST_CLIENTS = 16
_CALL_ME = re.compile(rb"\S+ (\d{4,5})\0?")


class AnalogServer:
    """A client either connects by TCP, or, as VRPN's own does by default, asks by UDP to be called back."""

    def __init__(self, address: VrpnAddress) -> None:
        self._device = address.device
        self._clients: dict[Peer, float] = {}  # with when each came
        self._calling: Future[socket.socket] | None = None
        try:
            with contextlib.ExitStack() as opened:
                self._listener = opened.enter_context(socket.create_server((address.host, address.port)))
                self._requests = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                self._requests.bind(self._listener.getsockname())
                opened.pop_all()
        except OSError as error:
            raise InputError(
                f"{address}: cannot serve there ({str(error.strerror).partition(' (')[0]}); "
                f"give a free port on this computer, as in {address.device}@localhost:{address.port % 60000 + 1}"
            ) from None
        self._listener.setblocking(False)
        self._requests.setblocking(False)
        self._caller = ThreadPoolExecutor(1)

    def serve(self, time: float, channels: np.ndarray | None) -> None:
        """Send these to every client. While there are none, a report of no channels says so."""
        self._accept_clients(time)
        for peer, since in list(self._clients.items()):
            try:
                self._exchange_with(peer, () if channels is None else channels)
                if not peer.greeted and time - since > CONNECT_S:
                    raise TimeoutError
            except OSError:
                del self._clients[peer]
                peer.close()

    def close(self) -> None:
        self._caller.shutdown()
        if self._calling and not self._calling.exception():
            self._calling.result().close()
        for peer in self._clients:
            peer.close()
        self._listener.close()
        self._requests.close()

    def _exchange_with(self, peer: Peer, channels: np.ndarray | tuple[()]) -> None:
        if peer.greeted:
            peer.send(VrpnMessage(self._device, ANALOG, np.array([len(channels), *channels], ">f8").tobytes()))
        if any(message[:2] == (self._device, PING) for message in peer.exchange()):
            peer.send(VrpnMessage(self._device, PONG, b""))

    def _accept_clients(self, time: float) -> None:
        with contextlib.suppress(OSError):
            self._add_client(self._listener.accept()[0], time)
        with contextlib.suppress(OSError):
            if self._calling is None:
                request, (host, _) = self._requests.recvfrom(200)
                # Only whoever asked is called, whatever host the request names, and never on a system port.
                if (match := _CALL_ME.fullmatch(request)) and 1024 <= int(match[1]) < 2**16:
                    self._calling = self._caller.submit(socket.create_connection, (host, int(match[1])), CONNECT_S)
            elif self._calling.done():
                call, self._calling = self._calling, None
                self._add_client(call.result(), time)

    def _add_client(self, line: socket.socket, time: float) -> None:
        if len(self._clients) < MOST_CLIENTS:
            self._clients[Peer(line)] = time
        else:
            line.close()
