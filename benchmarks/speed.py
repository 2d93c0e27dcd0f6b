"""ocrtet over REST against its peers in process, on the same weights and pages, taking turns.

python benchmarks/speed.py FOLDER [--fields FOLDER --plot speed.png] [--pdfs FOLDER]
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median

import httpx
from prometheus_client.parser import text_string_to_metric_families

import peers
from load import Run, exact_fields, reader_of, run, split_pages, word_f1
from running import Running, memory_of

CORES = len(os.sched_getaffinity(0))


@dataclass
class Entrant:
    name: str
    clients: int
    read: Callable
    memory: Callable
    pages: list
    server: Running | None = None
    runs: list[Run] = field(default_factory=list)
    spent: Counter = field(default_factory=Counter)
    """By our service, during this entrant's turns."""
    fields: float | None = None

    @property
    def rate(self):
        return median(x.rate for x in self.runs)


def cpu_seconds(server):
    family = [server.process, *server.process.children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in family)


def triton_metric(server, name):
    """By model."""
    text = httpx.get(f"http://{server.metrics}/metrics", trust_env=False).text
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    return {s.labels["model"]: s.value for s in samples if s.name.removesuffix("_total") == name}


def counters(server):
    if not server:
        return Counter()
    steps = triton_metric(server, "ocrtet_network_cpu_seconds")
    return Counter(cpu=cpu_seconds(server), networks=sum(steps.values()), **steps)


def enter_ours(stack, model, args, pages, warm_up):
    weights, *more = model.split()
    flags = "--model", weights, "--weights-dir", args.weights_dir, "--precision", args.precision
    server = stack.enter_context(Running("serve", *flags, *more))

    def entrant(name, clients, pages, read):
        return Entrant(name, clients, read, partial(memory_of, server.process), pages, server)

    def markdown(path):
        server.post(path.read_bytes(), format="markdown").raise_for_status()

    run(reader_of(server), warm_up, 1)
    for clients in (2 * CORES, *[1] * args.alone):
        yield entrant(model, clients, pages, reader_of(server))
    for level in ("fast", "best") if args.quality else ():
        yield entrant(
            f"{model}, quality={level}", 2 * CORES, pages, reader_of(server, quality=level)
        )
    if args.pdfs and model == args.model[0]:
        # On a server of their own, so that they add nothing to the first one's memory.
        server = stack.enter_context(Running("serve", *flags, *more))
        run(reader_of(server), warm_up, 1)
        pdfs = sorted(args.pdfs.glob("*.pdf"))[:: args.every][: len(pages)]
        yield entrant(f"{model}, born-digital PDFs", 2 * CORES, pdfs, reader_of(server))
        by_ocr = reader_of(server, text_layer="ignore")
        yield entrant(f"{model}, those PDFs by OCR", 2 * CORES, pdfs, by_ocr)
        yield entrant(f"{model}, those PDFs to Markdown", 2 * CORES, pdfs, markdown)


def enter_peers(stack, args, pages, warm_up):
    for engine in args.peers:
        most = 1 if engine in args.one_process else CORES
        for processes in dict.fromkeys((most, *[1] * args.alone)):
            peer = peers.started(engine, args.peer_model, args.weights_dir, processes, warm_up)
            yield Entrant(peers.PEERS[engine].title, processes, *stack.enter_context(peer), pages)


def race(entrants, runs):
    """In turns, there and back, since a machine's speed drifts over minutes."""
    for number in range(runs):
        print(f"Run {number + 1} of {runs}", file=sys.stderr)
        for entrant in entrants[:: -1 if number % 2 else 1]:
            before = counters(entrant.server)
            entrant.runs.append(run(entrant.read, entrant.pages, entrant.clients))
            entrant.spent += counters(entrant.server) - before


