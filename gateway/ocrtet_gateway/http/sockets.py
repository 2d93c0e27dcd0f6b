"""Claiming a port, and checking what it would expose. The launcher does the same for Triton."""

from __future__ import annotations

import ipaddress
import socket
import ssl
from pathlib import Path

from ocrtet_client import SetupError


def refuse_beyond_loopback(host: str, flag: str) -> None:
    """Call it for a server that has no key. `flag` is the one that set `host`."""
    if not is_loopback(host):
        raise SetupError(
            f"With {flag} {host} and no key, anyone who can reach this machine could use it. "
            "Set OCRTET_API_KEY or --api-key-file, or add --no-key if the network is private."
        )


def is_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", 0)
    except (OSError, UnicodeError) as error:
        raise SetupError(
            f"Cannot listen on {host} ({error}); give an address of this machine."
        ) from None
    return all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)


def claim_port(host: str, port: int, flag: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        claimed = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise SetupError(
            f"Cannot listen on {host}:{port}: {cause}. Stop what uses that port, "
            f"or choose another with {flag}."
        ) from None
    # Accepted connections inherit this; without it a reply's body waits 40 ms behind its headers.
    claimed.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return claimed


def check_certificate(certificate: Path | None, key: Path | None, flag: str) -> None:
    if not (certificate or key):
        return
    if not (certificate and key):
        raise SetupError(f"{flag}-cert and {flag}-key go together; give both.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise SetupError(
            f"Cannot use {certificate} with {key} ({error.strerror}); "
            "give a PEM certificate and its unencrypted key."
        ) from None
