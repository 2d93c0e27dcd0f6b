"""Statements and tables."""

from drawn import words
from drawn.paper import LATIN, Paper


def small_print(chance):
    """A statement at the edge of what can be read."""
    return statement(chance, pixels=(10, 11, 12))


def statement(chance, **sizes):
    """Names, codes, addresses and amounts among plain English."""
    paper, rows = (
        Paper(chance, 50, 29, **sizes),
        [words.phrase(chance, 7).capitalize() for _ in range(2)],
    )
    for number, row in enumerate(rows):
        paper.text(2, 2.5 + 1.7 * number, row)
    for number in range(13):
        label = f"{words.phrase(chance, 1).title()} {words.field(chance)} {words.phrase(chance, 1)}"
        amount = words.amount(chance)
        paper.text(2, 7 + 1.7 * number, label)
        paper.text(48, 7 + 1.7 * number, amount, "rs")
        rows.append(f"{label} {amount}")
    return paper.sample(rows)


def _table(chance, cells, pitches=(1.25, 1.5, 1.9, 2.3), ruled=0.6):
    """A label and some centred cells to a row, ruled or not, tight or loose."""
    pitch, width = chance.choice(pitches), chance.choice([3.5, 4.5, 6])
    xs = [2, *(10 + width * n for n in range(len(cells[0])))]
    paper = Paper(chance, xs[-1] + 2, pitch * len(cells) + 4)
    for number, (label, *values) in enumerate(cells):
        baseline = 2.35 + pitch * (number + 0.5)
        paper.text(2.5, baseline, label)
        for left, value in zip(xs[1:], values, strict=False):
            paper.text(left + width / 2, baseline, value, "ms")
    if chance.random() < ruled:
        paper.grid(xs, [2 + pitch * n for n in range(len(cells) + 1)])
    return paper.sample([" ".join(row) for row in cells])


def digit_grid(chance):
    rows = [[words.phrase(chance, 1), *chance.choices("0123456789", k=4)] for _ in range(9)]
    return _table(chance, [["Item", "Jan", "Feb", "Mar", "Apr"], *rows])


def tight_digits(chance):
    """Rows so close that a column of digits looks like one line on its side."""
    rows = [[words.phrase(chance, 1), *chance.choices("0123456789", k=3)] for _ in range(9)]
    return _table(chance, rows, pitches=(1.0, 1.1, 1.2), ruled=0)


def signs(chance):
    """Cells that hold only a sign, and signs that stand apart from their number."""

    def cell():
        number = f"{chance.randrange(1, 999) / 10}"
        return chance.choice(["-", "-", "+", number, number, f"-{number}", f"- {number}"])

    rows = [
        [words.phrase(chance, 1), cell(), cell(), str(chance.randint(10, 99))] for _ in range(8)
    ]
    return _table(chance, [["Name", "Net", "Tax", "Code"], *rows])


def quantities(chance):
    """Lone digits in a small table on a whole page, with a page number."""
    paper, rows = Paper(chance, 75, 106, pixels=(14, 22)), []
    for number in range(7):
        row = [words.phrase(chance, 3).capitalize(), chance.choice("1111247"), words.amount(chance)]
        for x, anchor, text in zip((8, 42, 56), ("ls", "rs", "rs"), row, strict=True):
            paper.text(x, 30 + 1.6 * number, text, anchor)
        rows.append(" ".join(row))
    paper.text(37.5, 101, page := chance.choice("1137"), "ms")
    return paper.sample([*rows, page])


def invoice(chance):
    """Two blocks of running text side by side, above a table whose totals stand far right."""
    paper, rows = Paper(chance, 70, 36, LATIN, pixels=(14, 18)), []
    note, above = chance.choice([44, 50, 54]), chance.randint(3, 5)
    for left, count in ((2, 4), (note, 2)):
        for number in range(above):
            rows.append(words.phrase(chance, count) + " to us")
            paper.text(left, 3 + 1.3 * number, rows[-1])
    table = [["Product", "Qty", "Price", "Tax", "Total"]]
    for _ in range(chance.randint(1, 4)):
        prices = [f"{chance.randrange(100, 99999) / 100:.2f}" for _ in range(3)]
        table.append(
            [words.phrase(chance, chance.randint(1, 4)), str(chance.randint(2, 9)), *prices]
        )
    for number, row in enumerate(table):
        for x, text in zip((2, 39, 47, 59, 68), row, strict=True):
            paper.text(x, 6 + 1.3 * above + 1.5 * number, text, "ls" if x == 2 else "rs")
        rows.append(" ".join(row))
    for number, (label, xs) in enumerate((("Total", (47, 59, 68)), ("Amount due", (68,)))):
        prices = [f"{chance.randrange(100, 999999) / 100:.2f}" for _ in xs]
        for x, text in zip((chance.choice([34, 40]), *xs), (label, *prices), strict=True):
            paper.text(x, 9 + 1.3 * above + 1.5 * len(table) + 3 * number, text, "rs")
        rows.append(" ".join([label, *prices]))
    return paper.sample(rows, tilt=0.4)
