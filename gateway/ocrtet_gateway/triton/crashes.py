"""The pages that are known to crash a step."""

from __future__ import annotations

import logging
import time

import anyio

from ocrtet_client import PageCrashed
from ocrtet_gateway.triton.inference import Inference

log = logging.getLogger("ocrtet.gateway")

# A step can also be killed from outside while a harmless page is alone in it, or be mended.
_REMEMBERED_SECONDS = 3600


class Crashes:
    def __init__(self) -> None:
        self._known: dict[bytes, tuple[float, str]] = {}
        """By fingerprint: when it is forgotten, and the error's detail."""

    async def refuse_known(self, page: Inference) -> None:
        now = time.monotonic()
        self._known = {key: entry for key, entry in self._known.items() if entry[0] > now}
        if self._known and (entry := self._known.get(await _fingerprint(page))):
            raise PageCrashed(entry[1])

    async def add(self, page: Inference, victim: str) -> PageCrashed:
        log.error("A page of request %s crashed %s, also when alone.", page.context.id, victim)
        detail = (
            f"The page crashed {victim}, also when it was read alone. Leave it out with `pages` or "
            f"on_error=skip, and show the operator request {page.context.id}."
        )
        key = await _fingerprint(page)
        self._known[key] = time.monotonic() + _REMEMBERED_SECONDS, detail
        return PageCrashed(detail)


async def _fingerprint(page: Inference) -> bytes:
    return await anyio.to_thread.run_sync(lambda: page.fingerprint)
