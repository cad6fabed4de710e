"""Keeps USearch's C++ runtime from crashing onnxruntime on Linux.

USearch's wheel exports a copy of libstdc++, and the loader merges some of that copy's variables with the
system's: the numbers of most locale facets. If the copy numbers them first, the system's library gives the same
numbers to the remaining facets, and onnxruntime's first regular expression calls the wrong one.
"""

import ctypes
import sys
from contextlib import suppress
from functools import cache

from ragctl.contract.errors import RefusedError

_CLASSIC_LOCALE = "_ZNSt6locale7classicEv"  # std::locale::classic, which numbers the facets on its first call
# ctype<wchar_t>::id is not merged and numpunct<char>::id is. They are the first two to collide.
_FACET_NUMBERS = ("_ZNSt5ctypeIwE2idE", "_ZNSt7__cxx118numpunctIcE2idE")


@cache
def share_cxx_runtime() -> ctypes.CDLL | None:
    """Makes a USearch that is imported later use the system's library in place of its copy."""
    if sys.platform == "linux":
        with suppress(OSError):
            return ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
    return None


def require_sound_cxx_runtime() -> None:
    """The harm cannot be undone. It is looked for, since many packages prevent it if imported before USearch."""
    library = share_cxx_runtime()
    if library is None or "usearch.compiled" not in sys.modules:
        return
    library[_CLASSIC_LOCALE]()
    if len({ctypes.c_size_t.in_dll(library, name).value for name in _FACET_NUMBERS}) == 1:
        raise RefusedError(
            "import_order",
            "usearch was imported before ragctl, and loading onnxruntime now would crash this process.",
            "Put `import ragctl` above `import usearch`, and above any package that imports it.",
        )
