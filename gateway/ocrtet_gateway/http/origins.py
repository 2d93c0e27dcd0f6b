"""With no key, keep other people's web pages from using the server through a visitor's browser.

Such a page either calls across origins, which `Origin` shows, or points its own name at our
address (DNS rebinding), which `Host` shows.
"""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from ocrtet_client import Forbidden, SetupError
from ocrtet_gateway.config import GatewayConfig


class OriginGuard:
    def __init__(self, config: GatewayConfig, is_on_loopback: bool) -> None:
        self._is_on_loopback = is_on_loopback
        self._own_names = {"localhost", _host_name(config.host)} - {""}
        self._allowed = {_host_name(host.rpartition("://")[2]) for host in config.allowed_host}
        if any(not name or "*" in name[1:] or name[:2] == "*." for name in self._allowed):
            raise SetupError("--allowed-host takes one whole name, such as ocr.example.org, or *.")
        self._origins = {origin.rstrip("/").lower() for origin in config.cors_origin}

    def check(self, headers: Mapping[str, str]) -> None:
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
        if not self._is_our_host(_host_name(host)):
            raise Forbidden(
                f"With no key, the server does not answer to the name {host[:80]!r}; start it "
                "with --allowed-host for that name, or with a key."
            )
        if origin is not None and not self._may_call(origin.lower(), host):
            raise Forbidden(
                f"With no key, the server takes no requests from pages at {origin[:80]!r}; start "
                "it with --cors-origin for that origin."
            )

    def _is_our_host(self, name: str) -> bool:
        try:
            address = ipaddress.ip_address(name)
        except ValueError:
            names = self._own_names | self._allowed
            return name in names or "*" in names or name.endswith(".localhost")
        # DNS rebinding needs a name. Any address may be ours, since NAT hides our public one.
        is_local = address.is_loopback or address.is_unspecified
        return is_local or not self._is_on_loopback or bool({name, "*"} & self._allowed)

    def _may_call(self, origin: str, host: str) -> bool:
        authority = origin.partition("://")[2]
        # A proxy that serves our own page under an allowed name may have rewritten `Host`.
        is_our_page = authority == host or _host_name(authority) in self._allowed - {"*"}
        return is_our_page or bool({origin, "*"} & self._origins)


def _host_name(authority: str) -> str:
    """The host of `HOST[:PORT]`, or an empty string if it is malformed."""
    try:
        return (urlsplit(f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""
