"""A value is found in its document however either spells it, and is typed as that document writes."""

import pytest

from ragctl import FieldType
from ragctl.answer.documents.fields.values import Conventions, echo_in, places_of

GERMAN = "Bitte überweisen Sie den Betrag ohne Abzug auf unser Konto. Wir danken Ihnen für den Auftrag. " * 2


def found(said, type_, text):
    places = places_of(said, FieldType(type_), text)
    return [Conventions(text).typed(text[start:end], FieldType(type_)) for start, end in places]


@pytest.mark.parametrize(
    "written",
    [
        *(
            "5 March 2014",
            "March 5th, 2014",
            "this 5th day of March, 2014",
            "5ᵗʰ of March 2014",
            "MARCH 5,\n2014",
        ),
        *(
            "2014-03-05",
            "05.03.2014",
            "5. 3. 2014",
            "05-Mar-14",
            "5. März 2014",
            "5 de marzo de 2014",
            "2014年3月5日",
        ),
        *(
            "03/05/2014 and 03/25/2014",
            "05/03/2014 and 25/03/2014",
            "05/03/2014, £4",
            "03/05/2014, Ada, OH 45810",
        ),
    ],
)
def test_a_date_in_each_spelling(written):
    assert found("2014-03-05", "date", f"Ref 12 of 2013. Dated {written}.") == ["2014-03-05"]


def test_two_dates_that_mirror_each_other_are_told_apart():
    text = "Dayton, OH 45402. Dated 03/04/2031, due 04/03/2031."
    assert (found("04/03/2031", "date", text), found("2031-04-03", "date", text)) == (["2031-04-03"], [])


def test_a_date_that_nothing_settles_has_no_value():
    assert found("03/05/2014", "date", "Due 03/05/2014.") == [None]


@pytest.mark.parametrize(
    ("said", "text", "value"),
    [
        ("1234.5", "Total: 1.234,50 €", 1234.5),
        ("$1,265", "It is $1,265.", 1265),
        ("1.200", f"{GERMAN}Summe 1.200 €", 1200),
        ("1,200", "Net 3,50 €, in all 1,200 €", 1.2),
        ("2 160,00", "Total 2\u202f160,00", 2160),
        ("100.00", "Bolts 2 100.00", 100),
        ("1854", "CHF 1'854.00", 1854),
        ("50", "Credit -$50.00", -50),
        ("50.00", "Refund (50.00)", -50),
        ("2", "for (2) years", 2),
        ("30", "within thirty days", 30),
        ("1.5 million", "up to $1.5 million.", 1_500_000),
        ("1,200", "1,200", None),
    ],
)
def test_a_number_in_each_spelling(said, text, value):
    assert found(said, "number", text) == [value]


@pytest.mark.parametrize(
    ("said", "text", "value"),
    [
        ("New York", "THE STATE OF NEW\nYORK.", "NEW YORK"),
        ("2 years", "for two (2) years from now", "two (2) years"),
        ("Acme, Inc.", "by Acme Inc. today", "Acme Inc."),
        ("$40", "costs $40.", "$40"),
    ],
)
def test_a_text_is_the_documents_own(said, text, value):
    assert found(said, "text", text)[0] == value


@pytest.mark.parametrize(
    ("said", "type_", "text"),
    [
        ("2031-04-03", "date", "Dated 4 March 2031, payable in 30 days."),
        ("38", "number", "Total 2,380 or 38.50, ref. A38, on 2031-01-38"),
        ("three years", "text", "two years, or three months"),
        ("INV-20", "text", "INV-204 and INV-20-4"),
        ("...", "text", "a ... b"),
    ],
)
def test_what_the_document_does_not_have_is_not_found(said, type_, text):
    assert found(said, type_, text) == []


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("The laws of the State of Ohio", "State of Ohio"),
        ("Law Society", "Law Society"),
        ("The Hague", "The Hague"),
        ("no law", "no law"),
        ("law", "law"),
    ],
)
def test_a_text_does_not_repeat_the_question(written, value):
    assert written[echo_in(written, "Which state's law governs?") :] == value
