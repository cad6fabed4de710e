"""Which language a text is in, by its name in English."""

_NAMES = {
    "de": "German", "en": "English", "es": "Spanish", "fr": "French", "it": "Italian", "pt": "Portuguese",
    "nl": "Dutch", "cs": "Czech", "zh": "Chinese", "ja": "Japanese", "ko": "Korean", "ar": "Arabic",
}  # fmt: skip
_LEAST_CHARS = 120  # any shorter, and German is taken for Dutch


def language_of(text: str) -> str | None:
    """None if it is too short to tell, or in a language that the default generator does not write."""
    import chardet

    found = chardet.detect(text.encode(errors="replace"))["language"] if len(text) >= _LEAST_CHARS else None
    return _NAMES.get(found or "")
