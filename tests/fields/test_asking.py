"""`ask`, about many documents or about one that it names."""

import shlex

import pytest

from ragctl import AskRequest, drain
from ragctl.answer.documents.fields.surveying import kinds_named
from tests.fields.conftest import invoice


@pytest.fixture
def survey(rag, docs, put, script):
    for name, total in (("a", "$2,380.10"), ("b", "$0.20"), ("c", "€5"), ("d", "to follow")):
        put(f"{name}.md", invoice(name.upper(), total))
    put("lunch.md", "# Lunch\n\nThe total is $9.")
    rag.index(docs)
    script.fills = {"answer": r"total is (\S+)\."}

    def survey(text="What is the total of the invoices?", **asked):
        script.surveys = {
            "wants": "each",
            "kind": ["invoices"],
            "question": "In this invoice, what is the total?",
            "type": "number",
        } | asked
        return drain(rag.stream(AskRequest(text)))

    return survey


def test_a_total_is_by_currency_and_says_what_it_covers(survey):
    result = survey(wants="total")
    assert result.answer.split("\n") == [
        "The total of these 3 is 2,380.30 USD and 5 EUR:",
        *("- a.md: $2,380.10", "- b.md: $0.20", "- c.md: €5", ""),
        *("No sure answer was found in: d.md.", ""),
        "This covers 4 of the 5 documents: those whose name or opening has invoices.",
    ]
    assert [citation.quote for citation in result.citations][1] == "The total is $0.20."


def test_a_copy_is_not_added_twice(survey, put, rag):
    put("a copy.md", invoice("A", "$2,380.10"))
    rag.index()
    assert "with copies counted once, is 2,380.30 USD" in survey(wants="total").answer


def test_documents_that_gave_no_sure_value_are_not_said_to_be_silent(survey, script, put, rag):
    script.fills = {"answer": r"Signed on (\S+)\."}
    assert survey(type="date").reason_code == "not_found"
    put("e.md", "# Invoice\n\nSigned on 03/04/2031.")
    rag.index()
    result = survey(type="date")
    assert (result.reason_code, "e.md" in result.reason) == ("unsure", True)


def test_a_count_with_a_condition_is_never_a_count_of_all(survey):
    assert "There are" not in (survey("How many invoices are overdue?", wants="count").answer or "")


def test_a_yes_or_no_with_a_plural_in_it_is_no_survey(survey, script):
    script.fills, script.says = {"answer": lambda text: True}, "Yes, the total is €5."
    asked = {"wants": "which", "question": "Is it in euros?"}
    assert "This covers" in survey("Are all the invoices in euros?", **asked).answer
    assert "This covers" not in (survey("Are invoices ever in euros?", **asked).answer or "")


def test_which_of_them(survey, script):
    script.fills, script.says = {"answer": lambda text: "€" in text}, "The total is"
    assert survey(wants="which", question="Is it in euros?").answer.startswith(
        "Is it in euros? Yes in 1:\n- c.md\n\n"
    )


def test_the_files_are_counted(survey):
    assert survey("How many files are there?", wants="count", kind=[], question="").answer.startswith(
        "There are 5 files:\n- a.md\n"
    )


def test_what_would_take_minutes_gives_a_command_that_works(survey, cli, monkeypatch):
    monkeypatch.setattr("ragctl.answer.documents.fields.survey.MOST_SECONDS", 0)
    result = survey()
    assert (result.reason_code, result.reason[:19]) == ("refused", "Reading 4 documents")
    assert "2380.1" in cli(*shlex.split(result.reason.split("`")[1])[1:]).out
    assert "- a.md: $2,380.10" in survey().answer


def test_one_among_too_many_is_searched_for_and_several_are_not(survey, script, monkeypatch):
    monkeypatch.setattr("ragctl.answer.documents.fields.survey.MOST_SECONDS", 0)
    script.doubt_quick_answers()
    script.says, asked = "The total is $0.20.", {"wants": "which", "question": "Is the total $0.20?"}
    assert survey("Which invoice has the total $0.20?", **asked).answer == script.says
    assert survey("Which one has, among the invoices, the total $0.20?", **asked).answer == script.says
    assert survey("Which invoices have the total $0.20?", **asked).reason_code == "refused"


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        ("Welche Rechnungen wurden bezahlt?", ["rechnungen"]),
        ("Welche Stadt wurden sie los?", []),
        ("Which contracts were taken over?", ["contracts"]),
    ],
)
def test_a_verb_is_no_kind_of_document(question, kinds):
    assert kinds_named(question, [], capitals_mark_names=False) == kinds


def test_a_subject_is_still_read(survey, script):
    script.says = "The total is $0.20."
    assert survey(wants="passage").answer == script.says
    assert "This covers" not in (survey("What is the total of the unit files?").answer or "")


@pytest.mark.parametrize("name", ["b.md", "my roof.md"])
def test_a_file_that_is_named_is_the_one_that_answers(rag, docs, put, script, name):
    script.finds = r"\$\d+"
    for at, each in enumerate(["a.md", "b.md", "roof.md", "my roof.md"]):
        put(each, f"The total is ${at}.")
    rag.index(docs)
    result = rag.ask(f"According to {name.upper()}, what is the total?", effort="quick", min_confidence=0)
    assert [citation.path for citation in result.citations] == [str(docs / name)]


def test_a_file_that_the_documents_speak_of_may_be_the_subject(rag, docs, put, script):
    put("app.ini", "port = 1")
    guide = put("guide.md", "Reload app.ini with signal 12.")
    rag.index(docs)
    assert rag.ask("Which signal will reload app.ini?", effort="quick").citations[0].path == str(guide)


def test_an_amended_term_is_never_just_quoted(rag, docs, put, script):
    put("a.md", "# Supply Agreement\n\nThe notice period is 60 days.")
    rag.index(docs)
    assert rag.ask("What is the notice period?").route == "quick"
    put("b.md", '# Amendment to the Supply Agreement\n\n"60 days" is replaced by "120 days".')
    rag.index(docs)
    script.says = "The notice period is 120 days."
    assert rag.ask("What is the notice period?").answer == script.says


@pytest.mark.parametrize(
    "question", ["What is the total of each invoice?", "What is the total of all our invoices?"]
)
def test_one_quote_never_stands_for_every_document(survey, rag, script, question):
    script.finds = r"\$[\d,.]+"
    result = rag.ask(question, effort="quick", min_confidence=0)
    assert (result.abstained, result.reason_code) == (True, "unsure")
    assert not rag.ask("What is the total of invoice A?", effort="quick", min_confidence=0).abstained
