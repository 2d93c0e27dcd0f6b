"""What `ocrtet serve` says when it cannot start, and what it needs when it can."""

import json
import platform
import shutil
import socket
import subprocess
import sys
import sysconfig
from contextlib import suppress
from types import SimpleNamespace

import httpx
import psutil
import pytest

from ocrtet_client import SetupError
from ocrtet_server.launcher import machine
from ocrtet_server.launcher.environment import backend_directory, step_environment
from ocrtet_server.launcher.run_folder import new_run_folder
from running import Running, free_port, wait_for
from support.drawing import png
from support.in_process import run_ocrtet
from support.places import ROOT, ocrtet, python_path
from support.triton import infer

ANY_PORTS = [f"--{name}port=0" for name in ("", "triton-grpc-", "triton-http-", "triton-metrics-")]


@pytest.mark.parametrize("flag", ["--port", "--triton-grpc-port"])
def test_a_busy_port(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_ocrtet("serve", *ANY_PORTS, flag, taken.getsockname()[1])
    assert done.exit_code == 1 and f"choose another with {flag}." in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--model", "v9"], "choose from ppocr-v4"),
        (["--runtime", "om"], "no NPU"),
        (["--devices", "0"], "sees 0 NPUs"),
        (["--load", "clasify"], "Did you mean classify?"),
        (["--tls-cert", "cert.pem"], "give both"),
    ],
)
def test_a_wrong_flag(arguments, words):
    done = run_ocrtet("serve", *ANY_PORTS, *arguments)
    assert done.exit_code == 1 and words in done.stderr and len(done.stderr) < 1500


def test_an_argument_that_triton_refuses():
    done = ocrtet("serve", *ANY_PORTS, "--triton-arg=--no-such-flag")
    assert done.returncode == 1 and "no-such-flag" in done.stderr and len(done.stderr) < 1500


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import no_such_module", "no_such_module"),
        ("import os; os._exit(3)", "died while starting"),
    ],
)
def test_a_step_that_cannot_start_ends_the_start(tmp_path, code, words):
    run_ocrtet("new-step", "broken", "--repository", tmp_path)
    (tmp_path / "broken/1/model.py").write_text(code)
    done = ocrtet("serve", *ANY_PORTS, "--repository", tmp_path)
    assert done.returncode == 1 and words in done.stderr and len(done.stderr) < 1500


def test_numpy_2(tmp_path):
    (tmp_path / "numpy-2.1.0.dist-info").mkdir()
    (tmp_path / "numpy-2.1.0.dist-info/METADATA").write_text("Name: numpy\nVersion: 2.1.0\n")
    assert (
        "pip install 'numpy<2'" in ocrtet("serve", env={"PYTHONPATH": python_path(tmp_path)}).stderr
    )


def test_another_system(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    done = run_ocrtet("serve")
    assert done.exit_code == 1 and "only on Linux" in done.stderr


def test_no_libpython(monkeypatch, tmp_path):
    monkeypatch.setattr(sysconfig, "get_config_var", lambda _: str(tmp_path))
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path))
    with pytest.raises(SetupError, match="apt install libpython3"):
        machine.libpython()


def test_too_little_shared_memory(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=64 << 20))
    assert "has 64 MB free" in machine.shared_memory_fault()


def test_the_service_has_no_connection_beyond_loopback(server):
    server.post(png("anything"))
    family = [server.process, *server.process.children(recursive=True)]
    ends = {
        end.ip for p in family for c in p.net_connections() for end in (c.laddr, c.raddr) if end
    }
    assert ends and ends <= {"127.0.0.1", "::ffff:127.0.0.1"}


@pytest.mark.slow
def test_stock_tritonserver_loads_the_repository_as_it_stands():
    server = SimpleNamespace(http=f"127.0.0.1:{free_port()}")

    def is_ready():
        assert triton.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(
                f"http://{server.http}/v2/models/ocr/ready", trust_env=False
            ).is_success

    with new_run_folder() as run:
        environment = step_environment(run)
        triton = psutil.Popen(
            [
                machine.bundled_triton() / "bin/tritonserver",
                f"--model-repository={run.alias(ROOT / 'model_repository')}",
                f"--backend-directory={backend_directory(run)}",
                "--http-address=127.0.0.1",
                f"--http-port={server.http.split(':')[1]}",
                *["--allow-grpc=false", "--allow-metrics=false", "--log-info=false"],
            ],
            env=environment,
            stdout=subprocess.DEVNULL,
        )
        try:
            wait_for(is_ready)
            result = infer(server, "ocr", {"IMAGE": png("plain Triton")}, "http")
        finally:
            triton.terminate()
            triton.wait()
    page = json.loads(result.as_numpy("RESULT").item())
    assert (page["text"], page["model"]) == ("plain Triton", "ppocr-v4, ppocr-v6-small")


def test_the_gateway_is_live_but_not_ready_without_a_triton():
    gateway = Running("gateway", "--triton", f"127.0.0.1:{free_port()}", "--queue-timeout=0")
    try:
        wait_for(lambda: "Listening" in gateway.log)
        assert gateway.client.get("/health/live").status_code == 200
        for reply in (gateway.client.get("/health/ready"), gateway.post(png("text"))):
            assert (reply.status_code, "retry-after" in reply.headers) == (503, True)
    finally:
        gateway.stop()
