"""Who may talk to the server, and what a browser may do with its answers."""

import hmac
import ipaddress
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass

from flask import Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, TooManyRequests, Unauthorized

WRONG_PASSWORDS_A_MINUTE = 20

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """Without a password the server is for the user at this machine alone."""

    password: str | None = None
    names: tuple[str, ...] = ()
    """Host names that it answers to, besides the machine's own."""

    @property
    def shared(self) -> bool:
        return self.password is not None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Guard:
    def __init__(self, access: Access) -> None:
        machine = socket.gethostname()
        self._access = access
        self._names = {name.lower() for name in (*access.names, machine, f"{machine}.local")}
        self._failures: dict[str | None, deque[float]] = {}
        self._lock = threading.Lock()

    def check(self) -> None:
        self._check_host()
        self._check_origin()
        if self._access.password is not None:
            self._check_password(self._access.password)

    def _check_host(self) -> None:
        """Any site can point its own name at this machine, and its pages could then read our answers."""
        host = request.host.lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (is_loopback(name) or (self._access.shared and (_address(name) or name in self._names))):
            raise Forbidden("This server does not answer to that host name. See --allow-host.")

    def _check_origin(self) -> None:
        """Another site may link to the page, and do nothing else."""
        foreign_origin = request.origin is not None and request.origin.partition("://")[2] != request.host
        foreign_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        if foreign_origin or (foreign_site and request.path.startswith("/api/")):
            raise Forbidden("Requests from other sites are refused.")

    def _check_password(self, password: str) -> None:
        given = request.authorization
        if given is not None:
            with self._lock:
                if len(self._recent_failures()) >= WRONG_PASSWORDS_A_MINUTE:
                    raise TooManyRequests("Too many wrong passwords. Wait a minute.", retry_after=60)
                if hmac.compare_digest((given.token or given.password or "").encode(), password.encode()):
                    return
                self._failures.setdefault(request.remote_addr, deque()).append(time.monotonic())
        challenge = WWWAuthenticate("basic", {"realm": "attrsearch", "charset": "UTF-8"})
        raise Unauthorized("This library needs its password, with any user name.", www_authenticate=challenge)

    def _recent_failures(self) -> deque[float]:
        a_minute_ago = time.monotonic() - 60
        self._failures = {client: at for client, at in self._failures.items() if at and at[-1] > a_minute_ago}
        failures = self._failures.get(request.remote_addr, deque())
        while failures and failures[0] <= a_minute_ago:
            failures.popleft()
        return failures


def add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
