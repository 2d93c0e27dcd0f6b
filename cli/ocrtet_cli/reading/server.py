"""Get a file's pages from the gateway, and notice when the server starts to read differently."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing

from ocrtet_cli.reading.plan import Plan
from ocrtet_client import AsyncClient, OcrError, Page, TimedOut
from ocrtet_client.page_ranges import ranges_of, select_pages
from ocrtet_client.retries import RETRIES
from ocrtet_client.streams import PageStream
from ocrtet_gateway.triton.models import fingerprint_of
from ocrtet_server.config import EngineConfig

MAX_ATTEMPTS = 3
"""How often reading starts from the beginning while the server's fingerprint keeps changing."""

# Proxies commonly end a request after 60 seconds. This leaves room for pages that are much slower
# than those before them.
_SECONDS_PER_REQUEST = 15
# Each request uploads the whole file. A reply that arrives page by page can be resumed if a proxy
# ends it, so after such a reply the requests may be long.
_SECONDS_IF_STREAMED = 600
_MAX_PAGES_PER_REQUEST = 100
_PREVIEW_SIDE = 2400  # in pixels, for --draw


class ServerChanged(OcrError):
    code = "server_changed"


class Server:
    def __init__(self, client: AsyncClient, plan: Plan, fingerprint: str) -> None:
        self._client, self._plan = client, plan
        self.fingerprint = fingerprint
        """The latest answer to GET /fingerprint, which changes with the models and steps."""
        self.changes = 0

    async def pages(self, data: bytes, after: int, fingerprint: str) -> AsyncGenerator[Page, None]:
        """Yield the wanted pages whose number is above `after`, in order, in several requests.

        Raise `ServerChanged` instead of yielding a page that may not come from `fingerprint`.
        """
        plan, last = self._plan, after
        query = {**plan.query, "preview": _PREVIEW_SIDE if plan.draw else None}
        query |= {"figures": "embed"} if plan.writes_figures else {}
        # Only a reply tells how many pages there are, so start with one page that must exist.
        numbers = [after or plan.first_page]
        wanted: list[int] = []
        seconds, longest = _SECONDS_PER_REQUEST, _SECONDS_IF_STREAMED
        while numbers:
            stream = PageStream({**query, "pages": ranges_of(numbers)}, RETRIES)
            started, arrivals = time.monotonic(), []
            try:
                async with aclosing(self._client.follow(stream, data, plan.options)) as pages:
                    async for page in pages:
                        arrivals.append(time.monotonic() - started)
                        count = stream.page_count
                        wanted = wanted or select_pages(query["pages"], count, count)
                        if page.number > last:
                            await self._confirm(fingerprint)
                            last = page.number
                            yield page
            except TimedOut:
                if seconds == _SECONDS_PER_REQUEST:
                    raise
                seconds = longest = _SECONDS_PER_REQUEST  # the server has a shorter limit
            if arrivals and arrivals[-1] > max(2 * arrivals[0], _SECONDS_PER_REQUEST / 3):
                seconds = longest
            at_this_pace = int(len(arrivals) * seconds / (time.monotonic() - started))
            size = max(1, min(at_this_pace, 4 * len(numbers), _MAX_PAGES_PER_REQUEST))
            numbers = [number for number in wanted if number > last][:size]

    async def _confirm(self, fingerprint: str) -> None:
        """Check the fingerprint after a page has arrived, and before it is stored or drawn.

        Once per request would not do: a masking step can be removed and restored within one.
        """
        if (current := await self._client.fingerprint()) != self.fingerprint:
            self.fingerprint, self.changes = current, self.changes + 1
        if current != fingerprint:
            raise ServerChanged(
                "The server keeps changing its models or steps, or its replicas differ; "
                "run this again once it has settled."
            )


def expected_fingerprint(engine: EngineConfig) -> str:
    """Compute the fingerprint that a private server would have, without starting Triton."""
    from ocrtet_server.launcher.run_folder import new_run_folder
    from ocrtet_server.launcher.served_models import ServedModels
    from ocrtet_server.repository.models import read_model

    with new_run_folder() as run:
        ServedModels(engine, run)
        models = map(read_model, run.repository.iterdir())
        return fingerprint_of([{model.name: model.config for model in models}])
