"""The printed link, HTTPS, and signing out."""

import base64
import hashlib

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from playwright.sync_api import Error, expect

from tests.server.conftest import QUESTION, started
from tests.server.page.conftest import BROWSER, OFFLINE, ask, follow, search, sign_in

TOKEN = "s3cret"


def sign_in_dialog(page):
    return page.get_by_role("dialog", name="Enter the access token")


def test_the_printed_link_signs_in_over_https(pump, certificate, browser):
    key = x509.load_pem_x509_certificate(certificate.chain.read_bytes()).public_key()
    digest = hashlib.sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest()
    trust = f"--ignore-certificate-errors-spki-list={base64.b64encode(digest).decode()}"  # this one key
    with started(*certificate.flags) as web:
        link = web.said.partition("Page: ")[2].split()[0]
        with browser.new_context() as wary, pytest.raises(Error, match="ERR_CERT_AUTHORITY_INVALID"):
            wary.new_page().goto(link)
        with browser.browser_type.launch(executable_path=BROWSER, args=[*OFFLINE, trust]) as trusting:
            page = trusting.new_context().new_page()
            page.goto(link)
            expect(page.get_by_role("textbox", name="Question")).to_be_visible()
            assert page.url == f"{web.url}/"
            tab, _ = follow(page, search(page, "frost").first.get_by_role("link"))
            expect(tab.locator("body")).to_contain_text("# Pump manual")
            assert [cookie["secure"] for cookie in page.context.cookies()] == [True]


def test_a_link_works_in_an_open_tab_and_a_wrong_one_signs_nobody_out(pump, script, serve, visit):
    web = serve(token=TOKEN)
    page = visit(web)
    expect(sign_in_dialog(page)).to_be_visible()
    page.goto(f"{web.url}/#token={TOKEN}")
    expect(sign_in_dialog(page)).to_be_hidden()
    with page.expect_response(lambda response: response.status == 401):
        page.goto(f"{web.url}/#token=wrong")
    expect(ask(page, QUESTION)).to_contain_text(script.says)


@pytest.mark.parametrize("remembered", [False, True])
def test_signing_out_ends_every_tab(pump, script, serve, visit, remembered):
    web = serve(token=TOKEN)
    page = visit(web)
    other, away = page.context.new_page(), page.context.new_page()
    for tab in (page, other, away):
        tab.goto(web.url)
        if tab is page or not remembered:
            tab.get_by_label("Remember it on this device").set_checked(remembered)
            sign_in(tab, TOKEN)
        expect(tab.get_by_role("textbox", name="Question")).to_be_visible()
    away.goto(f"{web.url}/healthz")
    original, _ = follow(other, ask(other, QUESTION).get_by_role("link"))
    (cookie,) = page.context.cookies()

    page.get_by_role("button", name="Sign out").click()
    expect(sign_in_dialog(other)).to_be_visible()
    expect(other.get_by_role("article")).to_have_count(0)
    away.goto(web.url)
    expect(sign_in_dialog(away)).to_be_visible()
    assert original.reload().status == 401
    assert web.get(original.url, headers={"cookie": f"{cookie['name']}={cookie['value']}"}).status_code == 401

    sign_in(other, TOKEN)
    expect(sign_in_dialog(other)).to_be_hidden()
    other.reload()
    expect(other.get_by_role("textbox", name="Question")).to_be_visible()


def test_an_annotations_link_opens_its_file_after_signing_in(pump, script, serve, visit):
    web = serve(token=TOKEN)
    page = visit(web)
    page.goto(web.chat(QUESTION).choices[0].message.annotations[0].url_citation.url)
    page.get_by_role("link", name="Sign in and open it").click()
    sign_in(page, TOKEN)
    expect(page.locator("body")).to_contain_text("# Pump manual")
