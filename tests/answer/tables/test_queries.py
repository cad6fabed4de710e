"""The generator's queries: what its grammar allows, what is checked, and how the result reads."""

import random

import pytest

from ragctl.answer.tables import writing
from ragctl.runtime.generation.grammar import Constraint
from tests.answer.tables.conftest import sentence

SHOP = {
    "categories.csv": "categoryID,categoryName\n1,Beverages\n2,Condiments\n3,Seafood\n",
    "products.csv": "productID,productName,categoryID,price\n"
    "1,Tea,1,4\n2,Mustard,2,3\n3,Cider,1,7\n4,Soap,9,1\n5,Cola,1,2\n",
    "sales.csv": "saleNo,productID,quantity\n1,1,10\n2,1,5\n3,2,20\n4,3,1\n",
}


@pytest.mark.parametrize(
    ("question", "sql", "said"),
    [
        (
            "Which asset is the cheapest?",
            "SELECT tag FROM assets ORDER BY cost ASC LIMIT 1",
            "A4 has the lowest Cost: $300.",
        ),
        (
            "Which asset cost least?",
            "SELECT tag, MIN(cost) FROM assets GROUP BY tag",
            "A4 has the lowest Cost: $300.",
        ),
        (
            "The lowest cost of a tablet at each site",
            "SELECT site, MIN(cost) FROM assets WHERE type = 'Tablet' GROUP BY site",
            "For each Site:\nSite   lowest Cost\nHull   $350\nLeeds  $300",
        ),
        (
            "Which is the dearest tablet?",
            "SELECT tag FROM assets WHERE type = 'Tablet' AND cost = (SELECT MAX(cost) FROM assets)",
            "A5 has the highest Cost: $350.",
        ),
        (
            "Which site has the most tablets?",
            "SELECT site FROM assets WHERE type = 'Tablet' GROUP BY site ORDER BY COUNT(*) DESC LIMIT 1",
            "Leeds and Hull have the highest count: 1.",
        ),
        (
            "Which assets cost over $1,000?",
            "SELECT tag FROM assets WHERE cost > 1000",
            "There are 2: A2 and A3.",
        ),
        (
            "How many assets were purchased in March 2025?",
            "SELECT COUNT(*) FROM assets WHERE purchased = '2025-03'",
            "The count is 2.",
        ),
        (
            "How many assets were purchased up to 2025?",
            "SELECT COUNT(*) FROM assets WHERE purchased <= '2025'",
            "The count is 5.",
        ),
        (
            "How many assets were purchased in June?",
            "SELECT COUNT(*) FROM assets WHERE MONTH(purchased) = 6",
            "The count is 1.",
        ),
        (
            "How many assets are not retired?",
            "SELECT COUNT(*) FROM assets WHERE status != 'Retired'",
            "The count is 5.",
        ),
        (
            "How many assets have no owner?",
            "SELECT COUNT(*) FROM assets WHERE owner IS NULL",
            "The count is 2.",
        ),
        (
            "What percentage of assets are tablets?",
            "SELECT SUM(CASE WHEN type = 'Tablet' THEN 1 ELSE 0 END) * 100.0 / COUNT(*) FROM assets",
            "The share is 33.33%.",
        ),
        (
            "How much more did the assets at Leeds cost than at York?",
            "SELECT (SELECT SUM(cost) FROM assets WHERE site = 'Leeds')"
            " - (SELECT SUM(cost) FROM assets WHERE site = 'York')",
            "The difference is $950.",
        ),
        (
            "How many days between the first asset purchased and the last?",
            "SELECT MAX(purchased) - MIN(purchased) FROM assets",
            "The difference is 829.",
        ),
        (
            "Which asset is listed after the one of Ines Costa?",
            "SELECT tag FROM assets WHERE row_no = (SELECT row_no FROM assets WHERE owner = 'Ines Costa') + 1",
            "The Tag is A6.",
        ),
        (
            "Cost of the assets per site",
            "SELECT site, SUM(cost) FROM assets GROUP BY site",
            "For each Site:\nSite   total Cost\nHull   $350\nLeeds  $2,500\nYork   $1,550",
        ),
        (
            "What did all the assets cost?",
            "SELECT SUM(cost) FROM assets WHERE status = 'In use'",
            "The total Cost is $4,400.",
        ),
    ],
)
def test_a_query_is_run_and_put_into_words(question, sql, said, ask_table):
    result = ask_table(question, sql)
    assert (sentence(result), result.route) == (said, "table")


