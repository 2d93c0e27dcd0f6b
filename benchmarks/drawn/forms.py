"""Contents pages, forms, code and columns."""

from PIL import Image, ImageDraw

from drawn import words
from drawn.paper import CJK, LATIN, MONO, Paper


def contents(chance):
    """The rows leave out the dots, which may or may not be read."""
    chinese, dot = chance.random() < 0.35, chance.choice([".", ". ", "."])
    paper, rows, page = Paper(chance, 42, 18, CJK if chinese else LATIN), [], 0
    for number in range(8):
        page += chance.randint(1, 4 + 6 * number)
        title = words.phrase(chance, chance.randint(1, 3)).capitalize()
        title = chance.choice(words.CHINESE)[: chance.randint(4, 7)] if chinese else title
        start, end = 2.4 + paper.length(title), 39.4 - paper.length(str(page))
        paper.text(2, 3 + 1.8 * number, title)
        paper.text(end, 3 + 1.8 * number, dot * int((end - start) / paper.length(dot)), "rs")
        paper.text(40, 3 + 1.8 * number, str(page), "rs")
        rows.append(f"{title} {page}")
    return paper.sample(rows)


def comb(chance):
    paper, rows, side = Paper(chance, 32, 14), [], chance.choice([1.5, 1.8, 2.1])
    for number in range(3):
        label, digits = words.phrase(chance, 1).title(), chance.choices("00123456789", k=9)
        top = 2 + 3.5 * number
        paper.text(2, top + side / 2 + 0.35, label)
        paper.grid([10 + side * n for n in range(10)], [top, top + side])
        for place, digit in enumerate(digits):
            paper.text(10 + side * (place + 0.5), top + side / 2 + 0.35, digit, "ms")
        rows.append(" ".join([label, *digits]))
    return paper.sample(rows)


def _listing(paper, rows, pitch):
    for number, row in enumerate(rows):
        paper.text(2, 3 + pitch * number, row)
    return paper.sample([row.strip() for row in rows])


def identifiers(chance):
    names = [words.phrase(chance, chance.randint(2, 3)).replace(" ", "_") for _ in range(8)]
    rows = [name.upper() if number % 2 else name for number, name in enumerate(names)]
    return _listing(Paper(chance, 26, 18), rows, 1.7)


def code(chance):
    a, b, c = chance.sample(words.WORDS, 3)
    rows = [
        f"function {a}({b}) {{",
        f"    if ({b} > {chance.randint(12, 99)}) {{",
        f"        {c}.push({b});",
        "    }",
        f"    return {c};",
        "}",
    ]
    return _listing(Paper(chance, 28, 13, MONO), rows, 1.5)


def columns(chance):
    """Two or three columns of prose, with a narrow gutter."""
    count, gutter = chance.randint(2, 3), chance.choice([1, 1.5, 2.5])
    paper, rows = Paper(chance, 4 + count * (18 + gutter), 19, LATIN, pixels=(13, 16)), []
    for place in range(count * 12):
        row = words.phrase(chance, 9)
        while paper.length(row) > 18:
            row = row.rpartition(" ")[0]
        paper.text(2 + place // 12 * (18 + gutter), 3 + place % 12 * 1.25, row)
        rows.append(row)
    return paper.sample(rows)


def margin_stamp(chance):
    """A number that runs up or down the margin."""
    paper, number = Paper(chance, 40, 20, LATIN), str(chance.randrange(10**7, 10**8))
    stamp = Image.new("RGB", (8 * paper.em, 2 * paper.em), "white")
    ImageDraw.Draw(stamp).text((0, 0), number, "black", paper.font(1.3))
    paper.image.paste(
        stamp.rotate(chance.choice([90, 270]), expand=True), (36 * paper.em, 11 * paper.em)
    )
    rows = [words.phrase(chance, 5) for _ in range(5)]
    for place, row in enumerate(rows):
        paper.text(2, 3 + 1.6 * place, row)
    return paper.sample([*rows, number])


def vertical_japanese(chance):
    """Small kana and stops stand at the top right of their cell, as vertical type has them."""
    paper, rows = Paper(chance, 12, 21, CJK, pixels=(20, 26, 32)), chance.sample(words.JAPANESE, 4)
    for column, row in enumerate(rows):
        for place, character in enumerate(row):
            shift = 0.6 if character in "。、" else 0.12 if character in "っゃゅょ" else 0
            paper.text(9 - 1.9 * column + shift, 3 + 1.03 * place - shift, character)
    return paper.sample(rows)


def poster(chance):
    """Type so large that the detector parts it."""
    text = words.phrase(chance, 2).upper()
    paper = Paper(chance, 0.8 * len(text) + 2, 3, pixels=(200, 300))
    paper.text(1, 1.9, text)
    return paper.sample([text])