def spread(values):
    return f"{median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def report(entrants):
    print("| | Pages/s | Median s | PSS MB | Word F1 | Exact fields |\n|---|---|---|---|---|---|")
    for x in entrants:
        whole = sum(x.runs[1:], x.runs[0])
        f1 = word_f1(whole.lines) if x.pages[0].suffix != ".pdf" else None
        cells = [
            f"{x.name}, {x.clients} at once",
            spread([each.rate for each in x.runs]),
            f"{whole.percentile(50):.2f}",
            str(x.memory() >> 20),
            *(f"{score:.1f}" if score else "" for score in (f1, x.fields)),
        ]
        print(f"| {' | '.join(cells)} |")
    print()
    for x in (x for x in entrants if x.server and "," not in x.name):
        if x.clients > 1:
            share = x.spent["networks"] / x.spent["cpu"]
            print(f"{x.name}: {share:.0%} of CPU time is inside the networks.")
        else:
            steps, count = (
                sorted(s for s in x.spent if s.startswith("ocr_")),
                len(x.runs) * len(x.pages),
            )
            times = [f"{step} {1000 * x.spent[step] / count:.0f}" for step in steps]
            print(f"{x.name}, CPU milliseconds in the networks for a page: {', '.join(times)}.")


def at_their_best(entrants):
    return {x.name: x for x in sorted(entrants, key=lambda x: x.rate)}


def compare(ours, theirs):
    """Each ratio is taken within a run."""
    print(f"\n| Against | {' | '.join(x.name for x in ours)} |\n{'|---' * (len(ours) + 1)}|")
    for peer in theirs:
        ratios = ([a.rate / b.rate for a, b in zip(x.runs, peer.runs, strict=True)] for x in ours)
        print(f"| {peer.name} | {' | '.join(map(spread, ratios))} |")


def plot(entrants, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for x in entrants:
        rates = [each.rate for each in x.runs]
        bars = [[x.rate - min(rates)], [max(rates) - x.rate]]
        label = f"ocrtet, {x.name}" if x.server else x.name
        axes.errorbar(x.rate, x.fields, xerr=bars, fmt="o" if x.server else "s", label=label)
    axes.set(xlabel=f"Pages per second on {CORES} cores", ylabel="Exact fields, %", xlim=0)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--model",
        nargs="+",
        default=["ppocr-v6-small", "ppocr-v6-fast"],
        help='each may have flags of its own, as in "ppocr-v4 --runtime cuda"',
    )
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    parser.add_argument("--every", type=int, default=1, help="time only every Nth page")
    parser.add_argument("--runs", type=int, default=3, help="times that each engine reads them")
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=list(peers.PEERS))
    parser.add_argument(
        "--one-process",
        nargs="*",
        choices=peers.PEERS,
        default=["turboocr"],  # each of its processes takes over 10 GB
        help="peers that get all cores in one process, to save memory",
    )
    parser.add_argument("--peer-model", default="ppocr-v6-small")
    parser.add_argument("--alone", action="store_true", help="time one page at a time too")
    parser.add_argument("--quality", action="store_true", help="time fast and best too")
    parser.add_argument("--pdfs", type=Path, help="time its one-page PDFs, and Markdown, too")
    parser.add_argument("--fields", type=Path, help="score the pages of its fields.jsonl")
    parser.add_argument("--plot", type=Path, help="draw speed against exact fields")
    args = parser.parse_args()
    if args.plot and not args.fields:
        parser.error("--plot needs --fields")
    return args


def main():
    args = arguments()
    pages, warm_up = split_pages(args.folder, args.every)
    with ExitStack() as stack:
        entrants = [x for m in args.model for x in enter_ours(stack, m, args, pages, warm_up)]
        entrants += enter_peers(stack, args, pages, warm_up)
        race(entrants, args.runs)
        best = at_their_best(entrants)
        ours = [best[model] for model in args.model]
        theirs = [best[peers.PEERS[engine].title] for engine in args.peers]
        for x in (*ours, *theirs) if args.fields else ():
            x.fields = exact_fields(x.read, args.fields, x.clients)
        print(f"{len(pages)} pages, {CORES} cores\n")
        report(entrants)
    compare(ours, theirs)
    if args.plot:
        plot([*ours, *theirs], args.plot)


if __name__ == "__main__":
    main()
