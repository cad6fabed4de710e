"""Asking in the page, and each thing that can come of it."""

import threading

import pytest
from playwright.sync_api import expect

from ragctl import Ragctl, RefusedError
from tests.conftest import PUMP
from tests.scripted import STREAMED
from tests.server.conftest import PATIENCE, QUESTION, until
from tests.server.page.conftest import ask, search

LONG_WORD = "pump" + "x" * 120


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_citation_opens_its_passage_in_context(web, visit, script, screen):
    page = visit(web, screen)
    turn = ask(page, QUESTION)
    expect(turn.locator(".answer")).to_contain_text(script.says)
    expect(turn.locator(".source")).to_contain_text("PressureLine 5")
    turn.get_by_role("button", name="Source 1: pump.md").click()
    reader = page.get_by_role("dialog", name="pump.md")
    expect(reader.locator("mark")).to_contain_text("runs at 40 bar")
    expect(reader.locator("mark")).to_be_in_viewport()
    expect(reader).to_contain_text("Store the pump in a dry room.")
    assert reader.evaluate("dialog => dialog.matches(':modal')") == (screen == "phone")


def test_it_works_by_keyboard_and_tells_a_screen_reader(web, visit, script):
    page = visit(web)
    expect(page.get_by_role("textbox", name="Question")).to_be_focused()
    page.keyboard.type(QUESTION + "\n")
    expect(page.get_by_role("status")).to_have_text(script.says)
    for _ in range(5):  # past the two offers, the source's link and its card
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="The passage in its context")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("button", name="Source 1: pump.md")).to_be_focused()


def test_a_follow_up_shows_how_it_was_understood(web, visit, script):
    script.rewrites = QUESTION
    page = visit(web)
    expect(ask(page, "Who designed the Aquila pump?").locator(".source")).to_be_visible()
    turn = ask(page, "At what pressure does it run?")
    expect(turn.locator("q")).to_have_text(QUESTION)
    assert turn.text_content().count(QUESTION) == 1
    with page.expect_request("**/completions") as sent:
        turn.get_by_role("button", name="Ask it as typed").click()
    assert sent.value.post_data_json["messages"] == [
        {"role": "user", "content": "At what pressure does it run?"}
    ]
    expect(page.get_by_role("article").last).to_be_focused()
    page.get_by_role("button", name="New conversation").click()
    expect(page.get_by_role("article")).to_have_count(0)
    with page.expect_request("**/completions") as sent:
        ask(page, "Is it loud?")
    assert len(sent.value.post_data_json["messages"]) == 1


def test_the_answer_streams_and_half_of_one_is_not_left_standing(web, visit, script):
    script.doubt_quick_answers()
    script.says, seen = STREAMED, threading.Event()

    def fail_late(written):
        if written == len(script.chat.encode(script.says)):
            assert seen.wait(PATIENCE)
            raise RefusedError("model_damaged", "The generator is damaged.")

    script.on_step = fail_late
    turn = ask(visit(web), "How do I store the pump?")
    expect(turn.locator(".answer")).to_contain_text("Store the pump in a dry room.")
    seen.set()
    expect(turn).to_contain_text("The generator is damaged.")
    expect(turn.locator(".answer")).to_have_count(0)


def test_steps_are_a_list_and_code_keeps_its_lines(put, docs, script, rag, serve, visit):
    code = "pumpctl flush \\\n  - all"
    put("pump.md", f"{PUMP}\n## Flushing\n\nTo flush the pump 🚿, run:\n\n```\n{code}\n```\n")
    rag.index(docs)
    page = visit(serve())
    steps = ask(page, "How do I prime the pump?").locator(".answer ol li")
    expect(steps).to_contain_text(["1.Close the outlet", "2.Fill the casing", "3.Start the motor"])
    expect(page.get_by_role("button", name="Stop")).to_be_hidden()
    assert ask(page, "How do I flush the pump?").locator(".answer pre").text_content() == code


def test_a_summary_has_labelled_lines_and_one_card_for_its_file(web, visit, script):
    script.doubt_quick_answers()
    script.plan, script.picks = {"task": "summary"}, ["pump.md"]
    script.says = "Pressure: The Aquila pump runs at 40 bar.\nStorage: Drain it before the first frost."
    page = visit(web)
    turn = ask(page, "Summarise the pump manual")
    expect(turn.locator(".source")).to_have_count(1)
    expect(turn.locator(".answer strong")).to_contain_text(["Pressure:", "Storage:"])
    turn.locator("summary").click()
    turn.locator(".passage").last.click()
    expect(page.locator("#reader mark")).to_have_text("Drain it before the first frost.")


