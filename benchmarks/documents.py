"""Score tables and headings on generated documents, or time embedded text and structure.

python benchmarks/documents.py score [--seeds 0 10] [--keep FOLDER]
python benchmarks/documents.py time FOLDER_OF_PDFS [--every 8]
"""

import argparse
import io
import json
import shutil
import time
from collections import Counter, defaultdict
from pathlib import Path

import lxml.html
import pypdfium2
from playwright.sync_api import sync_playwright

from drawn.documents import KINDS, Writer, printed
from running import Running, memory_of


def scan_of(pdf, degrees=0.0):
    """Its first page as a JPEG at 150 dpi."""
    image = pypdfium2.PdfDocument(pdf)[0].render(scale=150 / 72).to_pil().convert("RGB")
    image.rotate(degrees, 3, fillcolor="white").save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def rows_of(markup):
    """Each row of each table, as its cells' texts and spans."""
    return [
        tuple(
            ("".join(cell.text_content().split()), cell.get("colspan"), cell.get("rowspan"))
            for cell in row
        )
        for row in lxml.html.fromstring(f"<div>{markup}</div>").iter("tr")
    ]


def headings_of(markup):
    root = lxml.html.fromstring(f"<div>{markup}</div>")
    return [
        "".join(node.text_content().split()) for node in root.iter(*(f"h{n}" for n in range(1, 7)))
    ]


def drawn(seeds):
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for seed in seeds:
            for number, kind in enumerate(KINDS):
                kind(page := Writer(seed * len(KINDS) + number))
                yield f"{kind.__name__[:4]}{seed}", page, printed(browser, page.html)


def keep(pages, folder):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "labels.jsonl").open("w") as labels:
        for name, page, pdf in pages:
            (folder / f"{name}.pdf").write_bytes(pdf)
            print(
                json.dumps({"file": f"{name}.pdf", "page": 1, "blocks": page.blocks}), file=labels
            )


def score(server, pages):
    tallies = defaultdict(Counter)
    for number, (_, page, pdf) in enumerate(pages):
        for way, data in (("PDF", pdf), ("Skewed scan", scan_of(pdf, number % 5 - 2))):
            reply = server.post(data, format="html", pages="1").raise_for_status().text
            for name, read in (("rows", rows_of), ("headings", headings_of)):
                want, got = (
                    Counter(read("".join(page.markup))),
                    Counter(read(reply.partition("<body>")[2])),
                )
                tallies[way].update(
                    {name: 2 * (want & got).total(), f"all {name}": want.total() + got.total()}
                )
    print("| | Exact rows, F1 | Exact headings, F1 |\n|---|---|---|")
    for way, tally in tallies.items():
        print(
            f"| {way} |",
            *(f"{100 * tally[x] / tally[f'all {x}']:.1f} |" for x in ("rows", "headings")),
        )


def timings(server, pdfs):
    """Each page is read in every way in turn, so that a drift in the machine's speed cancels."""
    seconds, pure = Counter(), Counter()
    for pdf in pdfs:
        ways = {
            "embedded text": (pdf, {}),
            "text_layer=ignore": (pdf, {"text_layer": "ignore"}),
            "scan": (scan_of(pdf), {}),
            "scan with structure": (scan_of(pdf), {"pipeline": "ocr_structure"}),
        }
        took, sources = {}, set()
        for way, (data, query) in ways.items():
            start = time.perf_counter()
            (page,) = server.post(data, pages="1", **query).raise_for_status().json()["pages"]
            took[way] = time.perf_counter() - start
            sources = sources or {line["source"] for line in page["lines"]}
        seconds.update(took, pages=1)
        pure.update({**took, "pages": 1} if sources == {"pdf"} else {})
    for name, tally in (("All", seconds), ("With no line left to OCR", pure)):
        count = tally.pop("pages", 1)
        print(
            f"{name}, {count} pages:",
            ", ".join(f"{way} {x / count:.2f} s" for way, x in tally.items()),
        )
    steps = [server.stub(name) for name in ("ocr_layout", "ocr_tables")]
    whole, own = memory_of(server.process) >> 20, sum(map(memory_of, steps)) >> 20
    print(f"PSS: {whole} MB, of which structure {own} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["score", "time"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 10])
    parser.add_argument(
        "--keep", type=Path, help="write the PDFs and their labels, and score nothing"
    )
    parser.add_argument("--every", type=int, default=8)
    parser.add_argument("--model", default="ppocr-v6-small")
    parser.add_argument("--weights-dir", type=Path, default=Path(__file__).parents[1] / ".weights")
    args = parser.parse_args()
    if args.keep:
        return keep(drawn(range(*args.seeds)), args.keep)
    flags = "--model", args.model, "--weights-dir", args.weights_dir, "--load", "ocr_structure"
    with Running("serve", *flags) as server:
        if args.what == "score":
            return score(server, list(drawn(range(*args.seeds))))
        pdfs = [path.read_bytes() for path in sorted(args.folder.glob("*.pdf"))]
        for pdf in pdfs[1 :: args.every][:6]:  # to warm up, on other pages
            server.post(pdf, pages="1", format="markdown")
        server.post(pdfs[1], pages="1", text_layer="ignore")
        return timings(server, pdfs[:: args.every])


if __name__ == "__main__":
    main()
