"""Every row is used, or said to be left out; and what must not be added is kept apart."""

import csv
import io
import json
import random
from decimal import Decimal

import pytest
import xlsxwriter

from tests.answer.tables.conftest import sentence
from tests.documents import xlsx

TOTAL = "What is the total amount?"


def test_scripts_get_the_result_the_query_and_every_row(ask_table, docs, cli, rag):
    rows = "".join(f"n{n},{'North' if n % 2 else 'South'},{'#REF!' if n == 3 else 40}\n" for n in range(40))
    question = "What is the total amount for North?"
    result = ask_table(question, files={"sales.csv": f"Name,Region,Amount\n{rows}"})
    table, path = (
        json.loads(cli("ask", "--json", "--effort", "quick", question).out)["table"],
        str(docs / "sales.csv"),
    )
    assert (table["columns"], table["rows"]) == (["total Amount"], [[760]])
    assert table["sql"] == "SELECT SUM(sales.amount) FROM sales WHERE sales.region IN ('North')"
    (used,) = table["used"]
    assert (used["path"], used["rows"]) == (path, [n + 2 for n in range(1, 40, 2) if n != 3])
    assert table["left_out"] == [{"path": path, "sheet": None, "row": 5, "why": 'Amount is "#REF!"'}]
    assert [(citation.rows, citation.highlights) for citation in result.citations] == [
        ((n, n), ()) for n in (3, 7, 9)
    ]
    assert "sales.csv: 3, 7, 9, 11," in cli("ask", "--effort", "quick", question).out
    whole = rag.rows(used["id"])
    assert (whole.columns, whole.numbers[3], whole.rows[3]) == (
        ["Name", "Region", "Amount"],
        5,
        ["n3", "North", "#REF!"],
    )


def test_a_cell_that_cannot_be_read_matters_only_where_it_could_change_the_result(ask_table):
    files = {"spend.csv": "Item;Site;Amount\nRent;York;1,250\nPower;Hull;300\nPost;Hull;20\n"}
    result = ask_table(TOTAL, files=files)
    assert (
        result.reason == 'Amount in row 2 of spend.csv is "1,250", which cannot be read as just one number.'
    )
    assert (
        sentence(ask_table("What is the total amount for Hull?", files=files)) == "The total Amount is 320."
    )


def test_a_row_whose_date_is_unknown_is_not_filtered_out_in_silence(ask_table):
    sql, question = "SELECT SUM(amount) FROM paid WHERE MONTH(day) = 3", "What was paid in March?"
    sheet = "Day,Amount\n2026-03-01,5\n{},7\n2026-04-02,9\n2026-03-09,11\n"
    assert '"03/04"' in ask_table(question, sql, {"paid.csv": sheet.format("03/04")}).reason
    assert ask_table(question, sql, {"paid.csv": sheet.format("later")}).answer.endswith(
        'row 3, Day is "later".'
    )


@pytest.mark.parametrize(
    "sheet",
    [
        "Claim,Amount,Currency\nHotel,1200,USD\nTrain,30000,JPY\nTea,5,USD\n",
        "Claim,Amount\nHotel,1200 USD\nTrain,30000 JPY\nTea,5 USD\n",
    ],
)
def test_currencies_are_neither_added_nor_ranked_together(sheet, ask_table):
    assert ask_table(TOTAL, files={"claims.csv": sheet}).table.rows == [["JPY", 30000], ["USD", 1205]]
    assert "mixes USD and JPY" in ask_table("What is the highest amount?", files={"claims.csv": sheet}).reason


@pytest.mark.parametrize(
    ("names", "question", "rows"),
    [
        (("Budget", "Actual"), TOTAL, [["Actual", 11], ["Budget", 30]]),
        (("Ours", "Theirs"), TOTAL, [["Ours", 30], ["Theirs", 11]]),
        (("Budget", "Actual"), "What is the total amount in Budget?", [[30]]),
        (("May", "June"), TOTAL, [[41]]),
    ],
)
def test_sheets_are_one_table_and_add_up_unless_they_may_be_versions(names, question, rows, ask_table):
    sheets = {
        name: [["Item", "Amount"], ["Rent", a], ["Post", b]]
        for name, (a, b) in zip(names, [(10, 20), (5, 6)], strict=True)
    }
    assert ask_table(question, files={"year.xlsx": xlsx(sheets)}).table.rows == rows


def test_a_hidden_sheet_is_left_out_and_said_to_be(ask_table):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        for name, amount in (("Now", 7), ("Before", 100)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["Item", "Rent", "Post"])
            sheet.write_column(0, 1, ["Amount", amount, 1])
        sheet.hide()
    result = ask_table(TOTAL, files={"rates.xlsx": out.getvalue()})
    assert result.table.rows == [[8]]
    assert result.answer.endswith("Left out: row 2 of Before and row 3 of Before, hidden.")
    quoted = ask_table("rent", files={"rates.xlsx": out.getvalue()})
    assert [citation.sheet for citation in quoted.evidence] == ["Now"]


