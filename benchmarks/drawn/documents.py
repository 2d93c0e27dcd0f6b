"""Invoices, statements, forms and reports in varied styles, as HTML with its right answer."""

import random
from html import escape

WORDS = """account amount annual average balance board budget capital charge client contract cost
council credit customer delivery demand district energy equipment estimate export factory freight
growth harbour income insurance interest labour licence market material member monthly network office
payment period permit planning policy price project quarter region rental repair report revenue review
school season service storage supply survey transfer transport value village water weekly""".split()  # fmt: skip
GLUE = ["the", "of", "and", "for", "in", "with", "to", "was", "has", "each"]
NAMES = ["Okonkwo Trading", "Harbour Tea House", "Lindqvist & Sons", "Meadow Freight Ltd"]
LABELS = ["姓名", "性别", "出生日期", "联系电话", "工作单位", "职务", "家庭住址", "毕业院校", "专业", "学历", "民族", "籍贯"]  # fmt: skip
VALUES = ["张明华", "北京市海淀区", "工程师", "本科", "机械制造", "汉族", "江苏南京", "第二医院", "13800215467", "1987年5月", ""]  # fmt: skip
FONTS = ["Liberation Serif", "Liberation Sans", "DejaVu Sans", "DejaVu Serif"]
RULINGS = {
    "grid": "td, th { border: 1px solid #333 }",
    "rows": "td, th { border-bottom: 1px solid #999 }",
    "three rules": "table { border-block: 1.5px solid } thead { border-bottom: 1px solid }",
    "stripes": "th { background: #246; color: white } tbody tr:nth-child(even) { background: #e6ecf2 }",
    "columns": "table, th { border: 1px solid } td { border-inline: 1px solid }",
    "header": "th { background: #ddd }",
    "none": "",
}


class Writer:
    """Collects a page's markup, and its blocks as `benchmarks/documents.py` scores them."""

    def __init__(self, seed, ruling=None):
        self.chance = chance = random.Random(seed)
        self.ruling = ruling or chance.choice(list(RULINGS))
        self.markup, self.blocks = [], []
        self.style = f"""
            @page {{ size: A4; margin: 22mm 18mm }}
            body {{ font: {chance.choice([9, 10, 11])}pt/{chance.choice([1.2, 1.3, 1.45])} "{chance.choice(FONTS)}", "WenQuanYi Micro Hei"; margin: 0 }}
            h1 {{ font-size: {chance.choice([1.6, 2])}em }} h2 {{ font-size: {chance.choice([1.15, 1.35])}em }} h3 {{ font-size: 1em }}
            h1, h2, h3 {{ color: {chance.choice(["black", "black", "#1a4f8b"])} }}
            p {{ text-align: {chance.choice(["left", "justify"])} }}
            table {{ border-collapse: collapse; width: {chance.choice([100, 100, 90])}%; margin: 1.4em 0; font-size: {chance.choice([0.85, 1])}em }}
            td, th {{ padding: {chance.choice([1, 2, 4])}px {chance.choice([6, 9])}px; vertical-align: {chance.choice(["top", "top", "middle", "bottom"])}; text-align: left }}
            .n {{ text-align: right; white-space: nowrap }} [colspan].c {{ text-align: center }} tr {{ break-inside: avoid }}
            {RULINGS[self.ruling]}"""  # fmt: skip

    @property
    def html(self):
        return f"<meta charset=utf-8><style>{self.style}</style>{''.join(self.markup)}"

    def words(self, least, most):
        return " ".join(self.chance.sample(WORDS, self.chance.randint(least, most))).capitalize()

    def prose(self, sentences):
        def sentence():
            pairs = (
                f"{self.chance.choice(GLUE)} {self.words(1, 2).lower()}"
                for _ in range(self.chance.randint(3, 7))
            )
            return " ".join(pairs).capitalize() + "."

        return " ".join(sentence() for _ in range(sentences))

    def amount(self):
        return f"{self.chance.uniform(1, 10 ** self.chance.randint(2, 4)):,.2f}"

    def add(self, tag, text):
        self.markup.append(f"<{tag}>{escape(text)}</{tag}>")
        self.blocks.append({"kind": "heading" if tag[0] == "h" else "text", "text": text})

    def table(self, head, body, numeric=()):
        """A cell is its text, or its text with its spans across and down."""

        def row(cells, tag):
            markup = ""
            for column, cell in enumerate(cells):
                text, across, down = (cell, 1, 1) if isinstance(cell, str) else cell
                spans = f' colspan="{across}"' * (across > 1) + f' rowspan="{down}"' * (down > 1)
                kind = "c" if tag == "th" and across > 1 else "n" * (column - len(cells) in numeric)
                markup += f'<{tag} class="{kind}"{spans}>{escape(text)}</{tag}>'
            return f"<tr>{markup}</tr>"

        top, rest = "".join(row(x, "th") for x in head), "".join(row(x, "td") for x in body)
        self.markup.append(f"<table><thead>{top}</thead><tbody>{rest}</tbody></table>")
        self.blocks.append({"kind": "table", "text": self.markup[-1]})


