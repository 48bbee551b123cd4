"""CSS lengths and colours. A value that a browser would reject reads as None."""

import colorsys
import re
from typing import NamedTuple

import webcolors

VIEWPORT = 1024.0  # Mail is judged as a desktop shows it, in a light theme.
FONT_SIZE = 16.0

_NUMBER = r"[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:e[+-]?\d{1,2})?"
_DIMENSION = re.compile(rf"({_NUMBER})([a-z%]*)")
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945}
_PIXELS |= {"rem": FONT_SIZE, "vw": 10.24, "vh": 7.68, "vmin": 7.68, "vmax": 10.24}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5, "lh": 1.2}
_SYSTEM_COLOURS = {"canvas": "white", "field": "white", "window": "white", "windowtext": "black"}


class Colour(NamedTuple):
    red: float
    green: float
    blue: float
    alpha: float = 1.0

    def over(self, below: Colour, opacity: float = 1.0) -> Colour:
        alpha = self.alpha * opacity
        return Colour(*(a * alpha + b * (1 - alpha) for a, b in zip(self[:3], below, strict=False)))

    def distance(self, other: Colour) -> float:
        return max(abs(a - b) for a, b in zip(self[:3], other, strict=False))


def length(value: str, *, em: float = FONT_SIZE, whole: float = VIEWPORT) -> float | None:
    """In pixels; `whole` is what 100% stands for."""
    if not (found := _DIMENSION.fullmatch(value)):
        return None
    number, unit = float(found[1]), found[2]
    if unit == "%":
        return number * whole / 100
    if unit in _EMS:
        return number * _EMS[unit] * em
    return number * _PIXELS[unit] if unit in _PIXELS else None


def lengths(value: str, *, whole: float = VIEWPORT) -> list[float]:
    """Every length in a value of several parts."""
    found = (length(part[0], whole=whole) for part in _DIMENSION.finditer(value))
    return [pixels for pixels in found if pixels is not None]


def colour(value: str) -> Colour | None:
    if value == "transparent":
        return Colour(0, 0, 0, 0)
    if re.fullmatch(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", value):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
        return Colour(red, green, blue, alpha / 255)
    if value.startswith(("rgb", "hsl")):
        return _function(value)
    try:
        return Colour(*webcolors.name_to_rgb(_SYSTEM_COLOURS.get(value, value)))
    except ValueError:
        return None


def attribute_colour(value: str) -> str:
    """A `color` or `bgcolor` attribute as CSS. Browsers make a colour of nearly any text."""
    try:
        return webcolors.rgb_to_hex(webcolors.html5_parse_legacy_color(value[:128]))
    except ValueError:
        return ""


def _function(value: str) -> Colour | None:
    scales = (255, 255, 255, 1) if value.startswith("rgb") else (360, 100, 100, 1)
    parts = _DIMENSION.findall(value)
    if len(parts) not in (3, 4):
        return None
    shares = [
        min(max(float(number) / (100 if unit == "%" else scale), 0), 1)
        for (number, unit), scale in zip(parts, scales, strict=False)
    ]
    if value.startswith("hsl"):
        shares[:3] = colorsys.hls_to_rgb(shares[0], shares[2], shares[1])
    return Colour(*(share * 255 for share in shares[:3]), *shares[3:])
