"""Plain chat: the generator's greedy reply, streamed in pieces, without the documents."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import closing

from ragctl.contract.events import Stream
from ragctl.contract.requests import ChatRequest
from ragctl.contract.results import ChatResult, Statement, Usage
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine
from ragctl.runtime.generation.transcript import continuation


def reply(
    request: ChatRequest, tokenizer: ChatTokenizer, engine: Engine, pool: Executor
) -> Stream[ChatResult]:
    turns, stop = request.turns, request.stop
    *before, last = (turn for turn in turns if turn.role != "system")
    opening, ending = tokenizer.frame("\n".join(turn.text for turn in turns if turn.role == "system"))
    # Turns need not alternate as a chat template wants them to, so earlier ones go into the message.
    earlier = "".join(f"{turn.role.capitalize()}: {turn.text}\n" for turn in before)
    prompt = opening + tokenizer.encode(f"{earlier}\n{last.text}".strip(), after=opening) + ending
    written: list[int] = []
    text, shown, stopped = "", 0, False
    with closing(continuation(engine, prompt, request.max_tokens, tokenizer.stop_tokens, pool)) as tokens:
        for token in tokens:
            written.append(token)
            text, stopped = _before(stop, tokenizer.decode(written))
            if stopped:
                break
            if (settled := _settled_length(text, stop)) > shown:
                yield Statement(text[shown:settled], ())
                shown = settled
    if text[shown:]:
        yield Statement(text[shown:], ())
    return ChatResult(Usage(len(prompt), 0, len(written)), len(written) == request.max_tokens and not stopped)


def _before(stop: Sequence[str], text: str) -> tuple[str, bool]:
    found = [text.index(marker) for marker in stop if marker and marker in text]
    return text[: min(found, default=len(text))], bool(found)


def _settled_length(text: str, stop: Sequence[str]) -> int:
    """The end of `text` may be half of a character, or the beginning of a stop sequence."""
    return len(text.rstrip("\ufffd")) - max([0, *(len(marker) - 1 for marker in stop)])
