"""Questions that are computed over a table."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragctl import AskRequest, Ragctl, drain
from ragctl.answer import tables
from tests.documents import xlsx

ASSETS = """Tag,Type,Site,Owner,Purchased,Cost,Status
A1,Laptop,Leeds,Ada Byrne,2024-01-15,$900,In use
A2,Laptop,York,Tom Reid,2025-03-02,"$1,100",In use
A3,Laptop,Leeds,,2025-06-20,"$1,300",Retired
A4,Tablet,Leeds,Ada Byrne,2025-03-28,$300,In use
A5,Tablet,Hull,Ines Costa,2026-02-11,$350,In repair
A6,Printer,York,,2023-11-05,$450,In use
Total,,,,,"$4,400",
"""
DISCOUNTS = "Quantity,Discount\n1-9,0%\n10-24,5%\n25-99,10%\n100+,15%\n"
ROOMS = [["Room", "Floor", "Seats"], ["Elm", "1", "30"], ["Ash", "1", "4"], ["Oak", "2", "12"]]


def markdown(rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "| --- " * len(rows[0]) + "|", *lines[1:]])


def html(rows):
    head, *body = rows
    cells = ["".join(f"<th>{c}</th>" for c in head), *("".join(f"<td>{c}</td>" for c in row) for row in body)]
    return f"<html><body><table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table></body></html>"


def workbook(rows):
    return xlsx({"Rooms": [[int(cell) if cell.isdecimal() else cell for cell in row] for row in rows]})


@pytest.fixture
def ask_table(ask_of, script):
    """The scripted reranker goes by shared words, and "how many" and "total" are in no row."""
    script.score = lambda query, passages: [5.0] * len(passages)
    return ask_of


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How many laptops do we have?", "3: rows of assets.csv where Type is Laptop."),
        ("How many laptops are at Leeds?", "2: rows of assets.csv where Type is Laptop and Site is Leeds."),
        ("What is the total cost of the assets?", "$4,400: the total Cost of the 6 rows of assets.csv."),
        (
            "How many printers are at Hull?",
            "0: there are no rows of assets.csv where Type is Printer and Site is Hull.",
        ),
    ],
)
def test_an_answer_says_what_was_done(question, answer, ask_table):
    assert ask_table({"assets.csv": ASSETS}, question).answer == answer


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("How many assets are there?", "6:"),
        ("What is the average cost of a laptop?", "$1,100:"),
        ("What is the median cost of the assets?", "$675:"),
        ("Which asset is the cheapest?", "A4"),
        ("What is the most expensive laptop?", "A3"),
        ("Which is the oldest asset?", "A6"),
        ("Which site has the most assets?", "Leeds (3)"),
        ("How many assets cost over $1,000?", "2:"),
        ("How many assets cost between $300 and $450?", "3:"),
        ("How many assets were purchased in March 2025?", "2:"),
        ("How many assets were purchased before 2025?", "2:"),
        ("How many assets are at Leeds or York?", "5:"),
        ("How many laptops are not retired?", "2:"),
        ("How many assets have no owner?", "2:"),
        ("How many different sites have assets?", "3:"),
        ("What percentage of assets are laptops?", "50%"),
        ("Total cost per site", "Leeds: $2,500; York: $1,550; Hull: $350"),
        ("Who is the owner of A5?", "Ines Costa"),
    ],
)
def test_the_figure_is_computed(question, opening, ask_table):
    assert ask_table({"assets.csv": ASSETS}, question).answer.startswith(opening)


@pytest.mark.parametrize(
    ("question", "tags"),
    [("Which laptops are at Leeds?", ["A1", "A3"]), ("Top 3 most expensive assets", ["A3", "A2", "A1"])],
)
def test_a_list_names_every_row_and_cites_it(question, tags, ask_table):
    result = ask_table({"assets.csv": ASSETS}, question)
    assert [
        word.strip(",:") for word in result.answer.split() if word[0] == "A" and word[1].isdigit()
    ] == tags
    assert [citation.lines[0] for citation in result.citations] == [int(tag[1]) + 1 for tag in tags]


@pytest.mark.parametrize(
    ("units", "discount"), [(9, "0%"), (10, "5%"), (12, "5%"), (25, "10%"), (500, "15%")]
)
def test_a_number_falls_in_its_band(units, discount, ask_table):
    answer = ask_table({"discounts.csv": DISCOUNTS}, f"What is the discount for {units} units?").answer
    assert answer.startswith(discount)


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("How many laptops are at Bristol?", "Bristol"),
        ("How many laptops were stolen?", "stolen"),
        ("How many refurbished laptops do we have?", "refurbished"),
        ("What is the total cost of the laptops with 16 GB?", "16"),
        ("How many laptops cost over €500?", "500"),
    ],
)
def test_a_condition_that_cannot_be_placed_is_named_and_never_dropped(question, condition, ask_table):
    result = ask_table({"assets.csv": ASSETS}, question)
    assert result.abstained
    assert result.reason.startswith(f'"{condition}')


@pytest.mark.parametrize(
    ("name", "write"),
    [("rooms.md", markdown), ("rooms.html", html), ("rooms.xlsx", workbook)],
)
def test_every_format_gives_the_same_figure(name, write, ask_table):
    assert ask_table({name: write(ROOMS)}, "How many seats are there on floor 1?").answer.startswith("34:")


@pytest.mark.parametrize(
    ("name", "sheet", "question", "opening"),
    [
        (
            "staff.csv",
            "Name,Start date,Weekly hours\nAda Byrne,2020-01-06,40\nTom Reid,2011-05-02,20\n",
            "Who on the staff has been here the longest?",
            "Tom Reid",
        ),
        (
            "supplier invoices.csv",
            "Invoice,Vendor,Amount\nI1,Acme,60\nI2,Acme,60\nI3,Bolt,100\n",
            "Which supplier did we spend the most with?",
            "Acme (120)",
        ),
        (
            "stock.csv",
            "Item,Packs on hand,Cost per pack\nTape,3,$2\nGlue,10,$5\n",
            "What is the total value of the stock?",
            "$56:",
        ),
        (
            "berths.csv",
            "Boat name,Owner,Fee\nTern,Hale,10\nAuk,Hale,20\nSkua,Moss,90\n",
            "Who owns the most boats?",
            "Hale (2)",
        ),
        (
            "plan.csv",
            "Team,Budget,Actual,Variance\nYard,100,120,-20\nShop,50,40,10\n",
            "Which teams are over budget?",
            "Yard:",
        ),
        (
            "tickets.csv",
            "Ticket,Opened,Closed,State\nT1,2026-02-20,2026-03-02,Closed\nT2,2026-03-04,2026-04-01,Closed\n"
            "T3,2026-03-05,,Open\n",
            "How many tickets were closed in March?",
            "1:",
        ),
        (
            "leave.csv",
            "Years of service,Days of holiday\n0-2,25\n3-5,27\n6+,29\n",
            "How much holiday do I get after 4 years of service?",
            "27:",
        ),
    ],
)
def test_the_column_that_is_meant_is_chosen_over_one_like_it(name, sheet, question, opening, ask_table):
    assert ask_table({name: sheet}, question).answer.startswith(opening)


@pytest.mark.parametrize(
    ("question", "word"), [("How much is a ferry ticket?", "ferry"), ("How heavy is a bus ticket?", "heavy")]
)
def test_a_row_is_not_quoted_for_what_it_lacks(question, word, ask_table):
    result = ask_table({"fares.csv": "Fare,Price,Zones\nBus ticket,$2,1\nDay pass,$9,3\n"}, question)
    assert result.reason == (
        f'"{word}" cannot be placed in fares.csv: no value matches, nor any column (Fare, Price, Zones).'
    )


@pytest.mark.parametrize(
    ("question", "word"),
    [("What is the total cost of A4 without the first?", "without"), ("How many tags are 3 before A5?", "3")],
)
def test_a_row_is_not_quoted_in_place_of_a_sum_that_cannot_be_done(question, word, ask_table):
    result = ask_table({"assets.csv": ASSETS}, question)
    assert result.reason.startswith(f'"{word}" cannot be placed in assets.csv')


def test_subtotals_are_left_out_and_a_thing_called_total_is_not(ask_table):
    sheet = (
        "Item,Kind,Cost\nRope,Gear,10\nTotal station,Gear,500\nSubtotal,,510\nTea,Food,5\nGrand total,,515\n"
    )
    assert ask_table({"spend.csv": sheet}, "What is the total cost?").answer.startswith("515:")


def test_mixed_units_are_not_added(ask_table):
    result = ask_table(
        {"parts.csv": "Part,Weight\nBolt,20 g\nAxle,3 kg\n"}, "What is the total weight of the parts?"
    )
    assert (result.abstained, result.reason) == (
        True,
        "Weight in parts.csv mixes g and kg, and units are not converted.",
    )


def test_a_column_for_each_month_can_be_ranked(ask_table):
    sheet = "Region,Jan,Feb,Mar\nNorth,10,40,20\nSouth,15,5,30\n"
    assert ask_table(
        {"sales.csv": sheet}, "Which month had the highest sales in the North?"
    ).answer.startswith("Feb")


def test_sql_in_cells_and_column_names_stays_text(ask_table):
    sheet = "Name,\"Team\"\"; DROP TABLE sheet; --\",Score\nAda,x' OR '1'='1,3\nTom,red,4\nIvy,red,5\n"
    assert ask_table({"scores.csv": sheet}, "What is the total score for red?").answer.startswith("9:")


def test_a_redacted_column_is_not_computed_over(ask_table, home):
    ask_table({"assets.csv": ASSETS}, "laptops")
    (home / "config.toml").write_text("redact = ['\\$1,\\d00']\n")
    with Ragctl() as guarded:
        result = guarded.ask("What is the total cost of the laptops?")
    assert (result.abstained, result.reason.endswith("Cost is redacted.")) == (True, True)


def test_a_reason_names_no_column_that_is_redacted(ask_table, home):
    ask_table({"assets.csv": ASSETS}, "laptops")
    (home / "config.toml").write_text("redact = ['Owner']\n")
    with Ragctl() as guarded:
        reason = guarded.ask("How many laptops were stolen?").reason
    assert ("Site" in reason, "Owner" in reason) == (True, False)


def test_a_table_past_the_limit_is_refused_with_the_limit(ask_table, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 5)
    result = ask_table({"assets.csv": ASSETS}, "How many laptops do we have?")
    assert result.reason == "assets.csv has 7 rows, and 5 is the most to compute over."


def test_a_count_and_a_sum_agree_with_python(ask_table, rag):
    rows = [(f"P{n}", ("Red", "Blue", "Green")[n * n % 3], n * 37 % 101) for n in range(40)]
    ask_table({"parts.csv": "Part,Colour,Cost\n" + "".join(f"{p},{c},{v}\n" for p, c, v in rows)}, "parts")

    @settings(max_examples=15)
    @given(st.sampled_from(["Red", "Blue"]), st.integers(2, 60))
    def check(colour, floor):
        costs = [cost for _, own, cost in rows if own == colour and cost > floor]
        count = rag.ask(f"How many {colour} parts cost more than {floor}?").answer
        total = rag.ask(f"What is the total cost of the {colour} parts that cost over {floor}?").answer
        assert (count.partition(":")[0], total.partition(":")[0]) == (str(len(costs)), f"{sum(costs):,}")

    check()


def test_no_wording_is_an_error(ask_table, rag):
    ask_table({"assets.csv": ASSETS}, "laptops")
    words = (
        "how many which what who the most least top 3 2025 March over under between and or not no than of per "
        "cost site owner Leeds York A1 total average first last same as after before difference more cheaper $"
    )

    @settings(max_examples=150)
    @given(st.lists(st.sampled_from(words.split()), min_size=1, max_size=9))
    def check(chosen):
        result = drain(rag.stream(AskRequest(" ".join([*chosen, "laptops"]), extractive=True)))
        assert result.citations if result.answer else result.reason

    check()
