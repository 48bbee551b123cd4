"""The ways in which people type one word."""

import unicodedata

from davenport import fold

_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Phones put these in the place of what was typed.
_STRAIGHT = str.maketrans(dict.fromkeys("‘’ʼ", "'") | dict.fromkeys("“”„", '"'))


def as_typed(text: str) -> str:
    """Without case and accents, and with straight quotes."""
    return text.lower() if text.isascii() else fold(text).translate(_STRAIGHT)


def spelled_out(text: str) -> str:
    """In lower case, with each umlaut as two letters: mueller."""
    return unicodedata.normalize("NFC", text).lower().translate(_SPELLED_OUT)
