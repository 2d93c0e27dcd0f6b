"""Who may call."""

from __future__ import annotations

import base64
import hashlib
import hmac
from collections.abc import Iterable

from ocrtet.text_files import read_text
from ocrtet_client import SetupError, Unauthorized
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.http.problems import is_docs

_OPEN_PATHS = ("/", "/health/live", "/health/ready", "/compat/paddlex/health")
_OPEN_FOLDERS = ("/static/", "/static-offline-docs/")


class Keys:
    def __init__(self, keys: Iterable[str]) -> None:
        # Digests are all of one length, so comparing them gives away not even a key's length.
        self._digests = [hashlib.sha256(key.encode()).digest() for key in keys]

    def __bool__(self) -> bool:
        return bool(self._digests)

    @classmethod
    def of(cls, config: GatewayConfig) -> Keys:
        keys = [key.strip() for key in config.api_key]
        if config.api_key_file:
            lines = map(str.strip, read_text(config.api_key_file).split("\n"))
            listed = [line for line in lines if line and not line.startswith("#")]
            if not listed:
                raise SetupError(f"{config.api_key_file} holds no key; list one a line.")
            keys += listed
        if not all(keys):
            raise SetupError("An --api-key is empty; give a key, or leave the flag out.")
        return cls(keys)

    def check(self, path: str, authorization: str) -> None:
        if not self or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return
        offered = hashlib.sha256(offered_key(path, authorization)).digest()
        if not sum(hmac.compare_digest(offered, digest) for digest in self._digests):
            raise Unauthorized("The key is missing or wrong; send `Authorization: Bearer KEY`.")


def offered_key(path: str, authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    # A browser can ask its user for a password, but not for a bearer token.
    if scheme.lower() == "basic" and is_docs(path):
        try:
            return base64.b64decode(value).partition(b":")[2]
        except ValueError:
            pass
    return b""
