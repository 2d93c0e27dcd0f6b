"""Downloads behind proxies, over bad connections, and from a second hub."""

import hashlib
import os
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import httpx
import pytest

from ocrtet.weights.registry import HubFile
from ocrtet_client import Client, SetupError
from ocrtet_client.proxies import proxy_for
from ocrtet_server.config import WeightsConfig
from ocrtet_server.weights import download
from ocrtet_server.weights.catalogue import SPARE_EXPORTS
from ocrtet_server.weights.download import cached, impatiently
from ocrtet_server.weights.sources import ocr_sources
from running import Running
from support.drawing import png, texts_of
from support.places import WEIGHTS
from support.web import serving

DATA = bytes(range(251)) * 4000
FILE = HubFile("net.onnx", hashlib.sha256(DATA).hexdigest(), "net")


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@contextmanager
def hub(monkeypatch, answer):
    """`answer(start)` gets the first byte asked for. Yields the list of those."""
    starts = []

    def by_range(_, headers):
        starts.append(int(headers.get("Range", "bytes=0-")[6:-1]))
        return answer(starts[-1])

    with serving(by_range, with_headers=True) as (url, _):
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", url)
        yield starts


def piece(start, size):
    """It promises the rest of the file, and hangs up after `size` bytes."""
    return 206 if start else 200, {"Content-Length": len(DATA) - start}, DATA[start : start + size]


def test_a_connection_that_keeps_dropping_is_resumed_until_the_end(tmp_path, monkeypatch):
    with hub(monkeypatch, lambda start: piece(start, 150_000)) as starts:
        assert cached([FILE], tmp_path)[0].read_bytes() == DATA
    assert starts == list(range(0, len(DATA), 150_000))
    assert {path.name for path in tmp_path.iterdir()} <= {".lock", FILE.name}


@pytest.mark.parametrize("status", [200, 206])
@pytest.mark.parametrize("behaviour", ["hangs up", "sends short slices", "starts too early"])
def test_content_range_says_where_a_reply_belongs(tmp_path, monkeypatch, status, behaviour):
    def answer(start):
        first = start - start % 65_536 if behaviour == "starts too early" else start
        body = DATA[first : start + 300_000]
        length = len(body) if behaviour == "sends short slices" else len(DATA) - first
        span = f"bytes {first}-{first + length - 1}/{len(DATA)}"
        return status, {"Content-Length": length, "Content-Range": span}, body

    with hub(monkeypatch, answer) as starts:
        assert cached([FILE], tmp_path)[0].read_bytes() == DATA
    assert starts == list(range(0, len(DATA), 300_000))


def test_a_reply_that_would_leave_a_hole_is_refused(tmp_path, monkeypatch):
    reply = 206, {"Content-Range": f"bytes 9-{len(DATA) - 1}/{len(DATA)}"}, DATA[9:]
    with hub(monkeypatch, lambda _: reply), pytest.raises(SetupError, match="the wrong part"):
        cached([FILE], tmp_path)


@pytest.mark.parametrize(("status", "tries"), [(503, 3), (429, 3), (404, 1), (403, 1)])
def test_only_temporary_errors_are_retried(tmp_path, monkeypatch, status, tries):
    with hub(monkeypatch, lambda _: (status, {}, b"")) as starts, pytest.raises(SetupError, match=f"HTTP {status}"):  # fmt: skip
        cached([FILE], tmp_path)
    assert len(starts) == tries


@pytest.mark.parametrize("problem", [None, "the hub ignores ranges", "the part is damaged"])
def test_the_next_start_resumes_the_download(tmp_path, monkeypatch, problem):
    with hub(monkeypatch, lambda start: (503, {}, b"") if start else piece(0, 300_000)), pytest.raises(SetupError):  # fmt: skip
        cached([FILE], tmp_path)
    if problem == "the part is damaged":
        next(tmp_path.glob(".*.part")).write_bytes(bytes(300_000))
    honoured = problem != "the hub ignores ranges"
    with hub(monkeypatch, lambda start: piece(start * honoured, len(DATA))) as starts:
        assert cached([FILE], tmp_path)[0].read_bytes() == DATA
    assert starts == [300_000, *[0] * (problem == "the part is damaged")]


def test_an_unreachable_hub_is_waited_for_once_and_every_file_is_named(tmp_path, caplog):
    config = WeightsConfig(model="ppocr-v6-small", cache_dir=tmp_path)
    with pytest.raises(SetupError) as caught:
        ocr_sources(config)
    first, _, second = str(caught.value).partition("would do as well")
    assert all(file.name in first for file in SPARE_EXPORTS)
    assert all(x.urls()[0] in second for export in SPARE_EXPORTS.values() for x in export)
    assert caplog.text.count("trying again") == 2


