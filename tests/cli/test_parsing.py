"""The quick conversion of flags gives what typer's own would, for good values and bad."""

import pytest
import typer

from ragctl.cli import app

VALUES = ["0", "7", "007", "-1", "2.5", "1e3", "1_0", "٣", "nan", "", " ", "a\nb", "keyword", "sync", "Sync"]


def parsed(name, arguments):
    command = app.commands(only=name).commands[name]
    try:
        values = command.make_context(name, list(arguments)).params
    except typer.TyperException as error:
        return error.format_message()
    # A list that is left out is empty before typer 0.31 and None since. The commands take either.
    return repr({k: list(v) or None if isinstance(v, list | tuple) else v for k, v in values.items()})


@pytest.mark.parametrize("name", app._SCRIPTED)
def test_every_option_is_read_as_typer_reads_it(name, monkeypatch):
    lines = [[], ["--", "-text"], ["one", "two"]]
    for option in app.commands(only=name).commands[name].params:
        if option.param_type_name == "option" and option.is_flag:
            lines += [[flag] for flag in option.opts + option.secondary_opts]
        elif option.param_type_name == "option":
            lines += [[option.opts[0], *[value] * option.nargs] for value in VALUES]
    quick = [parsed(name, line) for line in lines]
    monkeypatch.setattr(app, "_SCRIPTED", ())
    assert quick == [parsed(name, line) for line in lines]
