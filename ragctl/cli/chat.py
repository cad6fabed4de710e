"""`ragctl chat`."""

import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Option

from ragctl.cli import inputs, options, terminal
from ragctl.cli.answers import say_answer, say_sources, say_statement
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.stats import tell_stats
from ragctl.config import absolute
from ragctl.contract.errors import InputError, RagctlError, RefusedError
from ragctl.contract.requests import AskRequest, StatusRequest, Turn
from ragctl.contract.results import AskResult

_COMMANDS = {
    "/sources": "Show the last answer's sources, with their quotes.",
    "/new": "Start afresh: the next question follows nothing.",
    "/help": "Show this list.",
    "/quit": "Leave, as Ctrl-D does.",
}
_COMMAND = re.compile(r"/[a-z]+")  # "/etc/hosts format?" is a question
_KEPT_TURNS = 8


@with_session(several=True)
def chat(
    session: Session,
    source: Annotated[
        str | None,
        Option("--from", metavar="PATH", help="Answer from PATH alone, without adding it to the index."),
    ] = None,
    model: options.Model = None,
    max_tokens: options.MaxTokens = AskRequest.max_tokens,
    context_tokens: options.ContextTokens = None,
    path: options.PathFilter = None,
    since: options.Since = None,
    until: options.Until = None,
    retrieval: options.Retrieval = AskRequest.retrieval,
    interval: options.Interval = None,
    staleness: options.Staleness = None,
    budget: options.Budget = AskRequest.budget,
    effort: options.Effort = None,
    extractive: options.Extractive = False,
    hops: options.Hops = AskRequest.hops,
    min_confidence: options.MinConfidence = AskRequest.min_confidence,
    stats: options.Stats = False,
    no_history: Annotated[
        bool, Option("--no-history", help="Keep what is typed off the disk, as for an encrypted index.")
    ] = False,
) -> ExitCode:
    """Ask questions that may follow from each other. If stdin is no terminal, each line is one."""
    template = AskRequest(
        "?",
        source=None if source is None else _file_or_folder(source),
        model=model,
        max_tokens=max_tokens,
        context_tokens=context_tokens,
        path=options.path_filter(path),
        retrieval=retrieval,
        interval=interval,
        staleness=staleness,
        budget=budget,
        effort=effort,
        extractive=extractive,
        hops=hops,
        min_confidence=min_confidence,
        since=since,
        until=until,
    )
    conversation = _Conversation(session, template, with_stats=stats)
    if sys.stdin.isatty():
        is_secret = _is_secret(session, source)
        return _at_the_keyboard(conversation, session, on_disk=not (no_history or is_secret))
    return _from_lines(conversation, inputs.lines("-"))


def _file_or_folder(source: str) -> str:
    if inputs.is_pipe(source):
        raise InputError("usage", "A chat cannot be about a piped document.", "Save it to a file first.")
    if not (source and absolute(source).exists()):
        raise InputError("bad_path", f"{source!r} does not exist.", "Check the path given to --from.")
    return str(absolute(source))


def _is_secret(session: Session, source: str | None) -> bool:
    """Questions tell what the documents hold, so those about encrypted ones are never written down."""
    if source:
        from ragctl.service.scratch import must_encrypt

        return must_encrypt(session.settings)
    status = session.run(StatusRequest())  # a missing index or passphrase comes up before anything is typed
    return bool(status.encrypted or session.settings.key)


class _Conversation:
    def __init__(self, session: Session, template: AskRequest, *, with_stats: bool) -> None:
        self._with_stats = with_stats
        self._session = session
        self._template = template
        self._history: tuple[Turn, ...] = ()
        self._last: AskResult | None = None
        self.is_over = False

    def take(self, line: str) -> bool:
        """Answer a question or obey a command. A line that fails is reported, and gives False."""
        try:
            if _COMMAND.fullmatch(text := inputs.trimmed(line)):
                self._obey(text)
            elif text:
                self._answer(text)
        except RagctlError as error:
            if isinstance(error, RefusedError) and error.code != "question_refused":
                raise  # no later question would fare better
            terminal.end_line()
            if self._session.as_json:
                terminal.say_json(error)
            terminal.tell(f"{error.message} {error.hint}".rstrip(), label="error", colour="red")
            return False
        return True

    def _answer(self, question: str) -> None:
        request = replace(self._template, question=question, history=self._history)
        result = self._last = self._session.run(request, say_statement)
        # Kept as it was read, a question needs none of those before it, however long the subject lasts.
        exchange = Turn("user", result.question), Turn("assistant", result.answer or "")
        self._history = (*self._history, *exchange)[-_KEPT_TURNS:]
        self._show(result, with_quotes=False)
        if self._with_stats:
            tell_stats(result)

    def _show(self, result: AskResult, *, with_quotes: bool) -> None:
        render = say_sources if with_quotes and not result.abstained else say_answer
        self._session.finish(result, partial(render, several=self._session.reads_several))
        if not self._session.as_json:
            terminal.say()

    def _obey(self, command: str) -> None:
        match command:
            case "/sources" if self._last is None:
                raise InputError("usage", "There is no answer yet.", "Ask a question first.")
            case "/sources" if self._last:
                self._show(self._last, with_quotes=True)
            case "/new":
                self._history, self._last = (), None
            case "/help":
                terminal.tell("\n".join(f"{name:10}{meaning}" for name, meaning in _COMMANDS.items()))
            case "/quit" | "/exit":
                self.is_over = True
            case _:
                raise InputError("usage", f"{command} is no command.", f"There are {', '.join(_COMMANDS)}.")


def _from_lines(conversation: _Conversation, lines: Iterable[str]) -> ExitCode:
    code = ExitCode.DONE
    for line in lines:
        if not conversation.take(line):
            code = ExitCode.PARTLY_DONE
        if conversation.is_over:
            break
    return code


def _at_the_keyboard(conversation: _Conversation, session: Session, *, on_disk: bool) -> ExitCode:
    from ragctl.cli.keyboard import Keyboard

    keyboard = Keyboard(session.settings, _COMMANDS, on_disk=on_disk)
    if not session.quiet:
        terminal.tell("Ask a question. /help lists the commands, Ctrl-C cancels an answer, Ctrl-D leaves.")
    while not conversation.is_over:
        try:
            line = keyboard.read()
            if conversation.take(line):
                keyboard.remember(line)
        except KeyboardInterrupt:
            terminal.end_line()
            terminal.tell("Cancelled.")
        except EOFError:
            break
    return ExitCode.DONE
