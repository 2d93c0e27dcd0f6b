"""Links, footnotes and formulas in Markdown and HTML. None may change or hide the text."""

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ocrtet_client import Region
from ocrtet_client.results import InlineFormula
from ocrtet_document.export.registry import encode_page, join_pages
from ocrtet_document.text.latex import embeddable, fault_of
from support.pages import line, page_of

URL = "https://example.org/a_b*c?d&copy;#e"


def page_with(*blocks, number=1, links=(), **fields):
    """Each block is a kind and its rows. `links` are the words that have one."""
    lines, regions = [], []
    for kind, *rows in blocks:
        own = [line(row, 10, 30 * (len(lines) + n) + 200) for n, row in enumerate(rows)]
        indices = list(range(len(lines), len(lines) + len(own)))
        regions.append(Region(kind=kind, box=own[0].box, lines=indices, **fields))
        lines += own
    for word in (word for x in lines for word in x.words if word.text in links):
        word.link = URL
    return page_of(lines, regions=regions, number=number)


def written(format, *pages):
    return join_pages(format, [encode_page(format, page) for page in pages]).decode()


def shown(markdown):
    return lxml.html.fromstring(f"<div>{MarkdownIt().render(markdown)}</div>")


WORDS = st.sampled_from(["see", "it!", "!", "[x]", "(a)", "*b*", "<i>", "$5", "#", "c\\", "end.", "\ufdd0d\ufdd3", "&amp;"])  # fmt: skip


@given(st.lists(WORDS, min_size=1, max_size=6), st.sets(WORDS), st.sampled_from(["paragraph", "heading"]))  # fmt: skip
def test_links_change_no_text_and_point_only_to_their_address(words, links, kind):
    page = page_with((kind, " ".join(words)), links=links)
    wanted = " ".join(words).replace("\ufdd0", "\ufffd").replace("\ufdd3", "\ufffd")
    for root in (
        shown(written("markdown", page)),
        lxml.html.fromstring(written("html", page)).body,
    ):
        assert root.text_content().strip() == wanted and not root.xpath("//img | //i | //em")
        assert set(root.xpath("//a/@href")) == ({URL} if links & set(words) else set())


def test_a_link_over_a_broken_word_is_one_link():
    page = page_with(("paragraph", "Read the infor-", "mation sheet."), links=["infor-", "mation", "sheet."])  # fmt: skip
    assert [x.text for x in shown(written("markdown", page)).iter("a")] == ["information sheet"]


def test_a_footnotes_mark_is_no_part_of_the_link_before_it():
    page = page_with(("paragraph", "See there.¹"), ("footnote", "1 Since May."), links=["there.¹"])
    assert "#e).[^1]\n\n[^1]: Since May." in written("markdown", page)


def test_footnotes_have_labels_of_their_own_and_a_power_is_no_reference():
    blocks = ("paragraph", "It has 10² crates, 5 m² and x² in all.² Done."), ("footnote", "2 See the minutes.")  # fmt: skip
    pages = page_with(*blocks), page_with(*blocks, number=2)
    found = written("markdown", *pages)
    assert "10² crates, 5 m² and x² in all.[^2] Done.\n\n[^2]: See the minutes." in found
    assert "all.[^2-page-2] Done.\n\n[^2-page-2]: See the minutes." in found
    root = lxml.html.fromstring(written("html", *pages))
    assert [x[1:] for x in root.xpath("//a/@href")] == root.xpath("//aside/@id") != []


@pytest.mark.parametrize("note", ["Ibid.", "https://example.org/x", "Ibid. (again)", "See above"])
@pytest.mark.parametrize("mark", ["¹", ""])
def test_a_viewer_that_knows_no_footnotes_still_shows_them(note, mark):
    found = written("markdown", page_with(("paragraph", f"Paid.{mark}"), ("footnote", f"1 {note}")))
    assert note in shown(found).text_content() and ("[^1]:" in found) == bool(mark)


def test_formulas_are_between_dollar_signs_and_an_amount_is_not():
    formulas = [InlineFormula(line=0, text="x2 = y", latex="x^2 = y"), InlineFormula(line=0, text="gone", latex="z")]  # fmt: skip
    inline = page_with(("paragraph", "For $5, x2 = y holds."), formulas=formulas)
    assert written("markdown", inline) == "For \\$5, $x^2 = y$ holds.\n"
    displayed = page_with(("formula", "a b"), latex="a<b\n\n+ [c](d)", style="doubtful")
    assert written("markdown", displayed) == "<!-- doubtful formula -->\n\n$$a< b + [c] (d)$$\n"
    assert r"\[a&lt; b + [c] (d)\]" in written("html", displayed)


@pytest.mark.parametrize("fields", [{"latex": "a = 1"}, {"style": "unread"}])
def test_a_corrected_formula_shows_its_correction(fields):
    page = page_with(("formula", "a = 7"), **fields)
    page.lines[0].extras["edited"] = True
    assert written("markdown", page) == "<!-- formula -->\n\na = 7\n"


@pytest.mark.parametrize(
    "latex",
    ["", "{a", "a}", r"\frac{a}", "a^", "a^_b", r"\left( a", r"\begin{array}{c} a \end{cases}", "a$$b", r"\href{javascript:x}{a}", r"\input{x}", "a % b", "a\\", "{" * 99 + "}" * 99],
)  # fmt: skip
def test_faulty_latex_is_never_written(latex):
    assert fault_of(latex)
    assert (
        written("markdown", page_with(("formula", "a"), latex=latex)) == "<!-- formula -->\n\na\n"
    )


FORMULAS = st.recursive(
    st.sampled_from(["x", "1", r"\alpha", "<", r"\{", r"\%", "](", "<b>"]),
    lambda inner: st.builds(
        lambda form, a, b: form.replace("A", a).replace("B", b),
        st.sampled_from(["A B", r"\frac{A}{B}", "{A}^{B}", r"\left( A \right) B", r"\begin{cases} A \\ B \end{cases}"]),
        inner, inner,
    ),
)  # fmt: skip


@given(FORMULAS)
def test_well_formed_latex_passes_and_becomes_no_markup(latex):
    assert fault_of(latex) is None and fault_of(embeddable(latex)) is None
    assert fault_of(latex + "}") and fault_of("{" + latex)
    assert [x.tag for x in shown(f"$${embeddable(latex)}$$").iter()] == ["div", "p"]
