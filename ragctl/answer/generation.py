"""One answer in the generator's KV cache: evidence, then the question, then the tokens written so far."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Executor, wait

from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of
from ragctl.runtime.generation.engine import Decoder, Logits
from ragctl.runtime.lookup import copying_from


class Generation:
    def __init__(
        self,
        decoder: Decoder,
        question: Sequence[int],
        max_draft: int,
        room: int,
        pool: Executor,
        timeline: Timeline,
    ) -> None:
        """`decoder` holds the fixed prefix, and has `room` for that many tokens in all."""
        self.answer: list[int] = []
        self.logits: Logits  # of the token that comes next, once `read` has been called
        self._decoder = decoder
        self._question = list(question)
        self._max_draft = max_draft
        self._room = room
        self._pool = pool
        self._timeline = timeline
        self._evidence_start = self._evidence_end = len(decoder.tokens)
        self._verified: deque[tuple[int, Logits]] = deque()  # drafted tokens, each with the logits after it

    @property
    def prompt_length(self) -> int:
        return self._evidence_end + len(self._question)

    def spare(self, answer_tokens: int) -> int:
        """How much more evidence fits beside an answer of that length."""
        return self._room - self.prompt_length - answer_tokens

    def copying_evidence(self) -> tuple[int, list[int]]:
        return copying_from(self._decoder.tokens[self._evidence_start : self._evidence_end], self.answer)

    def read(self, evidence: Sequence[int]) -> None:
        """Add evidence. What follows it in the prompt has to be read again; what precedes it is kept."""
        tokens = [*evidence, *self._question, *self.answer]
        with self._timeline.stage("prefill", size=len(tokens)):
            self._decoder.rewind(self._evidence_end)
            self.logits = self._prefill(tokens)
        self._evidence_end += len(evidence)
        self._verified.clear()

    def write(self, token: int) -> None:
        length = self.prompt_length + len(self.answer)
        self.answer.append(token)
        if self._verified and self._verified[0][0] == token:
            self.logits = self._verified.popleft()[1]
            return
        draft = self._draft(min(self._max_draft, self._room - length - 1))
        with self._timeline.stage("decode", size=length):
            self._decoder.rewind(length)
            self.logits, *later = self._decoder.verify([token, *draft])
        self._verified = deque(zip(draft, later, strict=True))

    def _prefill(self, tokens: Sequence[int]) -> Logits:
        """On another thread, since Python runs no signal handler until a native call returns."""
        running = self._pool.submit(self._decoder.prefill, tokens)
        try:
            return result_of(running)
        except KeyboardInterrupt:
            self._decoder.cancel()
            wait([running])
            raise

    def _draft(self, most: int) -> list[int]:
        """Guess that the answer goes on copying from the prompt. A longer match earns a longer guess."""
        matched, following = copying_from(
            self._decoder.tokens[self._evidence_start : self.prompt_length], self.answer
        )
        # Where only one token is worth drafting, it doubles the step, and one matching token is too weak a sign.
        return following[: min(most, 3 * matched)] if matched > 1 or self._max_draft > 1 else []
