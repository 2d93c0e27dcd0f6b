"""Who may call."""

from __future__ import annotations

import base64
import hashlib
import hmac
import re
from collections.abc import Iterator, Mapping

from ocrtet.system.text_files import read_text
from ocrtet_client import SetupError, Unauthorized
from ocrtet_gateway.admission import Caller
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.http.problems import is_docs

_OPEN_PATHS = ("/", "/health/live", "/health/ready", "/compat/paddlex/health")
_OPEN_FOLDERS = ("/static/", "/static-offline-docs/")
_SETTINGS = {"name": r"[\w.@-]{1,64}", "max_pages_in_flight": r"[1-9][0-9]{0,5}"}
_BEFORE_A_SETTING = re.compile(r"\s+(?=[\w-]+\s*=)")
_COMMENT = re.compile(r"(^|\s)#.*")


class Keys:
    def __init__(self, callers: Mapping[str, Caller], for_triton: str = "") -> None:
        self.for_triton = for_triton or next(iter(callers), None)
        """Triton can check for only one key."""
        # Digests are all of one length, so comparing them gives away not even a key's length.
        self._callers = {hashlib.sha256(key.encode()).digest(): x for key, x in callers.items()}

    def __bool__(self) -> bool:
        return bool(self._callers)

    @classmethod
    def of(cls, config: GatewayConfig) -> Keys:
        callers: dict[str, Caller] = {}
        limits: dict[str, int] = {}
        for number, (place, entry) in enumerate(_entries(config), 1):
            key, settings = _parsed(entry, place)
            name = settings.get("name", f"unnamed-{number}")
            if settings and key in callers:
                raise SetupError(f"{place} repeats an earlier key; list each key once.")
            if limit := int(settings.get("max_pages_in_flight", 0)):
                limits[name] = min(limit, limits.get(name, limit))
            callers.setdefault(key, Caller(name))
        # Keys of one name, such as an old one and its successor, are one caller.
        callers = {key: Caller(x.name, limits.get(x.name)) for key, x in callers.items()}
        return cls(callers, (config.triton_key or "").strip())

    def check(self, path: str, authorization: str) -> Caller | None:
        """The key's holder, or None where no key is needed."""
        if not self or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return None
        offered = hashlib.sha256(offered_key(path, authorization)).digest()
        found = [x for digest, x in self._callers.items() if hmac.compare_digest(offered, digest)]
        if not found:
            raise Unauthorized("The key is missing or wrong; send `Authorization: Bearer KEY`.")
        return found[0]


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


def _entries(config: GatewayConfig) -> Iterator[tuple[str, str]]:
    """Each key with its settings, after a name for its place that gives nothing away."""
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
            raise SetupError(f"{path} holds no key; list one a line.")
        yield from ((f"{path}:{number}", line) for number, line in enumerate(lines, 1) if line)


def _is_setting(word: str) -> bool:
    return word.lower().startswith(tuple(f"{name}=" for name in _SETTINGS))


def _parsed(entry: str, place: str) -> tuple[str, dict[str, str]]:
    key, *words = _BEFORE_A_SETTING.split(entry)
    pairs = (word.partition("=") for word in words)
    settings = {name.strip().lower().replace("-", "_"): value.strip() for name, _, value in pairs}
    is_sound = all(x in _SETTINGS and re.fullmatch(_SETTINGS[x], settings[x]) for x in settings)
    if _is_setting(key) or not is_sound:
        raise SetupError(
            f"{place} is not of the form `KEY name=NAME max_pages_in_flight=N`. Both settings "
            "may be left out; a name has only letters, digits and _.@-, and N is at least 1."
        )
    return key, settings
