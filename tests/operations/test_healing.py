import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import stress
from ocrtet_server.launcher.run_folder import new_run_folder
from ocrtet_server.repository.new_step import write_step
from running import Running, wait_for
from support.drawing import document, png, sentences, texts_of

TRAP = """
import os, re
from ocrtet import Step, json_tensor, triton_model

class Trap(Step):
    def run(self, inputs):
        if inputs["PAGE"].shape[2] == 401:
            os.abort()
        if inputs["PAGE"].shape[2] == 402:
            re.match("(a*)*b", "a" * 99)  # never ends, and holds the GIL
        return {"TRAP": json_tensor(None)}

TritonPythonModel = triton_model(Trap)
"""


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    repository = tmp_path_factory.mktemp("models")
    write_step("trap", repository, "beside", "trapped")
    (repository / "trap/1/model.py").write_text(TRAP)
    with Running("serve", "--repository", repository, "--step-timeout=4") as running:
        yield running


@pytest.fixture(scope="module")
def expected(fragile):
    return [fragile.post(data).content for data in stress.PAGES]


def leftovers(triton):
    """Shared memory and the run folder of the launcher that started this Triton."""
    name = Path(triton.cwd()).name
    folder = Path(triton.cwd())
    return lambda: [*Path("/dev/shm").glob(f"{name}*"), *folder.parent.glob(name)]


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_killed_and_frozen_steps_are_replaced_under_load_with_nothing_lost(fragile, expected):
    with stress.load(fragile, 2, expected) as outcomes:
        for step, how in (("ocr_recognize", signal.SIGKILL), ("ocr_detect", signal.SIGSTOP)):
            victim = fragile.stub(step)
            stress.recovery(fragile, victim, how)
            assert is_gone(victim) and fragile.post(stress.PAGES[0]).content == expected[0]
    assert outcomes["lost"] == 0 < outcomes["refused"]
    assert (
        "The step ocr_recognize died" in fragile.log and "The step ocr_detect hung" in fragile.log
    )


@pytest.mark.parametrize("width", [401, 402], ids=["crash", "hang"])
def test_an_input_that_kills_a_step_is_tried_once(fragile, width):
    before = fragile.log.count("restarting Triton")
    reply = fragile.post(png("poison", canvas=(width, 90)), pipeline="trapped")
    assert (reply.status_code, "retry-after" in reply.headers) == (503, True)
    wait_for(lambda: fragile.log.count("Triton is back") > before and fragile.is_ready())
    assert texts_of(fragile.post(png("healthy"), pipeline="trapped")) == ["healthy"]
    assert fragile.log.count("restarting Triton") == before + 1


def test_no_request_is_lost_when_one_of_two_tritons_is_killed(fragile, expected, server):
    tritons = ["--triton", server.grpc, "--triton", fragile.grpc.replace("127.0.0.1", "localhost")]
    with Running("gateway", *tritons) as gateway:
        wait_for(lambda: "ocrtet_tritons_ready 2.0" in gateway.client.get("/metrics").text)
        with stress.load(gateway, 4, expected) as outcomes:
            time.sleep(1)
            stress.recovery(fragile, fragile.triton(), signal.SIGKILL)
    assert set(outcomes) == {"answered"} and "is not answering" in gateway.log


def test_ctrl_c_drains_and_leaves_nothing(fragile):
    wait_for(fragile.is_ready)
    family, left = fragile.process.children(recursive=True), leftovers(fragile.triton())
    texts = sentences(25, words=1)
    assert left()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(fragile.post, document(texts))
        wait_for(lambda: "ocrtet_pages_in_flight 0.0" not in fragile.client.get("/metrics").text)
        os.killpg(fragile.process.pid, signal.SIGINT)  # as a terminal does
        assert len(texts_of(reply.result())) == len(texts)
    assert fragile.process.wait(60) == 0 and not left()
    wait_for(lambda: all(map(is_gone, family)), 10)


def test_kill_9_leaves_no_process_and_the_next_start_sweeps_up():
    with Running("serve") as server:
        server.post(document(["starts a renderer"]))
        family, left = server.process.children(recursive=True), leftovers(server.triton())
        server.process.kill()
        wait_for(lambda: all(map(is_gone, family)), 20)
    assert left()
    with new_run_folder():
        assert not left()
