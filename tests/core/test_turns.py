import subprocess
import sys
import threading
import time
from concurrent.futures import wait

from ocrtet import Step, report_progress, triton_model
from ocrtet.system.caching import cached_property
from ocrtet.turns import Turns
from ocrtet_client import TimedOut


def until(event):
    while not event.wait(0.001):
        report_progress()


def test_short_work_ends_while_long_work_goes_on():
    turns, release = Turns(turn_seconds=0.01), threading.Event()
    long = [turns.start(lambda: until(release)) for _ in range(3)]
    try:
        assert turns.start(lambda: "short").result(60) == "short"
        assert not any(x.done() for x in long)
    finally:
        release.set()
    assert [x.result(60) for x in long] == [None] * 3


def test_work_that_is_paused_inside_a_cached_property_holds_up_no_other():
    class Line:
        def __init__(self, compute):
            self.compute = compute

        @cached_property
        def ink(self):
            return self.compute()

    turns, release, calls = Turns(turn_seconds=0.01), threading.Event(), []
    turns.start(lambda: Line(lambda: until(release)).ink)
    other = Line(lambda: calls.append(1) or "ink")
    try:
        assert turns.start(lambda: (other.ink, other.ink)).result(10) == ("ink", "ink")
    finally:
        release.set()
    assert calls == [1]


def test_work_that_ends_within_its_turn_runs_alone_and_in_order():
    def work(number):
        for _ in range(3):
            seen.append(number)
            time.sleep(0.001)
            report_progress()

    turns, seen = Turns(turn_seconds=600), []
    wait([turns.start(lambda n=n: work(n)) for n in range(5)])
    assert seen == sorted(list(range(5)) * 3)


def test_work_whose_turn_is_over_waits_for_the_next(monkeypatch):
    def work(name):
        for _ in range(3):
            seen.append(name)
            started.wait()
            clock[0] += 601
            report_progress()

    clock, seen, started = [0.0], [], threading.Event()
    monkeypatch.setattr("ocrtet.turns.time", type("Clock", (), {"monotonic": lambda: clock[0], "time": time.time}))  # fmt: skip
    turns = Turns(turn_seconds=600)
    running = [turns.start(lambda name=name: work(name)) for name in "abc"]
    started.set()
    wait(running)
    assert "".join(seen) == "abcabcabc"


def test_two_at_once_run_side_by_side_and_a_third_waits():
    turns = Turns(turn_seconds=600, at_once=2)
    both, release = threading.Barrier(3), threading.Event()

    def work():
        both.wait(60)
        release.wait(60)

    first = turns.start(work)
    assert turns.has_room
    second, third = turns.start(work), turns.start(release.is_set)
    both.wait(60)
    assert not turns.has_room
    release.set()
    assert [x.result(60) for x in (first, second, third)] == [None, None, True]


def test_work_that_never_reports_progress_does_not_block_the_next():
    turns, release = Turns(turn_seconds=0.01), threading.Event()
    stuck = turns.start(lambda: release.wait(60))
    turns.start(release.set)
    assert stuck.result() is True


def test_work_is_given_up_at_its_deadline_and_the_next_goes_on():
    turns = Turns(turn_seconds=600)
    late = turns.start(lambda: until(threading.Event()), time.time() + 0.05)
    assert turns.start(lambda: "next").result(60) == "next"
    assert isinstance(late.exception(), TimedOut)


def test_waiting_for_a_turn_does_not_count_as_a_hang():
    code = """if True:
        import time
        from ocrtet import report_progress
        from ocrtet.turns import Turns

        def work():
            for _ in range(35):
                time.sleep(0.05)
                report_progress()

        turns = Turns(step_timeout=1, turn_seconds=1.5)
        print([x.result() for x in (turns.start(work), turns.start(work))])
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[None, None]\n"


def test_a_subclass_takes_turns_only_if_it_says_so_itself():
    class Ours(Step):
        takes_turns = True

    class Theirs(Ours):
        """It may keep something of a request in `self`."""

    assert triton_model(Theirs).__base__ is triton_model(Step).__base__
    assert triton_model(Ours).__base__ is not triton_model(Step).__base__


def test_a_step_loads_again_unless_its_last_process_died_with_requests_unanswered(tmp_path):
    def process(then):
        code = (
            "import os; from ocrtet.unanswered import UnansweredRequests; "
            f"requests = UnansweredRequests({str(tmp_path)!r}, 'step'); {then}; os._exit(0)"
        )
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert process("requests.add(1); requests.add(-1)").returncode == 0
    assert process("requests.add(1)").returncode == 0
    assert "only a restart of Triton" in process("pass").stderr
