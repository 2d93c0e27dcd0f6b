"""Send pages to a server from several clients, and measure speed and accuracy."""

import json
import random
import re
import time
import unicodedata
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import mean

import numpy as np

_IMAGES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
_CJK = "\u3040-\u30ff\u3400-\u9fff"


@dataclass
class Run:
    seconds: float
    latencies: list
    lines: dict
    """The lines that were read, by the page's path."""

    def __add__(self, other):
        latencies = self.latencies + other.latencies
        return Run(self.seconds + other.seconds, latencies, self.lines | other.lines)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    def percentile(self, percent):
        return float(np.percentile(self.latencies, percent))


def split_pages(folder, every):
    """Pages to time, and three others to warm up on."""
    pages = sorted(path.absolute() for path in folder.rglob("*") if path.suffix.lower() in _IMAGES)
    if len(pages) < 4:
        raise SystemExit(f"{folder} has {len(pages)} images; the benchmark needs four or more.")
    timed = pages[::every]
    others = [page for page in pages if page not in timed] or pages
    warm_up = random.Random(0).sample(others, min(3, len(others)))
    timed = [page for page in timed if page not in warm_up]
    return random.Random(0).sample(timed, len(timed)), warm_up


def run(read, pages, clients):
    def timed(page):
        start = time.perf_counter()
        return read(page), time.perf_counter() - start

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        lines, latencies = zip(*pool.map(timed, pages), strict=True)
    return Run(time.perf_counter() - start, list(latencies), dict(zip(pages, lines, strict=True)))


def reader_of(server, **query):
    def read(path):
        reply = server.post(path.read_bytes(), **query).raise_for_status()
        return [line for page in reply.json()["pages"] for line in page["lines"]]

    return read


def word_f1(lines_by_path):
    """The mean over folders with a labels.jsonl, or None. docs/accuracy.md defines it."""
    totals = defaultdict(Counter)
    for labels in {path.with_name("labels.jsonl") for path in lines_by_path}:
        for page in map(json.loads, labels.read_text().splitlines() if labels.exists() else []):
            if (found := lines_by_path.get(labels.with_name(page["image"]))) is not None:
                ours, theirs = map(Counter, words_of(found, page))
                totals[labels].update(both=(ours & theirs).total(), all=(ours + theirs).total())
    return mean(200 * x["both"] / max(1, x["all"]) for x in totals.values()) if totals else None


def exact_fields(read, folder, clients):
    """The percentage of the fields in a folder's fields.jsonl that are read exactly, as words."""
    rows = map(json.loads, (folder / "fields.jsonl").read_text().splitlines())
    printed = {
        folder.absolute() / x["image"]: Counter(f["text"] for f in x["fields"]) for x in rows
    }
    found = sum(
        (printed[path] & Counter(" ".join(line["text"] for line in lines).split())).total()
        for path, lines in run(read, list(printed), clients).lines.items()
    )
    return 100 * found / sum(fields.total() for fields in printed.values())


def words_of(found, page):
    """The words that were read and the printed ones, in order. `page` is a row of labels.jsonl."""
    ignored = page.get("ignore") or []
    return _words(x for x in found if not _is_within(x["box"], ignored)), _words(page["lines"])


def _words(lines):
    text = unicodedata.normalize("NFKC", "\n".join(x["text"].strip() for x in lines)).casefold()
    unbroken = re.sub(r"([a-z])-\n(?=[a-z])", r"\1", text)
    return re.findall(f"[{_CJK}]|[^\\W_{_CJK}]+", unbroken)


def _is_within(box, regions):
    centre = np.mean(box, axis=0)
    return any(
        ((np.min(r, axis=0) <= centre) & (centre <= np.max(r, axis=0))).all() for r in regions
    )
