"""The web page's Fields view."""

import json

import openpyxl
import pytest
from playwright.sync_api import expect

from support.browser import choose, finished, press
from support.invoices import INVOICE

pytestmark = pytest.mark.slow


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().open("rb")


def test_a_value_shows_its_box_and_is_saved_as_corrected(page, server):
    choose(page, INVOICE)
    finished(page)
    page.get_by_label("View").select_option("fields")
    total = page.get_by_label("total", exact=True)
    expect(total).to_have_value("144.00")
    total.focus()
    box = server.post(INVOICE, "/extract").json()["fields"]["total"]["box"]
    points = page.locator("polygon.linked").get_attribute("points")
    assert [json.loads(f"[{point}]") for point in points.split()] == box
    page.get_by_label("seller").focus()
    page.locator(f"polygon[points='{points}']").click()
    expect(total).to_be_focused()
    total.fill("145.50")
    with saved(page, "Save fields as JSON") as file:
        corrected = json.load(file)["fields"]["total"]
    assert (corrected["value"], corrected["text"], corrected["verified"]) == ("145.50", "144.00", False)  # fmt: skip
    with saved(page, "Save fields as Excel") as file:
        assert 145.5 in list(openpyxl.load_workbook(file)["Documents"].values)[1]
    page.get_by_label("View").select_option("text")
    expect(page.locator("#transcript")).to_contain_text("Green tea")
    expect(page.locator("#fields")).to_be_hidden()
