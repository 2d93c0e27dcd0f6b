"""Well-behaved callers, whose results show how a hazard affects other people."""

import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psutil

from running import wait_for
from samples import encoded, page

PAGES = [encoded(page((700, 200 + 40 * n), 6 + n, n)) for n in range(8)]


@contextmanager
def load(server, clients, expected, pages=PAGES):
    """Clients that post until the block ends, and honour Retry-After. Yields their outcomes."""
    outcomes, stop = Counter(), threading.Event()

    def client(number):
        seen = Counter()
        for index in itertools.count(number):
            if stop.is_set():
                break
            try:
                reply = server.post(pages[index % len(pages)])
            except httpx.HTTPError:
                seen["lost"] += 1
                continue
            if reply.status_code in (429, 503) and "retry-after" in reply.headers:
                seen["refused"] += 1
                stop.wait(int(reply.headers["retry-after"]))
            else:
                seen["answered" if reply.content == expected[index % len(pages)] else "lost"] += 1
        return seen

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, number) for number in range(clients)]
        try:
            yield outcomes
        finally:
            stop.set()
    for future in running:
        outcomes.update(future.result())


def seconds_to_recover(server, victim, how):
    """Send the process `victim` a signal, and time how long the service takes to be ready again."""
    start = time.monotonic()
    victim.send_signal(how)
    wait_for(lambda: not server.is_ready())
    wait_for(server.is_ready)
    return time.monotonic() - start


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
