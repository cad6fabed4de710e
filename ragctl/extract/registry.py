"""Which format a file is in. Its first bytes decide, and its name only where they cannot."""

import re
from enum import StrEnum, auto

from ragctl.extract.charset import is_text
from ragctl.extract.limits import FailedError, SkippedError

HEAD_BYTES = 4096


class Format(StrEnum):
    TEXT = auto()
    MARKDOWN = auto()
    RST = auto()
    SOURCE = auto()
    PDF = auto()
    ZIP = auto()  # DOCX, PPTX, XLSX, OpenDocument or EPUB: its members say which
    OLE = auto()  # XLS, older Office formats, and any Office file with a password
    RTF = auto()
    IMAGE = auto()
    HTML = auto()
    EMAIL = auto()
    CSV = auto()
    JSON = auto()
    JSONL = auto()
    NOTEBOOK = auto()


_SUFFIXES = {
    Format.MARKDOWN: "md markdown mdown mkd mdx qmd rmd",
    Format.RST: "rst rest",
    Format.SOURCE: """
        asm bash bat bazel bzl c cc cfg cjs clj cmake cmd conf cpp cs css cu cuh cxx dart diff dockerfile el
        erl ex exs f90 fish fs go gradle graphql groovy h hcl hh hpp hs ini j2 java jinja jl js jsx kt kts
        less lisp lua m makefile mjs mk ml mm nim nix patch php pl pm properties proto ps1 py pyi pyx r rb
        rs s sass scala scm scss sh sql svelte swift tcl tf toml ts tsx v vb vim vue xml yaml yml zig zsh""",
    Format.PDF: "pdf",
    Format.ZIP: "docx docm dotx pptx pptm ppsx xlsx xlsm xlsb odt ods odp epub",
    Format.OLE: "xls",
    Format.HTML: "html htm xhtml",
    Format.EMAIL: "eml mht mhtml",
    Format.CSV: "csv tsv tab psv",
    Format.JSON: "json",
    Format.JSONL: "jsonl ndjson",
    Format.NOTEBOOK: "ipynb",
}
_BY_SUFFIX = {suffix: form for form, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BINARY = (Format.PDF, Format.ZIP, Format.OLE)
_DRAWINGS = (".svg", ".eps", ".ps")  # text, but of coordinates
_SIGNATURES = {
    Format.PDF: rb"\s*%PDF-\d",
    Format.ZIP: rb"PK\x03\x04",
    Format.OLE: rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    Format.RTF: rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    Format.IMAGE: rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (form.encode(), pattern) for form, pattern in _SIGNATURES.items()), re.DOTALL
)
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.IGNORECASE)
_MAIL = re.compile(rb"(?:Return-Path|Received|Delivered-To): .*\n(?:[\w-]+:.*\n|[ \t].*\n){3}")


def format_named(name: str) -> Format | None:
    """The format that a name claims. One without a suffix, such as Makefile, is its own suffix."""
    _, dot, suffix = name.lower().rpartition(".")
    form = _BY_SUFFIX.get(suffix)
    return form if dot or form is Format.SOURCE else None


def identify(name: str, head: bytes) -> Format:
    claimed = format_named(name)
    if signature := _SIGNATURE.match(head):
        return Format(str(signature.lastgroup))
    if claimed is Format.PDF and b"%PDF-" in head[:1024]:  # the standard allows a preamble
        return Format.PDF
    if claimed in _BINARY and not (head and is_text(head)):
        raise FailedError("damaged: its contents do not match its name" if head else "truncated: empty")
    if not is_text(head) or name.lower().endswith(_DRAWINGS):
        raise SkippedError("not a document")
    if claimed is not None and claimed not in _BINARY:
        return claimed
    if _HTML.match(head):
        return Format.HTML
    if _MAIL.match(head):  # a Maildir message has no suffix
        return Format.EMAIL
    if claimed is Format.OLE:  # many programs' "export to Excel" writes tab-separated text
        return Format.CSV
    return Format.SOURCE if head.startswith(b"#!") else Format.TEXT
