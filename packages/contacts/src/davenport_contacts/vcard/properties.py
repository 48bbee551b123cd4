"""Which line holds what, in the standards and in the dialects of Apple, Android and Outlook."""

import re

from davenport_dav.components import Component, parse
from davenport_dav.lines import Line

LABEL = "X-ABLABEL"
ANNIVERSARIES = (
    "ANNIVERSARY",
    "X-ANNIVERSARY",
    "X-MS-ANNIVERSARY",
    "X-EVOLUTION-ANNIVERSARY",
    "X-KADDRESSBOOK-X-ANNIVERSARY",
)
MESSENGERS = (
    "IMPP",
    "X-AIM",
    "X-ICQ",
    "X-JABBER",
    "X-MSN",
    "X-QQ",
    "X-SKYPE",
    "X-SKYPE-USERNAME",
    "X-YAHOO",
    "X-GOOGLE-TALK",
    "X-MS-IMADDRESS",
)
_ANDROID_NICKNAME = "vnd.android.cursor.item/nickname;"
_BUILT_IN_LABEL = re.compile(r"_\$!<([^<>]*+)>!\$_")


def card_in(data: bytes) -> Component:
    """The card of a resource. CardDAV allows only one."""
    if card := parse(data).component("VCARD"):
        return card
    raise ValueError("The item is not a vCard.")


def version_of(card: Component) -> str:
    return card.value("VERSION") or "3.0"


def labels_of(card: Component) -> dict[str, str]:
    """Apple's labels, by the group (`item1`) that ties each to its line."""
    return {
        line.group: _BUILT_IN_LABEL.sub(r"\1", line.text.strip())
        for line in card.lines(LABEL)
        if line.group
    }


def anniversary_lines(card: Component) -> list[Line]:
    dates = card.lines("X-ABDATE")
    labels = labels_of(card) if dates else {}
    labelled = [line for line in dates if labels.get(line.group, "").lower() == "anniversary"]
    return card.lines(*ANNIVERSARIES) + labelled


def android_nicknames(card: Component) -> list[Line]:
    lines = card.lines("X-ANDROID-CUSTOM")
    return [line for line in lines if line.value.startswith(_ANDROID_NICKNAME)]
