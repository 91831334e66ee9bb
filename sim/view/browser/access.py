"""Who may see the session."""

import ipaddress
import secrets
import socket
import time
from collections import defaultdict
from collections.abc import Callable
from urllib.parse import urlsplit

import psutil

from sim.view.browser.messages import VERSION, Hello, Refusal, Welcome

CODE_DIGITS, TICKET_DIGITS = 6, 24
TRIES, TRIES_WITHIN_S = 5, 60.0  # wrong codes from one address
MOST_WRONG = 100  # from all addresses in one session, which leaves guessing a chance of 1 in 10,000
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Gate:
    """A page gives the code once, and gets a token that lasts as long as the server.

    The browser that glovesim opens gives the `ticket`, which works only once: other users can read its command line.
    """

    def __init__(self, lan: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self.code = _digits(CODE_DIGITS)
        self.ticket = _digits(TICKET_DIGITS)
        self._lan, self._clock, self._token = lan, clock, secrets.token_urlsafe(24)
        self._names = {*LOOPBACK_NAMES, *(own_names() if lan else ())}
        self._wrong: defaultdict[str, list[float]] = defaultdict(list)

    def is_own_host(self, host: str, reached_at: str) -> bool:
        """Any other name belongs to a site that has pointed it at this computer (DNS rebinding)."""
        try:
            parts = urlsplit(f"//{host}")
            return parts.netloc == host and parts.username is None and parts.hostname in {*self._names, reached_at}
        except ValueError:
            return False

    def is_own_origin(self, origin: str, host: str) -> bool:
        return origin.lower() == f"{'https' if self._lan else 'http'}://{host.lower()}"

    def admit(self, hello: Hello, address: str) -> Welcome | Refusal:
        if hello.version != VERSION:
            return Refusal("This page is from another release of glovesim. Load it again.")
        if _same(hello.token, self._token):
            return Welcome(self._token)
        if _same(hello.code, self.ticket):
            self.ticket = _digits(TICKET_DIGITS)
            return Welcome(self._token)
        if not hello.code:
            return Refusal("Type the code that glovesim has printed.", asks_code=True)
        if sum(map(len, self._wrong.values())) >= MOST_WRONG:
            return Refusal("There have been too many wrong codes. Start glovesim again for a new one.", asks_code=True)
        if sum(self._clock() - at < TRIES_WITHIN_S for at in self._wrong.get(address, ())) >= TRIES:
            return Refusal("Too many wrong codes. Wait a minute, and try again.", asks_code=True)
        if _same("".join(filter(str.isalnum, hello.code)), self.code):
            return Welcome(self._token)
        self._wrong[address].append(self._clock())
        return Refusal("That is not the code. Try again.", asks_code=True)


def own_names() -> list[str]:
    name = socket.gethostname().lower().encode("ascii", "ignore").decode()
    return list(dict.fromkeys(filter(None, [name, f"{name.partition('.')[0]}.local"])))


def lan_addresses() -> list[str]:
    """This computer's IPv4 addresses, read from its interfaces. Those that home routers give come first."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        ipaddress.IPv4Address(own.address)
        for name, addresses in psutil.net_if_addrs().items()
        for own in addresses
        if name in up and own.family == socket.AF_INET
    ]
    usable = [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
    return sorted(usable, key=lambda address: not address.startswith("192.168."))


def _digits(count: int) -> str:
    return f"{secrets.randbelow(10**count):0{count}}"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
