"""Read a server's BODYSTRUCTURE (RFC 9051, 7.5.2), given as nested lists."""

from collections.abc import Sequence
from itertools import takewhile

from davenport_mail.mime.charsets import few_guesses, to_text
from davenport_mail.mime.fields import join_parameters, split_parameters, token
from davenport_mail.mime.layout import Layout, lay_out
from davenport_mail.mime.parts import Allowance, Multipart, Part, child_number, leaf

_BASIC_FIELDS = 7
_SIZE_DIGITS = 18


class MalformedStructure(ValueError):
    """The description cannot be trusted, so the message itself has to be parsed."""


@few_guesses()
def parse_structure(structure: object) -> Layout:
    return lay_out(_node(structure, "", Allowance()))


def _node(structure: object, number: str, allowance: Allowance) -> Part | Multipart:
    if not isinstance(structure, list | tuple) or len(structure) < 2:
        raise MalformedStructure
    described = list(takewhile(_is_list, structure))
    if not described:
        return _part(structure, number or "1")
    if len(described) == len(structure):
        raise MalformedStructure
    children = []
    for position, child in enumerate(described, 1):
        if not allowance.admits(inner := child_number(number, position)):
            break
        children.append(_node(child, inner, allowance))
    subtype = _text(structure[len(described)]).lower()
    return Multipart(subtype, tuple(children), cut=len(children) < len(described))


def _part(fields: Sequence[object], number: str) -> Part:
    if len(fields) < _BASIC_FIELDS:
        raise MalformedStructure
    major, minor, size = _text(fields[0]).lower(), _text(fields[1]).lower(), _text(fields[6])
    if (
        not (major and minor and size.isdecimal() and len(size) <= _SIZE_DIGITS)
        or major == "multipart"
    ):
        raise MalformedStructure
    disposition, disposition_parameters = _disposition(fields[_BASIC_FIELDS:])
    return leaf(
        number,
        f"{major}/{minor}",
        int(size),
        token(_text(fields[5])),
        _parameters(fields[2]),
        disposition,
        disposition_parameters,
    )


def _disposition(extensions: Sequence[object]) -> tuple[str, dict[str, str]]:
    """Found by its shape, because servers disagree on how many fields come before it."""
    for field in extensions:
        match field:
            case [str() | bytes() as kind, None | list() | tuple() as parameters]:
                return _text(kind).lower(), _parameters(parameters)
            case str() | bytes() if token(header := _text(field)) in ("attachment", "inline"):
                return token(header), join_parameters(split_parameters(header))  # pymap
    return "", {}


def _parameters(field: object) -> dict[str, str]:
    if not isinstance(field, list | tuple):
        return {}
    return join_parameters(zip(map(_text, field[::2]), map(_text, field[1::2]), strict=False))


def _is_list(field: object) -> bool:
    return isinstance(field, list | tuple)


def _text(atom: object) -> str:
    if isinstance(atom, bytes):
        return atom.decode() if atom.isascii() else to_text(atom)
    if _is_list(atom):
        raise MalformedStructure
    return "" if atom is None else str(atom)