@pytest.mark.parametrize(
    ("question", "sql", "code", "reason"),
    [
        (
            "How many laptops were stolen?",
            "SELECT COUNT(*) FROM assets WHERE type = 'Laptop' AND status = 'Stolen'",
            "not_found",
            'No row of assets.csv has "Stolen" as its Status.',
        ),
        (
            "How many assets are at Bristol?",
            "SELECT COUNT(*) FROM assets",
            "not_found",
            'No cell or column stands for "Bristol".',
        ),
        (
            "How many assets were purchased in 2019?",
            "SELECT COUNT(*) FROM assets WHERE purchased = '2019'",
            "not_found",
            "In assets.csv there is no row where Purchased is 2019.",
        ),
        (
            "How many assets were purchased in June?",
            "SELECT COUNT(*) FROM assets",
            "unsure",
            'The query leaves out "June".',
        ),
        (
            "How many assets are not laptops?",
            "SELECT COUNT(*) FROM assets WHERE type = 'Laptop'",
            "unsure",
            "The query leaves out the question's negation.",
        ),
        (
            "How many assets has each site?",
            "SELECT owner, COUNT(*) FROM assets GROUP BY site",
            "unsure",
            "The query groups rows that differ in their Owner.",
        ),
        (
            "How many assets cost over €500?",
            "SELECT COUNT(*) FROM assets WHERE cost > 500",
            "ambiguous",
            "Cost is in $, and units are not converted.",
        ),
        (
            "Total cost of the assets dearer than the laptop",
            "SELECT SUM(cost) FROM assets WHERE cost > (SELECT cost FROM assets WHERE type = 'Laptop')",
            "unsure",
            "A step of the query does not come to one value.",
        ),
    ],
)
def test_a_query_that_is_not_the_question_is_declined_with_the_cause(question, sql, code, reason, ask_table):
    result = ask_table(question, sql)
    assert (result.answer, result.reason_code, result.reason) == (None, code, reason)


def test_a_cell_that_the_query_leaves_out_is_put_in(ask_table, script):
    step = script.next_token

    def forgetful(instructions, tokens):
        has_been_told = (
            script.chat.decode(tokens)
            .rpartition("\nassistant\n")[2]
            .startswith("SELECT COUNT(*) FROM assets W")
        )
        script.queries = "SELECT COUNT(*) FROM assets" + " WHERE site = 'York'" * has_been_told
        return step(instructions, tokens)

    script.next_token = forgetful
    assert sentence(ask_table("How many assets has York got?", "SELECT")) == "The count is 2."


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT SUM(ticket) FROM tickets",
        "SELECT name FROM sqlite_master",
        "DROP TABLE tickets",
        "SELECT load_extension('x')",
    ],
)
def test_the_grammar_lets_no_such_query_be_written(sql, ask_table):
    result = ask_table(
        "How many tickets are there now?", sql, {"tickets.csv": "Ticket,Status\n4411,open\n4415,shut\n"}
    )
    assert not any(
        word in (result.table.sql if result.table else "") for word in ("SUM", "sqlite", "DROP", "load")
    )
    assert "8,826" not in (result.answer or "")


def test_a_plural_is_every_size(ask_table):
    files = {
        "stock.csv": "Item,On hand\nHi-vis jacket S,113\nHi-vis jacket M,0\nHi-vis jacket L,20\nLadder,4\n"
    }
    sql = "SELECT SUM(on_hand) FROM stock WHERE item LIKE '%hi vis jacket%'"
    assert (
        sentence(ask_table("How many hi-vis jackets are on hand?", sql, files)) == "The total On hand is 133."
    )


@pytest.mark.parametrize(
    ("question", "sql", "rows"),
    [
        (
            "How many products are in the Beverages category?",
            "SELECT COUNT(*) FROM categories WHERE category_name = 'Beverages'",
            [[3]],
        ),
        (
            "Which category sold the most by value?",
            "SELECT category_name FROM sales GROUP BY category_name ORDER BY SUM(quantity * price) DESC LIMIT 1",
            [["Beverages", 67]],
        ),
        (
            "Which categories have no products?",
            "SELECT category_name FROM categories WHERE category_id NOT IN (SELECT category_id FROM products)",
            [["Seafood"]],
        ),
        (
            "What percentage of product sales had a quantity over 4?",
            "SELECT SUM(CASE WHEN quantity > 4 THEN 1 ELSE 0 END) * 100.0 / COUNT(*) FROM sales",
            [[75]],
        ),
        (
            "Which products have a price over 5?",
            "SELECT product_id FROM products WHERE price > 5",
            [[3, "Cider"]],
        ),
    ],
)
def test_tables_that_share_a_key_are_joined(question, sql, rows, ask_table):
    result = ask_table(question, sql, SHOP)
    assert result.table, result.reason
    assert result.table.rows == rows


