"""A computed answer on the page."""

import csv

from playwright.sync_api import expect

from tests.server.page.conftest import ask


def test_every_row_that_was_used_is_listed_marked_and_saved_as_text(put, docs, cli, script, serve, visit):
    script.score = lambda query, passages: [5.0] * len(passages)
    rows = [
        f"{'=1+1' if n == 2 else f'claim {n}'},{'#REF!' if n == 3 else -n},{'EUR' if n % 2 else 'JPY'}"
        for n in range(2, 252)
    ]
    put("claims.csv", "\n".join(["Claim,Amount,Currency", *rows]))
    cli("index", docs, "--keyword-only")
    page = visit(serve())
    turn = ask(page, "What is the total amount?")
    expect(turn.get_by_role("region", name="Result").get_by_role("cell")).to_have_text(
        ["EUR", "-15,872", "JPY", "-15,750"]
    )
    turn.get_by_text("249 rows used in claims.csv").click()
    turn.get_by_role("button", name="Show more").click()
    used = turn.get_by_role("region", name="Rows used")
    expect(used.locator("tr.cited")).to_have_count(249)
    expect(used.locator("tbody tr:not(.cited) td")).to_have_text(
        ["claim 3", "#REF!", "EUR", 'Amount is "#REF!"']
    )
    with page.expect_download() as saved:
        turn.get_by_role("button", name="Save these rows as CSV").click()
    lines = list(csv.reader(saved.value.path().read_text("utf-8-sig").splitlines()))
    assert (len(lines), lines[:2]) == (
        250,
        [["Row", "Claim", "Amount", "Currency"], ["2", "'=1+1", "-2", "JPY"]],
    )
