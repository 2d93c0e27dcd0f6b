"""Choose a proxy from HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY, as curl does.

httpx reads the same variables, but fails on an address range in NO_PROXY and on `socks://`.
"""

from __future__ import annotations

import importlib.util
import ipaddress
import urllib.request
from contextlib import suppress

import httpx

from ocrtet_client.errors import SetupError

_SCHEMES = ("http", "https", "socks5", "socks5h")


def proxy_for(url: httpx.URL) -> str | None:
    proxies = urllib.request.getproxies()
    kind = url.scheme if proxies.get(url.scheme) else "all"
    exempt = proxies.get("no", "").replace(",", " ").split()
    if not proxies.get(kind) or any(_matches(entry, url) for entry in exempt):
        return None
    scheme, _, address = proxies[kind].strip().rpartition("://")
    scheme = {"": "http", "socks": "socks5h"}.get(scheme.lower(), scheme.lower())
    variable = f"{kind.upper()}_PROXY"  # its value may hold a password, so no error shows it
    if scheme not in _SCHEMES:
        raise SetupError(f"{variable} names a {scheme} proxy; use one of {', '.join(_SCHEMES)}.")
    if scheme.startswith("socks") and not importlib.util.find_spec("socksio"):
        raise SetupError(f"{variable} names a SOCKS proxy; run: pip install 'httpx[socks]'")
    with suppress(httpx.InvalidURL, ValueError):
        if httpx.URL(proxy := f"{scheme}://{address}").host:
            return proxy
    raise SetupError(f"{variable} is not an address; write it as http://HOST:PORT.")


def _matches(entry: str, url: httpx.URL) -> bool:
    """An entry of NO_PROXY is `*`, an address or a range, or a domain. It may have a port."""
    entry = entry.lower().rpartition("://")[2]
    port = url.port or {"https": 443}.get(url.scheme, 80)
    for name in {entry, entry.removesuffix(f":{port}")}:
        with suppress(ValueError):
            network = ipaddress.ip_network(name.replace("[", "").replace("]", ""), strict=False)
            if ipaddress.ip_address(url.host) in network:
                return True
        if name == "*" or f".{url.host}".endswith(f".{name.lstrip('*.')}"):
            return True
    return False
