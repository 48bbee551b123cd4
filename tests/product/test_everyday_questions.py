"""Twelve everyday questions about the demo's week, each in one call, on real servers."""

from calendar import MONDAY, TUESDAY
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from davenport_demo.week import agenda, mailbox, people
from davenport_demo.week.clock import Clock
from tests.product.world import card, entry
from tests.support.client import connect

pytestmark = pytest.mark.anyio


@pytest.fixture
def clock():
    return Clock(datetime.now(ZoneInfo("Europe/Berlin")).replace(microsecond=0))


@pytest.fixture(params=["radicale", "sabre"])
def week(request, new_world, clock):
    world = new_world(request.param)
    world.env["DAVENPORT_EMAIL"] = people.NORA.email
    letters = mailbox.letters(clock)
    for folder, flags in {(letter.folder, letter.flags) for letter in letters}:
        alike = [bytes(each) for each in letters if (each.folder, each.flags) == (folder, flags)]
        world.mail.seed(alike, folder, flags.split())
    world.dav.seed_cards(people.cards(clock).values())
    world.dav.seed_events([*agenda.work(clock).values(), *agenda.personal(clock).values()])
    return world


@pytest.fixture
async def d(week):
    async with connect(week.env) as session:
        yield session


def each(items, field):
    return [item[field] for item in items]


async def team_meetings(d, clock):
    """The next three."""
    days = {"start": clock.day(clock.next(TUESDAY)), "end": clock.day(clock.next(TUESDAY) + 15)}
    events = (await d.call("calendar_list_events", **{k: str(v) for k, v in days.items()}))[
        "events"
    ]
    return [event for event in events if event["summary"] == "Team meeting"]


def hours(events):
    return [datetime.fromisoformat(start).hour for start in each(events, "start")]


async def message_with(d, subject):
    (found,) = (await d.call("mail_find", subject=subject, has_attachment=True))["messages"]
    return (await d.call("mail_read", ids=[found["id"]]))["messages"][0]


async def test_what_needs_my_attention_today(d):
    today = await d.call("briefing")
    clashing = {event["summary"] for event in today["events"] if "clashes_with" in event}
    assert clashing == {"Design review: reading room", "Dentist"}
    assert each(today["invitations"], "summary") == ["Budget for next quarter"]
    assert len(today["tasks"]) == 2
    assert each(today["birthdays"], "formatted_name")[0] == "Mei Tanaka"
    senders = [sender.partition(" <")[0] for sender in each(today["unread"], "from")]
    assert senders[:2] == ["Amara Okafor", "Jonas Müller"]
    assert ("The Daily Detail" in senders, today["unread_bulk"]) == (False, 9)
    assert "Leave in the week after next?" in each(today["awaiting"], "subject")
    assert "gaps" not in today


async def test_brief_me_for_my_next_meeting(d):
    (review,) = (await d.call("calendar_search", query="design review"))["events"]
    brief = await d.call("calendar_get", id=review["id"], context=True)
    (amara,) = (who for who in brief["context"] if who["address"] == people.AMARA.email)
    assert amara["organization"] == "Uferstraße Library"
    assert amara["latest_mail"]["subject"] == "Re: Reading room: oak or ash?"


async def test_which_mails_have_i_not_answered(d):
    subjects = each((await d.call("mail_awaiting"))["messages"], "subject")
    assert {"Leave in the week after next?", "Your visit"} <= set(subjects)
    assert not {"Dinner?", "The plotter is mended", "Load check for the gallery"} & set(subjects)


async def test_find_a_free_hour_next_week(d, clock):
    monday = clock.next(MONDAY)
    days = {"start": str(clock.day(monday)), "end": str(clock.day(monday + 7))}
    slots = (await d.call("calendar_find_free_slots", **days, duration_minutes=60))["slots"]
    events = (await d.call("calendar_list_events", **days))["events"]
    assert slots
    for slot in slots:
        start, end = (datetime.fromisoformat(slot[edge]) for edge in ("start", "end"))
        assert end - start >= timedelta(hours=1)
        assert not [e for e in events if e["start"] < slot["end"] and slot["start"] < e["end"]]


@pytest.mark.parametrize(
    ("scope", "expected"), [("occurrence", [10, 14, 10]), ("following", [10, 14, 14])]
)
async def test_move_only_one_team_meeting_or_it_and_all_following(d, clock, scope, expected):
    second = (await team_meetings(d, clock))[1]
    start = second["start"][:11] + "14:00"
    await d.confirm("calendar_update_event", id=second["id"], scope=scope, start=start)
    assert hours(await team_meetings(d, clock)) == expected


