"""A file that arrives as text: base64, a data URL, or an address to fetch."""

from __future__ import annotations

import base64
import re

import httpx
from anyio import to_thread

from ocrtet_client import BadInput
from ocrtet_gateway.context import RequestContext
from ocrtet_gateway.service import Service

_DATA_URL = re.compile(r"\s*data:[^,]{0,200},", re.IGNORECASE)
_NORMAL_BASE64 = bytes.maketrans(b"-_", b"+/")
_PIECE = 1 << 20
_MOST_REDIRECTS = 5


class FetchRefused(BadInput):
    code = "fetch_refused"
    http_status = 403


async def file_from(text: str, service: Service, context: RequestContext) -> bytes:
    if text[:8].lower().startswith(("http://", "https://")):
        return await _fetch(text, service, context)
    return await to_thread.run_sync(decode_base64, text)


def decode_base64(text: str) -> bytes:
    """Wrapped, unpadded, URL-safe, or inside a data URL. In pieces, since each holds the GIL."""
    prefix = _DATA_URL.match(text)
    decoded, rest = [], b""
    try:
        for start in range(prefix.end() if prefix else 0, len(text), _PIECE):
            rest += (
                text[start : start + _PIECE].encode("ascii").translate(_NORMAL_BASE64, b" \t\r\n")
            )
            whole = len(rest.rstrip(b"=")) // 4 * 4
            if b"=" in rest[:whole]:
                raise ValueError("padding inside the data")
            decoded.append(base64.b64decode(rest[:whole], validate=True))
            rest = rest[whole:][:8]
        rest = rest.rstrip(b"=")
        return b"".join([*decoded, base64.b64decode(rest + b"=" * (-len(rest) % 4), validate=True)])
    except ValueError:
        raise BadInput("The file is not valid base64; encode its bytes, or give its URL.") from None


async def _fetch(address: str, service: Service, context: RequestContext) -> bytes:
    try:
        url = httpx.URL(address)
        _check_host(url, service.config.fetch_host)
        # Compressed replies are not asked for or unpacked, so the size limit means what it says.
        async with httpx.AsyncClient(
            timeout=service.config.upload_timeout,
            headers={"Accept-Encoding": "identity"},
            trust_env=False,
        ) as http:
            for _ in range(_MOST_REDIRECTS):
                async with http.stream("GET", url) as reply:
                    if reply.is_success:
                        return await service.uploads.collect(reply.aiter_raw(), 0, context)
                    if not reply.next_request:
                        raise BadInput(f"The file's URL answered {reply.status_code}; check it.")
                    url = reply.next_request.url
                    _check_host(url, service.config.fetch_host)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise BadInput(
            f"The file's URL cannot be fetched ({type(error).__name__}); check it."
        ) from None
    raise BadInput("The file's URL redirects too often; give its final address.")


def _check_host(url: httpx.URL, allowed: list[str]) -> None:
    """A host listed without a port is allowed on its scheme's usual port only."""
    port = url.port or (443 if url.scheme == "https" else 80)
    names = {f"{url.host}:{port}", *([] if url.port else [url.host])}
    if not names & {host.lower() for host in allowed}:
        raise FetchRefused(
            "This server fetches only from hosts that its operator lists with --fetch-host; "
            "send the file as base64."
        )
