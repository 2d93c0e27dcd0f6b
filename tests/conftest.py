"""The servers that tests share, and the rule that marks tests as slow."""

import os
import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from ocrtet_server.weights.catalogue import (
    IMAGENET_LABELS,
    RESNET50,
    TABLE_DETECTOR,
    TABLE_STRUCTURE,
)
from running import Running, free_port
from support.places import TOOLS, WEIGHTS, need
from support.scoring import sample_sets, served_f1

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

EXTRA_SERVERS = {"server_v6", "server_fast", "server_float32", "server_v6_float32"}
SLOW_FIXTURES = EXTRA_SERVERS | {"printer", "few_pages", "default_f1", "keyed"}


def fixtures_of(test):
    """Those that it takes, and those that its parameters name for `request.getfixturevalue`."""
    parameters = test.callspec.params.values() if hasattr(test, "callspec") else ()
    return {*test.fixturenames, *(value for value in parameters if isinstance(value, str))}


@pytest.hookimpl(tryfirst=True)  # before `-m` selects by marker
def pytest_collection_modifyitems(items):
    for test in items:
        if fixtures_of(test) & SLOW_FIXTURES:
            test.add_marker(pytest.mark.slow)


class ExtraServers:
    """Each starts once, and is stopped after the last test that uses it, to free its memory."""

    def __init__(self):
        self.stops = {}

    def pytest_fixture_setup(self, fixturedef, request):
        if fixturedef.argname in EXTRA_SERVERS:
            self.stops[fixturedef.argname] = partial(fixturedef.finish, request)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item):
        if used := fixtures_of(item) & self.stops.keys():
            tests = item.session.items
            for name in used.difference(*map(fixtures_of, tests[tests.index(item) + 1 :])):
                self.stops.pop(name)()


def pytest_configure(config):
    config.pluginmanager.register(ExtraServers())


@pytest.fixture(scope="session", autouse=True)
def _environment(tmp_path_factory):
    """Every process that a test starts has the test weights, and finds no hub."""
    nowhere = f"http://127.0.0.1:{free_port()}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OCRTET_")]:
            patch.delenv(name)
        patch.setenv("OCRTET_WEIGHTS_DIR", str(WEIGHTS))
        patch.setenv("OCRTET_CACHE_DIR", str(WEIGHTS / "cache"))
        patch.setenv("OCRTET_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("HF_ENDPOINT", nowhere)
        patch.setenv("MODELSCOPE_ENDPOINT", nowhere)
        yield


@pytest.fixture(scope="session")
def weights():
    if not WEIGHTS.exists():
        pytest.fail("The test weights are missing; run `make weights`.", pytrace=False)


def _has_resnet():
    return all((WEIGHTS / "cache/weights" / f.name).exists() for f in (RESNET50, IMAGENET_LABELS))


@pytest.fixture(scope="session")
def resnet():
    need(_has_resnet(), "ResNet-50's weights: run `python tests/fetch.py hub`")


@pytest.fixture(scope="session")
def table_transformer(weights):
    files = (WEIGHTS / "cache/weights" / file.name for file in (TABLE_DETECTOR, TABLE_STRUCTURE))
    need(all(map(Path.exists, files)), "Table Transformer: run `python tests/fetch.py hub`")


@pytest.fixture(scope="session")
def server(weights):
    """The default model, with the classifiers beside it."""
    extras = ["--load=classify", "--load=ocr_classify", "--load=resnet50"] * _has_resnet()
    with Running("serve", *extras) as running:
        yield running


@pytest.fixture(scope="session")
def server_v6(weights):
    with Running("serve", "--model", "ppocr-v6-small") as running:
        yield running


@pytest.fixture(scope="session")
def server_fast(weights):
    with Running("serve", "--model", "ppocr-v6-fast") as running:
        yield running


@pytest.fixture(scope="session")
def server_float32(weights):
    with Running("serve", "--precision", "f32") as running:
        yield running


@pytest.fixture(scope="session")
def server_v6_float32(weights):
    with Running("serve", "--model", "ppocr-v6-small", "--precision", "f32") as running:
        yield running


@pytest.fixture(scope="module")
def postgres():
    from services import Postgres

    need((TOOLS / "postgres").exists(), "Postgres: run `make services`")
    with Postgres() as running:
        yield running


@pytest.fixture(scope="module")
def printer():
    """Prints HTML to a PDF with Chromium."""
    from playwright.sync_api import sync_playwright

    from drawn.documents import printed

    chromium = need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as driver:
        yield partial(printed, driver.chromium.launch(executable_path=chromium))


@pytest.fixture(scope="session")
def few_pages(tmp_path_factory):
    """The first page of each of four evaluation sets."""
    return sample_sets(tmp_path_factory.mktemp("sets"), pages=1)


@pytest.fixture(scope="session")
def default_f1(server, few_pages):
    """The word F1 of the default server on `few_pages`, to compare other runtimes with."""
    return served_f1(few_pages, server)
