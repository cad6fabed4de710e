"""What holds after a reload, after Back, and after the server has restarted."""

import pytest
from playwright.sync_api import expect

from ragctl.server import passes
from tests.server.conftest import QUESTION
from tests.server.page.conftest import ask, follow, in_both_browsers, search, sign_in


@pytest.fixture
def dated(put, docs, cli, serve):
    for name, year in (("pumps", 2021), ("valves", 2025)):
        put(f"{name}/{name}-{year}.md", f"The {name} need a gasket.")
        cli("index", docs / name, "--keyword-only", "--collection", name)
    return serve(settings={"collections": ["pumps", "valves"]})


def set_dates(page, since, until):
    page.locator("#dates-toggle").click()
    page.get_by_label("From", exact=True).fill(since)
    page.get_by_label("To", exact=True).fill(until)


# Playwright loses track of a page that Firefox brings back from its cache.
@pytest.mark.parametrize(
    ("browser", "comes_back"),
    [("chromium", "reload"), ("chromium", "back"), ("firefox", "reload")],
    indirect=["browser"],
)
def test_the_scope_is_kept_and_shown(dated, visit, comes_back):
    page = visit(dated)
    page.get_by_label("Collection").select_option("valves")
    set_dates(page, "", "2024-01-01")
    if comes_back == "back":
        page.goto(f"{dated.url}/static/icon.svg")
        page.go_back(wait_until="commit")  # a page from the cache fires no load event
    else:
        page.reload()
    expect(page.locator("#dates-toggle")).to_have_text("To 1 Jan 2024")
    expect(page.get_by_label("Collection")).to_have_value("valves")
    expect(page.locator("#holdings")).to_have_text("0 documents dated to 1 Jan 2024")


def test_a_span_takes_in_a_year_that_it_touches_and_keeps_to_one_line(dated, visit):
    page = visit(dated, "phone")
    set_dates(page, "2021-09-01", "2022-11-30")
    expect(page.locator("#holdings")).to_contain_text("1 document dated")
    assert page.locator("#dates-toggle span").evaluate("span => span.offsetHeight") < 30
    expect(search(page, "gasket").locator(".place")).to_have_text("pumpsLine 12021")


def test_dates_the_wrong_way_round_are_said_to_be(dated, visit):
    page = visit(dated)
    set_dates(page, "2025-06-01", "2025-01-01")
    expect(page.locator("main")).to_contain_text("The From date is later than the To date")
    page.get_by_role("button", name="Swap them").click()
    expect(page.locator("#holdings")).to_contain_text("1 document dated")


def test_asking_puts_the_dates_panel_away(web, visit):
    page = visit(web)
    page.locator("#dates-toggle").click()
    expect(ask(page, QUESTION).get_by_role("heading", name=QUESTION)).to_be_in_viewport()
    expect(page.locator("#dates")).to_be_hidden()


@in_both_browsers
def test_back_closes_a_passage_that_covers_the_page(web, visit):
    page = visit(web, "narrow")
    turn, reader = ask(page, QUESTION), page.get_by_role("dialog", name="pump.md")
    for close in ("history.back()", "document.getElementById('reader-close').click()", "history.back()"):
        turn.get_by_role("button", name="Source 1: pump.md").click()
        expect(reader.locator("mark")).to_be_visible()
        page.evaluate(close)
        expect(reader).to_be_hidden()
    assert page.evaluate("history.state") is None
    expect(turn).to_contain_text("40 bar")


@in_both_browsers
def test_a_conversation_outlives_a_reload_and_not_signing_out(pump, script, serve, visit):
    page = visit(serve(token="s3cret"))
    sign_in(page, "s3cret")
    expect(ask(page, QUESTION).locator(".source")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Source 1: pump.md").click()
    expect(page.locator("#reader mark")).to_contain_text("40 bar")
    script.rewrites = "Who designed the Aquila pump?"
    expect(ask(page, "Who designed it?").locator("q")).to_have_text(script.rewrites)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("dialog", name="Enter the access token")).to_be_visible()
    assert "pump" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_tab_that_was_away_forgets_its_conversation_too(pump, script, serve, visit):
    web = serve(token="s3cret")
    away = visit(web)
    page = away.context.new_page()
    page.goto(f"{web.url}/#token=s3cret")
    sign_in(away, "s3cret")
    expect(ask(away, QUESTION).locator(".source")).to_be_visible()
    away.goto(f"{web.url}/healthz")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("dialog", name="Enter the access token")).to_be_visible()
    away.goto(web.url)
    expect(away.get_by_role("dialog", name="Enter the access token")).to_be_visible()
    assert "pump" not in away.evaluate("JSON.stringify(sessionStorage)")


def test_a_file_opens_though_the_server_has_forgotten_its_pass(pump, script, serve, visit, monkeypatch):
    made, make = [], passes.Passes.__init__
    monkeypatch.setattr(passes.Passes, "__init__", lambda *given: (make(*given), made.append(given[0]))[0])
    web = serve(token="s3cret")
    page = visit(web)
    sign_in(page, "s3cret")
    link = search(page, "frost").first.get_by_role("link")
    expect(link).to_be_visible()
    make(made[0], web.base_url.port)  # as after a restart
    tab, response = follow(page, link)
    assert response.status == 200
    expect(tab.locator("body")).to_contain_text("# Pump manual")
