import pytest

ASSETS = """Tag,Type,Site,Owner,Purchased,Cost,Status
A1,Laptop,Leeds,Ada Byrne,2024-01-15,$900,In use
A2,Laptop,York,Tom Reid,2025-03-02,"$1,100",In use
A3,Laptop,Leeds,,2025-06-20,"$1,300",Retired
A4,Tablet,Leeds,Ada Byrne,2025-03-28,$300,
A5,Tablet,Hull,Ines Costa,2026-02-11,$350,In repair
A6,Printer,York,,2023-11-05,$450,In use
Total,,,,,"$4,400",
"""


@pytest.fixture
def ask_table(ask_of, script):
    """With `sql`, the generator writes that, as far as its grammar lets it."""
    script.score = lambda query, passages: [5.0] * len(passages)  # "how many" and "total" are in no row

    def ask_table(question, sql="", files=None):
        script.queries = sql
        return ask_of(files or {"assets.csv": ASSETS}, question, effort="read" if sql else "quick")

    return ask_table


def sentence(result):
    assert result.answer, result.reason
    return result.statements[0].text
