"""Keys, TLS, origins and fetching, on the gateway and on Triton's own ports."""

import json
import os
import re
import socket
import ssl
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace
from itertools import filterfalse

import httpx
import pytest
import tritonclient.grpc
from tritonclient.utils import InferenceServerException

from callers import is_gone
from ocrtet_client import Forbidden, GrpcClient, SetupError, Unauthorized, Unavailable
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.context import Caller
from ocrtet_gateway.http.keys import Keys
from ocrtet_gateway.http.origins import OriginGuard
from ocrtet_gateway.server import Gateway
from ocrtet_server.config import TritonPorts, TritonTls
from ocrtet_server.launcher.endpoints import Endpoints
from running import Running, wait_for
from support.drawing import png, texts_of
from support.in_process import run_ocrtet
from support.places import ROOT, ocrtet

IMAGE = png("confidential")
ORIGIN = "https://app.example"


def post(server, key="key-one", **headers):
    return server.client.post(
        "/ocr", content=IMAGE, headers={"Authorization": f"Bearer {key}", **headers}
    )


def test_every_key_is_accepted_and_none_is_logged(guarded):
    assert [
        post(guarded, key).status_code
        for key in ("key-one", "key-two", "key-from-file", "key-", "# the team")
    ] == [200, 200, 200, 401, 401]
    assert "key-" not in guarded.log and "confidential" not in guarded.log


def test_every_route_but_health_and_the_page_needs_a_key(guarded):
    paths = guarded.client.get("/openapi.json", auth=("anyone", "key-one")).json()["paths"]
    for path, methods in paths.items():
        status = guarded.client.request(next(iter(methods)), path).status_code
        assert status == (200 if "health" in path else 401), path
    assert [guarded.client.get(p).status_code for p in ("/", "/static/app.js", "/docs")] == [
        200,
        200,
        401,
    ]


def test_the_key_is_checked_before_the_body_is_read(guarded, certificates):
    context = ssl.create_default_context(cafile=certificates.ca)
    address = ("127.0.0.1", httpx.URL(guarded.url).port)
    with context.wrap_socket(
        socket.create_connection(address, 20), server_hostname="localhost"
    ) as caller:
        caller.sendall(b"POST /ocr HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000\r\n\r\n")
        assert caller.recv(100).startswith(b"HTTP/1.1 401")


