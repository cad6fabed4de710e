import pytest

from ragctl import AskRequest, Retrieval
from ragctl.answer.prefetch.performance import REFERENCE, PerformanceModel
from ragctl.answer.prefetch.planning import evidence_tokens, retrieving


def machine(**slowdowns):
    costs = PerformanceModel()
    for stage, factor in slowdowns.items():
        line = REFERENCE[stage]
        costs.observe([(stage, line.typical, factor * line.at(line.typical))] * 3)
    return costs


def test_a_line_is_learnt_despite_a_stall():
    costs = PerformanceModel()
    for size in [50, 400, 120, 300, 80, 250, 500, 160, 30, 350, 450, 60] * 2:
        costs.observe([("prefill", size, 9 if size == 300 else 0.5 + 0.002 * size)])
    assert costs.predict("prefill", 1000) == pytest.approx(2.5, rel=0.15)


def test_the_fit_holds_while_it_predicts_and_follows_a_drift():
    costs = PerformanceModel()
    costs.observe([("decode", 200, 0.03)] * 6)
    assert not costs.observe([("decode", 200, 0.031)])
    assert costs.observe([("decode", 200, 0.06)] * 2)
    assert costs.predict("decode", 200) == pytest.approx(0.06)


@pytest.mark.parametrize("damage", [None, b"", b"[]", b'{"decode": [[1, NaN]]}', b'{"decode": 3}'])
def test_the_fit_is_stored_and_a_damaged_one_forgotten(damage, tmp_path):
    path = tmp_path / "new" / "fit.json"
    machine(decode=2).save(path)
    if damage is not None:
        path.write_bytes(damage)
    expected = machine(decode=2 if damage is None else 1)
    assert PerformanceModel.load(path).predict("decode", 99) == pytest.approx(expected.predict("decode", 99))


def planned(costs, **options):
    return retrieving(AskRequest("Why?", **options), costs, 10_000)


def test_slower_decoding_hides_more_search_and_slower_search_widens_the_interval():
    usual, slow_decoding, slow, slowest = (
        planned(machine(select=select, decode=decode), staleness=96)
        for select, decode in ((36, 1), (36, 4), (216, 1), (720, 1))
    )
    assert slow_decoding.effort > usual.effort > slow.effort
    assert slowest.schedule.interval > usual.schedule.interval


def test_the_latest_words_are_searched_for_only_on_request():
    assert planned(machine()).schedule is None


def test_the_budget_buys_evidence_and_with_none_no_timing_has_a_say():
    def tokens(**options):
        return [evidence_tokens(AskRequest("Why?", **options), machine(prefill=n), 1) for n in (0.25, 1, 40)]

    assert tokens(budget=30) == [1000, 250, 0]
    assert (tokens(), tokens(budget=1, context_tokens=99)) == ([1000] * 3, [99] * 3)


def test_explicit_flags_make_the_plan_independent_of_the_fit():
    flags = {"interval": 32, "context_tokens": 100}
    assert planned(machine(decode=5, prefill=9), **flags) == planned(machine(select=7), **flags)
    sync = planned(machine(), retrieval=Retrieval.SYNC, **flags)
    assert (sync.schedule, sync.effort) == ((32, 0), planned(machine(), **flags).effort)
