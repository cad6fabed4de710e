"""The public names may grow but never shrink. To record additions: python -m tests.compatibility.test_surface"""

import dataclasses
import enum
import inspect
from pathlib import Path

import ragctl
from ragctl.bench import report
from ragctl.bundle import results as bundles
from ragctl.cli.app import commands
from ragctl.cli.exits import ExitCode
from ragctl.contract import health, results

SNAPSHOT = Path(__file__).with_name("surface.txt")


def parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {position}"
        yield f"python {name}({parameter.name}{place}{'' if parameter.default is parameter.empty else ', optional'})"


def python_names():
    for name in ragctl.__all__:
        value = getattr(ragctl, name)
        yield f"python {name}"
        if isinstance(value, enum.EnumType):
            yield from (f"python {name}.{member.name} = {member.value}" for member in value)
        elif name.endswith("Request") or inspect.isfunction(value):
            yield from parameters(name, value)
    for name, method in inspect.getmembers(ragctl.Ragctl, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            yield from parameters(f"Ragctl.{name}", method)


def flags(command, name="ragctl"):
    for parameter in command.params:
        yield from (f"{name} {flag}" for flag in parameter.opts + parameter.secondary_opts)
    for child_name, child in getattr(command, "commands", {}).items():
        yield from flags(child, f"{name} {child_name}")


def surface():
    shapes = [
        value
        for module in (results, health, bundles, report)
        for value in vars(module).values()
        if dataclasses.is_dataclass(value)
    ]
    fields = (
        f"json {shape.__name__}.{field.name}" for shape in shapes for field in dataclasses.fields(shape)
    )
    codes = (f"exit {code.value} {code.name}" for code in ExitCode)
    return {*python_names(), *flags(commands()), *fields, *codes}


def recorded():
    return set(SNAPSHOT.read_text().splitlines())


def test_nothing_public_was_removed_or_moved():
    assert recorded() - surface() == set()


def test_everything_public_is_recorded():
    assert surface() - recorded() == set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())), newline="\n")
