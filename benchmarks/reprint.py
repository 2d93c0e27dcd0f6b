"""Print other people's HTML in many styles, as one-page PDFs whose structure is known exactly.

python benchmarks/reprint.py OUT FOLDER_OF_HTML... [--pages 90]

OUT gets the PDFs and a labels.jsonl of each page's headings, text, tables and running heads.
Manuals such as PostgreSQL's, SQLite's and Python's are good sources. Convert LaTeX and office
documents to HTML first, with pandoc. The pages are their authors' work, so do not commit them.
"""

import argparse
import json
import random
import shutil
from html import escape
from pathlib import Path

import lxml.html
import pypdfium2
from playwright.sync_api import sync_playwright

from drawn.documents import printed

HEADINGS = ("h1", "h2", "h3", "h4")
BLOCKS = (*HEADINGS, "p", "ul", "ol", "pre", "table")
INLINE = {"b", "strong", "i", "em", "code", "sup", "sub"}
FONTS = "Liberation Serif", "Liberation Sans", "DejaVu Sans", "DejaVu Serif", "Noto Serif"
RULINGS = [
    "td, th { border: 1px solid #444 }",
    "td, th { border: 1px solid #ccc } th { background: #dde6f3 }",
    "table { border-block: 2px solid } tr:first-child { border-bottom: 1px solid }",
    "tr { border-bottom: 1px solid #999 }",
    "tr:nth-child(even) { background: #eee } th { background: #246; color: white }",
    "tr:first-child { border-bottom: 1px solid }",
    "",
]


def text_of(node):
    return " ".join(node.text_content().split())


def blocks_in(path):
    """The outermost headings, paragraphs, lists, code and tables, with only plain markup."""
    root = lxml.html.parse(path).getroot()
    for node in root.xpath(
        "//script | //style | //nav | //img | //*[contains(@class, 'nav')] "
        "| //*[@class='headerlink' or @class='related' or @class='sphinxsidebar']"
    ):
        node.drop_tree()
    blocks = [x for x in root.iter(*BLOCKS) if next(x.iterancestors(*BLOCKS), None) is None]
    kept = {*BLOCKS, *INLINE, "li", "tr", "td", "th"}
    for block in blocks:
        block.tail = None
        for node in list(block.iter("*")):
            spans = {key: node.get(key) for key in ("colspan", "rowspan") if node.get(key)}
            node.attrib.clear()
            node.attrib.update(spans)
            if node.tag in ("br", "p", "li", "td", "th", "div"):
                node.tail = " " + (node.tail or "")
            if node is not block and (node.tag not in kept or node.tag == "p"):
                node.drop_tag()
    return [x for x in blocks if text_of(x) and (x.tag == "table") == is_data_table(x)]


def is_data_table(node):
    """Old pages also use tables to arrange prose."""
    rows = list(node.iter("tr"))
    is_plain = node.tag == "table" and len(list(node.iter("table", "ul", "ol", "pre"))) == 1
    return is_plain and 2 < len(rows) < 30 and len(rows[-1]) > 1 and node.find(".//th") is not None


def style(chance):
    size, columns = chance.uniform(8.5, 11.5), chance.choice([1, 1, 1, 2])
    return f"""
    @page {{ size: {chance.choice(["A4", "letter"])}; margin: 24mm {chance.randint(15, 28)}mm }}
    body {{ font: {size:.1f}pt/{chance.uniform(1.15, 1.5):.2f} '{chance.choice(FONTS)}';
        columns: {columns}; text-align: {chance.choice(["left", "justify"])}; margin: 0 }}
    h1, h2, h3, h4 {{ font-family: '{chance.choice(FONTS)}'; text-align: left;
        color: {chance.choice(["black", "black", "#1f4e79", "#a33"])} }}
    h1, h2 {{ font-size: {chance.uniform(1.15, 1.7):.2f}em }}
    h3, h4 {{ font-size: {chance.uniform(1, 1.15):.2f}em }}
    pre {{ white-space: pre-wrap; text-align: left }}
    table {{ border-collapse: collapse; margin: 1.2em 0; column-span: all; text-align: left;
        width: {chance.choice(["auto", "100%"])}; font-size: {chance.uniform(0.85, 1):.2f}em }}
    td, th {{ padding: {chance.uniform(0.15, 0.5):.2f}em {chance.uniform(0.5, 1):.2f}em;
        vertical-align: {chance.choice(["top", "top", "middle"])} }}
    {chance.choice(RULINGS)}"""


def label_of(node):
    if node.tag == "table":
        return {"kind": "table", "text": lxml.html.tostring(node, encoding="unicode")}
    return {"kind": "heading" if node.tag in HEADINGS else "text", "text": text_of(node)}


def one_page(browser, blocks, chance, with_table):
    """The PDF and its labels, or None if the document has nothing that suits."""
    starts = [
        n for n, x in enumerate(blocks) if x.tag in (("table",) if with_table else HEADINGS[1:])
    ]
    if not starts:
        return None
    first = max(0, chance.choice(starts) - chance.randint(0, 3))
    chosen, css = blocks[first : first + 14], style(chance)
    foot = f"Reference manual, edition {chance.randint(2, 9)} | {chance.randint(2, 300)}"
    footer = f'<p style="font: 7pt Liberation Sans; margin: 0 20mm 6mm">{escape(foot)}</p>'
    while len(chosen) > 2 and with_table == any(x.tag == "table" for x in chosen):
        body = "".join(lxml.html.tostring(x, encoding="unicode") for x in chosen)
        pdf = printed(browser, f"<!DOCTYPE html><style>{css}</style>{body}", footer)
        if len(pypdfium2.PdfDocument(pdf)) == 1:
            return pdf, [*map(label_of, chosen), {"kind": "furniture", "text": foot}]
        chosen = chosen[: len(chosen) * 3 // 4]
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--pages", type=int, default=90)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chance, rows = random.Random(args.seed), []
    files = sorted(path for folder in args.folders for path in folder.rglob("*.html"))
    args.out.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for path in chance.sample(files, len(files)):
            with_table = len(rows) % 3 > 0
            if with_table and b"<th" not in path.read_bytes():
                continue
            if page := one_page(browser, blocks_in(path), chance, with_table):
                name = f"{len(rows):03}-{path.stem[:16]}.pdf"
                (args.out / name).write_bytes(page[0])
                rows.append({"file": name, "page": 1, "blocks": page[1]})
            if len(rows) == args.pages:
                break
    (args.out / "labels.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main()
