"""Nora, and her address book."""

from dataclasses import dataclass
from email.headerregistry import Address

import vobject

from davenport_demo.week.clock import Clock


@dataclass(frozen=True)
class Person:
    name: str
    email: str
    phone: str = ""
    organization: str = ""
    title: str = ""
    note: str = ""
    private_email: str = ""
    birthday_in: int | None = None
    """Days from today."""
    age: int | None = None
    """On that birthday."""

    @property
    def address(self) -> Address:
        return Address(self.name, addr_spec=self.email)

    @property
    def uid(self) -> str:
        return self.email.replace("@", "-")


STUDIO = "Studio Halde"
NORA = Person("Nora Lindqvist", "nora@halde.example")
JONAS = Person(
    "Jonas Müller",
    "j.mueller@mueller-holzbau.example",
    "+49 30 1234567",
    "Müller Holzbau",
    "Master carpenter",
    note="Built the stairs at Lindenhof. On site from seven; call rather than write.",
    private_email="jonas@postfach.example",
)
AMARA = Person(
    "Amara Okafor",
    "amara.okafor@stadtbibliothek.example",
    "+49 30 23125 101",
    "Uferstraße Library",
    "Director",
    note="Client for the reading room. Her board meets on the last Friday of the month.",
)
PRIYA = Person(
    "Priya Raman", "priya@halde.example", "+49 171 3920011", STUDIO, "Partner", birthday_in=12
)
TOMAS = Person("Tomáš Novák", "tomas@halde.example", "+49 171 3920012", STUDIO, "Architect")
MEI = Person(
    "Mei Tanaka", "mei@halde.example", "+49 171 3920013", STUDIO, "Office manager", birthday_in=0
)
FELIX = Person(
    "Felix Brandt", "brandt@brandt-statik.example", "+49 30 23125 140", "Brandt Statik", "Engineer"
)
INGRID = Person(
    "Ingrid Lindqvist",
    "ingrid@brevlada.example",
    "+46 70 174 06 05",
    note="Mum. Likes dahlias and crime novels.",
    birthday_in=3,
    age=68,
)
SAM = Person("Sam Whitfield", "sam@postfach.example", "+49 171 3920044", birthday_in=25, age=40)
LENA = Person("Lena Müller", "lena.mueller@postfach.example", "+49 171 3920058", note="Choir.")
DENTIST = Person(
    "Leyla Aydın", "praxis@aydin-dental.example", "+49 30 23125 177", "Praxis Aydın", "Dentist"
)
# In her mail, but not in her address book.
CLARA = Person("Clara Voss", "clara.voss@bauforum.example")

STUDIO_TEAM = (PRIYA, TOMAS, MEI)
_CONTACTS = (*STUDIO_TEAM, JONAS, AMARA, FELIX, INGRID, SAM, LENA, DENTIST)


def cards(clock: Clock) -> dict[str, bytes]:
    found = {f"{person.uid}.vcf": _card(person, clock) for person in _CONTACTS}
    members = (("x-addressbookserver-member", f"urn:uuid:{person.uid}") for person in STUDIO_TEAM)
    group = ("x-addressbookserver-kind", "group"), *members
    found["studio.vcf"] = _vcard("studio", "Studio", *group)
    return found


def _card(person: Person, clock: Clock) -> bytes:
    return _vcard(
        person.uid,
        person.name,
        ("email", person.email),
        ("email", person.private_email),
        ("tel", person.phone),
        ("org", person.organization and [person.organization]),
        ("title", person.title),
        ("note", person.note),
        ("bday", _birthday(person, clock)),
    )


def _birthday(person: Person, clock: Clock) -> str:
    if person.birthday_in is None:
        return ""
    day = clock.day(person.birthday_in)
    # Ages are multiples of four, so that 29 February falls in a leap year.
    return f"{day.year - person.age}-{day:%m-%d}" if person.age else f"--{day:%m-%d}"


def _vcard(uid: str, name: str, *properties: tuple[str, object]) -> bytes:
    given, _, family = name.rpartition(" ")
    structured = vobject.vcard.Name(family=family, given=given)
    card = vobject.vCard()
    for key, value in (("uid", uid), ("fn", name), ("n", structured), *properties):
        if value:
            card.add(key).value = value
    return str(card.serialize()).encode()
