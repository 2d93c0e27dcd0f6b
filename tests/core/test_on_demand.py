"""Loading on first need: once, without tripping the watchdog, and with failures remembered."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from ocrtet.weights import on_demand
from ocrtet.weights.on_demand import OnDemand
from ocrtet_client import SetupError


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(on_demand, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_many_first_requests_load_it_once():
    loads, all_ask = [], threading.Barrier(8)
    network = OnDemand("It", lambda: loads.append(1) or object())
    assert not loads
    with ThreadPoolExecutor(8) as threads:
        values = set(threads.map(lambda _: (all_ask.wait(), network.get())[1], range(8)))
    assert values == {network.value} != {None} and loads == [1]


@pytest.mark.parametrize(("took", "remembered"), [(0, 5), (12, 120)])
def test_a_failure_is_remembered_by_how_long_it_took_and_then_retried(clock, took, remembered):
    attempts = []

    def load():
        attempts.append(clock.now)
        if len(attempts) == 1:
            clock.now += took
            raise SetupError("The hub is down.")
        return "network"

    network = OnDemand("It", load)
    assert (network.get(), network.problem) == (None, "The hub is down.")
    clock.now += remembered - 1
    assert network.get() is None and len(attempts) == 1
    clock.now += 1
    assert network.get() == "network"


def test_an_unexpected_error_goes_to_the_log_and_not_to_the_caller(caplog):
    def load():
        raise OSError("/secret/path")

    network = OnDemand("The network", load)
    assert network.get() is None
    assert "secret" in caplog.text and "secret" not in network.problem and "log" in network.problem


def test_requests_stop_waiting_for_a_slow_download_which_goes_on(clock):
    finish = threading.Event()

    def load():
        clock.now += 1000
        finish.wait()
        return "network"

    network = OnDemand("It", load)
    assert network.get() is None and "still being fetched" in network.problem
    finish.set()
    clock.now = 0
    assert network.get() == "network"


WAITING = """
import sys, time
from concurrent.futures import ThreadPoolExecutor
from ocrtet.system.watchdog import watching
from ocrtet.weights.on_demand import OnDemand

slow = lambda: time.sleep(3) or "network"
with watching(1, lambda: None):  # as in a pooled batch, another thread does the waiting
    ThreadPoolExecutor().submit(OnDemand("It", slow).get if sys.argv[1:] else slow).result()
"""


@pytest.mark.slow
def test_waiting_for_a_download_is_not_taken_for_a_hang():
    def status(*arguments):
        return subprocess.run([sys.executable, "-c", WAITING, *arguments], capture_output=True).returncode  # fmt: skip

    assert (status("on demand"), status()) == (0, 1)
