"""ocrtet over REST against its peers in process, on the same weights and pages, in one run.

python benchmarks/speed.py FOLDER [--model ppocr-v6-small] [--plot docs/throughput.png]
"""

import argparse
import os
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

import peers
from load import reader_of, run, split_pages, word_f1
from running import Running, memory_of

CORES = len(os.sched_getaffinity(0))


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


def measure_ours(args, pages, warm_up):
    runs, notes = {}, []
    with Running("serve", "--model", args.model, "--weights-dir", args.weights_dir) as server:
        run(reader_of(server), warm_up, 1)

        def counters():
            steps = triton_metric(server, "nv_inference_compute_infer_duration_us")
            networks = sum(triton_metric(server, "ocrtet_network_cpu_seconds").values())
            return {"cpu": cpu_seconds(server), "networks": networks, **steps}

        for clients in (2 * CORES, 1, *([CORES, 4 * CORES] if args.plot else [])):
            before = counters()
            runs[clients] = run(reader_of(server), pages, clients)
            spent = {name: value - before[name] for name, value in counters().items()}
            report(f"ocrtet, {clients} at once", runs[clients], memory_of(server.process))
            if clients == 1:
                steps = [name for name in spent if name.startswith("ocr_")]
                times = ", ".join(f"{s} {spent[s] / len(pages) / 1000:.0f}" for s in sorted(steps))
                notes.append(f"Milliseconds a page, one at a time: {times}.")
            if clients == 2 * CORES:
                notes.append(
                    f"CPU time inside the networks: {spent['networks'] / spent['cpu']:.0%}."
                )
        for level in ("fast", "best") if args.quality else ():
            result = run(reader_of(server, quality=level), pages, 2 * CORES)
            report(f"ocrtet, quality={level}", result, memory_of(server.process))
    return runs, notes


def measure_peer(engine, args, pages, warm_up):
    runs = {}
    for processes in dict.fromkeys((1, CORES)):
        with peers.started(engine, args.model, args.weights_dir, processes, warm_up) as (
            read,
            memory,
        ):
            runs[processes] = run(read, pages, processes)
            report(f"{peers.PEERS[engine][0]}, {processes} at once", runs[processes], memory())
    return runs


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
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=list(peers.PEERS))
    parser.add_argument("--quality", action="store_true", help="measure fast and best too")
    parser.add_argument("--plot", type=Path, help="draw throughput against latency")
    args = parser.parse_args()
    pages, warm_up = split_pages(args.folder, args.every)
    print(f"{args.model}, {len(pages)} pages, {CORES} cores\n")
    print("| | Pages/s | Median s | p95 s | PSS MB | Word F1 |\n|---|---|---|---|---|---|")
    ours, notes = measure_ours(args, pages, warm_up)
    everyone = {"ocrtet": ours}
    for engine in args.peers:
        if engine == "faster-paddle" and args.model != "ppocr-v6-small":
            continue  # it takes no other weights
        name = peers.PEERS[engine][0]
        everyone[name] = theirs = measure_peer(engine, args, pages, warm_up)
        loaded = ours[2 * CORES].rate / max(result.rate for result in theirs.values())
        notes.append(
            f"Against {name}: {loaded:.2f}x; one at a time {ours[1].rate / theirs[1].rate:.2f}x."
        )
    print("", *notes, sep="\n")
    if args.plot:
        plot(everyone, args.plot, args.model)


if __name__ == "__main__":
    main()