def test_a_part_that_has_no_answer_is_said_once(web, visit, script):
    script.doubt_quick_answers()
    script.plan = {"searches": ["pump pressure", "zeppelin colour"]}
    turn = ask(visit(web), f"{QUESTION} Which colour is the zeppelin?")
    expect(turn.locator(".notice")).to_contain_text("zeppelin colour")
    expect(turn.locator(".answer")).to_have_text(f"{script.says}1")


def test_a_declined_question_shows_why_and_what_came_nearest(web, visit):
    turn = ask(visit(web), "Does the KP-400 fit the pump?")
    expect(turn.locator(".notice")).to_contain_text("KP-400 is in no document.")
    expect(turn.get_by_role("heading", name="Nearest passages")).to_be_visible()
    expect(turn.locator(".source").first).to_contain_text("pump.md")


def test_conflicts_and_stale_files_are_marked(put, docs, script, rag, serve, visit):
    put("pump-2023.md", PUMP.replace("40 bar", "35 bar"))
    newest = put("pump-2025.md", PUMP)
    rag.index(docs)
    newest.write_text(PUMP + "More.\n")
    page = visit(serve())
    turn = ask(page, QUESTION)
    expect(turn.locator(".conflicts")).to_contain_text("Another version says otherwise")
    expect(turn.locator(".conflicts .source")).to_contain_text("35 bar")
    expect(turn.locator(".source", has=page.locator(".stale"))).to_contain_text("pump-2025.md")
    turn.get_by_role("button", name="pump-2025.md", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("The file has changed since it was indexed.")


def test_an_empty_index_says_what_to_do(put, docs, serve, visit):
    page = visit(serve())
    expect(page.get_by_text("ragctl index FOLDER")).to_be_visible()
    put("pump.md", PUMP)
    with Ragctl() as rag:
        rag.index(docs)
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("Answers come from 1 document,")).to_be_visible()


def test_a_lost_connection_says_what_to_do(web, visit, script):
    page = visit(web)
    expect(page.get_by_role("textbox", name="Question")).to_be_visible()
    page.context.set_offline(True)
    turn = ask(page, QUESTION)
    expect(turn).to_contain_text("Check your network")
    page.context.set_offline(False)
    turn.get_by_role("button", name="Try again").click()
    expect(turn.locator(".answer")).to_contain_text(script.says)


def test_a_busy_server_says_so_and_stopping_frees_it(pump, script, serve, visit, brake):
    web = serve(concurrency=1, queue=0)
    first, second = visit(web), visit(web)
    stopped = ask(first, QUESTION)
    assert brake.holds_one()
    refused = ask(second, QUESTION)
    expect(refused).to_contain_text("The server is busy")
    first.get_by_role("button", name="Stop").click()
    expect(stopped).to_contain_text("Stopped.")
    brake.released.set()
    until(lambda: web.metric("ragctl_requests_running", queue="answer") == 0)
    refused.get_by_role("button", name="Try again").click()
    expect(refused.locator(".answer")).to_contain_text(script.says)


def test_nothing_is_wider_than_a_phone(put, docs, script, rag, serve, visit):
    put(f"{LONG_WORD}.md", f"# {LONG_WORD}\n\nThe pump is {LONG_WORD}.\n\n```\n{LONG_WORD}\n```\n")
    rag.index(docs)
    page = visit(serve(), "phone")
    overflow = "[document.documentElement, ...document.querySelectorAll('#reader *')].map(e => e.scrollWidth)"
    expect(ask(page, f"What is the {LONG_WORD}?").locator(".source").first).to_be_visible()
    assert max(page.evaluate(overflow)) == 360
    search(page, "pump").first.get_by_role("button").click()
    expect(page.locator("#reader mark")).to_be_visible()
    assert max(page.evaluate(overflow)) == 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_its_text_has_contrast(serve, visit, scheme):
    page = visit(serve(), color_scheme=scheme)

    def luminance(name):
        digits = page.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{name}')").lstrip("#")
        channels = bytes.fromhex(digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))
        linear = [((c / 255 + 0.055) / 1.055) ** 2.4 if c > 10 else c / 3294.6 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    assert (luminance("paper") > 0.5) == (scheme == "light")
    grounds = ("paper", "raised", "sunken", "warning-wash", "fault-wash", "accent-wash")
    pairs = [(text, ground) for text in ("ink", "faint", "accent", "warning", "fault") for ground in grounds]
    for pair in [*pairs, ("on-accent", "accent"), ("ink", "highlight")]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair  # WCAG's level AA
