"""--since and --until select by the document's date, inside the search."""

import os

import pytest

from ragctl import InputError, QueryRequest

MESSAGE = (
    "From a@b.example Mon Jan 1 00:00:00 2024\n"
    "From: a@b.example\nSubject: {0}\nDate: {1} 23:30:00 +0000\n\n{2}\n\n"
)


def dates(result):
    return sorted({hit.date for hit in result.hits})


@pytest.mark.parametrize("mode", ["keyword", "vector", "hybrid"])
def test_the_filter_acts_before_the_best_are_chosen(rag, put, docs, mode):
    put("2026-05-31.md", "".join(f"# Pump {n}\n\nPump pump pump {n}.\n\n" for n in range(150)))
    put("2024-03-01.md", "A long note about many things, among which a pump is only one.")
    rag.index(docs)
    assert dates(rag.query("pump", k=1, mode=mode, until="2025")) == ["2024-03-01"]


def test_both_ends_are_inclusive_and_an_undated_file_has_its_own_time(rag, put, docs):
    for day in ("2025-12-31", "2026-01-01", "2026-05-31", "2026-06-01"):
        put(f"{day}.txt", f"The pump on {day}.")
    os.utime(put("undated.txt", "The pump."), (1_600_000_000, 1_600_000_000))
    rag.index(docs, keyword_only=True)

    def within(**period):
        found = dates(rag.query("pump", mode="keyword", **period))
        assert found == sorted(file.date for file in rag.files(**period).files)
        return found

    assert within(since="2026", until="2026-05") == ["2026-01-01", "2026-05-31"]
    assert within(since="2026-05-31", until="2026-05-31") == ["2026-05-31"]
    assert within(since="2026-06", until="2026") == ["2026-06-01"]
    assert within(until="2025") == ["2020-09-13", "2025-12-31"]


def test_each_message_of_a_mailbox_goes_by_its_own_date(rag, put, docs):
    days = ["1 Mar 2024", "31 Dec 2025", "2 Feb 2026"]
    put("all.mbox", "".join(MESSAGE.format(n, day, f"The pump, take {n}.") for n, day in enumerate(days)))
    rag.index(docs, keyword_only=True)
    assert dates(rag.query("pump", mode="keyword", since="2025", until="2025-12-31")) == ["2025-12-31"]
    assert dates(rag.query("pump", mode="keyword", since="2026")) == ["2026-02-02"]


def test_an_answer_keeps_to_the_period(cli, script, put, docs):
    put("policy-2024.md", "The hotel limit is 110 a night.")
    put("policy-2026.md", "The hotel limit is 145 a night.")
    cli("index", docs, "--keyword-only")
    result = cli("ask", "What is the hotel limit?", "--until", "2025", "--extractive", "--json").json
    assert ("110" in result["answer"], result["conflicts"]) == (True, [])


@pytest.mark.parametrize(
    "bad", ["", "May", "26", "2026-5", "2026-02-30", "20260512", "2026-W01-1", "٢٠٢٦", "2027"]
)
def test_a_bad_period_is_refused(bad):
    with pytest.raises(InputError, match="--since"):
        QueryRequest("pump", since=bad, until="2026-12")


@pytest.mark.parametrize(
    ("period", "expected"),
    [
        ({"since": "2026-09", "until": "2026-11"}, ["2026"]),
        ({"since": "2026-05-20", "until": "2026-05-21"}, ["2026", "2026-05"]),
        ({"since": "2027"}, []),
        ({"until": "2025-12-31"}, []),
    ],
)
def test_a_year_or_a_month_is_in_any_period_that_it_overlaps(rag, put, docs, period, expected):
    for name in ("calls-2026.txt", "calls-2026-05.txt"):
        put(name, f"The pump of {name}.")
    rag.index(docs)
    assert dates(rag.query("pump", **period)) == expected