def test_a_merged_amount_counts_once_and_is_not_shared_out(ask_table):
    page = "<table><tr><th>Day<th>Place<th>Amount<tr><td>Mon<td>Inn<td rowspan=2>300"
    page += "<tr><td>Tue<td>Inn<tr><td>Wed<td>Bus<td>20</table>"
    assert sentence(ask_table(TOTAL, files={"trip.html": page})) == "The total Amount is 320."
    assert "is merged" in ask_table("What is the total amount for Tue?", files={"trip.html": page}).reason


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        (["7:30", "8:00", "6:15"], "21:45"),
        (["100.00 DR", "40.00 CR", "5.50 CR"], "54.50 DR"),
        (["0.1", "0.2", "4"], "4.3"),
    ],
)
def test_a_total_is_written_as_its_cells_are(cells, total, ask_table):
    sheet = "Entry,Amount\n" + "".join(f"e{at},{cell}\n" for at, cell in enumerate(cells))
    assert sentence(ask_table(TOTAL, files={"book.csv": sheet})) == f"The total Amount is {total}."


def written(amount, dress):
    text = f"{abs(amount):,.{dress['places']}f}".translate(
        str.maketrans({",": dress["group"], ".": dress["point"]})
    )
    return (dress["minus"] if amount < 0 else "{}").format(dress["unit"].format(text))


def dressed(chance):
    """A file's name and content, and the sum of its data."""
    point = chance.choice(".,")
    dress = {
        "point": point,
        "group": chance.choice(["", " ", "'", ",."[point == ","]]),
        "places": chance.choice([0, 2]),
        "minus": chance.choice(["-{}", "({})", "{}-", "–{}"]),
        "unit": chance.choice(["{}", "${}", "{} €", "CHF {}"]),
    }
    rows, amounts, has_subtotals = [], [], chance.random() < 0.5
    for site in ("Leeds", "York", "Hull")[: chance.randint(1, 3)]:
        own = [
            Decimal(chance.randint(-9_000, 400_000) or 1)
            .scaleb(-2)
            .quantize(Decimal(1).scaleb(-dress["places"]))
            for _ in range(chance.randint(2, 5))
        ]
        items = chance.sample(["Rent", "Total Fitness", "Post", "Max Tools", "Net curtains", "Tea"], len(own))
        rows += [
            [site * (not at or has_subtotals), item, amount]
            for at, (item, amount) in enumerate(zip(items, own, strict=True))
        ]
        rows += [["", chance.choice(["Subtotal", "Zwischensumme", ""]), sum(own)]] * has_subtotals + [[]] * (
            chance.random() < 0.3
        )
        amounts += own
    rows += [[chance.choice(["Total", "Amount due", "À payer"]), "", sum(amounts)]] * (chance.random() < 0.6)
    out = io.BytesIO() if chance.random() < 0.4 else io.StringIO()
    if isinstance(out, io.StringIO):
        lines = [
            ["Site", "Item", "Amount"],
            *([*row[:2], *(written(amount, dress) for amount in row[2:])] for row in rows),
        ]
        csv.writer(out, delimiter=chance.choice(";\t" if point == "," else ",;\t")).writerows(lines)
        return "spend.csv", out.getvalue(), sum(amounts)
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        shown = book.add_format(
            {"num_format": chance.choice(["0", "#,##0.00", "$#,##0;[Red]($#,##0)", '#,##0.0 "€"'])}
        )
        sheet.merge_range(0, 0, 0, 2, "Spending")
        for at, row in enumerate([["Site", "Item", "Amount"], *rows], 1):
            sheet.write_row(at, 0, row, shown)
        if not has_subtotals and chance.random() < 0.5 and any(rows[-1][1:2]):
            sheet.write(at + 1, 1, "Tea again")  # the last amount is for two rows
            sheet.merge_range(at, 2, at + 1, 2, rows[-1][2], shown)
    return "spend.xlsx", out.getvalue(), sum(amounts)


def test_a_table_in_any_dress_gives_pythons_sum_or_names_the_cause(put, docs, rag, script):
    script.score = lambda query, passages: [5.0] * len(passages)
    sums = {}
    for seed in range(120):
        name, content, sums[seed] = dressed(random.Random(seed))
        put(f"{seed}/{name}", content)
    rag.index(docs, keyword_only=True)
    results = {seed: rag.ask(TOTAL, effort="quick", path=str(docs / str(seed))) for seed in sums}
    declined = {seed: result.reason for seed, result in results.items() if result.abstained}
    assert {seed: result.table.rows for seed, result in results.items() if seed not in declined} == {
        seed: [[float(total)]] for seed, total in sums.items() if seed not in declined
    }
    assert all("row " in reason for reason in declined.values()), declined
    assert len(declined) < len(sums) / 8


def test_an_amount_comes_with_its_currency_and_is_not_taken_from_another(ask_table):
    files = {"claims.csv": "Claim,Amount,Currency\nHotel,1200,USD\nTrain,30000,JPY\nTea,5,USD\n"}
    assert ask_table("What is the amount for the train?", files=files).table.rows == [[30000, "JPY"]]
    sql = "SELECT (SELECT amount FROM claims WHERE claim = 'Hotel') - (SELECT amount FROM claims WHERE claim = '{}')"
    assert ask_table("How much more was the hotel than the tea?", sql.format("Tea"), files).table.rows == [
        [1195]
    ]
    assert (
        "mixes" in ask_table("How much more was the hotel than the train?", sql.format("Train"), files).reason
    )
