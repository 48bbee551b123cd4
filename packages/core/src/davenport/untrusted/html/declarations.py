"""Read the CSS declarations that bear on what is seen, and drop those a browser would reject."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from davenport.untrusted.html.values import colour, length

IMAGE = "image"
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENT_OR_STRING = re.compile(rf"""/\*.*?(?:\*/|\Z)|url\([^()"']*+\)|{_STRING}?""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:([0-9a-f]{1,6})\s?|([g-z-]))")
_VARIABLE = re.compile(r"(?<![\w-])(--[\w-]{1,60})\s*+:([^;{}\"'<>]{1,60})")
_VARIABLE_USE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,([^()]*+))?\)")
_PART = re.compile(r"[^\s(]++(?:\([^()]*+\))?")
_DISPLAYS = re.compile(
    r"none|block|inline|contents|list-item|flow-root|(?:inline-)?(?:block|flex|grid|table)"
    r"|table-(?:row|cell|caption|column|(?:row|header|footer|column)-group)"
)


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


def _one_of(*words: str) -> Callable[[str], bool]:
    return frozenset(words).__contains__


def _length_or(*words: str) -> Callable[[str], bool]:
    return lambda value: value in words or length(value) is not None


def _colour_or(*words: str) -> Callable[[str], bool]:
    return lambda value: value in words or colour(value) is not None


_SIZES = ("width", "height", "max-width", "max-height")
_OFFSETS = ("left", "right", "top", "bottom", "margin-left", "margin-top", "text-indent")
_SIZE_WORDS = ["xx-small", "x-small", "small", "medium", "large", "x-large", "xx-large", "initial"]
_VALID: dict[str, Callable[[str], object]] = {
    "display": _DISPLAYS.fullmatch,
    "visibility": _one_of("visible", "hidden", "collapse"),
    "content-visibility": _one_of("visible", "hidden", "auto"),
    "position": _one_of("static", "relative", "absolute", "fixed", "sticky"),
    "white-space": _one_of("normal", "nowrap", "pre", "pre-wrap", "pre-line", "break-spaces"),
    "opacity": _length_or(),
    "font-size": _length_or("inherit", "smaller", "larger", *_SIZE_WORDS),
    "background-color": _colour_or("currentcolor"),
    "background-image": _one_of(IMAGE, "none"),
    **dict.fromkeys(("color", "-webkit-text-fill-color"), _colour_or("inherit")),
    **dict.fromkeys(("overflow-x", "overflow-y"), _one_of("visible", "hidden", "clip", "auto")),
    **dict.fromkeys(("clip", "clip-path", "transform", "translate", "scale", "filter"), bool),
    **dict.fromkeys(("zoom", "margin-bottom"), _length_or()),
    **dict.fromkeys(_SIZES + _OFFSETS, _length_or("auto", "none")),
}


def simplify(css: str) -> str:
    """Lower-case CSS without comments or escapes, and with empty URLs and harmless strings."""

    def blank(found: re.Match[str]) -> str:
        text = found[0]
        return "" if text[0] == "/" else "url()" if text[0] == "u" else re.sub("[;{}]", "", text)

    def unescape(found: re.Match[str]) -> str:
        character = found[2] or chr(min(int(found[1], 16), sys.maxunicode))
        return character.lower() if character.isalpha() or character == "-" else found[0]

    return _ESCAPE.sub(unescape, _COMMENT_OR_STRING.sub(blank, css.lower()))


def variables(html: str) -> dict[str, str]:
    """The custom properties of a document, as if all were set on its root."""
    return dict(_VARIABLE.findall(html)) if "var(" in (html := html.lower()) else {}


def parse(css: str, custom: Mapping[str, str]) -> list[Declaration]:
    """The declarations of a simplified block, with shorthands spelled out."""
    if "var(" in css:
        css = _VARIABLE_USE.sub(lambda use: custom.get(use[1], use[2] or ""), css)
    found = []
    for declaration in css.split(";"):
        name, _, value = declaration.partition(":")
        value, _, priority = value.partition("!")
        value = value.strip()
        if value.startswith("calc("):
            value = value[5:-1].strip()
        found += [
            Declaration(longhand, part, priority.strip() == "important")
            for longhand, part in _longhands(name.strip(), value)
            if longhand in _VALID and _VALID[longhand](part)
        ]
    return found


def _longhands(name: str, value: str) -> Iterator[tuple[str, str]]:
    if name in ("background", "background-image"):
        yield "background-image", IMAGE if "url(" in value or "gradient(" in value else "none"
        if name == "background":
            yield "background-color", next(filter(colour, _PART.findall(value)), "transparent")
    elif name == "font":
        # The size is the first length that is no weight.
        parts = (part.partition("/")[0] for part in value.split())
        sizes = (part for part in parts if part == "0" or not part.isdigit())
        yield "font-size", next(filter(_VALID["font-size"], sizes), "")
    elif name == "margin" and (sides := value.split()):
        top, right, bottom, left = (*sides, "", "", "")[:4]
        yield "margin-top", top
        yield "margin-bottom", bottom or top
        yield "margin-left", left or right or top
    elif name == "overflow" and (sides := value.split()):
        yield "overflow-x", sides[0]
        yield "overflow-y", sides[-1]
    else:
        yield name, value
