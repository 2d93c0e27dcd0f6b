"""API keys: reading them from the settings, and telling whose key a request has."""

from __future__ import annotations

import hashlib
import hmac
import re
from collections.abc import Iterator, Mapping

from starlette.requests import Request

from ocrtet.system.text_files import read_text
from ocrtet_client import SetupError, Unauthorized
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import Caller

_SETTINGS = {"name": r"[\w.@-]{1,64}", "max_pages_in_flight": r"[1-9][0-9]{0,5}"}
_BEFORE_A_SETTING = re.compile(r"\s+(?=[\w-]+\s*=)")
_COMMENT = re.compile(r"(^|\s)#.*")


class Keys:
    def __init__(self, callers: Mapping[str, Caller], for_triton: str = "") -> None:
        self.for_triton = for_triton or next(iter(callers), None)
        """The key of Triton's own ports. Triton can check only one."""
        # Digests all have one length, so the time to compare them does not reveal a key's length.
        self._callers = {hashlib.sha256(key.encode()).digest(): x for key, x in callers.items()}

    @property
    def callers(self) -> list[Caller]:
        return list(self._callers.values())

    def __bool__(self) -> bool:
        return bool(self._callers)

    @classmethod
    def of(cls, config: GatewayConfig) -> Keys:
        callers: dict[str, Caller] = {}
        limits: dict[str, int] = {}
        for number, (place, entry) in enumerate(_entries(config), 1):
            key, settings = _parse_entry(entry, place)
            name = settings.get("name", f"unnamed-{number}")
            if settings and key in callers:
                raise SetupError(f"{place} repeats an earlier key; list each key once.")
            if limit := int(settings.get("max_pages_in_flight", 0)):
                limits[name] = min(limit, limits.get(name, limit))
            owner = f"name:{name}" if "name" in settings else _owner_of_unnamed(key)
            callers.setdefault(key, Caller(name, owner=owner))
        # Keys with the same name, such as an old key and its replacement, are one caller.
        callers = {key: Caller(x.name, limits.get(x.name), x.owner) for key, x in callers.items()}
        return cls(callers, (config.triton_key or "").strip())

    def caller_with(self, key: bytes) -> Caller:
        offered = hashlib.sha256(key).digest()
        found = [x for digest, x in self._callers.items() if hmac.compare_digest(offered, digest)]
        if not found:
            raise Unauthorized("The key is missing or wrong; send `Authorization: Bearer KEY`.")
        return found[0]


def _owner_of_unnamed(key: str) -> str:
    """Its position could pass to another key. The hash is slow, since it goes into a database."""
    return "key:" + hashlib.pbkdf2_hmac("sha256", key.encode(), b"ocrtet jobs", 20_000).hex()[:32]


def bearer_key(request: Request) -> bytes:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    return value.strip().encode("latin-1") if scheme.lower() == "bearer" else b""


def _entries(config: GatewayConfig) -> Iterator[tuple[str, str]]:
    """Yield where each key is given, for errors that must not show it, and its whole entry."""
    given: list[str] = []
    for word in map(str.strip, config.api_key):
        if not word:
            raise SetupError("An --api-key is empty; give a key, or leave the flag out.")
        if given and _is_setting(word):  # OCRTET_API_KEY is split at spaces
            word = f"{given.pop()} {word}"
        given.append(word)
    yield from ((f"--api-key number {number}", entry) for number, entry in enumerate(given, 1))
    if path := config.api_key_file:
        lines = [_COMMENT.sub("", line).strip() for line in read_text(path).split("\n")]
        if not any(lines):
            raise SetupError(f"{path} holds no key; list one per line.")
        yield from ((f"{path}:{number}", line) for number, line in enumerate(lines, 1) if line)


def _is_setting(word: str) -> bool:
    return word.lower().startswith(tuple(f"{name}=" for name in _SETTINGS))


def _parse_entry(entry: str, place: str) -> tuple[str, dict[str, str]]:
    key, *words = _BEFORE_A_SETTING.split(entry)
    pairs = (word.partition("=") for word in words)
    settings = {name.strip().lower().replace("-", "_"): value.strip() for name, _, value in pairs}
    is_valid = all(x in _SETTINGS and re.fullmatch(_SETTINGS[x], settings[x]) for x in settings)
    if _is_setting(key) or not is_valid:
        raise SetupError(
            f"{place} is not of the form `KEY name=NAME max_pages_in_flight=N`. Both settings "
            "may be left out; a name has only letters, digits and _.@-, and N is at least 1."
        )
    return key, settings
