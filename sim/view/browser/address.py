"""Where the page is served."""

import threading
import webbrowser
from typing import NamedTuple

PORT, MORE_PORTS = 8470, 20


class Serving(NamedTuple):
    """What the user has asked for."""

    lan: bool = False
    port: int | None = None  # by default the first that is free from `PORT`; 0 is any
    opens_browser: bool = False


class Address(NamedTuple):
    urls: tuple[str, ...]
    code: str = ""
    single_use_url: str = ""
    fingerprint: str = ""

    def announce(self, serving: Serving) -> None:
        lines = [f"The page is at {self.urls[0]}", *(f"or at {url}" for url in self.urls[1:])]
        if self.fingerprint:
            lines.append(f"The browser warns once, as glovesim made the certificate (SHA-256 {self.fingerprint[:16]}…)")
        print("\n".join([*lines, f"Code: {self.code}"]), flush=True)
        if serving.opens_browser:  # on a thread, as some systems wait until the browser is closed
            threading.Thread(target=webbrowser.open, args=[self.single_use_url], daemon=True).start()
