"""Reads benchmark data in its public layouts: BEIR, SQuAD, question sets, and a user's own JSON lines."""

import csv
import io
import json
import random
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from ragctl.contract.errors import InputError
from ragctl.host.charset import decode_unicode


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    answers: tuple[str, ...] = ()
    relevant: Mapping[str, int] = field(default_factory=dict)  # document id -> grade
    unanswerable: bool = False
    kind: str = "short"  # or long, yesno, fact, table, howto, list, why...
    must: tuple[str, ...] = ()  # patterns that a right answer matches, in place of `answers`
    must_not: tuple[str, ...] = ()
    source: str | None = None  # the file that has the answer


@dataclass(frozen=True)
class Dataset:
    name: str
    documents: dict[str, str] | None  # id -> Markdown; None means a folder, or else the user's own index
    questions: list[Question]
    folder: Path | None = None
    passed_over: int = 0  # questions that a limit left out of the sample

    def sample(self, half: str, limit: int | None) -> "Dataset":
        """Keep a fixed pseudo-random sample of the questions. `tune` and `report` never share one."""
        halves = ("tune", "report")
        kept = [q for q in self.questions if half in ("all", halves[zlib.crc32(q.id.encode()) % 2])]
        if not kept:
            raise InputError(
                "bad_dataset", f"{self.name} has no questions to score.", "Check the file and --half."
            )
        sampled = sorted(kept, key=lambda q: zlib.crc32(q.text.encode()))[:limit]
        return replace(self, questions=sampled, passed_over=len(kept) - len(sampled))


def load(path: Path, *, qrels: str = "test", hold_out: int = 0, by_paragraph: bool = False) -> Dataset:
    if (path / "questions.jsonl").is_file():
        return _question_set(path)
    if path.is_dir():
        return _beir(path, qrels)
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return _own_questions(path)
    return _squad(path, hold_out, by_paragraph)


def built_in(count: int = 512) -> Dataset:
    """Passages cut at random from the prose that ships with ragctl: good for timing, and for nothing else."""
    words = re.findall(
        r"\w\S*", files("ragctl.build.quantize").joinpath("calibration.txt").read_text("utf-8")
    )
    chance = random.Random(0)

    def passage(shortest: int, longest: int) -> str:
        start = chance.randrange(len(words) - longest)
        return " ".join(words[start : start + chance.randint(shortest, longest)])

    documents = {str(number): passage(40, 180) for number in range(count)}
    return Dataset("built-in", documents, [Question(str(number), passage(6, 12)) for number in range(50)])


def _beir(folder: Path, split: str) -> Dataset:
    judged: dict[str, dict[str, int]] = {}
    qrels = folder / "qrels" / f"{split}.tsv"
    for number, row in enumerate(csv.reader(_read(qrels).splitlines(), delimiter="\t"), 1):
        if "".join(row).strip() and not (number == 1 and row[-1].strip().isalpha()):
            with _understood(
                f"{qrels}, line {number}", "a query id, a document id and a grade, tab-separated"
            ):
                judged.setdefault(row[0].strip(), {})[row[1].strip()] = int(float(row[2]))
    documents, questions = {}, []
    for place, record in _json_lines(folder / "corpus.jsonl"):
        with _understood(place, 'an object with "_id" and "text"'):
            documents[str(record["_id"])] = _markdown(record.get("title"), record["text"])
    for place, record in _json_lines(folder / "queries.jsonl"):
        with _understood(place, 'an object with "_id" and "text"'):
            if relevant := judged.get(str(record["_id"])):
                questions.append(Question(str(record["_id"]), record["text"], _answers(record), relevant))
    return Dataset(folder.name, documents, questions)


def _squad(path: Path, hold_out: int, by_paragraph: bool) -> Dataset:
    """Every `hold_out`th article is left out of the documents, which makes its questions unanswerable."""
    documents: dict[str, str] = {}
    questions = []
    with _understood(str(path), "SQuAD-format JSON"):
        for number, article in enumerate(json.loads(_read(path))["data"], 1):
            left_out = bool(hold_out) and number % hold_out == 0
            title = article.get("title", "").replace("_", " ")
            paragraphs = {f"{number}.{i}": paragraph for i, paragraph in enumerate(article["paragraphs"])}
            if by_paragraph:
                documents |= {
                    key: _markdown(None, paragraph["context"]) for key, paragraph in paragraphs.items()
                }
            elif not left_out:
                documents[str(number)] = _markdown(
                    title, "\n\n".join(p["context"] for p in paragraphs.values())
                )
            for key, paragraph in paragraphs.items():
                for entry in paragraph["qas"]:
                    answers = tuple(answer["text"] for answer in entry["answers"])
                    relevant = {key if by_paragraph else str(number): 1}
                    unanswerable = left_out or not answers
                    questions.append(
                        Question(str(entry["id"]), entry["question"], answers, relevant, unanswerable)
                    )
    return Dataset(path.stem, documents, questions)


def _question_set(folder: Path) -> Dataset:
    """`questions.jsonl` beside `docs/`. A question with neither references nor patterns should be declined."""
    if not (folder / "docs").is_dir():
        raise InputError("bad_dataset", f"{folder} has no docs folder.", "Put the set's documents there.")
    questions = []
    for place, record in _json_lines(folder / "questions.jsonl"):
        with _understood(place, 'an object with "question", "kind", and "answers" or "must"'):
            text, answers = record["question"].strip(), _answers(record)
            must, must_not = (
                tuple(re.compile(p).pattern for p in record.get(key) or ()) for key in ("must", "must_not")
            )
            labels = not (answers or must), record["kind"], must, must_not, record.get("source")
            questions.append(Question(str(record.get("id", text)), text, answers, {}, *labels))
    return Dataset(folder.resolve().name, None, questions, folder / "docs")


def _own_questions(path: Path) -> Dataset:
    questions = []
    for place, record in _json_lines(path):
        with _understood(
            place, 'an object with "question", and "answer" as text, a list, or null if there is none'
        ):
            text, answers = (record["question"] or "").strip(), _answers(record)
            if not text:
                raise KeyError("question")
            if not {"answer", "answers"} & record.keys():
                raise KeyError("answer")
            questions.append(Question(str(record.get("id", text)), text, answers, unanswerable=not answers))
    return Dataset(path.stem, None, questions)


def _answers(record: dict[str, Any]) -> tuple[str, ...]:
    given = record.get("answers", record.get("answer"))
    return tuple(
        str(answer) for answer in (given if isinstance(given, list) else [given]) if answer not in (None, "")
    )


def _markdown(title: str | None, text: str) -> str:
    return f"# {' '.join(title.split())}\n\n{text.strip()}\n" if title else f"{text.strip()}\n"


def _json_lines(path: Path) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(io.StringIO(_read(path), newline=None), 1):
        if line.strip():
            with _understood(f"{path}, line {number}", "one JSON object a line"):
                record = json.loads(line)
            yield f"{path}, line {number}", record


def _read(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError("bad_path", f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    with _understood(str(path), "UTF-8 text"):
        return decode_unicode(raw)


@contextmanager
def _understood(place: str, expected: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, LookupError, TypeError, AttributeError, re.error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            "bad_dataset", f"Cannot read {place}: {cause}.", f"It should be {expected}."
        ) from error
