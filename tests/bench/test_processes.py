import pytest

from ragctl.bench.processes import environment, warm_server
from ragctl.config import load_settings
from ragctl.contract.errors import RefusedError


@pytest.fixture
def env(pump, tmp_path):
    return environment(load_settings(), tmp_path / "bench")


def test_a_warm_server_runs_for_as_long_as_it_is_wanted(env):
    with warm_server(env) as (process, address):
        assert process.is_running()
        assert address.endswith("socket") or address.startswith(r"\\.\pipe")
    assert not process.is_running()


def test_a_server_that_cannot_start_says_why(env):
    with pytest.raises(RefusedError) as raised, warm_server(env, "--allow-host", "localhost"):
        pass
    assert "--allow-host applies to HTTP" in raised.value.hint
