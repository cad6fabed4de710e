"""A damaged document is indexed or reported, and never costs the run. `python -m tests.fuzz` tries more."""

from tests.fuzz.mutations import mutants
from tests.fuzz.originals import one_of_each_kind
from tests.fuzz.trial import index_mutants


def test_each_mutant_is_indexed_or_reported(home, tmp_path):
    trial = index_mutants(mutants(one_of_each_kind(), seed=0, count=400), tmp_path / "trial")
    assert trial.faults == {}
    assert 200 < trial.indexed < 400  # most mutants reach a reader, and some are past reading
