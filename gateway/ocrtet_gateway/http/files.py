"""A file that arrives as text: base64, a data URL, or a URL to fetch."""

from __future__ import annotations

import re

import httpx
import pybase64
from anyio import to_thread

from ocrtet_client import BadInput
from ocrtet_gateway.hosts import is_listed
from ocrtet_gateway.http.call import Call

_DATA_URL = re.compile(r"\s*data:[^,]{0,200},", re.IGNORECASE)
_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_MAX_REQUESTS = 5  # for one file, counting redirects


class FetchRefused(BadInput):
    code = "fetch_refused"
    http_status = 403


async def file_from_text(text: str, call: Call) -> bytes:
    if text[:8].lower().startswith(("http://", "https://")):
        return await _fetch(text, call)
    return await to_thread.run_sync(decode_base64, text)


def decode_base64(text: str) -> bytes:
    """It may be wrapped, unpadded, URL-safe, or inside a data URL."""
    prefix = _DATA_URL.match(text)
    try:
        digits = text[prefix.end() if prefix else 0 :].encode("ascii")
        digits = digits.translate(_FROM_URL_SAFE, delete=b" \t\r\n").rstrip(b"=")
        # The standard library would hold the GIL for as long as it decodes.
        return pybase64.b64decode(digits, validate=True, padded=False)
    except ValueError:
        raise BadInput("The file is not valid base64; encode its bytes, or give its URL.") from None


async def _fetch(address: str, call: Call) -> bytes:
    try:
        url = httpx.URL(address)
        _check_host(url, call.config.fetch_host)
        # Replies are never decompressed, so that a small one cannot grow past the size limit.
        async with httpx.AsyncClient(
            timeout=call.config.upload_timeout,
            headers={"Accept-Encoding": "identity"},
            trust_env=False,
        ) as http:
            for _ in range(_MAX_REQUESTS):
                async with http.stream("GET", url) as reply:
                    if reply.is_success:
                        return await call.receive_upload(reply.aiter_raw())
                    if not reply.next_request:
                        raise BadInput(f"The file's URL answered {reply.status_code}; check it.")
                    url = reply.next_request.url
                    _check_host(url, call.config.fetch_host)
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise BadInput(
            f"The file's URL cannot be fetched ({type(error).__name__}); check it."
        ) from None
    raise BadInput("The file's URL redirects too often; give its final address.")


def _check_host(url: httpx.URL, allowed: list[str]) -> None:
    if not is_listed(url, allowed):
        raise FetchRefused(
            "This server fetches only from hosts that its operator lists with --fetch-host; "
            "send the file as base64."
        )
