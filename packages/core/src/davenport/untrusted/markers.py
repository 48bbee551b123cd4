"""Fences and datamarks: how they are written, recognised and made impossible to forge.

Two defences hold independently. Content loses anything shaped like a marker (`disarm`), and each
marker carries a nonce that is drawn after the content was written. So the nonce can be short, and
it is decimal because digits cost the fewest tokens.
"""

import re
import secrets
from dataclasses import dataclass

_FENCE = re.compile(r"</?untrusted \d{6}>")
_FENCE_LOOKALIKE = re.compile(r"<(?=[\s/]{0,8}untrusted)", re.IGNORECASE)
# Not inside a word, which spares arithmetic (2^128|n), except after a line break as JSON spells it.
_DATAMARK = re.compile(r"\^(?:(?<!\w\^)|(?<=\\n\^))(\d{3})\|")
_FENCED = re.compile(r"<untrusted (\d{6})>(.*)</untrusted \1>", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Fence:
    nonce: str

    @classmethod
    def draw(cls, unlike: Fence | None = None) -> Fence:
        """A new fence, which the one that it will be nested with cannot close."""
        while (fence := cls(str(100_000 + secrets.randbelow(900_000)))) == unlike:
            pass
        return fence

    def around(self, text: str) -> str:
        return f"<untrusted {self.nonce}>{text}</untrusted {self.nonce}>"

    def around_each_line(self, text: str) -> str:
        """Fence the text and datamark its lines, so that none can be quoted without its mark."""
        mark = f"\n^{self.nonce[:3]}|"
        return self.around(mark + text.replace("\n", mark) + "\n")


def unfence(text: str) -> str:
    """What a fenced string or text block holds, for showing to a person. Other text is kept."""
    if not (fenced := _FENCED.fullmatch(text)):
        return text
    nonce, inside = fenced.groups()
    mark = f"\n^{nonce[:3]}|"
    return inside.replace(mark, "\n")[1:-1] if inside.startswith(mark) else inside


def contains_marker(text: str) -> bool:
    """Whether the text holds one of our fences or datamarks, so was copied from a result."""
    return bool(_FENCE.search(text) or _DATAMARK.search(text))


def disarm(text: str) -> str:
    """Respell whatever could pass for a marker."""
    if "<" in text:
        text = _FENCE_LOOKALIKE.sub("‹", text)
    if "^" in text:
        text = _DATAMARK.sub(r"^\1¦", text)
    return text
