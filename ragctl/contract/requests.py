"""What can be asked of ragctl. The defaults here are the only ones: front ends read them from these classes."""

from dataclasses import dataclass, field
from enum import StrEnum

from ragctl.contract.errors import InputError

MAX_QUERY_CHARS = 10_000
MAX_HITS = 1_000


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    VECTOR = "vector"


class Retrieval(StrEnum):
    ONCE = "once"
    SYNC = "sync"
    PIPELINED = "pipelined"


@dataclass(frozen=True)
class IndexRequest:
    """Bring `paths`, or every remembered root, up to date. A root option left None keeps its remembered value."""

    paths: tuple[str, ...] = ()
    keyword_only: bool = False
    max_time: float | None = None
    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    ocr: bool | None = None
    encoding: str | None = None
    dry_run: bool = False
    forget: tuple[str, ...] = ()
    allow_mass_delete: bool = False
    wait: bool = False
    rebuild: bool = False
    embedder: str | None = None
    encrypt: bool = False
    new_key: str | None = field(default=None, repr=False)
    purge: bool = False
    move_root: tuple[str, str] | None = None  # from, to

    def __post_init__(self) -> None:
        _require_at_least("--max-time", self.max_time, 0)
        if self.dry_run and (self.move_root or self.purge or self.encrypt or self.new_key is not None):
            raise InputError(
                "bad_option", "--dry-run only counts files.", "Leave it out, or the other option."
            )
        if "" in (*self.paths, *self.forget):
            raise InputError("bad_path", "A path is empty.", "Write . for the current folder.")


@dataclass(frozen=True)
class QueryRequest:
    """Find passages. `path` holds gitignore-style patterns and absolute folders; any one may match."""

    text: str
    k: int = 5
    mode: Mode = Mode.HYBRID
    rerank: bool = True
    path: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _require_text("query", self.text)
        _require_at_least("-k", self.k, 1)
        if self.k > MAX_HITS:
            raise InputError("bad_option", f"-k is {self.k}.", f"The limit is {MAX_HITS}.")


@dataclass(frozen=True)
class Turn:
    role: str  # system, user or assistant
    text: str


@dataclass(frozen=True)
class AskRequest:
    """Answer from the documents. `context_tokens` and `interval` left None are the performance model's choice."""

    question: str
    source: str | None = None
    model: str | None = None
    max_tokens: int = 160
    context_tokens: int | None = None
    path: tuple[str, ...] = ()
    retrieval: Retrieval = Retrieval.PIPELINED
    interval: int | None = None
    staleness: int | None = None
    budget: float = 5.0
    extractive: bool = False
    hops: int = 2
    history: tuple[Turn, ...] = ()  # the conversation so far, which the question may lean on
    min_confidence: float | None = None  # None is the threshold that suits the models

    def __post_init__(self) -> None:
        _require_text("question", self.question)
        _require_at_least("--max-tokens", self.max_tokens, 1)
        _require_at_least("--context-tokens", self.context_tokens, 1)
        _require_at_least("--interval", self.interval, 1)
        _require_at_least("--staleness", self.staleness, 0)
        if self.hops not in (1, 2):
            raise InputError("bad_option", f"--hops is {self.hops}.", "It must be 1 or 2.")
        _require_at_least("--budget", self.budget, 0)
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(
                "bad_option", f"--min-confidence is {self.min_confidence}.", "It must be from 0 to 1."
            )


@dataclass(frozen=True)
class StatusRequest:
    file: str | None = None


@dataclass(frozen=True)
class BuildRequest:
    """Prepare `models` (catalogue names, hub ids or folders), or the defaults when there are none."""

    models: tuple[str, ...] = ()
    role: str | None = None
    precision: str | None = None
    name: str | None = None
    paged_attention: bool = False


@dataclass(frozen=True)
class EmbedRequest:
    texts: tuple[str, ...]
    as_queries: bool = False


@dataclass(frozen=True)
class ChatRequest:
    """The generator's own reply, without the documents. Nothing in it is checked or cited."""

    turns: tuple[Turn, ...]
    max_tokens: int = AskRequest.max_tokens
    stop: tuple[str, ...] = ()


class DoctorRequest:
    """Examine the machine, the models and the index."""


Request = (
    IndexRequest
    | QueryRequest
    | AskRequest
    | StatusRequest
    | BuildRequest
    | EmbedRequest
    | ChatRequest
    | DoctorRequest
)


def _require_text(what: str, text: str) -> None:
    if not text.strip():
        raise InputError("empty_query", f"The {what} is empty.", "Give some words, or - to read stdin.")
    if len(text) > MAX_QUERY_CHARS:
        raise InputError(
            "query_too_long",
            f"The {what} has {len(text):,} characters.",
            f"Shorten it: the limit is {MAX_QUERY_CHARS:,}.",
        )
    if any("\ud800" <= char <= "\udfff" for char in text):
        raise InputError("bad_encoding", f"The {what} is not valid UTF-8.", "Pass it as UTF-8.")


def _require_at_least(flag: str, value: float | None, least: int) -> None:
    if value is not None and not value >= least:  # written so that NaN fails
        raise InputError("bad_option", f"{flag} is {value}.", f"It must be {least} or more.")
