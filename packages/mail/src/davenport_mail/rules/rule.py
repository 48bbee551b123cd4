"""What a rule is, which mail it matches, and how it is put to a person."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Self

from annotated_types import MaxLen

from davenport import InvalidInput, Json, one_line
from davenport_mail.criteria import searchable

Entries = Annotated[Sequence[Annotated[str, MaxLen(254)]], MaxLen(20)]

_DOMAIN = r"[\w-]+(?:\.[\w-]+)+"
_NAMED = re.compile(r"^[^<>@]*<([^<>]*)>\s*$")
_ADDRESS = rf"[^\s@<>\"(),;:]+@{_DOMAIN}"


@dataclass(frozen=True)
class Conditions:
    """One of the senders, if any is named, and one of the words, if any is."""

    from_addresses: Entries = ()
    from_domains: Entries = ()
    subject_words: Entries = ()

    def checked(self) -> Conditions:
        tidied = Conditions(
            _valid(
                [_NAMED.sub(r"\1", a) for a in self.from_addresses],
                _ADDRESS,
                "an address like name@example.org",
            ),
            _valid([d.strip().lstrip("@") for d in self.from_domains], _DOMAIN, "a domain"),
            [one_line(words, 254) for words in self.subject_words if searchable(words)],
        )
        if not any(vars(tidied).values()):
            raise InvalidInput("Give from_addresses, from_domains or subject_words.")
        return tidied

    def match(self, address: str, subject: str) -> bool:
        address, subject = _comparable(address), searchable(subject)
        domain = "." + address.rpartition("@")[2]
        by_sender = address in map(_comparable, self.from_addresses) or any(
            domain.endswith(f".{_comparable(wanted)}") for wanted in self.from_domains
        )
        return (by_sender or not (self.from_addresses or self.from_domains)) and (
            not self.subject_words or any(searchable(w) in subject for w in self.subject_words)
        )

    def __str__(self) -> str:
        senders = [*self.from_addresses, *(f"{d} or its subdomains" for d in self.from_domains)]
        parts = {"is from": senders, "has in its subject": list(map(_quoted, self.subject_words))}
        return " and ".join(f"{verb} {' or '.join(each)}" for verb, each in parts.items() if each)


@dataclass(frozen=True)
class Position:
    """A place in the inbox's order of arrival."""

    uidvalidity: int
    next_uid: int

    def next_in(self, uidvalidity: int) -> int:
        """A renumbered inbox must be looked through again."""
        return self.next_uid if uidvalidity == self.uidvalidity else 1


@dataclass(frozen=True)
class Rule:
    id: str
    conditions: Conditions
    flag: bool
    draft_reply: str
    created: float
    start: Position

    @property
    def tools(self) -> list[str]:
        """Those whose work it does, and whose filters therefore apply."""
        return ["mail_mark"] * self.flag + ["mail_draft"] * bool(self.draft_reply)

    def __str__(self) -> str:
        draft = f"draft this reply to its sender, never sending it: {_quoted(self.draft_reply)}"
        actions = " and ".join(["flag it"] * self.flag + [draft] * bool(self.draft_reply))
        return f"When new inbox mail {self.conditions}, {actions}."

    def dump(self) -> Json:
        """The stored form, which every later release must read."""
        return asdict(self)

    @classmethod
    def load(cls, stored: Json) -> Self:
        nested: dict[str, Any] = {
            "conditions": Conditions(**stored["conditions"]),
            "start": Position(**stored["start"]),
        }
        return cls(**{**stored, **nested})


def _valid(entries: Sequence[str], pattern: str, what: str) -> list[str]:
    tidied = [entry.strip().lower() for entry in entries]
    for entry in tidied:
        if not (re.fullmatch(pattern, entry) and entry.isprintable()):
            raise InvalidInput(f"{one_line(entry)!r} is not {what}.")
    return tidied


def _comparable(address_or_domain: str) -> str:
    """People write bücher.example where mail has xn--bcher-kva.example."""
    local, at, domain = address_or_domain.lower().rpartition("@")
    labels = (
        label if label.isascii() else f"xn--{label[:63].encode('punycode').decode()}"
        for label in unicodedata.normalize("NFC", domain).split(".")
    )
    return local + at + ".".join(labels)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
