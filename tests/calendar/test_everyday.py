"""The calendar's share of the cross-provider tools, and importing from mail."""

from email.message import EmailMessage

import pytest

from tests.calendar.objects import (
    ALARM,
    at,
    brief,
    entry,
    event,
    exception,
    listed,
    meeting,
    session,
    stored,
)
from tests.support.client import connect

pytestmark = pytest.mark.anyio

ANN, HOST = "ann@example.org", "host@example.org"
CARD = f"BEGIN:VCARD\nVERSION:3.0\nUID:a\nFN:Ann Lee\nN:Lee;Ann;;;\nEMAIL:{ANN}\nEND:VCARD\n"


def mail(subject, attachment=None):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = ANN, "me@example.test", subject
    message.set_content("See you.")
    if attachment:
        message.add_attachment(attachment, "text", "calendar", filename="invite.ics")
    return message.as_bytes()


async def attached(davenport, imap, data):
    subject = f"Invitation {len(imap.client.messages('INBOX'))}"
    imap.client.add(mail(subject, data))
    [found] = (await davenport.plain("mail_find", subject=subject))["messages"]
    [read] = (await davenport.plain("mail_read", ids=[found["id"]]))["messages"]
    return read["attachments"][0]["id"]


async def test_the_briefing_has_the_days_clashes_open_invitations_and_tasks(icloud):
    icloud.seed_events(
        [
            event("Review", "20370303T090000"),
            event("Dentist", "20370303T093000"),
            event("Away", "20370303", "20370304"),
            event("No", "20370303T090000", None, *meeting(HOST, icloud.address, answer="DECLINED")),
            event("Offsite", "20370310T090000", None, *meeting(HOST, icloud.address)),
            event("Missed", "20200310T090000", None, *meeting(HOST, icloud.address)),
            event("Mine", "20370311T090000", None, *meeting(icloud.address, icloud.address, ANN)),
            entry("VTODO", "SUMMARY:Tax", at("DUE", "20370303")),
            entry("VTODO", "SUMMARY:Later", at("DUE", "20370304")),
        ]
    )
    async with session(icloud) as davenport:
        day = await davenport.plain("briefing", date="2037-03-03")
    away, review, dentist = day["events"]
    assert (review["clashes_with"], dentist["clashes_with"]) == ([dentist["id"]], [review["id"]])
    assert "clashes_with" not in away
    assert [(each["summary"], each["organizer"]) for each in day["invitations"]] == [
        ("Offsite", HOST)
    ]
    assert [each["summary"] for each in day["tasks"]] == ["Tax"]


async def test_a_person_and_a_meeting_each_bring_the_other(radicale, dovecot):
    people = meeting(radicale.address, ANN)
    radicale.client.add_card(CARD)
    dovecot.client.add(mail("Budget"))
    for summary, year in (("First", 2019), ("Latest", 2020), ("Next", 2037), ("After", 2038)):
        radicale.client.add_event(event(summary, f"{year}0303T090000", None, *people))
    radicale.client.add_event(event("Off", "20360303T090000", None, "STATUS:CANCELLED", *people))
    async with connect(radicale.env | dovecot.env) as davenport:
        met = (await davenport.plain("person", query="Ann Lee"))["events"]
        assert (met["last"]["summary"], met["next"]["summary"]) == ("Latest", "Next")
        [known] = (await davenport.plain("calendar_get", id=met["next"]["id"], context=True))[
            "context"
        ]
        hits = (await davenport.plain("search", query="latest"))["events"]
    assert known["address"] == ANN and "Ann Lee" in str(known) and "Budget" in str(known)
    assert [each["id"] for each in hits] == [met["last"]["id"]]


async def test_changes_since_names_what_another_program_did(dav_account):
    gone = dav_account.client.add_event(event("Gone", "20370303T090000"))
    async with session(dav_account) as davenport:
        marker = (await davenport.plain("changes_since"))["marker"]
        dav_account.client.remove(gone)
        dav_account.client.add_event(event("New", "20370304T090000"))
        changes = await davenport.plain("changes_since", marker=marker)
    assert (brief(changes["added"]), len(changes["removed"])) == ([("2037-03-04T09:00", "New")], 1)


async def test_an_invitation_is_imported_on_every_server(dav_account, dovecot):
    people = meeting(HOST, dav_account.address)
    data = entry("VEVENT", "SUMMARY:Café", at("DTSTART", "20370303T090000"), *people)
    async with session(dav_account, **dovecot.env) as davenport:
        file = await attached(
            davenport, dovecot, data.decode().replace("\r\n", "\n").encode("cp1252")
        )
        await davenport.confirm("calendar_import", file=file, calendar="Calendar")
        assert (
            await davenport.error("calendar_import", file=file, calendar="Calendar")
        ).code == "conflict"
    assert {"SUMMARY:Café", "TZID:Europe/Berlin"} <= set(stored(dav_account))


@pytest.mark.parametrize("server", ["cyrus_dav", "xandikos_mailing"])
async def test_an_imported_invitation_keeps_two_people_unanswered_and_mails_nobody(
    request, server, dovecot
):
    account = request.getfixturevalue(server)
    people = meeting(HOST, account.address, ANN, answer="ACCEPTED")
    people[0] = people[0].replace("ORGANIZER", "ORGANIZER;SCHEDULE-FORCE-SEND=REPLY")
    alarm = [
        line.replace("ACTION:DISPLAY", f"ACTION:EMAIL\r\nATTENDEE:mailto:{ANN}") for line in ALARM
    ]
    series = ["RRULE:FREQ=DAILY;COUNT=3", *people, *alarm]
    own = [exception("20370305T090000", "Plan", "20370305T110000", None, *people)]
    data = event("Plan", "20370303T090000", None, *series, exceptions=own)
    data = data.replace(b"VERSION:2.0", b"VERSION:2.0\r\nMETHOD:REQUEST")
    async with session(account, **dovecot.env) as davenport:
        file = await attached(davenport, dovecot, data)
        done = await davenport.confirm("calendar_import", file=file, calendar="Calendar")
        events = await listed(davenport, "2037-03-01", "2037-04-01")
        assert [each["my_answer"] for each in events] == ["needs-action"] * 3
        assert (await davenport.error("undo", change_id=done["change_id"])).code == "forbidden"
        gapped = event("Gap", "20370303T090000", None, *series, at("EXDATE", "20370304T090000"))
        file = await attached(davenport, dovecot, gapped)
        refusal = await davenport.error("calendar_import", file=file, calendar="Calendar")
        assert refusal.code == "forbidden"
    text = "\n".join(stored(account))
    assert not any(word in text for word in (ANN, "ACCEPTED", "VALARM", "METHOD", "FORCE"))
    assert account.sent() == []


async def test_files_that_are_not_safe_to_import_are_refused_with_their_cause(icloud, dovecot):
    causes = {
        "organizer": event("A", "20370303T090000", None, *meeting(icloud.address.upper(), ANN)),
        "cancels": event("A", "20370303T090000").replace(b"VERSION:2.0", b"METHOD:CANCEL"),
        "repeat rule": event("A", "20370303T090000", None, "RRULE:FREQ=SECONDLY"),
        "no event": b"%PDF-1.4",
    }
    async with session(icloud, **dovecot.env) as davenport:
        for cause, data in causes.items():
            file = await attached(davenport, dovecot, data)
            assert cause in (await davenport.error("calendar_import", file=file)).text
        assert (await davenport.error("calendar_import", file="nothing")).code == "not_found"
    assert icloud.client.events() == {}
