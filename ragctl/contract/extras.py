"""How to install one of ragctl's extras without harming what is installed."""

import re


def how_to_install(extra: str) -> str:
    """Installing ragctl again would put the CPU's runtimes back over a GPU's, which unpack into the same folders."""
    from importlib import metadata

    try:
        declared = metadata.requires("ragctl") or []
    except metadata.PackageNotFoundError:
        declared = []
    needs = [line.partition(";")[0].strip() for line in declared if re.search(f"extra == .{extra}.", line)]
    if not needs or all(
        any(metadata.distributions(name=name)) for name in ("onnxruntime", "onnxruntime-genai")
    ):
        return f'In a clone of ragctl, run: pip install ".[{extra}]"'
    return "Run: pip install " + " ".join(f'"{need}"' for need in needs)
