"""Calendar objects as other programs would write them, and sessions to read them with."""

from itertools import count

from tests.support.client import connect

BERLIN = "Europe/Berlin"
_numbers = count()


def component(kind, *lines, uid):
    return [f"BEGIN:{kind}", f"UID:{uid}", "DTSTAMP:20270101T000000Z", *lines, f"END:{kind}"]


def calendar(*components):
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//example.org//tests//EN"]
    lines += [line for each in components for line in each]
    return "\r\n".join([*lines, "END:VCALENDAR", ""]).encode()


def entry(kind, *lines, exceptions=(), uid=None):
    uid = uid or f"entry-{next(_numbers)}@example.org"
    return calendar(*(component(kind, *each, uid=uid) for each in [lines, *exceptions] if each))


def at(name, time, zone=BERLIN):
    """A time line from basic format: a date, a time in UTC, or a time in the zone."""
    if "T" not in time:
        return f"{name};VALUE=DATE:{time}"
    return f"{name}:{time}" if time.endswith("Z") or not zone else f"{name};TZID={zone}:{time}"


def times(start, end=None, zone=BERLIN):
    return [at("DTSTART", start, zone), at("DTEND", end, zone) if end else "DURATION:PT1H"]


def event(summary, start, end=None, *lines, zone=BERLIN, **more):
    return entry("VEVENT", f"SUMMARY:{summary}", *times(start, end, zone), *lines, **more)


def exception(slot, summary, start, end=None, *lines):
    return [at("RECURRENCE-ID", slot), f"SUMMARY:{summary}", *times(start, end), *lines]


def session(account, zone=BERLIN, dialog=None, **env):
    settings = {name: value for name, value in account.env.items() if name.startswith("CALDAV")}
    me = {"DAVENPORT_TIMEZONE": zone, "DAVENPORT_EMAIL": account.address}
    return connect(settings | me | env, dialog=dialog)


async def listed(davenport, start, end, **more):
    found = await davenport.plain("calendar_list_events", start=start, end=end, limit=500, **more)
    return found["events"]


def brief(events):
    return [(each["start"][:16], each["summary"]) for each in events]


def lines_of(data):
    return data.decode().replace("\r\n", "\n").replace("\n ", "").splitlines()


def stored(account, calendar=None):
    """The logical lines of the one item that the server holds."""
    [data] = account.client.events(calendar).values()
    return lines_of(data)


def meeting(organizer, *attendees, answer="NEEDS-ACTION"):
    invited = (f"ATTENDEE;PARTSTAT={answer};RSVP=TRUE:mailto:{each}" for each in attendees)
    return [f"ORGANIZER:mailto:{organizer}", *invited]


ALARM = ["BEGIN:VALARM", "ACTION:DISPLAY", "DESCRIPTION:Go", "TRIGGER:-PT15M", "END:VALARM"]