def test_cors_is_off_unless_an_origin_is_listed(guarded, server):
    def allowed(target, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        return target.client.options("/ocr", headers=headers).headers.get(
            "access-control-allow-origin"
        )

    assert [
        allowed(guarded, ORIGIN),
        allowed(guarded, "https://other.example"),
        allowed(server, ORIGIN),
    ] == [ORIGIN, None, None]


def test_tritons_control_apis_are_closed_to_all_but_the_operator(server, guarded):
    for path in (
        "repository/models/ocr/unload",
        "systemsharedmemory/unregister",
        "trace/setting",
        "logging",
    ):
        assert (
            httpx.post(f"http://{server.http}/v2/{path}", json={}, trust_env=False).status_code
            == 403
        )
    with (
        tritonclient.grpc.InferenceServerClient(server.grpc) as triton,
        pytest.raises(InferenceServerException, match="restricted"),
    ):
        triton.unload_model("ocr")
    index = httpx.post(
        f"http://{guarded.http}/v2/repository/index", headers={"admin": "operator"}, trust_env=False
    )
    assert index.status_code == 200


def test_direct_grpc_with_mutual_tls(guarded, certificates, mutual_tls):
    without_certificate = {"ssl": True, "root_certificates": str(certificates.ca)}
    with GrpcClient(guarded.grpc, api_key="key-one", **mutual_tls) as client:
        assert client.read(IMAGE).text == "confidential"
    with GrpcClient(guarded.grpc, **mutual_tls) as client, pytest.raises(Unauthorized):
        client.read(IMAGE)
    for tls in ({}, without_certificate):
        with GrpcClient(guarded.grpc, retries=0, **tls) as client, pytest.raises(Unavailable):
            client.read(IMAGE)
    flags = [f"--triton-tls-{name}={path}" for name, path in vars(certificates).items()]
    with Running("gateway", "--triton", guarded.grpc, "--triton-key=key-one", *flags) as gateway:
        assert texts_of(gateway.post(IMAGE)) == ["confidential"]


def test_a_request_can_be_followed_through_log_headers_metrics_and_trace(guarded, collector):
    parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
    reply = post(guarded, **{"X-Request-ID": "order-17", "traceparent": parent})
    assert reply.headers["x-request-id"] == "order-17"
    assert re.search(r"triton;dur=[\d.]+.*total;dur=", reply.headers["server-timing"])
    wait_for(lambda: "order-17" in guarded.log and collector[1])
    (event,) = [x for x in map(json.loads, guarded.log.splitlines()) if x.get("id") == "order-17"]
    assert (event["path"], event["status"], event["pages"]) == ("/ocr", 200, 1)
    metrics = guarded.client.get("/metrics", headers={"Authorization": "Bearer key-one"}).text
    assert 'ocrtet_requests_total{route="/ocr",status="200"}' in metrics


def test_a_path_cannot_forge_a_log_line(server):
    server.client.get("/x%0Aforged%1B[2J")
    wait_for(lambda: "/x\\nforged\\x1b[2J" in server.log)


@pytest.mark.parametrize(
    "command",
    [
        ["serve", "--host", "0.0.0.0"],
        ["serve", "--host", ""],
        ["serve", "--triton-host", "0.0.0.0"],
        ["serve", "--no-gateway", "--triton-host", "::"],
        ["gateway", "--host", "0.0.0.0", "--triton", "127.0.0.1:1"],
    ],
)
def test_listening_beyond_loopback_needs_a_key_or_no_key(command):
    done = run_ocrtet(*command, "--port", 0)
    assert done.exit_code == 1 and "--no-key" in done.stderr


@pytest.mark.parametrize("access", [{"no_key": True}, {"api_key": ["key"]}])
def test_a_key_or_no_key_allows_listening_beyond_loopback(access):
    config = GatewayConfig(host="0.0.0.0", port=0, **access)
    (gateway := Gateway(config))._socket.close()
    ports = {f"triton_{kind}_port": 0 for kind in ("grpc", "http", "metrics")}
    endpoints = Endpoints(
        TritonPorts(triton_host="0.0.0.0", **ports),
        TritonTls(),
        gateway.keys.for_triton,
        config.no_key,
    )
    assert "--grpc-address=0.0.0.0" in endpoints.arguments()


def test_with_no_key_foreign_pages_and_names_are_refused(server, guarded):
    def answer(**headers):
        reply = server.client.post("/ocr", content=IMAGE, headers=headers)
        return reply.json().get("code", reply.status_code)

    assert [answer(Host="rebound.example"), answer(Origin=ORIGIN), answer(Origin=server.url)] == [
        "forbidden",
        "forbidden",
        200,
    ]
    assert post(guarded, Host="any.example", Origin="https://other.example").status_code == 200


@pytest.mark.parametrize(
    ("settings", "host", "origin", "allowed"),
    [
        ({}, "LocalHost:8080", "http://localhost:8080", True),
        ({}, "[::1]:8080", None, True),
        ({}, "localhost:8080", "http://localhost:3000", False),
        ({}, "localhost:8080", "null", False),
        ({}, "127.0.0.1.rebound.example", None, False),
        ({}, "rebound.example", "http://rebound.example", False),
        ({}, "[", None, False),
        ({}, "", None, False),
        ({}, "192.0.2.7", None, False),
        ({"host": "0.0.0.0"}, "192.0.2.7:8080", "http://192.0.2.7:8080", True),
        ({"host": "0.0.0.0"}, "ocr.example", None, False),
        ({"allowed_host": ["https://OCR.example:443/"]}, "ocr.example.:8080", None, True),
        ({"allowed_host": ["ocr.example"]}, "127.0.0.1:8080", "https://ocr.example", True),
        ({"allowed_host": ["*"]}, "ocr.example", "https://other.example", False),
        ({"cors_origin": [ORIGIN + "/"]}, "localhost", ORIGIN, True),
    ],
)
def test_which_hosts_and_origins_are_ours(settings, host, origin, allowed):
    guard = OriginGuard(GatewayConfig(**settings), is_on_loopback="host" not in settings)
    with nullcontext() if allowed else pytest.raises(Forbidden):
        guard.check({"host": host} | ({"origin": origin} if origin else {}))


def test_no_command_line_shows_a_key_and_no_step_inherits_one(guarded):
    family = [guarded.process, *guarded.process.children(recursive=True)]
    assert guarded.triton() in family
    for process in filterfalse(is_gone, family):  # the `cat` behind the key file has ended
        assert not re.search("key-one|operator", " ".join(process.cmdline()))
    assert not re.search("key-one|operator", str(guarded.stub("ocr_detect").environ()))


@pytest.mark.slow
def test_visible_keys_still_lock_triton_and_the_grpc_example_passes_the_key(weights, tmp_path):
    (tmp_path / "page.png").write_bytes(IMAGE)
    with Running("serve", "--no-gateway", "--triton-keys-visible", "--api-key=shown") as server:
        assert "shown" in " ".join(server.triton().cmdline())
        with GrpcClient(server.grpc) as client, pytest.raises(Unauthorized):
            client.read(IMAGE)
        example = [ROOT / "clients/grpc_example.py", tmp_path / "page.png", server.grpc]
        done = ocrtet(*example, command=[sys.executable], env={"OCRTET_API_KEY": "shown"})
    assert done.stdout == "confidential\n"


def test_only_listed_hosts_are_fetched_from_even_by_redirect(server, strict, file_hosts):
    def status(gateway, url):
        return gateway.client.post("/compat/paddlex/ocr", json={"file": url}).status_code

    urls = f"{file_hosts.listed}/a.png", f"{file_hosts.listed}/away", file_hosts.unlisted
    assert status(server, urls[0]) == 403
    assert [status(strict, url) for url in urls] == [200, 403, 403]
    assert file_hosts.asked_of_unlisted == []


def test_tritons_http_needs_the_key_except_for_health(guarded, tmp_path):
    (tmp_path / "page.png").write_bytes(IMAGE)
    example = [
        sys.executable,
        ROOT / "clients/http_example.py",
        tmp_path / "page.png",
        guarded.http,
    ]
    assert b"restricted" in subprocess.run(example, capture_output=True).stderr
    env = os.environ | {"OCRTET_API_KEY": "key-one"}
    assert subprocess.check_output(example, env=env) == b"confidential\n"
    statuses = [
        httpx.get(f"http://{guarded.http}/v2/{path}", trust_env=False).status_code
        for path in ("health/live", "models/ocr/ready", "models/ocr/config")
    ]
    assert statuses == [200, 200, 403]


def test_a_keys_name_shows_in_the_log_and_the_metrics(guarded):
    assert post(guarded, "key-from-file").is_success
    wait_for(lambda: '"accounts"' in guarded.log)
    metrics = guarded.client.get("/metrics", headers={"Authorization": "Bearer key-one"}).text
    assert 'ocrtet_key_pages_total{key="accounts"}' in metrics and "key-" not in metrics


@pytest.mark.parametrize(
    ("given", "key", "caller"),
    [
        (["a:b=="], "a:b==", Caller("unnamed-1")),
        (["two words"], "two words", Caller("unnamed-1")),
        (["k", "name=bob", "other"], "k", Caller("bob")),
        (["k\tName = bob  max-pages-in-flight=2"], "k", Caller("bob", 2)),
        (["old name=bob max_pages_in_flight=2", "new name=bob"], "new", Caller("bob", 2)),
    ],
)
def test_keys_and_their_settings(given, key, caller):
    keys = Keys.of(GatewayConfig(api_key=given))
    found = keys.caller_with(key.encode())
    assert found == replace(caller, owner=found.owner) and found.owner
    with pytest.raises(Unauthorized):
        keys.caller_with(b"name=bob")


@pytest.mark.parametrize(
    "line", ["s3cret nmae=bob", "name=bob s3cret", "s3cret name=", "s3cret max_pages_in_flight=0"]
)
def test_a_mistake_in_a_key_file_names_its_line_and_not_its_key(tmp_path, line):
    (tmp_path / "keys").write_text(f"# ours\n{line}\n")
    with pytest.raises(SetupError, match="keys:2") as caught:
        Keys.of(GatewayConfig(api_key_file=tmp_path / "keys"))
    assert "s3cret" not in str(caught.value)
