import pytest

from experiments.commands import run
from tests.bench.conftest import beir, question_set, squad  # noqa: F401
from tests.conftest import Outcome
from tests.remote.conftest import database, new_database  # noqa: F401


@pytest.fixture
def experiment(home, capsys):
    def experiment(*arguments):
        capsys.readouterr()
        return Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return experiment
