"""`ragctl chat`, on a pipe and on a pseudo-terminal."""

import json
import os
import re
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest

from ragctl.cli.app import commands, run

PRESSURE = "At what pressure does the Aquila pump run?"
UP = "\x1b[A"
# The command line with the scripted models. An answer to a question with "forever" in it never ends.
SCRIPTED = """
import fcntl, termios, time, pytest
from tests import scripted
from ragctl.cli import main
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
def stall(query):
    while "forever" in query:
        print("stalled", flush=True)
        time.sleep(0.1)
script = scripted.install(pytest.MonkeyPatch())
script.on_score = stall
script.rewrites = lambda message: message.replace("designed it", "designed the Aquila pump")
main()
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


@pytest.fixture
def piped(script, tmp_path, monkeypatch, cli):
    def piped(lines, *flags):
        (tmp_path / "lines").write_text("\n".join(lines))
        with open(tmp_path / "lines") as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            return cli("chat", *flags)

    return piped


def objects(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_each_line_follows_from_those_before_until_it_starts_afresh(pump, script, piped):
    script.rewrites = "Who designed the Aquila pump?"
    outcome = piped(
        [PRESSURE, "", "Who designed it?", "/new", "Who designed it?", "/quit", "unread"], "--json"
    )
    assert [reply["question"] for reply in objects(outcome)] == [
        PRESSURE,
        "Who designed the Aquila pump?",
        "Who designed it?",
    ]
    assert outcome.code == 0
    assert "Read as: Who designed the Aquila pump?" in outcome.err


def test_answers_look_as_those_of_ask_do(pump, piped, cli):
    assert piped([PRESSURE]).out == cli("ask", PRESSURE).out + "\n"


def test_sources_shows_the_quotes(pump, piped):
    answer = piped([PRESSURE]).out
    sources = piped([PRESSURE, "/sources"]).out.removeprefix(answer)
    assert f"[1] {pump}:5" in sources
    assert "The Aquila pump runs at 40 bar." in sources


def test_a_bad_line_is_reported_and_the_chat_goes_on(pump, piped, home):
    (home / "config.toml").write_text('refuse = ["salary"]\n')
    outcome = piped(["/sources", "/what", "x" * 20_000, "What is her salary?", PRESSURE], "--json")
    *failures, answered = objects(outcome)
    codes = [failure["error"]["code"] for failure in failures]
    assert codes == ["usage", "usage", "query_too_long", "question_refused"]
    assert (answered["abstained"], outcome.code) == (False, 3)


def test_a_path_is_a_question_and_no_command(pump, piped):
    assert objects(piped(["/etc/pump pressure"], "--json"))[0]["question"] == "/etc/pump pressure"


def test_without_an_index_it_ends_at_once(piped):
    outcome = piped([PRESSURE, PRESSURE], "--json")
    assert (outcome.code, len(objects(outcome))) == (5, 1)


class Terminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._unread = ""

    def type(self, keys):
        os.write(self._descriptor, keys.encode())

    def shows(self, text):
        while text not in (plain := re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self._unread)):
            assert select.select([self._descriptor], [], [], 120)[0], f"no {text!r} in {plain!r}"
            self._unread += os.read(self._descriptor, 4096).decode(errors="replace")
        self._unread = plain.partition(text)[2]

    def enter(self, keys):
        self.shows(">")
        self.type(keys + "\r")


@contextmanager
def chatting(*flags):
    ours, theirs = os.openpty()
    chat = subprocess.Popen(
        [sys.executable, "-c", SCRIPTED, "chat", *flags],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
    )
    try:
        yield (terminal := Terminal(ours))
        terminal.shows(">")
        terminal.type("\x04")
        assert chat.wait(120) == 0
    finally:
        chat.kill()
        chat.wait()
        os.close(ours)
        os.close(theirs)


@posix_only
def test_ctrl_c_cancels_an_answer_and_the_conversation_goes_on(pump):
    with chatting() as terminal:
        terminal.enter(PRESSURE)
        terminal.shows("40 bar")
        terminal.enter("Is every valve of every kind tested forever?")
        terminal.shows("stalled")
        terminal.type("\x03")
        terminal.shows("Cancelled.")
        terminal.enter("designed it?\x01Who ")  # Ctrl-A goes to the start of the line
        terminal.shows("Read as: Who designed the Aquila pump?")
        terminal.shows("pump.md")


@posix_only
def test_a_later_chat_recalls_what_was_typed_less_what_is_redacted(pump, home):
    (home / "config.toml").write_text('redact = ["Aquila"]\n')
    with chatting() as terminal:
        terminal.enter("How do I store the Aquila pump?")
        terminal.shows("pump.md")
    assert (home / "chat-history").stat().st_mode & 0o777 == 0o600
    with chatting("--json") as terminal:
        terminal.enter(UP)
        terminal.shows('"question": "How do I store the [redacted] pump?"')


@posix_only
def test_questions_about_an_encrypted_index_are_not_written_down(home, put, docs, monkeypatch):
    pytest.importorskip("sqlcipher3")
    put("pump.md", "The Aquila pump runs at 40 bar.")
    with monkeypatch.context() as keyed:
        keyed.setenv("RAGCTL_KEY", "open sesame")
        assert run(["index", "--encrypt", "--keyword-only", str(docs)]) == 0
    with chatting() as terminal:
        terminal.shows("Passphrase: ")  # what is typed before the space is discarded
        terminal.type("open sesame\r")
        terminal.enter(PRESSURE)
        terminal.shows("pump.md")
    assert not (home / "chat-history").exists()


def test_it_takes_every_flag_of_ask_that_shapes_an_answer():
    ask, chat = ({flag.name for flag in commands(name).commands[name].params} for name in ("ask", "chat"))
    assert ask - chat == {"question", "stdin_name", "opens", "batch", "jsonl"}
