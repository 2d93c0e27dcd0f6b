"""Overload, kills and fuzzing against the real service, on this machine's loopback.

python benchmarks/stress.py [--seconds 40] [--mutations 2000]

A request is answered (the very result that it gets alone), refused (429 or 503 with Retry-After,
or a 4xx for a mutation), or else lost. The exit status is 1 if any was lost.
"""

import argparse
import itertools
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx

import fuzz
from running import Running, peak_memory, wait_for
from samples import encoded, page

PAGES = [encoded(page((700, 200 + 40 * n), 6 + n, n)) for n in range(8)]


@contextmanager
def load(server, clients, expected):
    """Clients that post until the block ends, and honour Retry-After. Yields their outcomes."""
    outcomes, stop = Counter(), threading.Event()

    def client(number):
        seen = Counter()
        for index in itertools.count(number):
            if stop.is_set():
                break
            try:
                reply = server.post(PAGES[index % len(PAGES)])
            except httpx.HTTPError:
                seen["lost"] += 1
                continue
            if reply.status_code in (429, 503) and "retry-after" in reply.headers:
                seen["refused"] += 1
                stop.wait(int(reply.headers["retry-after"]))
            else:
                seen["answered" if reply.content == expected[index % len(PAGES)] else "lost"] += 1
        return seen

    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, number) for number in range(clients)]
        try:
            yield outcomes
        finally:
            stop.set()
    for future in running:
        outcomes.update(future.result())


def recovery(server, victim, how):
    """Seconds from the blow until the service is ready again."""
    start = time.monotonic()
    victim.send_signal(how)
    wait_for(lambda: not server.is_ready())
    wait_for(server.is_ready)
    return time.monotonic() - start


def scenarios(server, args):
    expected = [server.post(data).raise_for_status().content for data in PAGES]
    for clients in (4, 100):
        start = time.monotonic()
        with load(server, clients, expected) as outcomes:
            time.sleep(args.seconds)
        yield (
            f"{clients} clients",
            outcomes,
            f"{outcomes['answered'] / (time.monotonic() - start):.1f} pages/s",
        )
    blows = {
        "A step killed, three times": [
            ("ocr_detect", signal.SIGKILL),
            ("ocr_recognize", signal.SIGKILL),
            ("ocr_preprocess", signal.SIGKILL),
        ],
        "A step frozen": [("ocr_recognize", signal.SIGSTOP)],
        "Triton killed": [(None, signal.SIGKILL)],
    }
    for name, series in blows.items():
        times = []
        with load(server, 4, expected) as outcomes:
            for step, how in series:
                time.sleep(2)
                times.append(recovery(server, server.stub(step) if step else server.triton(), how))
            time.sleep(2)
        yield name, outcomes, f"back in {', '.join(f'{t:.1f}' for t in times)} s"
    with (
        Running("serve", "--no-gateway", *args.weights) as second,
        Running("gateway", "--triton", server.grpc, "--triton", second.grpc) as gateway,
        load(gateway, 4, expected) as outcomes,
    ):
        time.sleep(4)
        second.triton().kill()
        time.sleep(4)
    yield "One of two Tritons killed", outcomes, ""
    before = server.triton().pid
    words = {2: "answered", 4: "refused"}
    outcomes = Counter(
        words.get(status // 100, "lost") for _, status in fuzz.statuses(server, args.mutations, 1)
    )
    yield (
        "Mutated requests",
        outcomes,
        "no restart" if server.triton().pid == before else "RESTARTED",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--seconds", type=float, default=40)
    parser.add_argument("--mutations", type=int, default=2000)
    args = parser.parse_args()
    args.weights, lost = ("--weights-dir", args.weights_dir), 0
    print("| | Sent | Answered | Refused | Lost | Peak PSS MB | |\n|---|---|---|---|---|---|---|")
    with Running("serve", *args.weights) as server, peak_memory(server.process) as peak:
        for name, seen, remark in scenarios(server, args):
            counts = [seen.total(), seen["answered"], seen["refused"], seen["lost"], peak[0] >> 20]
            print(f"| {name} | {' | '.join(map(str, counts))} | {remark} |", flush=True)
            lost, peak[0] = lost + seen["lost"], 0
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
