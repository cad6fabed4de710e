"""Questions in which every word is accounted for, which need no generator."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl import AskRequest, Ragctl, drain
from ragctl.answer.tables import loading
from tests.answer.tables.conftest import sentence
from tests.documents import xlsx

ROOMS = [["Room", "Wing", "Seats"], ["Elm", "East", 30], ["Ash", "East", 4], ["Oak", "West", 12]]


def test_an_answer_is_a_sentence_then_what_was_done(ask_table):
    assert ask_table("What is the total cost of the laptops at Leeds?").answer == (
        "The total Cost is $2,200.\n"
        "From 2 of the 6 rows of assets.csv, where Type is Laptop and Site is Leeds. "
        "Left out: row 8 (Total), worked out from other rows."
    )


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("How many assets are there?", "The count is 6."),
        ("How many rows are in assets.csv?", "The count is 6."),
        ("How many printers are at Hull?", "The count is 0."),
        ("How many different sites are there?", "The count of different values of Site is 3."),
        ("What is the average cost of a laptop?", "The average Cost is $1,100."),
        ("What is the median cost?", "The median Cost is $675."),
        ("What is the highest cost?", "A3 has the highest Cost: $1,300."),
        ("Who is the owner of A5?", "The Owner is Ines Costa."),
    ],
)
def test_the_figure_is_computed(question, said, ask_table):
    assert sentence(ask_table(question)) == said


@pytest.mark.parametrize(
    "question",
    [
        "How many laptops were stolen?",
        "How many laptops are not retired?",
        "How many assets are at Leeds or York?",
        "How many assets cost > $1000?",
        "How many sites are there?",
        "Which laptop is the cheapest?",
    ],
)
def test_no_word_is_dropped_and_no_row_is_quoted_for_many(question, ask_table):
    result = ask_table(question)
    assert (result.answer, result.reason) == (
        None,
        "This takes a query over assets.csv, which only the generator can write.",
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "rooms.md",
            "Room | Wing | Seats\n--- | --- | ---\n"
            + "\n".join(" | ".join(map(str, row)) for row in ROOMS[1:]),
        ),
        (
            "rooms.html",
            "<table>"
            + "".join(f"<tr>{''.join(f'<td>{c}</td>' for c in row)}</tr>" for row in ROOMS)
            + "</table>",
        ),
        ("rooms.xlsx", xlsx({"Rooms": ROOMS})),
        ("rooms.json", json.dumps([dict(zip(ROOMS[0], row, strict=True)) for row in ROOMS[1:]])),
        (
            "rooms.yml",
            "".join(f"- Room: {room}\n  Wing: {wing}\n  Seats: {n}\n" for room, wing, n in ROOMS[1:]),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_every_format_gives_the_same_figure(name, content, ask_table):
    assert (
        sentence(ask_table("How many seats are in the east wing?", files={name: content}))
        == "The total Seats is 34."
    )


def test_numbers_that_name_are_not_added(ask_table):
    files = {"tickets.csv": "Ticket,Status\n4411,open\n4415,open\n4420,closed\n"}
    assert sentence(ask_table("How many tickets are open?", files=files)) == "The count is 2."
    assert ask_table("What is the total ticket?", files=files).abstained


def test_two_tables_that_each_give_a_figure_are_both_named(ask_table):
    files = {"rent.csv": "Month,Amount\nMay,5\nJune,6\n", "fuel.csv": "Van,Amount\nRed,1\nBlue,2\n"}
    result = ask_table("What is the total amount?", files=files)
    assert (result.reason_code, "rent.csv" in result.reason, "fuel.csv" in result.reason) == (
        "ambiguous",
        True,
        True,
    )
    assert sentence(ask_table("What is the total amount of fuel?", files=files)) == "The total Amount is 3."


def test_a_sheet_of_notes_is_no_rival_to_the_table_beside_it(ask_table):
    files = {
        "rooms.xlsx": xlsx({"Read me": [["Exported by the porter"], ["Checked in May"]], "Sheet": ROOMS})
    }
    assert sentence(ask_table("How many rooms are there?", files=files)) == "The count is 3."


def test_sql_in_cells_and_names_stays_text(ask_table):
    sheet = "Name,\"Team\"\"; DROP TABLE t; --\",Order,Group\nAda,O'Neil,3,x\nTom,x' OR '1'='1,4,x\nIvy,O'Neil,5,y\n"
    assert (
        sentence(ask_table("What is the total order for O'Neil?", files={"select.csv": sheet}))
        == "The total Order is 8."
    )


def test_a_redacted_column_is_not_computed_over(ask_table, home):
    ask_table("laptops")
    (home / "config.toml").write_text("redact = ['\\$1,\\d00']\n")
    with Ragctl() as guarded:
        result = guarded.ask("What is the total cost of the laptops?", effort="quick")
    assert (result.reason, result.reason_code, result.table) == ("Cost is redacted.", "refused", None)


def test_a_figure_that_matches_redact_is_hidden_from_scripts_too(ask_table, home):
    ask_table("laptops")
    (home / "config.toml").write_text("redact = ['3,?300']\n")
    with Ragctl() as guarded:
        result = guarded.ask("What is the total cost of the laptops?", effort="quick")
    assert result.table.rows == [["[redacted]"]]
    assert "300" not in sentence(result)


def test_a_table_past_the_limit_is_refused_with_the_limit(ask_table, monkeypatch):
    monkeypatch.setattr(loading, "MOST_ROWS", 5)
    result = ask_table("How many laptops do we have?")
    assert result.reason == "assets.csv has 7 rows, and 5 is the most to compute over."


def test_no_wording_is_an_error(ask_table, rag):
    ask_table("laptops")
    words = "how many what who the different 2025 of cost site owner Leeds York A1 total average highest tag row ' $"

    @settings(max_examples=80)
    @given(st.lists(st.sampled_from(words.split()), min_size=1, max_size=6))
    def check(chosen):
        result = drain(rag.stream(AskRequest(" ".join([*chosen, "laptops"]), extractive=True)))
        assert result.citations if result.answer else result.reason

    check()


def test_one_value_in_several_spellings_is_one_value(ask_table):
    sheet = "Site,Grade,Amount\nLeeds,A,1\nLEEDS,A+,2\nLeeds.,A-,4\nＬｅｅｄｓ,A,8\nYork,B,16\n"
    assert ask_table("What is the total amount for Leeds?", files={"a.csv": sheet}).table.rows == [[15]]
    sql = "SELECT SUM(amount) FROM a WHERE grade = 'A'"
    assert ask_table("What does grade A come to?", sql, files={"a.csv": sheet}).table.rows == [[9]]


def test_the_lines_of_one_invoice_are_no_count_of_invoices(ask_table):
    files = {"invoice-12.csv": "Item,Amount\nDesign,5\nPrinting,7\n"}
    assert ask_table("How many invoices are there?", files=files).abstained


def test_json_that_is_broken_is_not_quoted_for_a_total(ask_table):
    records = '[{"payee": "Total Fitness", "amount": 3}, {"amount": 4},]'
    result = ask_table("What is the total amount?", files={"a.json": records})
    assert "valid JSON" in result.reason


def test_a_broken_line_of_json_is_said_to_be_left_out(ask_table):
    lines = '{"site": "Hull", "amount": 3}\n{"site": "Hull", "amount": 4,}\n{"site": "York", "amount": 9}\n'
    result = ask_table("What is the total amount for Hull?", files={"a.jsonl": lines})
    assert result.answer.endswith("Left out: row 2, not valid JSON.")


def test_a_cell_that_looks_like_json_stays_in_its_column(ask_table):
    sheet = 'Note,Amount\n"[[1,2],[3,4]]",5\n"]],[[",7\nplain,1\n'
    assert (
        sentence(ask_table("What is the total amount?", files={"a.csv": sheet})) == "The total Amount is 13."
    )


def test_the_number_that_a_row_goes_by_is_no_count(ask_table):
    levels = {"levels.csv": "Code,Level\n3,Error\n5,Notice\n7,Debug\n"}
    assert "count" not in (ask_table("What number is the Notice level?", files=levels).answer or "")
    assert sentence(ask_table("What is the number of levels?", files=levels)) == "The count is 3."


@pytest.mark.parametrize("word", ["for", "of"])
def test_a_columns_number_is_no_count(word, ask_table):
    firms = {"firms.csv": "Firm,Phone\nAcme,555-7788\nBolt,555-1200\n"}
    assert sentence(ask_table(f"phone number {word} Acme", files=firms)) == "The Phone is 555-7788."
