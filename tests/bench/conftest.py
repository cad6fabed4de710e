import json

import pytest


@pytest.fixture
def question_set(tmp_path):
    """Write `questions.jsonl` beside `docs/`."""

    def question_set(name, documents, records):
        (tmp_path / name / "docs").mkdir(parents=True)
        for file, text in documents.items():
            (tmp_path / name / "docs" / file).write_text(text)
        (tmp_path / name / "questions.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
        return tmp_path / name

    return question_set


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def beir(tmp_path):
    folder = tmp_path / "tiny"
    (folder / "qrels").mkdir(parents=True)
    texts = {
        "d1": "Otters hold hands.",
        "d2": "The pump runs at 40 bar.",
        "d3": "Otters eat urchins, otters do.",
    }
    (folder / "corpus.jsonl").write_text(
        lines({"_id": key, "title": "", "text": text} for key, text in texts.items())
    )
    queries = [
        {"_id": "q1", "text": "otters"},
        {"_id": "q2", "text": "pump bar", "answer": "40 bar"},
        {"_id": "q3", "text": "x"},
    ]
    (folder / "queries.jsonl").write_text(lines(queries))
    (folder / "qrels" / "test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t1\n")
    return folder


@pytest.fixture
def squad(tmp_path):
    def article(title, fact, question):
        filler = [f"The {title} has a part number {n} that is made of steel. " * 10 for n in range(8)]
        qas = [{"id": title, "question": question, "answers": [{"text": "40 bar"}]}]
        return {
            "title": title,
            "paragraphs": [{"context": fact, "qas": qas}, *({"context": c, "qas": []} for c in filler)],
        }

    articles = [
        article("pump", "The Aquila pump runs at 40 bar.", "At what does the Aquila pump run?"),
        article("kiln", "The kiln fires clay.", "Which clay does the kiln fire?"),
    ]
    (tmp_path / "squad.json").write_text(json.dumps({"data": articles}))
    return tmp_path / "squad.json"
