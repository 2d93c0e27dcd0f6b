"""However the server ends, it leaves no process, shared memory or run folder behind."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hazards
from callers import is_gone
from ocrtet_server.launcher.run_folder import new_run_folder
from running import Running, wait_for
from support.drawing import document, sentences, texts_of


def leftovers(triton):
    """Shared memory and the run folder of the launcher that started this Triton."""
    name = Path(triton.cwd()).name
    folder = Path(triton.cwd())
    return lambda: [*Path("/dev/shm").glob(f"{name}*"), *folder.parent.glob(name)]


@pytest.mark.slow
def test_ctrl_c_drains_and_leaves_nothing(fragile):
    family, left = fragile.process.children(recursive=True), leftovers(fragile.triton())
    texts = sentences(25, words=1)
    assert left()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(fragile.post, document(texts))
        wait_for(lambda: fragile.metric("pages_in_flight"))
        os.killpg(fragile.process.pid, signal.SIGINT)  # as a terminal does
        assert len(texts_of(reply.result())) == len(texts)
    assert fragile.process.wait(60) == 0 and not left()
    wait_for(lambda: all(map(is_gone, family)), 10)


@pytest.mark.slow
def test_the_process_ends_when_triton_cannot_be_started_again(weights, tmp_path):
    script = hazards.write_trap(tmp_path / "models") / "trap/1/model.py"
    script.write_text(f"import os; os.stat({str(tmp_path / 'needed')!r})\n{script.read_text()}")
    (tmp_path / "needed").touch()
    giving_up_sooner = "import ocrtet_server.launcher.engine as e, ocrtet_cli.main as m; e._MAX_FAILED_STARTS = 2; m.main()"
    command = [sys.executable, "-c", giving_up_sooner]
    with Running("serve", "--repository", tmp_path / "models", command=command) as server:
        (tmp_path / "needed").unlink()
        server.stub("trap").kill()
        assert server.process.wait(120) == 1
    assert "failed to start 2 times in a row" in server.log and "needed" in server.log


@pytest.mark.slow
def test_kill_9_during_the_start_leaves_no_step(weights):
    server = Running("serve")
    try:
        wait_for(lambda: len(server.process.children(recursive=True)) > 3)
        family = server.process.children(recursive=True)
        assert "Ready:" not in server.log
        server.process.kill()
        wait_for(lambda: all(map(is_gone, family)), 20)
    finally:
        server.stop()


@pytest.mark.slow
def test_kill_9_leaves_no_process_and_the_next_start_removes_its_files(weights):
    with Running("serve") as server:
        server.post(document(["starts a renderer"]))
        family, left = server.process.children(recursive=True), leftovers(server.triton())
        server.process.kill()
        wait_for(lambda: all(map(is_gone, family)), 20)
    assert left()
    with new_run_folder():
        assert not left()
