"""Let several pages share the recogniser's batches without knowing of one another.

Each page's passes run in a thread. Once every page is waiting for readings, or has finished, all
their strips are read together.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from queue import SimpleQueue
from typing import TypeVar

from ocrtet_ocr.readings import Reading

_T = TypeVar("_T")
_Strip = TypeVar("_Strip")
_Read = Callable[[Sequence[_Strip]], list[Reading]]
_MOST_TOGETHER = 16
_threads = ThreadPoolExecutor(1024)  # made as needed and reused; a job must never wait for one


def run_pooled(jobs: Sequence[Callable[[_Read[_Strip]], _T]], read: _Read[_Strip]) -> list[_T]:
    """Each job's result. A job is called with a stand-in for `read`."""
    if len(jobs) == 1:
        return [jobs[0](read)]
    groups = (jobs[start : start + _MOST_TOGETHER] for start in range(0, len(jobs), _MOST_TOGETHER))
    return [result for group in groups for result in _run_together(group, read)]


def _run_together(jobs: Sequence[Callable[[_Read[_Strip]], _T]], read: _Read[_Strip]) -> list[_T]:
    # None says that a job has ended.
    requests: SimpleQueue[tuple[int, Sequence[_Strip], Future[list[Reading]]] | None] = (
        SimpleQueue()
    )
    ended: Future[None] = Future()

    def ask(number: int, strips: Sequence[_Strip]) -> list[Reading]:
        answer: Future[list[Reading]] = Future()
        ended.add_done_callback(lambda _: answer.cancel())
        requests.put((number, strips, answer))
        return answer.result()

    try:
        results = [_threads.submit(job, partial(ask, number)) for number, job in enumerate(jobs)]
        for result in results:
            result.add_done_callback(lambda _: requests.put(None))
        running = len(jobs)
        while running:
            arrived = filter(None, (requests.get() for _ in range(running)))
            waiting = sorted(arrived, key=itemgetter(0))
            readings = iter(read([strip for _, strips, _ in waiting for strip in strips]))
            for _, strips, answer in waiting:
                answer.set_result([next(readings) for _ in strips])
            running = len(waiting)
    finally:
        ended.set_result(None)  # if the network failed, no job may wait for ever
    return [result.result() for result in results]
