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