def test_a_row_with_no_match_is_said_to_be_left_out(ask_table):
    result = ask_table(
        "How many products has each category?",
        "SELECT category_name, COUNT(*) FROM products GROUP BY category_name",
        SHOP,
    )
    assert [(each.row, each.why) for each in result.table.left_out] == [
        (5, "categoryID is not in categories.csv")
    ]


def test_a_join_never_adds_a_row_twice(ask_table):
    result = ask_table(
        "Total price of the products with a quantity over 2",
        "SELECT SUM(price) FROM products WHERE quantity > 2",
        SHOP,
    )
    assert "more than once" in result.reason


def test_a_column_for_each_month_can_be_ranked(ask_table):
    files = {"sales.csv": "Region,Jan,Feb,Mar,Total\nNorth,10,40,20,70\nSouth,15,5,30,50\n"}
    sql = "SELECT month FROM sales WHERE region = 'North' ORDER BY amount DESC LIMIT 1"
    assert (
        sentence(ask_table("Which month was best in the North?", sql, files))
        == "Feb has the highest Amount: 40."
    )


def test_a_look_up_that_fails_is_left_to_reading(ask_table, script):
    script.says = "The discount is 5%."
    files = {"discounts.csv": "Quantity,Discount\n1-9,0%\n10-24,5%\n25-99,10%\n"}
    result = ask_table(
        "What is the discount for a dozen?", "SELECT discount FROM discounts WHERE quantity = 'dozen'", files
    )
    assert (result.route, result.answer) == ("read", "The discount is 5%.")


@pytest.mark.parametrize("files", [None, SHOP], ids=["one table", "joined"])
def test_whatever_the_grammar_allows_is_answered_or_declined(files, ask_table, rag, monkeypatch):
    chance = random.Random(1)

    def at_random(reply, grammar):
        constraint, ids = Constraint(reply.chat.vocabulary, grammar), []
        while not reply.chat.decode(ids).endswith(";"):
            ids.append(int(chance.choice(constraint.allowed().nonzero()[0])))
            constraint.accept(ids[-1])
        return reply.chat.decode(ids), []

    ask_table("laptops and products", "SELECT", files)
    monkeypatch.setattr(writing, "_statement", at_random)
    monkeypatch.setattr(writing, "_signs", lambda *_: {})
    endings = [
        "",
        "at Leeds",
        "over 3",
        "in March 2025",
        "in percent",
        "top 2",
        "not Cider",
        "last month",
        "at 7:30",
    ]
    routes = set()
    for ending in endings * 8:
        result = rag.ask(f"most assets or products {ending}", effort="read")
        assert result.citations if result.answer else result.reason
        routes.add((result.route, result.abstained))
    assert {("table", True), ("table", False)} <= routes


def test_a_difference_is_no_answer_to_a_choice(ask_table):
    sql = "SELECT (SELECT cost FROM assets WHERE tag = 'A1') - (SELECT cost FROM assets WHERE tag = 'A2')"
    assert ask_table("Which is cheaper, A1 or A2?", sql).route == "read"


WINNERS = {"winners.csv": "Year,Winner\n2025,Petrel\n2024,Gannet\n2023,Fulmar\n2022,Skua\n"}


@pytest.mark.parametrize(
    ("question", "winner"),
    [
        ("Who won after Fulmar?", "Gannet"),
        ("Who won just before Fulmar?", "Skua"),
        ("Who is listed after Fulmar?", "Skua"),
    ],
)
def test_the_row_beside_a_named_one_goes_by_time_or_by_the_page(question, winner, ask_table):
    result = ask_table(question, "SELECT winner FROM winners WHERE winner = 'Fulmar'", WINNERS)
    assert result.table.rows == [[winner]]


def test_a_query_that_only_repeats_the_question_is_no_answer(ask_table):
    assert (
        ask_table("Who beat Fulmar?", "SELECT winner FROM winners WHERE winner = 'Fulmar'", WINNERS).table
        is None
    )


def test_nor_is_a_cell_that_the_question_all_but_spells_out(ask_table):
    files = {"tools.csv": "Old,New\nmii-tool(8),ethtool(8)\narp(8),ip(8)\n"}
    sql = "SELECT old FROM tools WHERE old = 'mii-tool(8)'"
    assert ask_table("What should I use instead of mii-tool?", sql, files).table is None


def test_a_key_is_not_given_for_a_name(ask_table):
    files = {"visits.csv": "Town,employeeID\nLeeds,5\nYork,7\nHull,5\n"}
    sql = "SELECT employee_id FROM visits WHERE town = 'York'"
    declined = ask_table("What is the name of the employee who visits York?", sql, files)
    assert declined.reason == "The table has the employeeID, and no name to go with it."
    assert sentence(ask_table("Name the employee who visits York", sql, files)) == "The employeeID is 7."
