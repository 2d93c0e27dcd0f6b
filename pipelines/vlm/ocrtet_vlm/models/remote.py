"""A model behind OpenAI's chat API, as vLLM and others serve it."""

from __future__ import annotations

import json
import time

import httpx

from ocrtet_document.pictures import data_url
from ocrtet_vlm.models import TOO_LONG, NoAnswer, Question, Unreachable
from ocrtet_vlm.profiles import Profile

_CONNECT_SECONDS = 5
_MAX_REPLY_BYTES = 1 << 20


class RemoteModel:
    at_once = 4

    def __init__(self, name: str, profile: Profile, url: str, key: str | None) -> None:
        self._name, self._profile = name, profile
        base = url.rstrip("/").removesuffix("/chat/completions")
        self._url = base + "/v1" * (httpx.URL(base).path == "/") + "/chat/completions"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # Pictures go to this address alone: through no proxy, and after no redirect.
        self._client = httpx.Client(headers=headers, transport=httpx.HTTPTransport())

    def answer(self, question: Question, seconds: float) -> str:
        content = [
            {"type": "image_url", "image_url": {"url": data_url(question.picture, lossless=True)}},
            {"type": "text", "text": question.prompt(self._profile)},
        ]
        request = {
            "model": self._name,
            "messages": [{"role": "user", "content": content}],
            "max_tokens": question.max_tokens,
            "temperature": 0,
            **(self._profile.table_request if question.task == "table" else {}),
        }
        try:
            choice = json.loads(self._post(request, seconds))["choices"][0]
            text, is_cut = choice["message"]["content"], choice.get("finish_reason") == "length"
        except httpx.TimeoutException:
            raise Unreachable("its server took too long") from None
        except httpx.HTTPError:
            raise Unreachable("its server could not be reached") from None
        except (ValueError, LookupError, TypeError):
            text, is_cut = None, False
        if not isinstance(text, str):
            raise NoAnswer("its server's reply is not that of OpenAI's chat API; check --vlm-url")
        if is_cut or len(text) > 20 * question.max_tokens:
            raise NoAnswer(TOO_LONG)
        return text

    def _post(self, request: object, seconds: float) -> bytes:
        deadline, body = time.monotonic() + seconds, b""
        timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        with self._client.stream("POST", self._url, json=request, timeout=timeout) as reply:
            cause = f"its server answered with the status {reply.status_code}"
            if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
                raise Unreachable(cause)
            if not reply.is_success:
                raise NoAnswer(f"{cause}; check --vlm, --vlm-url and --vlm-key")
            for chunk in reply.iter_bytes():
                if len(body := body + chunk) > _MAX_REPLY_BYTES:
                    raise NoAnswer(TOO_LONG)
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The reply trickles.")
        return body
