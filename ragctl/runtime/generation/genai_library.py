"""onnxruntime-genai's C API through ctypes.

Its Python classes hold the GIL while a model loads or runs, which would stall retrieval on other threads.
ctypes releases the GIL around every call.
"""

import ctypes
import sys
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int32, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

_OUT = POINTER(c_void_p)
# Each returns null, or an OgaResult that holds an error.
_FALLIBLE: dict[str, list[Any]] = {
    "CreateConfig": [c_char_p, _OUT],
    "ConfigOverlay": [c_void_p, c_char_p],
    "ConfigClearProviders": [c_void_p],
    "ConfigAppendProvider": [c_void_p, c_char_p],
    "CreateModelFromConfig": [c_void_p, _OUT],
    "CreateGeneratorParams": [c_void_p, _OUT],
    "GeneratorParamsSetSearchNumber": [c_void_p, c_char_p, c_double],
    "GeneratorParamsSetSearchBool": [c_void_p, c_char_p, c_bool],
    "CreateGenerator": [c_void_p, c_void_p, _OUT],
    "Generator_AppendTokens": [c_void_p, POINTER(c_int32), c_size_t],
    "Generator_RewindTo": [c_void_p, c_size_t],
    "Generator_GetLogits": [c_void_p, _OUT],
    "Generator_SetRuntimeOption": [c_void_p, c_char_p, c_char_p],
    "Generator_SetLogits": [c_void_p, c_void_p],
    "Generator_GenerateNextToken": [c_void_p],
    "ModelGetDeviceType": [c_void_p, _OUT],
    "TensorGetData": [c_void_p, _OUT],
}
_DESTRUCTIBLE = ("Config", "Model", "GeneratorParams", "Generator", "Tensor", "Result", "String")
_FILE_NAMES = {"win32": "onnxruntime-genai.dll", "darwin": "libonnxruntime-genai.dylib"}


def call(function: str, *arguments: object) -> None:
    if result := getattr(_library(), f"Oga{function}")(*arguments):
        message = _library().OgaResultGetError(result).decode("utf-8", "replace")
        destroy("Result", result)
        raise RuntimeError(message)


def create(function: str, *arguments: object) -> c_void_p:
    """Call a function whose last argument receives a pointer."""
    pointer = c_void_p()
    call(function, *arguments, ctypes.byref(pointer))
    return pointer


def text(function: str, *arguments: object) -> str:
    """Call a function whose last argument receives a string."""
    pointer = create(function, *arguments)
    try:
        return ctypes.string_at(pointer).decode()
    finally:
        destroy("String", pointer)


def register_plugin(name: str, library: str) -> None:
    # Through the Python module: the C function reports failure by an exception, which ctypes cannot catch.
    import onnxruntime_genai

    onnxruntime_genai.register_execution_provider_library(name, library)


def destroy(kind: str, handle: c_void_p) -> None:
    getattr(_library(), f"OgaDestroy{kind}")(handle)


@cache
def _library() -> ctypes.CDLL:
    import onnxruntime_genai  # finds and loads the onnxruntime library that it needs

    name = _FILE_NAMES.get(sys.platform, "libonnxruntime-genai.so")
    library = ctypes.CDLL(str(Path(onnxruntime_genai.__file__).with_name(name)))
    signatures: dict[str, tuple[list[Any], Any]] = {"ResultGetError": ([c_void_p], c_char_p)}
    signatures |= {function: (arguments, c_void_p) for function, arguments in _FALLIBLE.items()}
    signatures |= {f"Destroy{kind}": ([c_void_p], None) for kind in _DESTRUCTIBLE}
    for function, (arguments, result) in signatures.items():
        entry = getattr(library, f"Oga{function}")
        entry.argtypes, entry.restype = arguments, result
    return library
