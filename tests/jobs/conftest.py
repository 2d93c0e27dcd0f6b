from types import SimpleNamespace

import pytest

from support.jobs import SECRET, client_of, gateway
from support.web import serving


@pytest.fixture(scope="package")
def receiver():
    """Takes webhooks. A path such as /a/500/200 lists its answers, of which the last repeats."""
    calls = {}

    def answer(path, headers, body):
        calls.setdefault(path, []).append((dict(headers), body))
        statuses = path.split("/")[2:]
        return int(statuses[min(len(calls[path]), len(statuses)) - 1]), {"Location": "/b/200"}, b""

    with serving(answer, with_headers=True, with_body=True) as (url, _):
        yield SimpleNamespace(url=url, calls=calls)


@pytest.fixture(scope="package")
def office(server, receiver, tmp_path_factory):
    """A gateway with SQLite, four keys, an allowed source and target, and a host for webhooks."""
    home = tmp_path_factory.mktemp("office")
    for name in ("in", "out"):
        (home / name).mkdir()
    with gateway(
        server.grpc,
        *[f"--data-dir={home}/data", f"--jobs-source={home}/in", f"--jobs-target={home}/out"],
        *[f"--webhook-host={receiver.url.removeprefix('http://')}", f"--webhook-secret={SECRET}"],
        *["--max-upload-bytes=1000000", "--max-pages=5", "--jobs-max-files=300"],
        env={"OCRTET_API_KEY": "one two old name=team new name=team"},
    ) as running:
        running.client.headers["Authorization"] = "Bearer one"
        running.home, running.store = home, home / "data/jobs/store"
        yield running


@pytest.fixture
def client(office):
    with client_of(office, "one") as made:
        yield made
