import json

from experiments.parts import composites
from ragctl.bench.datasets import Dataset, Question


def test_open_questions_on_one_document_are_joined_in_threes():
    questions = [Question(f"{d}{n}", f"Who is {d}{n}", ("x",), source=d) for d in "ab" for n in range(4)]
    others = [Question("y", "Is it red?", ("yes",), source="a"), Question("z", "Who is z?", source="a")]
    joined = composites(Dataset("set", None, others + questions))
    assert [each.text for each in joined] == [
        "Who is a0? Who is a1? Who is a2?",
        "Who is b0? Who is b1? Who is b2?",
    ]


def test_parts_are_counted_for_each_kind_of_retrieval(tmp_path, put, script, experiment):
    put(
        "mill.md",
        "# Mill\n\n## Output\n\nThe mill's output is 90 sacks.\n\n## Staff\n\nThe mill's staff are 12.\n",
    )
    question = {
        "question": "Describe the mill: its output, its staff and its age",
        "must": ["90", "12", "1840"],
    }
    (tmp_path / "questions.jsonl").write_text(json.dumps(question | {"kind": "parts"}))
    script.doubt_quick_answers()
    script.says = "The mill's output is 90 sacks. The mill's staff are 12."
    rows = experiment("pipeline", tmp_path, "--part", "parts", "--json").json["rows"]
    assert [(row["retrieval"], row["parts"], row["covered"], row["searches"]) for row in rows] == [
        ("once", 3, 2, 1),
        ("sync", 3, 2, 2),
        ("pipelined", 3, 2, 2),
    ]
    (tmp_path / "questions.jsonl").write_text(json.dumps(question | {"kind": "fact"}))
    assert "makes no question with several parts" in experiment("pipeline", tmp_path, "--part", "parts").err
