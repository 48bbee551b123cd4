"""Whether an element, and the text directly inside it, can be seen."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from davenport.untrusted.html.declarations import IMAGE
from davenport.untrusted.html.values import FONT_SIZE, Colour, colour, length, lengths

_LEGIBLE_PIXELS = 4
_LEGIBLE_DISTANCE = 20  # Of 255, in the channel that differs most.
_LEGIBLE_SHARE = 0.1  # Of full opacity, or of full size.
_OFF_SCREEN = 500  # Pixels up or to the left. Five times as far in the other directions.

Style = Mapping[str, str]


class Look(NamedTuple):
    """What an element hands down to its children, any of which may change it back."""

    font_size: float = FONT_SIZE
    ink: Colour = Colour(0, 0, 0)
    paper: Colour | None = Colour(255, 255, 255)  # None over a picture
    opacity: float = 1.0
    visible: bool = True
    white_space: str = "normal"
    legible: bool = True


def look_of(style: Style, parent: Look) -> Look | None:
    """How an element looks, or None if it is out of sight with all that it holds."""
    if not style:
        return parent
    opacity = parent.opacity * _opacity(style)
    if opacity < _LEGIBLE_SHARE or any(hides(style) for hides in _WAYS_TO_HIDE):
        return None
    font_size = _font_size(style.get("font-size", "inherit"), parent.font_size)
    ink = colour(style.get("-webkit-text-fill-color") or style.get("color", "")) or parent.ink
    paper = _paper(style, ink, parent.paper)
    visible = style["visibility"] == "visible" if "visibility" in style else parent.visible
    if paper is None:
        stands_out = ink.alpha >= _LEGIBLE_SHARE
    else:
        stands_out = ink.over(paper, opacity).distance(paper) >= _LEGIBLE_DISTANCE
    legible = visible and stands_out and font_size >= _LEGIBLE_PIXELS
    white_space = style.get("white-space", parent.white_space)
    return Look(font_size, ink, paper, opacity, visible, white_space, legible)


def _opacity(style: Style) -> float:
    filters = re.findall(r"opacity\(([^()]*)\)", style.get("filter", ""))
    return min([1.0, *lengths(" ".join([style.get("opacity", ""), *filters]), whole=1)])


def _font_size(value: str, inherited: float) -> float:
    relative = {"inherit": inherited, "smaller": inherited / 1.2, "larger": inherited * 1.2}
    size = length(value, em=inherited, whole=inherited)
    return relative.get(value, FONT_SIZE) if size is None else size


def _paper(style: Style, ink: Colour, below: Colour | None) -> Colour | None:
    if style.get("background-image") == IMAGE:
        return None
    value = style.get("background-color", "")
    if (fill := ink if value == "currentcolor" else colour(value)) is None:
        return below
    if below is None:
        return fill if fill.alpha == 1 else None
    return fill.over(below)


def _not_displayed(style: Style) -> bool:
    return (
        style.get("display") in ("none", "table-column", "table-column-group")
        or style.get("content-visibility") == "hidden"
    )


def _squeezed(style: Style) -> bool:
    if style.get("overflow-x", "visible") == style.get("overflow-y", "visible") == "visible":
        return False
    sizes = (length(style.get(name, "")) for name in ("width", "height", "max-width", "max-height"))
    return any(size is not None and size < _LEGIBLE_PIXELS for size in sizes)


def _off_screen(style: Style) -> bool:
    def pixels(*names: str) -> list[float]:
        return [length(style[name]) or 0 for name in names if name in style]

    shifts = pixels("text-indent", "margin-left", "margin-top")
    if style.get("position", "static") != "static":
        shifts += pixels("left", "top") + [-shift for shift in pixels("right", "bottom")]
    for arguments in _arguments(style, "translate"):
        shifts += lengths(arguments, whole=100)
    return any(not -_OFF_SCREEN < shift < 5 * _OFF_SCREEN for shift in shifts)


def _shrunk(style: Style) -> bool:
    factors = " ".join([*_arguments(style, "scale"), style.get("zoom", "")])
    return any(abs(factor) < _LEGIBLE_SHARE for factor in lengths(factors, whole=1))


def _clipped(style: Style) -> bool:
    if len(edges := lengths(style.get("clip", ""))) == 4:
        top, right, bottom, left = edges
        if min(bottom - top, right - left) < _LEGIBLE_PIXELS:
            return True
    path = style.get("clip-path", "")
    if not (sizes := lengths(path, whole=100)):
        return False
    if path.startswith("inset"):
        return max(sizes) >= 50 and "%" in path
    return (max(sizes) if path.startswith("polygon") else sizes[0]) < _LEGIBLE_PIXELS


def _arguments(style: Style, function: str) -> list[str]:
    """Those of a transform, given as a function or as a property of its own."""
    found = [style[function]] if function in style else []
    if "transform" in style:
        found += re.findall(rf"{function}(?:x|y|3d)?\(([^()]*)\)", style["transform"])
    return found


_WAYS_TO_HIDE = (_not_displayed, _squeezed, _off_screen, _shrunk, _clipped)
