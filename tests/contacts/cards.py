"""Invented cards, and short ways to look at results."""

import base64
import re
from uuid import uuid4

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
PNG_BASE64 = base64.b64encode(PNG).decode()


def card(name, *lines, version="3.0", uid=None):
    given, _, family = name.rpartition(" ")
    head = [f"VERSION:{version}", f"UID:{uid or uuid4()}", f"FN:{name}"]
    if not any(line.startswith("N:") for line in lines):
        head.append(f"N:{family};{given};;;")
    return "\r\n".join(["BEGIN:VCARD", *head, *lines, "END:VCARD", ""]).encode()


def unfolded(data):
    return re.sub(r"\r?\n[ \t]", "", data.decode()).splitlines()


def names(result, key="contacts"):
    return [contact["formatted_name"] for contact in result[key]]


async def id_of(davenport, query):
    (found,) = (await davenport.call("contacts_search", query=query))["contacts"]
    return found["id"]


def only_card(account, book=None):
    (data,) = account.client.cards(book).values()
    return data


def stored_as_4(account, url):
    """Cyrus serves version 3 unless it is asked for another."""
    return account.client.get(url, headers={"Accept": "text/vcard; version=4.0"}).content
