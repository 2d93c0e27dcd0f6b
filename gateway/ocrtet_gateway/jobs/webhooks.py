"""Telling a caller that a job has ended, as Standard Webhooks (standardwebhooks.com) define it."""

from __future__ import annotations

import base64
import hmac
import json
import logging
import time
from collections.abc import Sequence
from functools import cache
from ssl import SSLContext
from typing import Any

import anyio
import httpx

from ocrtet_client import BadInput, LocationRefused
from ocrtet_gateway.hosts import is_listed
from ocrtet_gateway.jobs.backend import Backend
from ocrtet_gateway.jobs.queue import Postponed, Task
from ocrtet_gateway.jobs.storage.interface import StorageUnavailable

log = logging.getLogger("ocrtet.jobs")

_TIMEOUT_SECONDS = 20
PAUSES = (2, 5, 15, 60, 300, 1800, *(3600 * hours for hours in (2, 5, 10, 14, 20, 24)))
"""The seconds before each further try, which come to about three days."""


def check_webhook(url: str, hosts: Sequence[str]) -> None:
    try:
        is_allowed = is_listed(httpx.URL(url), hosts)
    except (httpx.InvalidURL, UnicodeError):
        raise BadInput("The webhook is not a valid URL; write it as https://HOST/PATH.") from None
    if not is_allowed:
        raise LocationRefused(
            "This server sends webhooks only over HTTP or HTTPS, to hosts that its operator lists "
            "with --webhook-host; ask for that, or poll the job."
        )


async def notify(
    backend: Backend, job: str, attempt: int, tries: int, data: dict[str, Any]
) -> None:
    """Try once. Each further try is a task of its own, which waits in the queue."""
    try:
        url = (await backend.store.request(job, attempt)).webhook
        event = {"type": f"job.{data['status']}", "timestamp": data["finished_at"], "data": data}
        body = json.dumps(event, sort_keys=True).encode()
        answer = await _send(backend, url or "", f"msg_{job}_{attempt}", body)
        outcome: str | Task = "delivered"
        if not (isinstance(answer, int) and 200 <= answer < 300):
            outcome, then = "failed", "it is given up"
            if answer != 410 and tries < len(PAUSES):
                outcome = Task("notify", job, attempt, (tries + 1,), (data,), delay=PAUSES[tries])
                then = f"the next try is in {PAUSES[tries]:,} s"
            log.warning("The webhook of job %s failed (%s); %s.", job, answer, then)
        await backend.database.run(backend.transitions.end_webhook_attempt, job, attempt, outcome)
    except FileNotFoundError:  # the job has been deleted
        return
    except StorageUnavailable:
        raise Postponed from None


async def _send(backend: Backend, url: str, name: str, body: bytes) -> int | str:
    """Return the reply's status, or the kind of failure. The URL may hold a token: never log it."""
    if not is_listed(httpx.URL(url), backend.config.webhook_host):
        return "its host is not in --webhook-host"
    now = str(int(time.time()))
    signed = f"{name}.{now}.".encode() + body
    digests = (hmac.digest(key, signed, "sha256") for key in backend.settings.webhook_secrets)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": name,
        "webhook-timestamp": now,
        "webhook-signature": " ".join(f"v1,{base64.b64encode(x).decode()}" for x in digests),
    }
    try:
        with anyio.fail_after(_TIMEOUT_SECONDS):
            async with (
                httpx.AsyncClient(timeout=None, trust_env=False, verify=_tls()) as http,
                http.stream("POST", url, content=body, headers=headers) as reply,
            ):
                return reply.status_code
    except (httpx.HTTPError, TimeoutError) as error:
        return type(error).__name__


@cache
def _tls() -> SSLContext:
    return httpx.create_ssl_context()  # it follows SSL_CERT_FILE
