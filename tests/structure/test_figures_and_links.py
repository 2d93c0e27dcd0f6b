"""Pictures of figures and a PDF's links, through the service and `ocrtet read`."""

import base64
import io
import re

import numpy as np
import pytest
from pikepdf import Dictionary, Name
from PIL import Image

from ocrtet_client import Region
from ocrtet_client.results import box_of
from ocrtet_document.links import PageLink, add_links
from ocrtet_document.pictures import embed_pictures
from support.drawing import encoded
from support.pages import SIDE, line, page_of
from support.pdfs import pdf, text, with_picture
from support.places import ocrtet

PROSE = "The board met in the harbour office to review the annual budget."
BOARD = Image.fromarray(np.kron(np.indices((15, 30)).sum(axis=0) % 2 * 200, np.ones((10, 10))).astype("u1"))  # fmt: skip
WITH_FIGURE = pdf(text(PROSE) + "q 300 0 0 150 100 500 cm /P Do Q\n" + text(PROSE, y=460), change=with_picture(BOARD))  # fmt: skip


def picture_in(url):
    return Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))


def test_a_figure_is_a_mark_or_on_request_its_picture(server):
    assert server.post(WITH_FIGURE, format="markdown").text.count("<!-- figure -->\n\nThe") == 1
    result = server.post(WITH_FIGURE, figures="embed")
    (url,) = [x["image"] for x in result.json()["pages"][0]["regions"] if "image" in x]
    assert picture_in(url).size == pytest.approx((833, 417), rel=0.05)
    assert f"![Figure]({url})" in server.post(WITH_FIGURE, format="markdown", figures="embed").text
    exported = server.client.post("/export?format=html", files={"result": result.content})
    assert f'<img src="{url}" alt="Figure">' in exported.text
    foreign = result.text.replace(url, "https://example.org/x.png").encode()
    exported = server.client.post("/export?format=html", files={"result": foreign})
    assert PROSE in exported.text and "example.org" not in exported.text


def test_read_puts_figures_beside_the_markdown_and_removes_outdated_ones(server, tmp_path):
    (file := tmp_path / "a b.pdf").write_bytes(WITH_FIGURE)
    command = "read", file, "--url", server.url, "--format", "markdown,json", "--out", tmp_path / "out"  # fmt: skip
    assert ocrtet(*command).returncode == 0
    assert "![Figure](a%20b.pdf.figures/figure-1.png)" in (tmp_path / "out/a b.pdf.md").read_text()
    assert "base64" not in (tmp_path / "out/a b.pdf.json").read_text()
    assert Image.open(picture := tmp_path / "out/a b.pdf.figures/figure-1.png").width > 790
    assert ocrtet(*command, "--figures", "mark").returncode == 0 and not picture.exists()


def test_a_picture_is_upright_and_black_where_a_step_masked():
    pixels = np.full((SIDE, SIDE, 3), 255, np.uint8)
    pixels[100:120, 280:300] = (255, 0, 0)  # at the top left of a figure that is turned right
    figure = Region(kind="figure", box=((300, 100), (300, 500), (100, 500), (100, 100)), lines=[])
    page = page_of([], regions=[figure], redactions=[box_of(100, 400, 150, 500)])
    embed_pictures(page, encoded(Image.fromarray(pixels)), 10**7)
    picture = picture_in(figure.image)
    assert picture.size == (400, 200)
    assert [picture.getpixel(x) for x in ((9, 9), (350, 180), (200, 100))] == [(255, 0, 0), (0, 0, 0), (255,) * 3]  # fmt: skip


def with_link(url, rotation=0):
    def change(document):
        action = Dictionary(S=Name.URI, URI=url)
        link = Dictionary(Subtype=Name.Link, Rect=[182, 696, 258, 712], Border=[0, 0, 0], A=action)
        document.pages[0].Annots, document.pages[0].Rotate = [link], rotation

    return pdf(text(PROSE), change=change)


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_link_stays_a_link(server, rotation):
    data = with_link("HTTPS://example.org/a (b)?c=1&d=2#e", rotation)
    address = "https://example.org/a%20%28b%29?c=1&d=2#e"
    assert f"in the [harbour office]({address}) to" in server.post(data, format="markdown").text
    (found,) = re.findall("<a .*</a>", server.post(data, format="html").text)
    assert found == f'<a href="{address.replace("&", "&amp;")}">harbour office</a>'


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///etc/hosts", " data:text/html,x", "//example.org"])  # fmt: skip
def test_a_link_of_another_scheme_is_only_text(server, url):
    assert server.post(with_link(url), format="markdown").text == PROSE + "\n"


@pytest.mark.parametrize(("redactions", "link"), [(None, "mailto:ada@example.org"), ([], None)])
def test_a_page_that_may_be_masked_has_no_links(redactions, link):
    page = page_of([line("Write to Ada", 0, 0)], redactions=redactions)
    add_links(page, [PageLink("mailto:ada@example.org", 88, 0, 122, 20)])
    assert [word.link for word in page.lines[0].words] == [None, None, link]
