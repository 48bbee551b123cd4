"""The installed command, on stdio, with all four providers on their servers at once."""

from dataclasses import dataclass

import pytest

from davenport_demo.vault import VaultServer
from tests.support.client import connect

pytestmark = pytest.mark.anyio

WEEK = {"start": "2031-03-03", "end": "2031-03-10"}
SECRET = "vermilion-kestrel-4482"


def card(name):
    lines = "BEGIN:VCARD", "VERSION:3.0", f"UID:{len(name)}", f"FN:{name}", f"N:{name};;;;"
    return "\r\n".join([*lines, "EMAIL:wrenfield@example.org", "END:VCARD", ""])


def event(summary):
    return "\r\n".join(
        [
            *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", "BEGIN:VEVENT", "UID:twice"),
            *("DTSTAMP:20270101T000000Z", "DTSTART:20310304T090000Z", "DTEND:20310304T100000Z"),
            *("RRULE:FREQ=DAILY;COUNT=2", f"SUMMARY:{summary}", "END:VEVENT", "END:VCALENDAR", ""),
        ]
    )


def message(subject, day):
    return (
        f"From: Ottoline Wrenfield <wrenfield@example.org>\nSubject: {subject}\n"
        f"Date: {day} Jan 2024 09:00:00 +0000\nMessage-ID: <{day}@example.org>\n\n"
        "The marmalade is in the cellar.\n"
    )


@dataclass
class Person:
    """Someone with one item on each server, and the other programs that they use."""

    mail: object
    dav: object
    vault: object
    env: dict

    def __post_init__(self):
        self.mail.client.add(message("Quince harvest", 10))
        self.card = self.dav.client.add_card(card("Ottoline Wrenfield"))
        self.event = self.dav.client.add_event(event("Beekeeping lesson"))
        self.login = self.vault.add_password("Lighthouse bank", SECRET, username="keeper77")

    def change_everything(self):
        self.mail.client.add(message("Walnut pressing", 11))
        self.dav.client.remove(self.card)
        self.dav.client.add_card(card("Barnaby Thistlewood"))
        self.dav.client.store(self.event, event("Falconry lesson"))
        self.vault.edit(self.login, label="Windmill bank")


BEFORE = {
    "messages": ["Quince harvest"],
    "contacts": ["Ottoline Wrenfield"],
    "events": ["Beekeeping lesson"] * 2,
    "passwords": ["Lighthouse bank"],
}
AFTER = {
    "messages": ["Walnut pressing", "Quince harvest"],
    "contacts": ["Barnaby Thistlewood"],
    "events": ["Falconry lesson"] * 2,
    "passwords": ["Windmill bank"],
}


@pytest.fixture
def person_on(new_account):
    def make(imap, dav):
        mail, dav, vault = new_account(imap), new_account(dav), server.add_user("keeper")
        env = mail.env | dav.env | server.environment(vault)
        return Person(mail, dav, vault, env | {"DAVENPORT_TIMEZONE": "Europe/Berlin"})

    with VaultServer() as server:
        yield make


async def overview(d):
    async def listed(tool, key, field, **arguments):
        result = await d.call(tool, **arguments)
        assert result.get("complete", True), result
        return key, [item[field] for item in result[key]]

    return dict(
        [
            await listed("mail_find", "messages", "subject"),
            await listed("contacts_list", "contacts", "formatted_name"),
            await listed("calendar_list_events", "events", "summary", **WEEK),
            await listed("passwords_list", "passwords", "label"),
        ]
    )


async def look_closely(d):
    [found] = (await d.call("mail_find", text="marmalade", subject="Quince"))["messages"]
    [read] = (await d.plain("mail_read", ids=[found["id"]]))["messages"]
    assert read["from"] == "Ottoline Wrenfield <wrenfield@example.org>"
    assert read["body"].strip() == "The marmalade is in the cellar."

    [found] = (await d.call("contacts_search", query="Ottoline"))["contacts"]
    contact = (await d.plain("contacts_get", id=found["id"]))["contact"]
    assert [email["value"] for email in contact["emails"]] == ["wrenfield@example.org"]

    _, second = (await d.call("calendar_list_events", **WEEK))["events"]
    assert second["start"].startswith("2031-03-05T10:00")
    assert second["start"].endswith("+01:00")
    assert second["start"] in str(await d.plain("calendar_get", id=second["id"]))

    found = await d.call("passwords_search", query="lighthouse")
    assert [entry["username"] for entry in found["passwords"]] == ["keeper77"]
    assert SECRET not in str(found)


@pytest.mark.parametrize(
    ("mode", "imap", "dav"),
    [
        ("auto", "dovecot", "radicale"),
        ("legacy", "cyrus_imap", "cyrus_dav"),
        ("auto", "dovecot_poor", "sabre"),
        ("legacy", "pymap", "xandikos"),
    ],
)
async def test_reads_are_right_cold_warm_and_after_a_change(person_on, mode, imap, dav):
    person = person_on(imap, dav)
    async with connect(person.env, mode=mode, stdio=True) as d:
        assert (d.client.protocol_version < "2026") == (mode == "legacy")
        assert await overview(d) == BEFORE
        assert await overview(d) == BEFORE
        await look_closely(d)
        person.change_everything()
        assert await overview(d) == AFTER
    assert [stored.flags for stored in person.mail.client.messages()] == [set(), set()]


async def test_a_restart_sees_what_changed_meanwhile(person_on):
    person = person_on("pymap", "radicale")
    async with connect(person.env) as d:
        assert await overview(d) == BEFORE
    person.change_everything()
    async with connect(person.env, stdio=True) as d:
        assert await overview(d) == AFTER


async def test_nothing_personal_is_readable_on_disk_or_in_the_debug_log(person_on, home):
    person = person_on("pymap", "radicale")
    private = [
        *("Ottoline", "Wrenfield", "Quince", "marmalade", "Beekeeping", "Lighthouse", "keeper77"),
        *(SECRET, person.mail.password, person.vault.app_password),
        *(account.user.partition("@")[0] for account in (person.mail, person.dav)),
    ]

    def on_disk():
        files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
        assert sum(map(len, files.values())) > 10_000, "there should be a mirror to search"
        return {str(path): bytes(path) + data for path, data in files.items()}

    async with connect(person.env | {"DEBUG": "1"}, stdio=True) as d:
        assert await overview(d) == BEFORE
        await look_closely(d)
        await d.call("status")
        while_running = on_disk()
        log = d.log
    assert "PROPFIND" in log

    for place, data in [("log", log.encode()), *while_running.items(), *on_disk().items()]:
        assert [word for word in private if word.lower().encode() in data.lower()] == [], place
