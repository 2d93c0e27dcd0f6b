"""Compare the words that ocrtet takes from PDFs' embedded text with those of pdftotext.

python benchmarks/pdf_text.py FOLDER... [--part held-out] [--verify] [--show]

pdftotext is no ground truth: it returns hidden text, and can leave accents beside their letters.
`--show` lists each difference with its place, so that it can be looked up on the page.
"""

import argparse
import subprocess
import time
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import lxml.html
import numpy as np

from ocrtet_client import Options
from ocrtet_document.pdf.rendering import POINTS_PER_INCH, count_pages, render_page
from ocrtet_document.source import Source
from ocrtet_document.text.embedded import PdfText
from ocrtet_document.text.scripts import WORD
from ocrtet_ocr.geometry import most_horizontal
from ocrtet_ocr.layout.words import split_words
from ocrtet_ocr.lines import RecognizedLine
from ocrtet_ocr.preprocess import decode_page
from ocrtet_ocr.recognize import Reader, verify_embedded_text
from ocrtet_ocr.recognize.engine.pooling import read_together

PAGES_OF_A_FILE = 4
KINDS = {
    "same": "The same word in the same place",
    "joined": "The same characters, in fewer words than pdftotext has",
    "split": "The same characters, in more words or in another order",
    "characters": "Other characters",
    "missing": "Not taken from the PDF: hidden, or left to OCR",
    "extra": "Only ocrtet has it",
}


class Word(NamedTuple):
    text: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, in points from the page's top left."""


def comparable(text):
    """Raised digits and ligatures count as their plain forms."""
    return unicodedata.normalize("NFKC", text).replace("\xad", "-").replace(" ", "")


def has_text(path):
    return bool(
        subprocess.run(["pdftotext", "-l", "9", path, "-"], capture_output=True).stdout.strip()
    )


def their_words(path, number):
    command = ["pdftotext", "-bbox", "-cropbox", "-f", str(number), "-l", str(number), path, "-"]
    markup = subprocess.run(command, capture_output=True, check=True).stdout
    for node in lxml.html.fromstring(markup.decode(errors="replace")).iter("word"):
        left, top, right, bottom = (float(node.get(x)) for x in ("xmin", "ymin", "xmax", "ymax"))
        text = node.text or ""
        for found in WORD.finditer(text):
            start, end = (left + (right - left) * n / len(text) for n in found.span())
            yield Word(comparable(found[0]), (start, top, end, bottom))


def our_words(source, number, reader):
    rendering = render_page(source, number, None, None, with_text=True)
    if not rendering.pdf_text:
        return
    text = PdfText.model_validate_json(rendering.pdf_text)
    lines = [
        RecognizedLine(confidence=1, **x.model_dump(include={"quad", "text", "spans", "vertical"}))
        for x in text.lines
    ]
    if reader:
        pixels, _ = decode_page(rendering.image, Options())
        quads = np.array([most_horizontal(np.array(x.quad, np.float32)) for x in text.lines])
        lines, _ = verify_embedded_text(text, pixels, quads, reader, read_together)
    for word in (word for line in lines for word in split_words(line, *rendering.size)):
        corners = np.array(word.box) * POINTS_PER_INCH / rendering.dpi
        yield Word(comparable(word.text), (*corners.min(axis=0), *corners.max(axis=0)))


def overlaps(ours, theirs):
    """[ours, theirs]: the fraction of the smaller of two words that the other covers."""
    a, b = (np.array([word.box for word in side]).reshape(-1, 2, 2) for side in (ours, theirs))
    shared = np.minimum(a[:, None, 1], b[:, 1]) - np.maximum(a[:, None, 0], b[:, 0])
    areas_a, areas_b = (np.prod(x[:, 1] - x[:, 0], axis=1) for x in (a, b))
    return shared.clip(0).prod(axis=2) / np.minimum(areas_a[:, None], areas_b).clip(0.01)


def compare(ours, theirs):
    """Groups of words that lie on one another: each group's kind, our words, and theirs."""
    shared = overlaps(ours, theirs)
    left_ours, left_theirs = set(range(len(ours))), set(range(len(theirs)))
    for i, j in sorted(np.argwhere(shared > 0).tolist(), key=lambda pair: -shared[tuple(pair)]):
        if i in left_ours and j in left_theirs and ours[i].text == theirs[j].text:
            left_ours.remove(i)
            left_theirs.remove(j)
            yield "same", [ours[i]], [theirs[j]]
    while left_theirs:
        mine, others, size = set(), {min(left_theirs)}, 0
        while size < len(mine) + len(others):
            size = len(mine) + len(others)
            mine |= {i for i in left_ours if (shared[i, list(others)] > 0.3).any()}
            others |= {j for j in left_theirs if (shared[list(mine), j] > 0.3).any()}
        left_ours -= mine
        left_theirs -= others
        group = [ours[i] for i in sorted(mine)], [theirs[j] for j in sorted(others)]
        a, b = (Counter("".join(word.text for word in side)) for side in group)
        if a == b:
            yield "joined" if len(mine) < len(others) else "split", *group
        else:
            yield "characters" if mine else "missing", *group
    for i in sorted(left_ours):
        yield "extra", [ours[i]], []


def files_of(folders, part):
    """Every third document of each folder is held out."""
    for folder in folders:
        for index, path in enumerate(sorted(folder.rglob("*.pdf"))):
            if part == "all" or (index % 3 == 2) == (part == "held-out"):
                yield path


def spread_over(count):
    """A few evenly spaced page numbers, so that a long manual does not outweigh the rest."""
    return sorted(set(np.linspace(1, count, PAGES_OF_A_FILE).round().astype(int).tolist()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--part", choices=["all", "development", "held-out"], default="all")
    parser.add_argument("--verify", action="store_true", help="let the recogniser check each font")
    parser.add_argument("--show", action="store_true", help="list each difference")
    arguments = parser.parse_args()
    reader = Reader.open() if arguments.verify else None
    counts, pages, seconds = Counter(), 0, 0.0
    for path in files_of(arguments.folders, arguments.part):
        if not has_text(path):
            continue
        source = Source(path, None, 10**8)
        for number in spread_over(count_pages(source)):
            start = time.process_time()
            words = list(our_words(source, number, reader))
            pages, seconds = pages + 1, seconds + time.process_time() - start
            for kind, ours, theirs in compare(words, list(their_words(path, number))):
                counts[kind] += len(theirs or ours)
                if arguments.show and kind != "same":
                    left, top, _, _ = (theirs or ours)[0].box
                    texts = (" ".join(word.text for word in side) for side in (ours, theirs))
                    print(kind, path, number, f"{left:.0f},{top:.0f}", *texts, sep="\t")
    total = counts.total() - counts["extra"]
    print(f"{pages} pages, {total:,} words of pdftotext, {seconds / pages:.2f} CPU seconds a page")
    for kind, meaning in KINDS.items():
        print(f"{counts[kind]:8,} {100 * counts[kind] / total:6.2f}%  {meaning}")


if __name__ == "__main__":
    main()