def test_a_silent_hub_is_waited_for_once_for_files_that_can_be_done_without(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "_IMPATIENT_TIMEOUT", httpx.Timeout(0.3))
    with socket.create_server(("127.0.0.1", 0)) as silent, impatiently():
        monkeypatch.setenv("MODELSCOPE_ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        for name in ("first", "second"):
            with pytest.raises(SetupError, match="timed out"):
                cached([HubFile(name, FILE.sha256, name)], tmp_path)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_download_that_makes_progress_is_never_given_up(tmp_path, monkeypatch):
    with hub(monkeypatch, lambda start: piece(start, 150_000)), impatiently():
        assert cached([FILE], tmp_path)[0].read_bytes() == DATA


@contextmanager
def socks_proxy():
    """It reaches only loopback. Yields its port, and the ports that it was asked for."""
    asked = []

    class Handler(StreamRequestHandler):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            kind = self.rfile.read(4)[3]
            self.rfile.read(4 if kind == 1 else self.rfile.read(1)[0])
            asked.append(int.from_bytes(self.rfile.read(2), "big"))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", asked[-1])) as far, suppress(OSError):
                far.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.write(far.makefile("rb").read())

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1], asked
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "exempt", "used"),
    [("socks5", "localhost,fd00::/8", 1), ("socks", "", 1), ("socks5h", "fd00::/8,127.0.0.0/8", 0)],
)
def test_through_a_socks_proxy(tmp_path, monkeypatch, scheme, exempt, used):
    with socks_proxy() as (port, asked), hub(monkeypatch, lambda _: (200, {}, DATA)):
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{port}/")
        monkeypatch.setenv("NO_PROXY", exempt)
        assert cached([FILE], tmp_path)[0].read_bytes() == DATA
        Client("ocr.example").close()  # it reads the same variables
    assert len(asked) == used


@pytest.mark.parametrize(
    ("exempt", "url", "direct"),
    [
        ("*", "https://hub.example", True),
        ("other.example, .HUB.example", "https://cdn.hub.example", True),
        ("*.hub.example", "https://hub.example", True),
        ("hub.example", "https://github.example", False),
        ("hub.example:443", "https://hub.example", True),
        ("hub.example:8443", "https://hub.example", False),
        ("localhost,fd00::/8", "http://[fd00::7]:8080", True),
        ("[::1],192.0.2.0/25", "http://192.0.2.200", False),
        ("[::1],192.0.2.0/25", "http://192.0.2.100", True),
        (",/,::/x,<local>", "https://hub.example", False),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, exempt, url, direct):
    monkeypatch.setenv("all_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", exempt)
    assert proxy_for(httpx.URL(url)) == (None if direct else "http://proxy.example:3128")


@pytest.mark.parametrize("value", ["socks4://me:secret@proxy.example", "http://me:secret@proxy:x"])
def test_a_proxy_that_cannot_be_used_is_named_without_its_password(monkeypatch, value):
    monkeypatch.setenv("HTTPS_PROXY", value)
    with pytest.raises(SetupError, match="HTTPS_PROXY") as caught:
        proxy_for(httpx.URL("https://hub.example"))
    assert "secret" not in str(caught.value)


@contextmanager
def hub_with_only_the_v6_small_exports():
    files = {f"/{x.hugging_face}": x.name for export in SPARE_EXPORTS.values() for x in export}

    def answer(path):
        return (200, {}, (WEIGHTS / "spare" / files[path]).read_bytes()) if path in files else (404, {}, b"")  # fmt: skip

    with serving(answer) as (url, asked):
        yield {"HF_ENDPOINT": url, "MODELSCOPE_ENDPOINT": url, "OCRTET_WEIGHTS_DIR": ""}, asked


def test_v6_small_comes_from_hugging_face_when_modelscope_has_nothing(weights, tmp_path, monkeypatch):  # fmt: skip
    with hub_with_only_the_v6_small_exports() as (env, asked):
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        for _ in range(2):
            sources = ocr_sources(WeightsConfig(model="ppocr-v6-small", cache_dir=tmp_path))
    assert [x.path for x in sources.values()] == [tmp_path / "weights" / x.graph.name for x in SPARE_EXPORTS.values()]  # fmt: skip
    assert {source.model for source in sources.values()} == {"ppocr-v6-small"}
    assert len(asked) == len(set(asked)) == 6  # once the exports are there, no hub is asked


@pytest.mark.slow
def test_v6_small_from_hugging_face_is_served(weights, tmp_path):
    flags = "--model=ppocr-v6-small", "--cache-dir", tmp_path
    with hub_with_only_the_v6_small_exports() as (env, asked), Running("serve", *flags, env=env) as server:  # fmt: skip
        reply = server.post(png("Zoë paid 1,234.75"))
    assert texts_of(reply) == ["Zoë paid 1,234.75"]
    assert reply.json()["pages"][0]["model"] == "ppocr-v6-small"
    assert len(asked) == len(set(asked)) == 6