async def test_who_is_this_number(d):
    caller = await d.call("person", query="030 1234567")
    assert caller["contact"]["formatted_name"] == "Jonas Müller"
    assert {sender.split()[0] for sender in each(caller["messages"], "from")} == {"Jonas", "Nora"}
    meetings = each((caller["events"]["last"], caller["events"]["next"]), "summary")
    assert meetings == ["Site walk: reading room", "Workshop visit"]


async def test_find_mueller_however_it_is_typed_and_offer_candidates(d):
    for typed in ("Muller", "Mueller"):
        found = each((await d.call("contacts_search", query=typed))["contacts"], "formatted_name")
        candidates = each((await d.call("person", query=typed))["candidates"], "name")
        assert sorted(found) == sorted(candidates[:2]) == ["Jonas Müller", "Lena Müller"]


async def test_whose_birthday_is_coming_up(d):
    soonest = (await d.call("contacts_birthdays"))["birthdays"][:2]
    assert each(soonest, "formatted_name") == ["Mei Tanaka", "Ingrid Lindqvist"]
    assert each(soonest, "in_days") == [0, 3]


async def test_archive_all_the_newsletters_and_undo_that(d, week):
    def counts():
        folders = (week.mail.client.messages(folder) for folder in ("INBOX", "Archive"))
        return [sum(b"dailydetail" in stored.data for stored in folder) for folder in folders]

    match = {"from": mailbox.NEWSLETTER.email}
    moved = await d.confirm("mail_move", destination="archive", match=match)
    assert counts() == [0, 300]
    await d.confirm("undo", change_id=moved["change_id"])
    assert counts() == [300, 0]


async def test_add_the_invitation_in_this_mail_to_my_calendar(d, week):
    (invitation,) = (await message_with(d, "Invitation: panel"))["attachments"]
    await d.confirm("calendar_import", file=invitation["id"])
    (stored,) = (data for data in week.dav.client.events().values() if b"Panel: Building" in data)
    assert b"NEEDS-ACTION" in stored.replace(b"\r\n ", b"")


async def test_what_does_the_attached_pdf_say(d):
    (pdf,) = (await message_with(d, "Quote"))["attachments"]
    assert "25,500 EUR" in (await d.call("mail_get_attachment", id=pdf["id"]))["text"]


async def test_someone_who_is_only_in_mail_is_known_and_a_search_spans_providers(d):
    clara = await d.call("person", query="Clara Voss")
    assert ("contact" in clara, clara["addresses"]) == (False, [people.CLARA.email])
    found = await d.call("search", query="library")
    assert {"contacts", "events", "messages"} <= found.keys()


async def test_a_provider_that_is_down_or_filtered_out_leaves_the_rest(week):
    with week.mail.proxied() as proxy:
        proxy.down = True
        async with connect(week.env | proxy.env | {"CARDDAV_DENY_TOOLS": "contacts_*"}) as d:
            today = await d.call("briefing")
    assert today["events"]
    assert not {"unread", "birthdays"} & today.keys()
    assert (today["complete"], "mail" in today["gaps"][0]) == (False, True)


async def test_vault_entries_are_searched_only_on_request(new_world):
    world = new_world()
    world.vault.add_password("Library card", "s3cret-s3cret")
    async with connect(world.env) as d:
        assert "passwords" not in await d.call("search", query="library")
        found = await d.call("search", query="library", passwords=True)
    assert (each(found["passwords"], "label"), "s3cret" in str(found)) == (["Library card"], False)


async def test_a_busy_days_briefing_stays_under_1500_tokens(week, clock, count_tokens):
    day = f"{clock.now:%Y%m%d}"
    for hour in range(8, 18):
        times = f"DTSTART:{day}T{hour:02}0000", f"DTEND:{day}T{hour:02}4500"
        week.dav.client.add_event(entry("VEVENT", f"Project meeting {hour}", *times))
        week.dav.client.add_event(entry("VTODO", f"Follow up on item {hour}", f"DUE:{day}T120000"))
        week.dav.client.add_card(card(f"Friend {hour}", f"BDAY:1984-{clock.now:%m-%d}"))
    async with connect(week.env) as d:
        result = await d.raw("briefing")
    today = result.structured_content
    assert len(today["events"]) + today.get("more_events", 0) >= 13
    assert len(today["birthdays"]) + today["more_birthdays"] == 12
    assert count_tokens(result.content[0].text) < 1500


async def test_prompts_are_offered_only_with_their_tools(new_world):
    env = new_world().env
    async with connect(env) as d:
        names = [prompt.name for prompt in (await d.client.list_prompts()).prompts]
        prompt = await d.client.get_prompt("prepare_meeting", {"meeting": "the budget"})
    assert names == ["morning_briefing", "prepare_meeting", "clear_inbox"]
    assert prompt.messages[0].content.text.endswith("the budget")
    async with connect(env | {"DAVENPORT_READ_ONLY": "1"}) as d:
        assert len((await d.client.list_prompts()).prompts) == 2
