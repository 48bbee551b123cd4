"""Mail formats, as pure functions of bytes. Damaged mail is read as far as it can be."""

from davenport_mail.mime.addresses import Address, parse_addresses
from davenport_mail.mime.body import Body, body_text
from davenport_mail.mime.headers import HEADER_FIELDS, Headers, parse_headers
from davenport_mail.mime.layout import MAX_TEXT_BYTES, Layout
from davenport_mail.mime.parts import Part
from davenport_mail.mime.quotes import fold_quotes, snippet
from davenport_mail.mime.raw import MAX_RAW_BYTES, Message, parse_message
from davenport_mail.mime.structure import MalformedStructure, parse_structure

__all__ = [
    "HEADER_FIELDS",
    "MAX_RAW_BYTES",
    "MAX_TEXT_BYTES",
    "Address",
    "Body",
    "Headers",
    "Layout",
    "MalformedStructure",
    "Message",
    "Part",
    "body_text",
    "fold_quotes",
    "parse_addresses",
    "parse_headers",
    "parse_message",
    "parse_structure",
    "snippet",
]
