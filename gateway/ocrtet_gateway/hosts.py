"""The hosts that the operator lets the gateway connect to."""

from __future__ import annotations

from collections.abc import Iterable

import httpx


def is_listed(url: httpx.URL, allowed: Iterable[str]) -> bool:
    """A host listed without a port is allowed on its scheme's usual port only."""
    port = url.port or (443 if url.scheme == "https" else 80)
    names = {f"{url.host}:{port}", *([] if url.port else [url.host])}
    return url.scheme in ("http", "https") and not names.isdisjoint(map(str.lower, allowed))
