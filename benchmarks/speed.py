"""ocrtet over REST against its peers in process, on the same weights and pages, in one run.

python benchmarks/speed.py FOLDER [--model ppocr-v6-small] [--plot throughput.png]
"""

import argparse
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

import peers
from load import Run, reader_of, run, split_pages, word_f1
from running import Running, memory_of

CORES = len(os.sched_getaffinity(0))


@dataclass
class Entrant:
    name: str
    clients: int
    read: Callable
    memory: Callable
    result: Run = field(default_factory=lambda: Run(0, [], {}))
    spent: Counter = field(default_factory=Counter)
    """By our service, during this entrant's turns."""


def report(name, result, memory):
    f1 = word_f1(result.lines)
    cells = [f"{x:.2f}" for x in (result.rate, result.percentile(50), result.percentile(95))]
    print(
        f"| {name} | {' | '.join(cells)} | {memory >> 20} | {f'{f1:.1f}' if f1 else ''} |",
        flush=True,
    )


def cpu_seconds(server):
    family = [server.process, *server.process.children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in family)


def triton_metric(server, name):
    """By model."""
    text = httpx.get(f"http://{server.metrics}/metrics", trust_env=False).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {s.labels["model"]: s.value for s in samples if s.name.removesuffix("_total") == name}


def counters(server):
    steps = triton_metric(server, "nv_inference_compute_infer_duration_us")
    networks = sum(triton_metric(server, "ocrtet_network_cpu_seconds").values())
    return Counter(cpu=cpu_seconds(server), networks=networks, **steps)


def enter_ours(server, args):
    def memory():
        return memory_of(server.process)

    for clients in dict.fromkeys((2 * CORES, 1, *([CORES, 4 * CORES] if args.plot else []))):
        yield Entrant("ocrtet", clients, reader_of(server), memory)
    for level in ("fast", "best") if args.quality else ():
        name = f"ocrtet, quality={level}"
        yield Entrant(name, 2 * CORES, reader_of(server, quality=level), memory)


def enter_peers(stack, args, warm_up):
    for engine, processes in product(args.peers, dict.fromkeys((1, CORES))):
        if engine == "faster-paddle" and args.model != "ppocr-v6-small":
            continue  # it takes no other weights
        peer = peers.started(engine, args.model, args.weights_dir, processes, warm_up)
        yield Entrant(peers.PEERS[engine][0], processes, *stack.enter_context(peer))


def race(entrants, pages, rounds, server):
    """In turns, a share of the pages at a time, since a machine's speed drifts over minutes."""
    for number in range(rounds):
        print(f"Round {number + 1} of {rounds}", file=sys.stderr)
        for entrant in entrants[:: -1 if number % 2 else 1]:
            before = counters(server)
            entrant.result += run(entrant.read, pages[number::rounds], entrant.clients)
            entrant.spent += counters(server) - before


def conclude(everyone, loaded, alone):
    steps = sorted(name for name in alone.spent if name.startswith("ocr_"))
    times = [f"{s} {alone.spent[s] / len(alone.result.latencies) / 1000:.0f}" for s in steps]
    print(f"\nMilliseconds a page, one at a time: {', '.join(times)}.")
    print(f"CPU time inside the networks: {loaded.spent['networks'] / loaded.spent['cpu']:.0%}.")
    for name, theirs in everyone.items():
        if name != "ocrtet":
            ratio = loaded.result.rate / max(result.rate for result in theirs.values())
            single = alone.result.rate / theirs[1].rate
            print(f"Against {name}: {ratio:.2f}x; one at a time {single:.2f}x.")


def plot(everyone, path, model):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, runs in everyone.items():
        points = {n: (runs[n].rate, runs[n].percentile(50)) for n in sorted(runs)}
        axes.plot(*zip(*points.values(), strict=True), "o-", label=name)
        for clients, point in points.items():
            axes.annotate(clients, point, xytext=(5, -3), textcoords="offset points", fontsize=8)
    axes.set(xlabel="Pages per second", ylabel="Median latency, seconds", xlim=0, ylim=0)
    axes.set_title(f"{model} on {CORES} cores; each point shows its pages at once", fontsize=10)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="ppocr-v6-small")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--every", type=int, default=1, help="time only every Nth page")
    parser.add_argument("--rounds", type=int, default=3, help="turns that each engine takes")
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=list(peers.PEERS))
    parser.add_argument("--quality", action="store_true", help="measure fast and best too")
    parser.add_argument("--plot", type=Path, help="draw throughput against latency")
    args = parser.parse_args()
    pages, warm_up = split_pages(args.folder, args.every)
    with ExitStack() as stack:
        weights = "--model", args.model, "--weights-dir", args.weights_dir
        server = stack.enter_context(Running("serve", *weights))
        run(reader_of(server), warm_up, 1)
        entrants = [*enter_ours(server, args), *enter_peers(stack, args, warm_up)]
        race(entrants, pages, min(args.rounds, len(pages)), server)
        print(f"{args.model}, {len(pages)} pages, {CORES} cores\n")
        print("| | Pages/s | Median s | p95 s | PSS MB | Word F1 |\n|---|---|---|---|---|---|")
        for x in entrants:
            report(f"{x.name}, {x.clients} at once", x.result, x.memory())
    everyone = defaultdict(dict)
    for entrant in entrants:
        if "quality" not in entrant.name:
            everyone[entrant.name][entrant.clients] = entrant.result
    conclude(everyone, *entrants[:2])
    if args.plot:
        plot(everyone, args.plot, args.model)


if __name__ == "__main__":
    main()
