"""Settings that come from more than one place."""

import pytest

from ragctl.config import load_settings


def test_effort_is_the_variables_then_the_files_then_auto(home, monkeypatch):
    assert load_settings().effort == "auto"
    (home / "config.toml").write_text('effort = "read"')
    assert load_settings().effort == "read"
    monkeypatch.setenv("RAGCTL_EFFORT", "quick")
    assert load_settings().effort == "quick"


@pytest.mark.parametrize("source", ["config.toml", "RAGCTL_EFFORT"])
def test_another_effort_is_refused_with_its_source_and_the_choices(source, home, cli, monkeypatch):
    if source == "config.toml":
        (home / source).write_text('effort = "slow"')
    else:
        monkeypatch.setenv(source, "slow")
    refused = cli("status")
    assert refused.code == 2
    assert [words for words in (source, "'slow'", "auto, quick, read") if words not in refused.err] == []
