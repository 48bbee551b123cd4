"""The eleven reads and four writes: how each contender is asked, and what a right answer is.

A peer is called in the way that makes it look best: one folder, one collection, its short format.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from random import Random

from benchmarks.contenders import US
from benchmarks.world.agenda import Event
from benchmarks.world.book import Person, card

_HOUR = timedelta(hours=1)
_SPAN = re.compile(r'"start": ?"([^"]+)", ?"end": ?"([^"]+)"')


@dataclass(frozen=True)
class Job:
    name: str
    service: str
    calls: Callable[[int], Mapping[str, tuple[str, dict]]]
    """By contender, the tool and its arguments. A write gets a new number for every call."""
    is_right: Callable[[str, int], bool]
    """Given the answer's text and the call's number."""


def call(tool, /, **arguments):
    return tool, arguments


def _cf(tool, /, **arguments):
    return tool, arguments | {"account": "default"}


def _read(name, service, is_right, **calls):
    return Job(name, service, lambda _: calls, lambda text, _: is_right(text))


def _exactly(wanted, among):
    wanted = set(wanted)
    return lambda text: {label for label in among if label in text} == wanted


def _says(message):
    def words(text):
        return " ".join(re.sub(r"\\[rn]", " ", text).split())

    return lambda text: all(words(part) in words(text) for part in message.says)


def our_id(davenport, message):
    found = davenport.call("mail_find", {"folder": "inbox", "subject": message.subject})
    return found.data["messages"][0]["id"]


def reads(world, davenport):
    return [
        *_mail_reads(world.mailbox, davenport),
        *_contact_reads(world.book),
        *_event_reads(world.agenda),
    ]


def _mail_reads(mailbox, davenport):
    subjects = [message.subject for message in mailbox.inbox]

    def finding(name, messages, cf_tool, cf, ep, ours):
        return _read(
            name,
            "mail",
            _exactly((message.subject for message in messages), subjects),
            cf=_cf(cf_tool, pageSize=25, **cf),
            ep=call("mail_search_messages", limit=25, **ep),
            davenport=call("mail_find", folder="inbox", limit=25, **ours),
        )

    def reading(name, message, ep):
        return _read(
            name,
            "mail",
            _says(message),
            cf=_cf("get_email", emailId=str(message.uid), format="text"),
            ep=ep or call("mail_get_message", folder="INBOX", uid=message.uid),
            davenport=call("mail_read", ids=[our_id(davenport, message)]),
        )

    sender, word = {"from": mailbox.sender.address}, {"text": mailbox.rare_word}
    ep_sender = {"from_address": mailbox.sender.address}
    query = {"query": mailbox.rare_word}
    without_files = call("mail_get_messages", folder="INBOX", uids=[mailbox.heavy.uid])
    return [
        finding("newest 25 messages", mailbox.inbox[-25:], "list_emails", {}, {}, {}),
        finding("find by sender", mailbox.from_sender, "list_emails", sender, ep_sender, sender),
        finding("find a body word", mailbox.with_rare_word, "search_emails", query, word, word),
        reading("read a plain message", mailbox.plain, None),
        reading("read a newsletter", mailbox.newsletter, None),
        reading("read one with a 5 MB file", mailbox.heavy, without_files),
    ]


def _contact_searches(query):
    return {
        "ep": call("contacts_search_contacts", query=query),
        "ncm": call("nc_contacts_search_contacts", query=query, addressbook="contacts"),
        US: call("contacts_search", query=query),
    }


def _contact_reads(book):
    addresses = [person.address for person in book.people]
    one = _exactly([book.sought.address], addresses)
    return [
        _read("search contacts", "contacts", one, **_contact_searches(book.sought.family)),
        _read(
            "list 50 contacts",
            "contacts",
            lambda text: sum(f'"{address}"' in text for address in addresses) == 50,
            ep=call("contacts_search_contacts", limit=50),
            ncm=call("nc_contacts_list_contacts", addressbook="contacts", limit=50),
            davenport=call("contacts_list", limit=50),
        ),
    ]


def _day(agenda, number):
    return str(agenda.monday.date() + timedelta(days=number))


def _weeks_agenda(agenda):
    monday, sunday = _day(agenda, 0), _day(agenda, 6)
    days = {"start_date": monday, "end_date": sunday}
    return {
        "ep": call("calendar_list_events", start=monday, end=sunday, fields="summary"),
        "ncm": call("nc_calendar_list_events", calendar_name="calendar", **days),
        US: call("calendar_list_events", start=monday, end=_day(agenda, 7)),
    }


def _event_reads(agenda):
    summaries = [event.summary for event in agenda.events]
    named = _exactly((event.summary for event, _, _ in agenda.week()), summaries)
    timed = _has_spans((start, end) for _, start, end in agenda.week())
    monday, friday, word = _day(agenda, 0), _day(agenda, 4), agenda.sought_word
    hour = {"duration_minutes": 60}
    days = {"date_range_start": monday, "date_range_end": friday, "timezone": "Europe/Berlin"}
    workday = {"day_start": "09:00", "day_end": "17:00"}
    return [
        _read(
            "a week's agenda",
            "calendar",
            lambda text: named(text) and timed(text),
            **_weeks_agenda(agenda),
        ),
        _read(
            "search all events",
            "calendar",
            _exactly([agenda.sought.summary], summaries),
            # ep refuses to search more than two years.
            ncm=call(
                "nc_calendar_list_events", calendar_name="calendar", title_contains=word, limit=5000
            ),
            davenport=call("calendar_search", query=word),
        ),
        _read(
            "free slots in a week",
            "calendar",
            _has_spans(agenda.free_slots(_HOUR), only=True),
            ep=call("calendar_find_free_time", start=monday, end=friday, **hour, **workday),
            ncm=call("nc_calendar_find_availability", **hour, **days),
            davenport=call(
                "calendar_find_free_slots", start=monday, end=_day(agenda, 5), **hour, **workday
            ),
        ),
    ]


def _has_spans(spans, only=False):
    wanted = {(start.isoformat(), end.isoformat()) for start, end in spans}
    compare = wanted.__eq__ if only else wanted.issubset
    return lambda text: compare(set(_SPAN.findall(text)))


def writes(stage, davenport):
    """Each is right only if the server then holds what was asked for."""
    return [*_mail_writes(stage, davenport), _update(stage, davenport), _create(stage)]


def _mail_writes(stage, davenport):
    client, message = stage.mail.client, stage.world.mailbox.plain
    id, uid = our_id(davenport, message), message.uid
    place = {"folder": "INBOX", "uidvalidity": client.select_folder("INBOX")[b"UIDVALIDITY"]}
    sender = stage.world.book.people[0].address

    def flag(number):
        on = number % 2 == 0
        return {
            "cf": _cf("mark_email", id=str(uid), action="flag" if on else "unflag"),
            "ep": call("mail_mark_messages", uids=[uid], flagged=on, **place),
            US: call("mail_mark", ids=[id], flagged=on),
        }

    def is_flagged(_, number):
        client.select_folder("INBOX", readonly=True)
        return (b"\\Flagged" in client.get_flags([uid])[uid]) == (number % 2 == 0)

    def draft(number):
        body = f"Thanks, version {number} is fine."
        reply = {
            "to": [sender],
            "subject": f"Re: {message.subject}",
            "in_reply_to": message.message_id,
        }
        return {
            "cf": _cf("save_draft", body=body, **reply),
            "ep": call("mail_reply_to_message", uid=uid, body=body, draft=True, **place),
            US: call("mail_draft", reply_to=id, body=body),
        }

    def is_drafted(_, number):
        return any(
            f"version {number} is".encode() in stored.data
            and stored.parsed["In-Reply-To"] == message.message_id
            for stored in client.messages("Drafts")[-1:]
        )

    return [Job("flag", "mail", flag, is_flagged), Job("reply draft", "mail", draft, is_drafted)]


def _update(stage, davenport):
    """Each has a card of its own, since ep refuses one that was changed behind its cache."""
    book = stage.world.book
    with_photo = (person for person in book.people if b"\nPHOTO" in book.cards[person.uid])
    ep, ncm, ours = people = list(islice(with_photo, 3))
    id = davenport.call("contacts_search", {"query": ours.address}).data["contacts"][0]["id"]

    def calls(number):
        title = f"Buyer grade {number}"
        change = {"addressbook": "contacts", "contact_data": {"title": title}}
        return {
            "ep": call("contacts_update_contact", uid=ep.uid, job_title=title),
            "ncm": call("nc_contacts_update_contact", uid=ncm.uid, **change),
            US: call("contacts_update", id=id, title=title),
        }

    def is_right(_, number):
        cards = (stage.dav.client.read(f"{stage.dav.book}{person.uid}.vcf") for person in people)
        title = f"TITLE:Buyer grade {number}\r".encode()
        return any(title in stored and b"\nPHOTO" in stored for stored in cards)

    return Job("update a contact", "contacts", calls, is_right)


def _create(stage):
    agenda = stage.world.agenda
    later = [event for event in agenda.events if event.start > agenda.monday + timedelta(weeks=1)]

    def calls(number):
        start = later[number % len(later)].start
        times = {"start": start.isoformat(), "end": (start + _HOUR).isoformat()}
        event = {"summary": f"Planning {number}", **times}
        # ncm does not look for clashes.
        return {
            "ep": call("calendar_create_event", **event),
            US: call("calendar_create_event", **event),
        }

    def is_right(text, number):
        files = stage.dav.server.folder.glob("collection-root/*/calendar/*.ics")
        newest = max(files, key=lambda file: file.stat().st_mtime_ns)
        stored = f"SUMMARY:Planning {number}\r".encode() in newest.read_bytes()
        return stored and later[number % len(later)].summary in text

    return Job("create an event, with clashes", "calendar", calls, is_right)


def reads_after_a_change(stage):
    """Pairs of what another program does, and the read that is right only if it shows that."""
    chance, world = Random(0), stage.world

    def person(number):
        return Person("Ottilie", f"Newcomer{number:03}", "Summit")

    def add_mail(number):
        uid = world.size.messages + 1 + number
        stage.mail.client.add(world.mailbox.letter(uid, person(number), "Just arrived.").data)

    def add_card(number):
        stage.dav.client.add_card(card(chance, person(number)))

    def add_event(number):
        start = world.agenda.monday + 7 * _HOUR
        stage.dav.client.add_event(Event(person(number).uid, person(number).name, start).data)

    def shows(text, number):
        return person(number).name in text

    newest = {
        "cf": _cf("list_emails", pageSize=25),
        "ep": call("mail_search_messages", limit=25),
        US: call("mail_find", folder="inbox", limit=25),
    }
    search, agenda = _contact_searches("Ottilie"), _weeks_agenda(world.agenda)
    return [
        (add_mail, Job("newest 25, after new mail", "mail", lambda _: newest, shows)),
        (add_card, Job("search, after a new card", "contacts", lambda _: search, shows)),
        (add_event, Job("agenda, after a new event", "calendar", lambda _: agenda, shows)),
    ]
