"""What can be asked of ragctl. The defaults here are the only ones: front ends read them from these classes."""

import re
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from ragctl.contract.errors import InputError
from ragctl.contract.fields import MAX_FIELDS, Field
from ragctl.contract.urls import POSTGRES, checked_url

MAX_QUERY_CHARS = 10_000
MAX_HITS = 1_000
MAX_AROUND = 20


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    VECTOR = "vector"


class Effort(StrEnum):
    AUTO = "auto"  # the generator reads unless the quick answer is sure
    QUICK = "quick"
    READ = "read"


class Retrieval(StrEnum):
    ONCE = "once"
    SYNC = "sync"
    PIPELINED = "pipelined"


@dataclass(frozen=True)
class IndexRequest:
    """Bring `paths`, or every remembered root, up to date. A root option left None keeps its remembered value.

    `include` and `exclude` add to the remembered patterns, which `clear_filters` drops first.
    """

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
    cluster: str | None = None  # the address of a Dask scheduler, whose workers read and embed
    clear_filters: bool = False
    follow_links: bool | None = None  # those that leave the root
    include_secrets: bool | None = None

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
    """Find passages. `path` holds gitignore-style patterns and absolute folders; any one may match.

    `collections` names the indexes to search in place of the settings'. `since` and `until` are a year, a month
    or a day in ISO 8601, and both are inclusive.
    """

    text: str
    k: int = 5
    mode: Mode = Mode.HYBRID
    rerank: bool = True
    path: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    private: bool = False  # a vector search by a ragctl server, which never sees the query

    def __post_init__(self) -> None:
        _require_text("query", self.text)
        _choose(self, "mode", Mode)
        if self.private and (self.mode is Mode.KEYWORD or self.path or self.since or self.until):
            raise InputError(
                "bad_option",
                "--private searches the whole index by vector: keywords or filters would be seen by the server.",
                "Leave out --mode keyword, --path, --since and --until.",
            )
        _require_period(self.since, self.until)
        _require_at_least("-k", self.k, 1)
        if self.k > MAX_HITS:
            raise InputError("bad_option", f"-k is {self.k}.", f"The limit is {MAX_HITS}.")


@dataclass(frozen=True)
class Turn:
    role: str  # system, user or assistant
    text: str


def exchange(question: str, answer: str | None) -> tuple[Turn, ...]:
    """A question that was declined has no answer."""
    return (Turn("user", question), Turn("assistant", answer)) if answer else (Turn("user", question),)


@dataclass(frozen=True)
class AskRequest:
    """Answer from the documents. `context_tokens` and `interval` left None are the performance model's choice.

    `effort` left None is the settings'. `extractive` is the quick effort, with a sure span given bare.
    """

    question: str
    source: str | None = None
    model: str | None = None
    max_tokens: int = 200
    context_tokens: int | None = None
    path: tuple[str, ...] = ()
    retrieval: Retrieval = Retrieval.PIPELINED
    interval: int | None = None
    staleness: int | None = None
    budget: float | None = None  # in seconds
    extractive: bool = False
    hops: int = 2
    history: tuple[Turn, ...] = ()  # the conversation so far, which the question may lean on
    min_confidence: float | None = None  # None is the threshold that suits the models
    collections: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    effort: Effort | None = None

    def __post_init__(self) -> None:
        _require_text("question", self.question)
        _choose(self, "effort", Effort)
        _choose(self, "retrieval", Retrieval)
        if self.extractive and self.effort == Effort.READ:
            raise InputError(
                "bad_option", "--extractive never reads, and --effort is read.", "Leave out one."
            )
        for turn in self.history:
            _require_unicode("history", turn.text)
        _require_period(self.since, self.until)
        _require_at_least("--max-tokens", self.max_tokens, 1)
        _require_at_least("--context-tokens", self.context_tokens, 1)
        _require_at_least("--interval", self.interval, 1)
        _require_at_least("--staleness", self.staleness, 0)
        if self.hops not in (1, 2):
            raise InputError("bad_option", f"--hops is {self.hops}.", "It must be 1 or 2.")
        _require_at_least("--budget", self.budget, 0)
        _require_probability(self.min_confidence)


@dataclass(frozen=True)
class SummarizeRequest:
    """Bring the files or folders at `paths` up to date, and summarise them in at most `words` words.

    With `file_ids` in place of paths, the files are summarised as they were indexed, and nothing is written.
    """

    paths: tuple[str, ...] = ()
    words: int = 100
    file_ids: tuple[str, ...] = ()
    collection: str | None = None
    effort: Effort | None = (
        None  # quick quotes the weightiest sentences, and the others have the generator write
    )

    def __post_init__(self) -> None:
        _choose(self, "effort", Effort)
        if self.paths and self.file_ids:
            raise InputError("usage", "There are both paths and ids to summarise.", "Give one kind.")
        if not (self.paths or self.file_ids) or "" in self.paths:
            raise InputError("bad_path", "There is nothing to summarise.", "Name a file or a folder.")
        _require_at_least("--words", self.words, 1)


