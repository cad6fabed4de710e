"""Which generators a machine is told that it can carry."""

import pytest

from ragctl.build.autotune import forecast
from ragctl.host.cgroups import Memory

TWO_CORES = forecast.Speed(int8=6e-12, int4=1.5e-11, int4_step=2e-11, byte=8e-11)


@pytest.fixture
def machine(monkeypatch):
    def become(times_faster, gigabytes):
        speed = forecast.Speed(*(seconds / times_faster for seconds in TWO_CORES))
        monkeypatch.setattr(forecast, "measure", lambda threads: speed)
        monkeypatch.setattr(forecast, "usable_memory", lambda: Memory(*[int(gigabytes * 10**9)] * 2))

    return become


@pytest.mark.parametrize(
    ("times_faster", "gigabytes", "phi", "advice"),
    [
        (10, 16, "fits", "is Phi-3-mini:"),
        (10, 2.5, "too large", "is SmolLM2-1.7B:"),
        (0.7, 16, "too slow", "is SmolLM3-3B:"),
        (0.01, 16, "too slow", "none fits"),
    ],
)
def test_the_list_and_the_doctor_go_by_speed_and_memory(cli, machine, times_faster, gigabytes, phi, advice):
    machine(times_faster, gigabytes)
    listed = {
        model["name"]: model["forecast"] for model in cli("build-model", "--list", "--json").json["models"]
    }
    assert (listed["Phi-3-mini"]["verdict"], listed["all-MiniLM-L6-v2"]) == (phi, None)
    (check,) = (check for check in cli("doctor", "--json").json["checks"] if check["subject"] == "generators")
    assert advice in check["detail"]
