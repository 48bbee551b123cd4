"""What a person and a model are told of a draft. It is read back from the bytes to be stored."""

from davenport import Difference, Own
from davenport_mail.contents import Content
from davenport_mail.mime import body_text, parse_message
from davenport_mail.mime.cautions import cautions
from davenport_mail.results.writes import Drafted


def drafted(raw: bytes, original: Content | None = None) -> Drafted:
    message = parse_message(raw)
    headers = message.headers
    doubts = cautions(original.headers, original.fields) if original else ()
    return Drafted(
        str(headers.sender or ""),
        [*map(str, headers.to)],
        [*map(str, headers.cc)],
        headers.subject,
        message.layout.names,
        [Own(f"About the original: {doubt}") for doubt in doubts],
    )


def differences(old: bytes, new: bytes) -> list[Difference]:
    before, after = _fields(old), _fields(new)
    return [Difference(f, before[f], after[f]) for f in after if before[f] != after[f]]


def _fields(raw: bytes) -> dict[str, str]:
    message = parse_message(raw)
    headers = message.headers
    people = {"from": headers.authors, "to": headers.to, "cc": headers.cc, "bcc": headers.bcc}
    return {field: ", ".join(map(str, addresses)) for field, addresses in people.items()} | {
        "subject": headers.subject,
        "body": body_text(message.layout, message.sections).text,
        "attachments": ", ".join(message.layout.names),
    }
