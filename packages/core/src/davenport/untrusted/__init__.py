"""The sanitizer and the fence: all that a server sent is somebody else's writing."""

from davenport.untrusted.cleaning import clean, one_line
from davenport.untrusted.envelope import Exact, Own, Presented, present, present_error, quoted
from davenport.untrusted.html import VisibleText, html_to_text, visible_html
from davenport.untrusted.markers import contains_marker, unfence

__all__ = [
    "Exact",
    "Own",
    "Presented",
    "VisibleText",
    "clean",
    "contains_marker",
    "html_to_text",
    "one_line",
    "present",
    "present_error",
    "quoted",
    "unfence",
    "visible_html",
]
