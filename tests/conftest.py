import os
import shutil
from functools import partial

import httpx
import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from drawn.documents import printed
from ocrtet_client import SetupError
from ocrtet_server.weights.catalogue import IMAGENET_LABELS, RESNET50
from ocrtet_server.weights.download import cached
from running import Running, free_port
from support.places import WEIGHTS, need
from support.scoring import sample_sets, served_f1

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _environment():
    """Every process that a test starts has the test weights, and finds no hub."""
    if WEIGHTS.exists():  # tests of plain functions need none
        try:
            cached([RESNET50, IMAGENET_LABELS], WEIGHTS / "cache/weights")
        except (SetupError, httpx.HTTPError) as error:
            print(error)  # the classifier's tests skip
    nowhere = f"http://127.0.0.1:{free_port()}"
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("OCRTET_")]:
            patch.delenv(name)
        patch.setenv("OCRTET_WEIGHTS_DIR", str(WEIGHTS))
        patch.setenv("OCRTET_CACHE_DIR", str(WEIGHTS / "cache"))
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
    need(_has_resnet(), "ResNet-50's weights from Hugging Face")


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
def printer():
    """Makes a PDF of HTML, as people do."""
    chromium = need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as driver:
        yield partial(printed, driver.chromium.launch(executable_path=chromium))


@pytest.fixture(scope="session")
def few_pages(tmp_path_factory):
    return sample_sets(tmp_path_factory.mktemp("sets"), pages=1)


@pytest.fixture(scope="session")
def default_f1(server, few_pages):
    return served_f1(few_pages, server)
