"""How requests end. Field names are the JSON that scripts read: add freely, rename or remove none."""

from dataclasses import dataclass, field
from enum import StrEnum

# Of a text: each block's kind (heading, prose, list, term, row or code), and its offsets.
Blocks = tuple[tuple[str, int, int], ...]


@dataclass(frozen=True)
class FileProblem:
    path: str
    reason: str


@dataclass
class IndexResult:
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    chunks: int = 0
    embedded: int = 0
    pending: int = 0
    failed: list[FileProblem] = field(default_factory=list)
    skipped: list[FileProblem] = field(default_factory=list)
    deferred: int = 0  # files that --max-time left for the next run
    partial: bool = False  # a new failure, or work that was asked for is still to do
    dry_run: bool = False


@dataclass(frozen=True)
class PublishResult:
    index: str  # the URL, less any password
    added: int
    updated: int
    removed: int
    unchanged: int
    chunks: int = 0
    sent: int = 0  # chunks, in this run
    pending: int = 0  # chunks that have no vector yet


@dataclass(frozen=True)
class Hit:
    rank: int
    score: float
    path: str
    text: str
    lines: tuple[int, int] | None
    page: int | None
    heading: str | None
    stale: bool
    highlight: tuple[int, int]  # the best sentence, as offsets into `text`
    label: str = ""  # where it stands: its file's name, title, headings and term
    date: str | None = None  # the document's
    sheet: str | None = None
    rows: tuple[int, int] | None = None  # of a table, the first and last
    copies: tuple[str, ...] = ()  # the other files that have the very same passage
    id: str = ""  # opaque: a `PassageRequest` reads around it
    file_id: str = ""  # opaque: an `OriginalRequest` finds the file
    collection: str | None = None  # None for an index outside the home
    blocks: Blocks = ()


@dataclass(frozen=True)
class QueryResult:
    query: str
    hits: list[Hit]
    timings: dict[str, float]
    corrections: dict[str, str] = field(default_factory=dict)  # as typed -> as searched for


@dataclass(frozen=True)
class Citation:
    n: int
    path: str
    quote: str
    lines: tuple[int, int] | None
    page: int | None
    heading: str | None
    stale: bool
    date: str | None = None
    sheet: str | None = None
    rows: tuple[int, int] | None = None
    id: str = ""
    file_id: str = ""
    collection: str | None = None
    highlights: tuple[tuple[int, int], ...] = ()  # the answer's words, as offsets into `quote`
    blocks: Blocks = ()


@dataclass(frozen=True)
class Statement:
    """A checked piece of the answer. The pieces' `text`, joined as they are, make the answer."""

    text: str
    citations: tuple[int, ...]
    quoted: bool = False  # the source's words, not the generator's


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0


@dataclass(frozen=True)
class RetrievalRecord:
    at_token: int
    seconds: float
    waited_s: float
    new_evidence: int
    cancelled: bool = False  # the answer ended before its result was due


@dataclass(frozen=True)
class Stage:
    """A bar of the timeline, in seconds since the request began."""

    name: str
    start_s: float
    end_s: float
    size: float = 0  # what its cost grows with: tokens, passages


class Route(StrEnum):
    QUICK = "quick"  # quoted, with no generator
    READ = "read"
    TABLE = "table"


class Decline(StrEnum):
    NOT_FOUND = "not_found"
    UNSURE = "unsure"  # the documents may well have the answer
    AMBIGUOUS = "ambiguous"  # a table or a cell can be read in two ways
    REFUSED = "refused"  # it needs what `redact` hides, or is past a limit


@dataclass(frozen=True)
class UsedRows:
    path: str
    sheet: str | None
    rows: list[int]  # as the sheet or table numbers them
    id: str = ""  # opaque: a `RowsRequest` reads that table
    collection: str | None = None


@dataclass(frozen=True)
class LeftOutRow:
    path: str
    sheet: str | None
    row: int
    why: str


@dataclass(frozen=True)
class ComputedTable:
    columns: list[str]
    rows: list[list[float | str | None]]
    sql: str
    used: list[UsedRows]
    left_out: list[LeftOutRow]


@dataclass(frozen=True)
class AskResult:
    question: str
    answer: str | None
    abstained: bool
    citations: list[Citation]
    usage: Usage
    retrievals: list[RetrievalRecord]
    timings: dict[str, float]
    statements: list[Statement]
    evidence: list[Citation]  # all that the answer could draw on, cited or not
    nearest: list[Hit]  # on abstention, what came closest
    timeline: list[Stage]
    confidence: float = 0.0  # the probability that the answer is right; on abstention, that the best would be
    conflicts: list[Citation] = field(default_factory=list)  # other versions of the source that say otherwise
    reason: str | None = None  # on abstention, why
    corrections: dict[str, str] = field(default_factory=dict)  # as typed -> as understood
    unanswered: list[str] = field(default_factory=list)  # the parts of the question that no document answers
    route: Route = Route.QUICK
    reason_code: Decline | None = None
    cut_short: bool = False  # by the limit on tokens
    features: dict[str, float] = field(default_factory=dict)  # what `confidence` was computed from
    table: ComputedTable | None = None


def in_words(declined: AskResult) -> str:
    if declined.reason_code is Decline.NOT_FOUND:
        return "The documents do not answer this question."
    if declined.reason_code in (Decline.AMBIGUOUS, Decline.REFUSED):
        return "This cannot be worked out."
    return "No answer is sure enough to give."


@dataclass(frozen=True)
class RootStatus:
    path: str
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    ocr: bool
    encoding: str | None
    follow_links: bool = False
    include_secrets: bool = False


@dataclass(frozen=True)
class IndexStatus:
    index: str
    format: int
    embedder: str | None
    files: int
    chunks: int
    pending: int
    bytes: int
    indexed_at: float | None  # Unix time at which the last run ended
    roots: list[RootStatus]
    failed: list[FileProblem]
    skipped: list[FileProblem]
    encrypted: bool = False


@dataclass(frozen=True)
class FileStatus:
    path: str
    indexed: bool
    reason: str | None = None
    chunks: int = 0
    pending: int = 0
    stale: bool = False


@dataclass(frozen=True)
class Forecast:
    """What a generator would take on this machine's CPU."""

    verdict: str  # "fits", "too slow" for the default budget, or "too large" for the free memory
    answer_s: float
    memory_mb: int


@dataclass(frozen=True)
class ModelStatus:
    name: str
    role: str
    source: str
    built: bool
    default: bool
    precision: str | None = None
    path: str | None = None
    forecast: Forecast | None = None


@dataclass(frozen=True)
class ModelsResult:
    models: list[ModelStatus]


@dataclass(frozen=True)
class ServeResult:
    address: str


@dataclass(frozen=True)
class EmbedResult:
    model: str
    vectors: list[list[float]]
    tokens: int
    timings: dict[str, float]


@dataclass(frozen=True)
class ChatResult:
    usage: Usage
    cut_short: bool
