"""Searching, choosing documents and reading them in the page."""

from playwright.sync_api import expect

from tests import documents
from tests.server.page.conftest import follow, search


def test_the_highlight_is_exact_after_characters_outside_the_basic_plane(put, docs, cli, serve, visit):
    put("notes.md", "Launch day 🚀🚀 went well. The gasket was replaced. 𠮷田 signed for it.")
    cli("index", docs, "--keyword-only")
    page = visit(serve())
    hit = search(page, "gasket")
    assert hit.locator("mark").text_content() == "The gasket was replaced."
    hit.get_by_role("button").click()
    assert page.locator("#reader mark").text_content() == "The gasket was replaced."


def test_collections_and_dates_choose_the_documents(put, docs, cli, serve, visit):
    for name, year in (("pumps", 2021), ("valves", 2025)):
        put(f"{name}/{name}.md", f"---\ndate: {year}-03-04\n---\n\nThe {name} need a gasket.")
        cli("index", docs / name, "--keyword-only", "--collection", name)
    page = visit(serve(settings={"collections": ["pumps", "valves"]}))
    hits = search(page, "gasket")
    expect(hits).to_have_count(2)
    page.get_by_label("Collection").select_option("valves")
    expect(hits.get_by_role("button")).to_have_text(["valves.md"])
    hits.get_by_role("button").click()
    expect(page.locator("#reader mark")).to_have_text("The valves need a gasket.")
    page.get_by_role("button", name="Any date").click()
    page.get_by_label("To", exact=True).fill("2024-01-01")
    expect(page.locator("#hits")).to_contain_text("Try other words, or other dates.")
    page.get_by_label("Collection").select_option("All collections")
    page.get_by_role("link", name="Files").click()
    expect(page.locator(".files .name")).to_have_text(["pumps.md"])
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".files .name")).to_have_count(2)
    page.get_by_role("searchbox", name="Part of a name").fill("VALV")
    expect(page.locator(".files .name")).to_have_text(["valves.md"])


def test_a_row_is_cited_by_sheet_and_read_in_its_table(put, docs, cli, serve, visit):
    rows = [[f"P-{n}", "gasket" if n == 20 else "washer", n] for n in range(2, 31)]
    put("stock.xlsx", documents.xlsx({"Spares": [["Part", "Kind", "Count"], *rows]}))
    cli("index", docs, "--keyword-only")
    page = visit(serve())
    hit = search(page, "gasket")
    expect(hit.locator(".place")).to_contain_text("Sheet Spares, row 20")
    hit.get_by_role("button").click()
    reader = page.get_by_role("dialog")
    expect(reader.get_by_role("columnheader")).to_have_text(["Row", "Part", "Kind", "Count"])
    for side, first, last in (("earlier", 8, 26), ("earlier", 2, 26), ("later", 2, 30)):
        reader.get_by_role("button", name=f"Show {side}").click()
        expect(reader.get_by_role("rowheader")).to_have_text([str(n) for n in range(first, last + 1)])
    expect(reader.get_by_role("button", name="Show")).to_have_count(0)
    expect(reader.locator("mark")).to_have_text(["P-20", "gasket", "20"])


def test_a_row_too_long_for_one_entry_is_shown_once(put, docs, cli, serve, visit):
    notes = " ".join(f"Check number {n} was passed." for n in range(120))
    put("log.csv", f"Part,Notes\ngasket,{notes}\nwasher,none\n")
    cli("index", docs, "--keyword-only")
    page = visit(serve())
    search(page, "washer").get_by_role("button").click()
    expect(page.locator("#reader mark").first).to_have_text("washer")
    assert page.locator("#reader-text").text_content().count("number 119 ") == 1


def test_a_pdf_opens_at_its_page(put, docs, cli, serve, visit):
    put("manual.pdf", documents.pdf(["The pump is blue.", "The gasket is red."]))
    cli("index", docs, "--keyword-only")
    page = visit(serve())
    tab, response = follow(page, search(page, "gasket").get_by_role("link"))
    tab.wait_for_url("**#page=2")
    assert (response.status, tab.evaluate("document.contentType")) == (200, "application/pdf")


def test_a_file_that_is_withheld_or_gone_says_so(put, docs, cli, home, serve, visit):
    put("keys.md", "The gasket cupboard has the code 4471.")
    gone = put("valves.md", "The valve is new.")
    cli("index", docs, "--keyword-only")
    gone.unlink()
    (home / "config.toml").write_text("redact = ['code \\d+']")
    page = visit(serve())
    search(page, "gasket").get_by_role("button").click()
    reader = page.get_by_role("dialog")
    expect(reader).to_contain_text("The file itself is withheld")
    expect(reader).to_contain_text("has the [redacted]")
    expect(reader.get_by_role("link")).to_have_count(0)
    tab, response = follow(page, search(page, "valve").get_by_role("link", name="valves.md"))
    expect(tab.get_by_role("heading")).to_have_text("This file cannot be opened")
    assert response.status == 410
