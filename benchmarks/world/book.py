"""The address book: one card in seven has a photo of 30 KB."""

import base64
from dataclasses import dataclass
from itertools import product

from benchmarks.world.language import COMPANIES, FAMILY_NAMES, GIVEN_NAMES, phrase

_PHOTO_SHARE = 0.15
_PHOTO_BYTES = 30_000


@dataclass(frozen=True)
class Person:
    given: str
    family: str
    company: str

    @property
    def name(self):
        return f"{self.given} {self.family}"

    @property
    def address(self):
        return f"{self.given}.{self.family}@{self.company}.example".lower()

    @property
    def uid(self):
        return f"{self.given}-{self.family}".lower()


class Book:
    sought = Person("Miriam", "Okonkwo", "Kestrel")

    def __init__(self, chance, count):
        names = chance.sample(list(product(GIVEN_NAMES, FAMILY_NAMES)), count - 1)
        self.people = [*(Person(*name, chance.choice(COMPANIES)) for name in names), self.sought]
        self.cards = {
            person.uid: card(
                chance, person, person is self.sought or chance.random() < _PHOTO_SHARE
            )
            for person in self.people
        }


def card(chance, person, photo=False):
    lines = [
        "BEGIN:VCARD",
        "VERSION:3.0",
        f"UID:{person.uid}",
        f"FN:{person.name}",
        f"N:{person.family};{person.given};;;",
        f"ORG:{person.company}",
        f"EMAIL;TYPE=WORK:{person.address}",
        f"TEL;TYPE=CELL:+49 17{chance.randrange(10)} {chance.randrange(10**6, 10**7)}",
    ]
    if chance.random() < 0.4:
        street = f"{chance.randint(1, 99)} {chance.choice(FAMILY_NAMES)} Road"
        lines.append(f"ADR;TYPE=HOME:;;{street};Berlin;;10115;Germany")
    if chance.random() < 0.3:
        year, month, day = chance.randint(1950, 2005), chance.randint(1, 12), chance.randint(1, 28)
        lines.append(f"BDAY:{year}-{month:02}-{day:02}")
    if chance.random() < 0.2:
        lines.append(f"NOTE:{phrase(chance, 8)}")
    if photo:
        picture = b"\xff\xd8\xff\xe0" + chance.randbytes(_PHOTO_BYTES)
        line = f"PHOTO;ENCODING=b;TYPE=JPEG:{base64.b64encode(picture).decode()}"
        lines.append("\r\n ".join(line[at : at + 74] for at in range(0, len(line), 74)))
    return "\r\n".join([*lines, "END:VCARD", ""]).encode()
