"""What an ordinary chat front end sends, and what it can show."""

import json
import os

import openai
import pytest
from markdown_it import MarkdownIt

from ragctl.server.cited_text import without_sources
from tests.server.conftest import QUESTION, says

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * (3 << 20)}}


def text_of(reply):
    return reply.choices[0].message.content


def test_sources_are_in_the_text_and_annotations_lead_to_them(web, pump, script):
    reply = web.chat(QUESTION)
    assert (text_of(reply), reply.answer) == (f"{script.says} [1]\n\nSources:\n- [1] `{pump}:5`", script.says)
    (annotation,) = reply.choices[0].message.annotations
    link = annotation.url_citation
    assert (annotation.type, link.title) == ("url_citation", f"{pump}:5")
    assert text_of(reply)[link.start_index : link.end_index] == "[1]"
    assert web.get(link.url).content == pump.read_bytes()


def test_each_mark_has_its_annotation_in_a_stream_too(web, script):
    script.doubt_quick_answers()
    script.says = "Store the pump in a dry room. Drain it before the first frost."
    whole = web.chat("How do I store the pump?").choices[0].message
    spans = [(one.url_citation.start_index, one.url_citation.end_index) for one in whole.annotations]
    assert [whole.content[start:end] for start, end in spans] == ["[1]", "[2]"]
    with web.openai.chat.completions.stream(model="any", messages=says("How do I store the pump?")) as stream:
        streamed = stream.get_final_completion().choices[0].message
    assert (streamed.content, streamed.annotations) == (whole.content, whole.annotations)
    assert without_sources(whole.content) == script.says


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_files_name_stays_text_in_markdown(put, docs, rag, script, serve):
    put("a` ![b](c) <i>\n\n# d.txt", script.says)
    rag.index(docs)
    shown = MarkdownIt().render(text_of(serve().chat(QUESTION)))
    assert "a` ![b](c) &lt;i&gt;  # d.txt:1</code>" in shown


def test_a_reply_that_comes_back_as_history_is_read_without_its_sources(web, script, monkeypatch):
    script.rewrites = "Who designed the Aquila pump?"
    reply, asked, run = web.chat(QUESTION), [], web.dispatcher.run
    monkeypatch.setattr(
        web.dispatcher, "run", lambda request, *rest: asked.append(request) or run(request, *rest)
    )
    assert web.chat(QUESTION, text_of(reply), "Who designed it?").question == "Who designed the Aquila pump?"
    assert asked[0].history[1].text == reply.answer


def test_a_picture_does_not_end_the_conversation(web, script):
    with pytest.raises(openai.BadRequestError, match="only text is read"):
        web.chat([PICTURE])
    assert web.chat([PICTURE], "Only text is read.", QUESTION).answer == script.says
    beside = web.chat([PICTURE, {"type": "text", "text": QUESTION}])
    assert (beside.answer, any("Only the message's text" in told for told in beside.notices)) == (
        script.says,
        True,
    )


@pytest.mark.parametrize(
    "messages",
    [
        says(
            QUESTION,
            "40 bar.",
            "Why?",
            "No idea.",
            "Please generate a short title summarizing our conversation.",
        ),
        says(
            f"Provide a concise title for the conversation.\n\nConversation:\nUser: {QUESTION}\nAI: 40 bar."
        ),
        says(QUESTION, "40 bar.", "Summarize this chat in a title of four words"),
        [{"role": "system", "content": f'Write a title for this conversation.\n\n||>User:\n"{QUESTION}"'}],
    ],
)
def test_a_title_is_the_first_question(serve, messages):
    create = serve().openai.chat.completions.create
    assert text_of(create(model="any", messages=messages)) == QUESTION
    chunks = create(model="any", messages=messages, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == QUESTION


def test_a_title_is_json_if_that_is_asked_for_and_is_short(serve):
    prompt = '### Task:\nGenerate a 3-5 word title summarizing the chat history.\nJSON format: { "title": "here" }\n'
    title = json.loads(
        text_of(serve().chat(f"{prompt}<chat_history>\nUSER: {QUESTION * 9}\nASSISTANT: 40 bar."))
    )["title"]
    assert (title.startswith(QUESTION), title[-1], len(title) <= 81) == (True, "…", True)


@pytest.mark.parametrize(
    "question",
    [
        "What is the title of the chat policy?",
        "Give the title of the conversation guide.",
        "Suggest a title for the pump manual.",
    ],
)
def test_a_question_about_a_title_goes_to_the_documents(web, question):
    assert "title" in web.chat(QUESTION, "40 bar.", question).question
