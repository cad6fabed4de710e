"""The token stays out of addresses, and no document can act in the page or on its origin."""

import select
import socket

import pytest
from playwright.sync_api import expect

from tests.server.conftest import QUESTION
from tests.server.page.conftest import ask, follow, search, sign_in

TOKEN = "s3cret-é"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


def test_the_token_is_asked_for_and_travels_only_in_a_header(pump, script, serve, visit):
    web = serve(token=TOKEN)
    page, sent = visit(web), []
    page.context.on("request", lambda request: sent.append(request))
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That is not this server’s token.")
    page.keyboard.press("Escape")
    sign_in(page, TOKEN)
    tab, _ = follow(page, ask(page, QUESTION).get_by_role("link"))
    expect(tab.locator("body")).to_contain_text("# Pump manual")
    carriers = {
        name for r in sent for name, text in {"url": r.url, **r.all_headers()}.items() if "s3cret" in text
    }
    assert carriers == {"authorization"}
    assert page.evaluate("[document.cookie, localStorage.length]") == ["", 0]

    page.reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("dialog", name="Enter the access token")).to_be_visible()
    assert tab.reload().status == 401


def test_a_remembered_token_serves_a_new_tab(pump, serve, visit):
    page = visit(serve(token=TOKEN))
    page.get_by_label("Remember it on this device").check()
    sign_in(page, TOKEN)
    expect(page.get_by_role("textbox", name="Question")).to_be_visible()
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_role("textbox", name="Question")).to_be_visible()


def test_markup_in_a_document_a_name_or_a_question_stays_text(put, docs, rag, script, serve, visit):
    script.says = f"The Aquila pump runs at 40 bar {MARKUP}."
    put("pump &lt;i&gt;.txt", script.says)
    put("parts.csv", f"Part,{MARKUP}\ngasket,{MARKUP}\nwasher,none\n")
    rag.index(docs)
    page = visit(serve())
    turn = ask(page, QUESTION)
    expect(turn.locator(".answer")).to_contain_text(MARKUP)
    expect(turn.locator(".name")).to_have_text("pump &lt;i&gt;.txt")
    expect(ask(page, MARKUP).get_by_role("heading").first).to_have_text(MARKUP)
    search(page, "gasket").get_by_role("button", name="parts.csv").first.click()
    expect(page.locator("#reader mark").last).to_have_text(MARKUP)
    expect(page.locator(":is(main, #reader) :is(img, b, i)")).to_have_count(0)


@pytest.mark.parametrize("suffix", ["html", "xml"])  # a file named .svg is not indexed, and so never sent
def test_an_original_runs_no_script_and_calls_nobody(put, docs, cli, serve, visit, suffix):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        url = f"http://127.0.0.1:{elsewhere.getsockname()[1]}/"
        script = "<script>document.documentElement.id = 'ran'</script>"
        html = f'<meta http-equiv="refresh" content="0; url={url}"><p>gasket</p><img src="{url}">{script}'
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg"><text>gasket</text><image href="{url}"/>{script}</svg>'
        )
        cli("index", put(f"drawing.{suffix}", html if suffix == "html" else svg), "--keyword-only")
        page = visit(serve())
        tab, _ = follow(page, search(page, "gasket").first.get_by_role("link"))
        expect(tab.locator(":root")).to_contain_text("gasket")
        tab.wait_for_load_state()
        assert tab.evaluate("[document.documentElement.id, origin]") == ["", "null"]
        assert select.select([elsewhere], [], [], 0)[0] == []
