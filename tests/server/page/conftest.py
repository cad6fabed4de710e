"""Real headless browsers, which can reach nothing but loopback."""

import os
import shutil
from contextlib import ExitStack

import pytest

from tests.server.conftest import PATIENCE

# The browser's path. With it set, as `.ci/run` does, a missing browser fails the tests instead of skipping them.
NAMED_BROWSER = os.environ.get("RAGCTL_TEST_BROWSER")
BROWSER = NAMED_BROWSER or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
FIREFOX = os.environ.get("RAGCTL_TEST_FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "narrow": {"viewport": {"width": 360, "height": 740}},  # Firefox cannot act as a phone
    "phone": {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True},
}
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


@pytest.fixture(scope="package")  # its event loop must be gone before other tests start their own
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def chromium(request):
    if BROWSER is None:
        pytest.skip("needs chromium or google-chrome on the PATH, or a browser's path in RAGCTL_TEST_BROWSER")
    return request.getfixturevalue("playwright").chromium.launch(executable_path=BROWSER, args=OFFLINE)


@pytest.fixture(scope="package")
def firefox(request):
    """The channel drives a stock Firefox, over WebDriver BiDi."""
    if FIREFOX is None:
        pytest.skip("needs firefox on the PATH, or its path in RAGCTL_TEST_FIREFOX")
    launch = request.getfixturevalue("playwright").firefox.launch
    return launch(channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=FIREFOX_OFFLINE)


@pytest.fixture
def browser(request):
    return request.getfixturevalue(getattr(request, "param", "chromium"))


in_both_browsers = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture
def visit(browser, serve):
    """Opens a server's page. The test fails if the page throws, breaks its policy or asks another host."""
    faults = []
    with ExitStack() as stack:

        def visit(web, screen="desktop", **options):
            context = stack.enter_context(browser.new_context(locale="en-GB", **SCREENS[screen], **options))
            page, home = context.new_page(), str(web.base_url)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
            page.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
            page.goto(home)
            return page

        yield visit
    assert faults == []


def ask(page, question):
    """Returns the turn that it begins."""
    page.get_by_role("textbox", name="Question").fill(question)
    page.keyboard.press("Enter")
    return page.get_by_role("article").last


def search(page, query):
    """Returns the hits."""
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox", name="Words to search for").fill(query)
    page.keyboard.press("Enter")
    return page.locator("#hits .source")


def follow(page, link):
    """Returns the tab that it opens, and the response."""
    with (
        page.context.expect_page() as opened,
        page.context.expect_event(
            "response", lambda response: response.request.is_navigation_request()
        ) as sent,
    ):
        link.click()
    return opened.value, sent.value


def sign_in(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")
