"""Custom fields. The server stores any text for them, so the web app's limits are kept here."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal, get_args

from davenport import InvalidInput

FieldType = Literal["text", "secret", "email", "url", "file", "data"]

MOST_FIELDS = 20
LABEL_CHARACTERS = 48
VALUE_CHARACTERS = 320
DATA_CHARACTERS = 370
"""Label and value together."""
TOTAL_CHARACTERS = 8192


@dataclass(frozen=True)
class CustomField:
    label: str
    type: FieldType
    value: str


def check_length(what: str, text: str, limit: int) -> None:
    """The error gives lengths and never the text, which may be a secret."""
    if len(text) > limit:
        raise InvalidInput(f"{what} has {len(text):,} characters; the limit is {limit:,}.")


def serialize(fields: Sequence[CustomField]) -> str:
    if len(fields) > MOST_FIELDS:
        raise InvalidInput(f"customFields has {len(fields)} fields; the limit is {MOST_FIELDS}.")
    for number, field in enumerate(fields, 1):
        check_length(f"The label of custom field {number}", field.label, LABEL_CHARACTERS)
        limit = DATA_CHARACTERS - len(field.label) if field.type == "data" else VALUE_CHARACTERS
        check_length(f"The value of custom field {number}", field.value, limit)
    text = json.dumps([asdict(f) for f in fields], ensure_ascii=False, separators=(",", ":"))
    check_length("customFields as JSON", text, TOTAL_CHARACTERS)
    return text


def parse(text: str) -> list[CustomField]:
    """What is not understood may be anything, and so is taken for a secret."""
    try:
        return [
            CustomField(
                str(field["label"]),
                field["type"] if field["type"] in get_args(FieldType) else "secret",
                str(field["value"]),
            )
            for field in json.loads(text or "[]")
        ]
    except KeyError, RecursionError, TypeError, ValueError:
        return [CustomField("Unreadable fields", "secret", text)]
