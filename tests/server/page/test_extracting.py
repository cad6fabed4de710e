"""The grid of fields."""

import csv

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_cell_opens_its_source_and_the_grid_is_saved(put, docs, cli, script, serve, visit, screen):
    put("a.md", "# Bill\n\nIt is from =Acme. The total is $40.")
    put("b.md", "It is from <b>Bolt</b>.")
    cli("index", docs)
    script.fills = {"vendor": r"from (\S+)\.", "total": r"is (\$\d+)"}
    page = visit(serve(), screen)
    page.get_by_role("link", name="Extract").click()
    page.get_by_role("button", name="Add a column").click()
    for at, (name, type_) in enumerate([("vendor", "text"), ("total", "number")]):
        page.get_by_role("textbox", name="Column").nth(at).fill(name)
        page.get_by_label("Type").nth(at).select_option(type_)
        page.get_by_label("What to ask").nth(at).fill(f"What is the {name}?")
    page.keyboard.press("Enter")
    grid = page.get_by_role("region", name="Fields of each document")
    expect(grid.get_by_role("cell")).to_have_text(["=Acme", "40", "Bolt", "not stated"])
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save as CSV").click()
    assert (
        next(
            row for row in csv.reader(saved.value.path().read_text("utf-8-sig").splitlines()) if "40" in row
        )[1]
        == "'=Acme"
    )
    grid.get_by_role("button", name="40").click()
    expect(page.get_by_role("dialog").locator("mark")).to_have_text("The total is $40.")
