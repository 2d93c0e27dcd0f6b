"""A page that keeps a step busy lets later pages pass, and is never left without an answer."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from tritonclient.utils import InferenceServerException

from ocrtet_client import GrpcClient, Options
from running import wait_for
from support.drawing import png, texts_of
from support.triton import infer


@pytest.fixture
def long(fragile, tmp_path):
    """Starts a call whose page stays in the last step until `release`."""
    flag = tmp_path / "flag"
    flag.touch()

    def start(call):
        flag.with_suffix(".begun").unlink(missing_ok=True)
        running = pool.submit(call, str(flag))
        wait_for(flag.with_suffix(".begun").exists)
        # This page can only pass once Triton has stopped waiting for the long one.
        assert texts_of(fragile.post(png("meanwhile"))) == ["meanwhile"] and not running.done()
        return running

    with ThreadPoolExecutor() as pool:
        yield SimpleNamespace(start=start, release=flag.unlink)
        flag.unlink(missing_ok=True)


def direct(server, protocol="grpc", text="a long page", **options):
    sent = {"IMAGE": png(text), "OPTIONS": json.dumps(options).encode()}
    return json.loads(infer(server, "ocr", sent, protocol).as_numpy("RESULT").item())["text"]


@pytest.mark.slow
def test_later_pages_pass_and_each_caller_gets_its_own_answer_or_error(fragile, long):
    rest = long.start(lambda flag: fragile.post(png("over REST"), x_while=flag))
    grpc = long.start(lambda flag: direct(fragile, "grpc", "copper window", x_while=flag))
    http = long.start(lambda flag: direct(fragile, "http", "basket meadow", x_while=flag))
    refused = long.start(lambda flag: fragile.post(png("refused"), x_while=flag, x_refuse=1))
    long.release()
    assert texts_of(rest.result()) == ["over REST"]
    assert (grpc.result(), http.result()) == ("copper window", "basket meadow")
    assert refused.result().status_code == 400 and "refused late" in refused.result().text


@pytest.mark.slow
def test_a_long_page_is_finished_by_the_old_process_when_its_step_is_reloaded(
    fragile, holding_script, long
):
    old, logged = fragile.stub("ocr_postprocess"), len(fragile.log)
    with GrpcClient(fragile.grpc, retries=0) as client:
        page = long.start(lambda flag: client.read(png("a long page"), Options(x_while=flag)))
        holding_script.write_text(f"{holding_script.read_text()}\n# changed\n")
        fragile.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "Reloaded: ocr_postprocess" in fragile.log[logged:])
        long.release()
        assert page.result().text == "a long page"
    wait_for(lambda: not old.is_running())
    assert "died" not in fragile.log[logged:]


@pytest.mark.slow
def test_when_the_step_dies_no_long_page_waits_for_ever(fragile, long):
    rest = long.start(lambda flag: fragile.post(png("a long page"), x_while=flag))
    grpc = long.start(lambda flag: direct(fragile, x_while=flag))
    fragile.stub("ocr_postprocess").kill()
    assert isinstance(grpc.exception(120), InferenceServerException)
    long.release()
    assert texts_of(rest.result()) == ["a long page"]


@pytest.mark.slow
def test_the_progress_of_other_pages_does_not_hide_a_hang(fragile, long):
    hung = long.start(lambda flag: direct(fragile, x_while=flag, x_hang=1))
    wait_for(lambda: fragile.post(png("meanwhile")).is_success and hung.done())
    assert isinstance(hung.exception(), InferenceServerException)
