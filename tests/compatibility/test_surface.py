"""The public names may grow but never shrink. To record additions: python -m tests.compatibility.test_surface"""

import dataclasses
import enum
import inspect
from pathlib import Path
from unittest.mock import MagicMock

import ragctl
from ragctl import langchain
from ragctl.bench import report
from ragctl.bundle import results as bundles
from ragctl.cli.app import commands
from ragctl.cli.exits import ExitCode
from ragctl.contract import browsing, health, results
from ragctl.server import bodies
from ragctl.server.routes import Routes

SNAPSHOT = Path(__file__).with_name("surface.txt")
BODIES = {
    "/v1/chat/completions": bodies.ChatBody,
    "/v1/embeddings": bodies.EmbeddingsBody,
    "/search": bodies.SearchBody,
}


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


def model_fields(name, model, inherited=()):
    for field, details in model.model_fields.items():
        if field not in inherited:
            yield f"{name}({field}{'' if details.is_required() else ', optional'})"


def langchain_classes():
    for name in langchain.__all__:
        component = getattr(langchain, name)
        base = next(base for base in component.__mro__ if base.__module__.startswith("langchain_core"))
        yield f"langchain {name} is a {base.__name__}"
        yield from model_fields(f"langchain {name}", component, getattr(base, "model_fields", ()))


def routes():
    for route in Routes(MagicMock()).table():
        yield from (f"http {method} {route.path}" for method in route.methods)
        if "POST" in route.methods:
            yield from model_fields(f"http POST {route.path} ", BODIES.get(route.path, bodies.HostedBody))


def surface():
    shapes = [
        value
        for module in (results, browsing, health, bundles, report)
        for value in vars(module).values()
        if dataclasses.is_dataclass(value)
    ]
    fields = (
        f"json {shape.__name__}.{field.name}" for shape in shapes for field in dataclasses.fields(shape)
    )
    codes = (f"exit {code.value} {code.name}" for code in ExitCode)
    return {*python_names(), *flags(commands()), *fields, *codes, *langchain_classes(), *routes()}


def recorded():
    return set(SNAPSHOT.read_text().splitlines())


def test_nothing_public_was_removed_or_moved():
    assert recorded() - surface() == set()


def test_everything_public_is_recorded():
    assert surface() - recorded() == set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())), newline="\n")
