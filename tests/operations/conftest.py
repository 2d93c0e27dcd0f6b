"""Two servers beside the shared one: `guarded` has keys, TLS and low limits; `fragile` is broken."""

import copy
import shutil
import ssl
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
import trustme

import hazards
from running import OCRTET, Running, wait_for
from support.drawing import png
from support.places import ROOT
from support.web import serving

LIMITS = {
    "max-upload-bytes": 200_000,
    "max-pixels": 1_000_000,
    "max-lines": 5,
    "max-pages": 3,
    "upload-timeout": 1,
    "max-pages-in-flight": 2,
    "queue-timeout": 0.2,
}

# The last step, which keeps a page for as long as the file named by the option x_while exists.
HOLDING_STEP = """
import time
from pathlib import Path
from ocrtet import BadInput, bytes_tensor, read_json, report_progress, triton_model
from ocrtet.adapter import call_model
from ocrtet_ocr.steps import Postprocess

class Holding(Postprocess):
    takes_turns = True

    def run(self, inputs):
        options = read_json(inputs["SETTINGS"])["options"]
        if "x_while" in options:
            (flag := Path(options["x_while"])).with_suffix(".begun").touch()
            while flag.exists():
                time.sleep(0.01)
                if "x_hang" not in options:
                    report_progress()
            # The runtime `triton` calls other models, also long after `execute` has returned.
            call_model("ocr_preprocess", {"IMAGE": bytes_tensor("P5 1 1 255 x")}, ["PAGE"])
        if "x_refuse" in options:
            raise BadInput("It was refused late.")
        return super().run(inputs)

TritonPythonModel = triton_model(Holding)
"""


@pytest.fixture(scope="package")
def certificates(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("tls"), trustme.CA()
    files = SimpleNamespace(ca=folder / "ca.pem", cert=folder / "cert.pem", key=folder / "key.pem")
    issued = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(files.ca)
    issued.cert_chain_pems[0].write_to_path(files.cert)
    issued.private_key_pem.write_to_path(files.key)
    return files


@pytest.fixture(scope="package")
def mutual_tls(certificates):
    """tritonclient's arguments for `guarded`."""
    return {
        "ssl": True,
        "root_certificates": str(certificates.ca),
        "certificate_chain": str(certificates.cert),
        "private_key": str(certificates.key),
    }


@pytest.fixture(scope="package")
def collector():
    """Stands in for an OpenTelemetry collector."""
    with serving(lambda _: (200, {}, b"")) as running:
        yield running


@pytest.fixture(scope="package")
def file_hosts():
    """Two hosts with an image. `guarded` may fetch from the first, which can redirect to the other."""
    image = png("Harbour", "Window")
    with serving(lambda _: (200, {}, image)) as (unlisted, asked_of_unlisted):
        answers = {"/a.png": (200, {}, image), "/away": (302, {"Location": unlisted}, b"")}
        with serving(answers.get) as (listed, _):
            yield SimpleNamespace(
                listed=listed, unlisted=unlisted, asked_of_unlisted=asked_of_unlisted
            )


@pytest.fixture(scope="package")
def guarded(weights, certificates, collector, file_hosts, tmp_path_factory):
    """Its client sends no key. Its key file is a pipe, which can be read only once."""
    keys, c = tmp_path_factory.mktemp("keys") / "keys.txt", certificates
    keys.write_text("\ufeff# the team\r\nkey-from-file name=accounts # since May\r\n\r\n")
    tracing = ["mode=opentelemetry", f"opentelemetry,url={collector[0]}/v1/traces", "rate=0", "level=TIMESTAMPS"]  # fmt: skip
    with Running(
        *["serve", "--tls-cert", c.cert, "--tls-key", c.key, "--log-format=json"],
        *["--triton-tls-cert", c.cert, "--triton-tls-key", c.key, "--triton-tls-ca", c.ca],
        *["--cors-origin=https://app.example", "--triton-admin-key=operator"],
        f"--fetch-host={file_hosts.listed.removeprefix('http://')}",
        *(f"--triton-arg=--trace-config={setting}" for setting in tracing),
        *(f"--{name}={value}" for name, value in LIMITS.items()),
        command=["bash", "-c", 'exec "$@" --api-key-file <(cat "$0")', keys, *OCRTET],
        env={"OCRTET_API_KEY": "key-one,key-two", "OTEL_BSP_SCHEDULE_DELAY": 100},
        verify=ssl.create_default_context(cafile=c.ca),
    ) as running:
        yield running


@pytest.fixture(scope="package")
def strict(guarded, certificates):
    """`guarded`, with a client that sends a key."""
    with httpx.Client(
        base_url=guarded.url,
        headers={"Authorization": "Bearer key-one"},
        verify=ssl.create_default_context(cafile=certificates.ca),
        timeout=300,
        trust_env=False,
    ) as client:
        with_key = copy.copy(guarded)
        with_key.client = client
        yield with_key


@pytest.fixture(scope="package")
def holding_script(tmp_path_factory):
    step = tmp_path_factory.mktemp("models") / "ocr_postprocess"
    shutil.copytree(ROOT / "model_repository/ocr_postprocess", step)
    (step / "1/model.py").write_text(HOLDING_STEP)
    return step / "1/model.py"


@pytest.fixture(scope="package")
def _running_fragile(weights, holding_script):
    repository = hazards.write_trap(holding_script.parents[2])
    flags = "--repository", repository, "--step-timeout=6", "--header-timeout=2"
    started = []

    def running():
        if not started or started[-1].process.poll() is not None:
            started.append(stack.enter_context(Running("serve", *flags, command=hazards.FEW_FILES)))
        return started[-1]

    with ExitStack() as stack:
        yield running


@pytest.fixture
def fragile(_running_fragile):
    """A server to break, with the pipeline `trapped` and the holding step.

    Tests share it. It is ready when each begins, and is started anew only if one has ended it.
    """
    wait_for((server := _running_fragile()).is_ready)
    return server