def statement(page, rows=None):
    page.add("h1", "Statement of account")
    page.add("p", f"{page.chance.choice(NAMES)} holds this account. {page.prose(1)}")
    body = []
    for day in range(rows or page.chance.randint(8, 17)):
        amounts = [page.amount(), ""] if day % 4 != 1 else ["", page.amount()]
        detail = page.words(*page.chance.choice([(1, 3), (2, 4), (2, 4), (6, 9)]))
        body.append([f"{day % 28 + 1:02}/03/2025", detail, *amounts, page.amount()])
    page.table([["Date", "Details", "Debit", "Credit", "Balance"]], body, (-1, -2, -3))
    page.add("p", page.prose(2))


def invoice(page):
    page.add("h1", f"Invoice from {page.chance.choice(NAMES)}")
    page.add("p", page.prose(1))
    body = [
        [
            page.words(*page.chance.choice([(1, 3), (2, 4), (8, 11)])),
            str(page.chance.randint(1, 40)),
            page.amount(),
            page.amount(),
        ]
        for _ in range(page.chance.randint(2, 8))
    ]
    body += [["", "", label, page.amount()] for label in ("Subtotal", "Tax", "Total")]
    page.table([["Description", "Quantity", "Unit price", "Amount"]], body, (-1, -2, -3))
    page.add("h2", "Terms of payment")
    page.add("p", page.prose(2))


def report(page):
    page.add("h1", page.words(3, 4))
    page.add("h2", f"1 {page.words(2, 4)}")
    page.add("p", page.prose(3))
    page.add("p", f"Table 1. {page.words(3, 5)}")
    head = [[("Region", 1, 2), ("Exports", 2, 1), ("Imports", 2, 1)], ["2023", "2024"] * 2]
    body = [
        [page.words(1, 3), *(page.amount() for _ in range(4))]
        for _ in range(page.chance.randint(3, 7))
    ]
    page.table(head, body, (-1, -2, -3, -4))
    page.add("h3", f"1.1 {page.words(2, 4)}")
    page.add("p", page.prose(2))
    page.markup.append("<ul>")
    for _ in range(3):
        page.add("li", page.prose(1))
    page.markup.append("</ul>")


def glossary(page):
    page.add("h2", page.words(2, 4))
    page.add("p", page.prose(2))
    body = [
        [page.words(1, 2), page.prose(1), page.words(1, 3)]
        for _ in range(page.chance.randint(4, 7))
    ]
    page.table([["Term", "Meaning", "Owner"]], body)
    page.add("h2", page.words(2, 4))
    page.add("p", page.prose(3))


def paper(page):
    page.add("h1", page.words(3, 4))
    page.markup.append('<div style="columns: 2; column-gap: 2em">')
    for number in range(1, 4):
        page.add("h2", f"{number}. {page.words(1, 3)}")
        page.add("p", page.prose(4))
        if number == 2:
            body = [[page.words(1, 1), page.amount(), page.amount()] for _ in range(4)]
            page.markup.append('<div style="break-inside: avoid">')
            page.table([["Method", "Before", "After"]], body, (-1, -2))
            page.markup.append("</div>")
        page.add("p", page.prose(2))
    page.markup.append("</div>")


def form(page):
    """A ruled Chinese form, whatever the page's ruling."""
    page.style += (
        RULINGS["grid"]
        + "td { padding: 8px; vertical-align: middle } table { table-layout: fixed; font-size: 1.1em }"
    )
    page.add("h1", "职工基本情况登记表")
    labels, value = iter(page.chance.sample(LABELS, 12)), lambda: page.chance.choice(VALUES)
    body = [
        [next(labels), value(), next(labels), value(), ("照片", 1, 3)],
        [next(labels), value(), next(labels), value()],
        [next(labels), ("上海市浦东新区世纪大道", 3, 1)],
        [next(labels), value(), next(labels), ("江苏省南京市鼓楼区", 2, 1)],
        [("工作经历", 1, 3), "起止时间", ("单位名称", 2, 1), "职务"],
        ["2012-2018", ("第一机械制造厂", 2, 1), "技术员"],
        ["2018-2024", ("海港运输有限公司", 2, 1), "工程师"],
    ]
    page.table([], body)


KINDS = [statement, invoice, report, glossary, paper, form]


def printed(browser, html, footer=""):
    """The PDF that Chromium makes of it. `footer` is a template in its terms."""
    tab = browser.new_page()
    tab.set_content(html)
    margins = {
        "display_header_footer": True,
        "header_template": "<i></i>",
        "footer_template": footer,
    }
    data = tab.pdf(prefer_css_page_size=True, print_background=True, **(margins if footer else {}))
    tab.close()
    return data
