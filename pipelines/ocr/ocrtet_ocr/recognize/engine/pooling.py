"""Let several pages share the recognisers' batches without knowing of one another.

Each page is recognised in a thread of its own. Once every page is waiting for readings, or has
finished, all their crops are read together.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from queue import SimpleQueue
from typing import TypeVar

from ocrtet_ocr.readings import Reading
from ocrtet_ocr.recognize.engine.reader import LineCrop, Reader

Crops = Sequence[tuple[Reader, LineCrop]]
Read = Callable[[Crops], list[Reading]]
"""Gives one reading for each crop, by the recogniser that it is paired with."""

_T = TypeVar("_T")
_MOST_PAGES = 16  # that are pooled at once
_threads = ThreadPoolExecutor(1024)  # made as needed and reused; a page must never wait for one


def read_together(crops: Crops) -> list[Reading]:
    readers = dict.fromkeys(reader for reader, _ in crops)
    readings = {x: iter(x.read([crop for own, crop in crops if own is x])) for x in readers}
    return [next(readings[reader]) for reader, _ in crops]


def run_pooled(jobs: Sequence[Callable[[Read], _T]], read: Read) -> list[_T]:
    """Each job's result. A job is called with a function that it uses in place of `read`."""
    if len(jobs) == 1:
        return [jobs[0](read)]
    groups = (jobs[start : start + _MOST_PAGES] for start in range(0, len(jobs), _MOST_PAGES))
    return [result for group in groups for result in _run_together(group, read)]


def _run_together(jobs: Sequence[Callable[[Read], _T]], read: Read) -> list[_T]:
    # None says that a job has ended.
    requests: SimpleQueue[tuple[int, Crops, Future[list[Reading]]] | None] = SimpleQueue()
    ended: Future[None] = Future()

    def ask(number: int, crops: Crops) -> list[Reading]:
        answer: Future[list[Reading]] = Future()
        ended.add_done_callback(lambda _: answer.cancel())
        requests.put((number, crops, answer))
        return answer.result()

    try:
        results = [_threads.submit(job, partial(ask, number)) for number, job in enumerate(jobs)]
        for result in results:
            result.add_done_callback(lambda _: requests.put(None))
        running = len(jobs)
        while running:
            arrived = filter(None, (requests.get() for _ in range(running)))
            waiting = sorted(arrived, key=itemgetter(0))
            readings = iter(read([crop for _, crops, _ in waiting for crop in crops]))
            for _, crops, answer in waiting:
                answer.set_result([next(readings) for _ in crops])
            running = len(waiting)
    finally:
        ended.set_result(None)  # if the network failed, no job may wait for ever
    return [result.result() for result in results]
