"""axe-core finds nothing in any view."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.server.page.conftest import ask, in_both_browsers, search, sign_in


def faults(page):
    # Text that is still fading in has less contrast than it will have.
    page.evaluate("document.getAnimations().forEach((animation) => animation.cancel())")
    found = Axe().run(page).response["violations"]
    return [(fault["id"], [node["target"] for node in fault["nodes"]]) for fault in found]


@in_both_browsers
@pytest.mark.parametrize(("screen", "scheme"), [("desktop", "light"), ("narrow", "dark")])
def test_each_view(pump, script, serve, visit, screen, scheme):
    page = visit(serve(token="s3cret"), screen, color_scheme=scheme)
    expect(page.get_by_role("dialog")).to_be_visible()
    assert faults(page) == []
    sign_in(page, "s3cret")
    expect(ask(page, "Does the KP-400 fit the pump?").locator(".source").first).to_be_visible()
    page.get_by_role("button", name="New conversation").click()
    turn = ask(page, "How do I prime the pump?")
    expect(turn.locator(".source")).to_be_visible()
    page.locator("#dates-toggle").click()
    assert faults(page) == []
    turn.locator(".opener").click()
    expect(page.locator("#reader mark").first).to_be_visible()
    assert faults(page) == []
    page.keyboard.press("Escape")
    expect(search(page, "frost").first).to_be_visible()
    assert faults(page) == []
    for view, part in (("Extract", ".column"), ("Files", ".files")):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(f"section:not([hidden]) {part}")).to_be_visible()
        assert faults(page) == []
