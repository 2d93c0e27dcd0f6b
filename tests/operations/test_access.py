import json
import logging
import re
import socket
import ssl

import httpx
import pytest
import tritonclient.grpc
from tritonclient.utils import InferenceServerException

from ocrtet_client import GrpcClient, Unavailable
from ocrtet_gateway.config import GatewayConfig
from ocrtet_gateway.http.server import Gateway
from running import Running, wait_for
from support.drawing import png, texts_of
from support.web import serving

IMAGE = png("confidential")
ORIGIN = "https://app.example"


@pytest.fixture(scope="module")
def collector():
    with serving(lambda _: (200, {}, b"")) as running:
        yield running


@pytest.fixture(scope="module")
def guarded(certificates, collector, tmp_path_factory):
    keys = tmp_path_factory.mktemp("keys") / "keys.txt"
    keys.write_text("\ufeff# the team\r\nkey-from-file \r\n\r\n")
    c, trace = (
        certificates,
        [
            "mode=opentelemetry",
            f"opentelemetry,url={collector[0]}/v1/traces",
            "rate=0",
            "level=TIMESTAMPS",
        ],
    )
    with Running(
        *["serve", "--tls-cert", c.cert, "--tls-key", c.key, "--api-key-file", keys],
        *["--triton-tls-cert", c.cert, "--triton-tls-key", c.key, "--triton-tls-ca", c.ca],
        *["--cors-origin", ORIGIN, "--log-format=json", "--triton-admin-key=operator"],
        *(f"--triton-arg=--trace-config={setting}" for setting in trace),
        env={"OCRTET_API_KEY": "key-one,key-two", "OTEL_BSP_SCHEDULE_DELAY": 100},
        verify=ssl.create_default_context(cafile=c.ca),
    ) as running:
        yield running


def post(server, key="key-one", **headers):
    return server.client.post(
        "/ocr", content=IMAGE, headers={"Authorization": f"Bearer {key}", **headers}
    )


def test_every_key_opens_and_none_is_logged(guarded):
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


def test_direct_grpc_with_mutual_tls(guarded, certificates):
    trusting = {"ssl": True, "root_certificates": str(certificates.ca)}
    known = trusting | {
        "certificate_chain": str(certificates.cert),
        "private_key": str(certificates.key),
    }
    with GrpcClient(guarded.grpc, **known) as client:
        assert client.read(IMAGE).text == "confidential"
    for tls in ({}, trusting):
        with GrpcClient(guarded.grpc, retries=0, **tls) as client, pytest.raises(Unavailable):
            client.read(IMAGE)
    flags = [f"--triton-tls-{name}={path}" for name, path in vars(certificates).items()]
    with Running("gateway", "--triton", guarded.grpc, *flags) as gateway:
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


@pytest.mark.parametrize(("keys", "warned"), [([], True), (["key"], False)])
def test_a_public_address_without_a_key_is_warned_of(caplog, keys, warned):
    with caplog.at_level(logging.WARNING):
        Gateway(GatewayConfig(host="0.0.0.0", port=0, api_key=keys))._socket.close()
    assert ("no --api-key" in caplog.text) == warned
