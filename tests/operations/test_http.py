"""The HTTP layer in process: forms, base64, the log, and what happens around a route."""

import asyncio
import base64
import json
import logging
import re
from urllib.parse import parse_qsl, quote_plus

import httpx
import pytest
from fastapi import APIRouter, Response
from hypothesis import given
from hypothesis import strategies as st
from starlette.datastructures import Headers

from ocrtet_client import BadInput, Page
from ocrtet_gateway import logs
from ocrtet_gateway.api import app
from ocrtet_gateway.api.native import routes
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import Caller
from ocrtet_gateway.http import exchange, forms
from ocrtet_gateway.http.api import Api
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.http.files import decode_base64
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.origins import OriginGuard
from ocrtet_gateway.http.state import AppState
from ocrtet_gateway.reading.service import Service
from ocrtet_gateway.supervision import supervised
from ocrtet_gateway.triton.pool import TritonPool
from support.drawing import png


def state_with(keys=(), **settings):
    """Of a gateway that has no Triton."""
    config = GatewayConfig(**settings)
    callers = {key: Caller(key) for key in keys}
    return AppState(Service(config, TritonPool([])), Keys(callers), OriginGuard(config, True), None)


def ask(state, method, path, **request):
    async def run():
        transport = httpx.ASGITransport(app.create_app(state))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.request(method, path, **request)

    return asyncio.run(run())


def test_an_api_brings_its_own_key_header_open_paths_and_errors(monkeypatch):
    router = APIRouter(prefix="/other")

    @router.get("/items/{name}")
    async def item(name: str, call: CurrentCall):
        return call.context.caller.name

    other = Api(
        router,
        open_paths=["/other/items/open*"],
        offered_key=lambda request: request.headers.get("x-key", "").encode(),
        error_response=lambda error, _: Response(f"no: {error.code}", error.http_status),
    )
    monkeypatch.setattr(app, "APIS", (*app.APIS, other))
    state, theirs, ours = state_with(["bob"]), {"x-key": "bob"}, {"authorization": "Bearer bob"}
    assert ask(state, "GET", "/other/items/a", headers=theirs).json() == "bob"
    assert ask(state, "GET", "/other/items/opened").is_success
    assert ask(state, "GET", "/other/items/a", headers=ours).text == "no: unauthorized"
    assert ask(state, "GET", "/other/none", headers=theirs).text == "no: not_found"
    assert ask(state, "GET", "/metrics", headers=theirs).json()["code"] == "unauthorized"
    assert 'route="/other/items/{name}",status="200"} 2' in ask(state, "GET", "/metrics", headers=ours).text  # fmt: skip


def test_errors_keep_their_headers_in_every_api():
    state = state_with(["bob"])
    for path, scheme in [("/ocr", "Bearer"), ("/compat/paddlex/ocr", "Bearer"), ("/docs", "Basic")]:
        assert ask(state, "GET", path).headers["www-authenticate"].startswith(scheme)
    assert ask(state, "GET", "/metrics", auth=("", "bob")).status_code == 401
    down = ask(state, "GET", "/compat/paddlex/health")
    assert (down.json()["errorCode"], down.headers["retry-after"]) == (503, "2")
    assert ask(state_with(), "GET", "/ocr").headers["allow"] == "POST"


@pytest.mark.parametrize("path", ["/ocr", "/export", "/picture", "/classify"])
def test_every_route_refuses_unknown_and_repeated_options_alike(path):
    for query, words in [("x=1", "Unknown option 'x'; choose from"), ("x=1&x=2", "given twice")]:
        problem = ask(state_with(), "POST", f"{path}?{query}").json()
        assert problem["code"] == "invalid_options" and words in problem["detail"]


def test_an_unexpected_error_inside_a_stream_is_its_last_row(monkeypatch):
    async def failing(*_):
        yield Page(number=1, width=1, height=1, dpi=None, angle=0, text="first", lines=[])
        raise OSError("Too many open files")

    monkeypatch.setattr(routes, "read_document", failing)
    reply = ask(state_with(), "POST", "/ocr?format=ndjson", content=png("any"))
    first, last = map(json.loads, reply.iter_lines())
    assert (first["text"], last["error"]["code"]) == ("first", "internal_error")
    assert "open files" not in reply.text


