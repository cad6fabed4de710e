import pytest

FIELDS = ["vendor=Who issued it?", "due:date=When is payment due?", "total:number=What is the total?"]
FLAGS = [word for field in FIELDS for word in ("--field", field)]


def invoice(vendor, total, due="9 July 2031"):
    return f"# Invoice from {vendor}\n\nThe total is {total}." + f" It is due on {due}." * bool(due)


@pytest.fixture
def invoices(put, script):
    script.fills = {"vendor": r"from (.*)", "due": r"due on (.*)\.", "total": r"total is (\S+)\."}
    return [put("a.md", invoice("Acme Ltd", "$2,380")), put("b.md", invoice("=Börse", "-$4.50", due=""))]


def values(rows):
    return [[cell["value"] for cell in row["fields"].values()] for row in rows]