@dataclass(frozen=True)
class ExtractRequest:
    """Fill in `fields` for each document at `paths`, or else in the index. The next four select as a query's do.

    No document is begun after `max_time` seconds.
    """

    fields: tuple[Field, ...]
    paths: tuple[str, ...] = ()
    path: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    max_time: float | None = None
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        names = [each.name for each in self.fields]
        if not 0 < len(names) <= MAX_FIELDS:
            hint = f"Give 1 to {MAX_FIELDS}, such as --field 'due:date=When is payment due?'."
            raise InputError("bad_field", f"There are {len(names) or 'no'} fields.", hint)
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError("bad_field", f"Two fields are named {twice[0]}.", "Rename one.")
        for each in self.fields:
            _require_unicode("question", each.question)
        if "" in self.paths:
            raise InputError("bad_path", "A path is empty.", "Write . for the current folder.")
        _require_period(self.since, self.until)
        _require_at_least("--max-time", self.max_time, 0)
        _require_probability(self.min_confidence)


@dataclass(frozen=True)
class PublishRequest:
    """Bring the copy of the index in the PostgreSQL database at `url` up to date."""

    url: str = field(repr=False)
    wait: bool = False
    allow_mass_delete: bool = False

    def __post_init__(self) -> None:
        checked_url(self.url, POSTGRES)


@dataclass(frozen=True)
class StatusRequest:
    file: str | None = None


@dataclass(frozen=True)
class FilesRequest:
    """List the indexed files. The fields select as a query's do."""

    path: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None

    def __post_init__(self) -> None:
        _require_period(self.since, self.until)


class CollectionsRequest:
    """List the named indexes of the home."""


@dataclass(frozen=True)
class PassageRequest:
    """Read the passage that a citation's or a hit's `id` names, with `around` entries on either side."""

    id: str
    collection: str | None = None
    around: int = 2

    def __post_init__(self) -> None:
        if not 0 <= self.around <= MAX_AROUND:
            raise InputError("bad_option", f"around is {self.around}.", f"It must be from 0 to {MAX_AROUND}.")


@dataclass(frozen=True)
class RowsRequest:
    """Read the table that an `id` of an answer's `table.used` names."""

    id: str
    collection: str | None = None


@dataclass(frozen=True)
class OriginalRequest:
    """Find the indexed file that has this `id`, provided that it may be shown as it is."""

    id: str
    collection: str | None = None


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
    | SummarizeRequest
    | ExtractRequest
    | PublishRequest
    | StatusRequest
    | FilesRequest
    | CollectionsRequest
    | PassageRequest
    | RowsRequest
    | OriginalRequest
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
    _require_unicode(what, text)


def _require_probability(least: float | None) -> None:
    if least is not None and not 0 <= least <= 1:
        raise InputError("bad_option", f"--min-confidence is {least}.", "It must be from 0 to 1.")


def _choose(request: object, name: str, choices: type[StrEnum]) -> None:
    """A program may give a choice as its word, which `is` would not take for the member."""
    if (word := getattr(request, name)) is None:
        return
    if word not in tuple(choices):
        raise InputError(
            "bad_option", f"The {name} is {word!r}.", f"It must be one of: {', '.join(choices)}."
        )
    object.__setattr__(request, name, choices(word))


def _require_unicode(what: str, text: str) -> None:
    if any("\ud800" <= char <= "\udfff" for char in text):
        raise InputError("bad_encoding", f"The {what} is not valid UTF-8.", "Pass it as UTF-8.")


def _require_period(since: str | None, until: str | None) -> None:
    for flag, value in (("--since", since), ("--until", until)):
        if value is not None and not _is_date(value):
            raise InputError(
                "bad_date", f"{flag} is {value!r}, which is no date.", "Write 2026, 2026-05 or 2026-05-12."
            )
    if since and until and since[: len(until)] > until:
        raise InputError("bad_date", f"--since {since} is after --until {until}.", "Swap them.")


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(f"{text}-01-01"[:10])
    except ValueError:
        return False
    return re.fullmatch(r"[0-9]{4}(-[0-9]{2}){0,2}", text) is not None


def _require_at_least(flag: str, value: float | None, least: int) -> None:
    if value is not None and not value >= least:  # written so that NaN fails
        raise InputError("bad_option", f"{flag} is {value}.", f"It must be {least} or more.")