def test_a_reply_that_is_not_read_is_given_up_at_the_deadline(monkeypatch):
    async def never_taken(_):
        await asyncio.Future()

    async def run():
        stuck = exchange.Exchange(Headers(), None, never_taken)
        stuck.context.deadline = 0
        with stuck.cancel_scope:
            await stuck.send({"type": "http.response.body", "body": b"reply"})
        return stuck.cancel_scope.cancelled_caught, stuck.is_finished, stuck.error_code

    monkeypatch.setattr(exchange, "_GRACE_SECONDS", 0.01)
    assert asyncio.run(run()) == (True, False, "reply_not_read")


def test_the_web_page_and_every_module_that_it_imports_are_served():
    state = state_with(["bob"])  # the page itself needs no key
    page = ask(state, "GET", "/")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    waiting, served = set(re.findall(r'"static/([\w.]+)"', page.text)), set()
    while waiting:
        served.add(name := waiting.pop())
        text = ask(state, "GET", f"/static/{name}").raise_for_status().text
        waiting |= set(re.findall(r'from "\./([\w.]+)"', text)) - served
    assert {"app.js", "formats.js", "style.css"} <= served


@given(st.binary(), st.sampled_from(["", "data:image/png;base64,"]))
def test_base64_as_people_send_it(data, prefix):
    plain, url_safe = base64.b64encode(data).decode(), base64.urlsafe_b64encode(data).decode()
    wrapped = base64.encodebytes(data).decode(), "\r\n".join(url_safe), "\r\n".join(url_safe.rstrip("="))  # fmt: skip
    for text in (plain, plain.rstrip("="), url_safe, url_safe.rstrip("="), *wrapped):
        assert decode_base64(prefix + text) == data


@pytest.mark.parametrize("text", ["QQ==" + "QUJD" * 3, "QUJD!", "QUJDé", "QUJDQ"])
def test_what_is_not_base64_is_refused(text):
    with pytest.raises(BadInput):
        decode_base64(text)


@given(st.dictionaries(st.text(min_size=1), st.text(), max_size=4), st.integers(3, 9))
def test_an_encoded_form_decodes_alike_wherever_the_chunks_end(fields, chunk):
    body = "&".join(f"{quote_plus(name)}={quote_plus(value)}" for name, value in fields.items())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forms, "_CHUNK_BYTES", chunk)
        found = forms.parse_form(Headers(), body.encode())
    assert found == {name: value.encode() for name, value in parse_qsl(body)}


def parsed(files, cut=0):
    request = httpx.Request("POST", "http://localhost", files=files)
    body = request.read()
    return forms.parse_form(Headers(dict(request.headers)), body[: len(body) - cut])


@pytest.mark.parametrize("data", [b"\xff\xd8", "\0é".encode(), bytes(range(256)) * 9000], ids=len)
@pytest.mark.parametrize("file_name", [None, "a.png"])
def test_a_multipart_field_keeps_its_bytes(data, file_name):
    assert parsed({"file": (file_name, data)}) == {"file": data}


def test_a_form_that_is_cut_short_or_has_too_many_parts_is_refused():
    with pytest.raises(BadInput, match="ends before its last boundary"):
        parsed({"file": bytes(500), "password": bytes(500)}, cut=100)
    with pytest.raises(BadInput, match="too many fields"):
        parsed({str(number): b"x" for number in range(33)})


def test_a_repeated_error_is_logged_ten_times_and_then_counted(monkeypatch):
    def record(text):
        return logging.makeLogRecord({"msg": text, "levelno": logging.ERROR})

    few = logs._RepeatFilter()
    assert sum(few.filter(record("again")) for _ in range(500)) == 10 and few.filter(record("new"))
    monkeypatch.setattr(few, "_since", few._since - 61)
    assert few.filter(later := record("again")) and "490 more" in later.getMessage()


def test_a_supervised_task_is_restarted_after_an_error(caplog):
    async def flaky():
        if not caplog.records:
            raise OSError("Too many open files")

    asyncio.run(supervised("Healing", flaky))
    assert "Healing failed" in caplog.text and "Too many open files" in caplog.text
