"""A slow, read answer in the page, and what is offered under an answer."""

from playwright.sync_api import expect

from tests.server.conftest import QUESTION
from tests.server.page.conftest import ask, in_both_browsers


@in_both_browsers
def test_the_passages_come_first_and_can_be_read_meanwhile(web, visit, script, brake):
    page = visit(web)
    turn = ask(page, QUESTION)
    assert brake.holds_one()
    turn.get_by_role("button", name="pump.md").first.click()
    expect(page.locator("#reader mark")).to_contain_text("40 bar")
    brake.released.set()
    expect(turn.locator(".answer")).to_contain_text(script.says)
    expect(turn.get_by_role("heading", name="Nearest passages")).to_have_count(0)
    expect(turn.get_by_role("button", name="Read more carefully")).to_have_count(0)


@in_both_browsers
def test_it_can_be_stopped_and_a_reload_stops_it_too(web, visit, script, brake):
    page = visit(web)
    turn = ask(page, QUESTION)
    expect(turn.get_by_role("heading", name="Nearest passages")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(turn).to_contain_text("Stopped.")
    turn.get_by_role("button", name="Ask again").click()
    expect(turn.get_by_role("heading", name="Nearest passages")).to_be_visible()
    page.reload()
    brake.released.set()
    turn.get_by_role("button", name="Ask again").click()
    expect(turn.locator(".answer")).to_contain_text(script.says)


def test_a_quick_answer_offers_a_reading(web, visit, script):
    script.says = "The pump runs at 40 bar."
    page = visit(web)
    ask(page, QUESTION).get_by_role("button", name="Read more carefully").click()
    expect(page.locator(".answer")).to_have_text(["The Aquila pump runs at 40 bar.1", f"{script.says}1"])


def test_an_answer_is_copied_with_its_sources(web, visit):
    page = visit(web, permissions=["clipboard-read", "clipboard-write"])
    ask(page, QUESTION).get_by_role("button", name="Copy with sources").click()
    expect(page.get_by_role("status")).to_have_text("Copied")
    answer, gap, source, quote = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert (answer, gap, quote) == (
        "The Aquila pump runs at 40 bar. [1]",
        "",
        "> The Aquila pump runs at 40 bar.",
    )
    assert source.startswith("[1] pump.md, Pressure, Line 5, ")
