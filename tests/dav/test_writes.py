import asyncio
from dataclasses import replace

import pytest

from davenport import Conflict, Entry, Forbidden, InvalidInput, NotFound, OutcomeUnknown
from davenport_dav.calendar_steps import CreateCalendar, DeleteCalendar, UpdateCalendar
from davenport_dav.fingerprint import fingerprint
from davenport_dav.reversal import reverse
from davenport_dav.steps import Create, Delete, Move, Replace, moves
from tests.dav.harness import calendars, card, event, opened

pytestmark = pytest.mark.anyio
PHOTO = "PHOTO:data:image/png;base64,AAAA"


@pytest.fixture(params=["cards", "events"])
async def writing(request, dav_account):
    """A reader with one item, Ann, in its collection, and an empty collection named Other."""
    client = dav_account.client
    if request.param == "cards":
        make, home, other = card, dav_account.book, client.make_book("Other")
        url, opening = client.add_card(card("Ann")), opened
    else:
        make, home, other = event, dav_account.calendar, client.make_calendar("Other")
        url, opening = client.add_event(event("Ann")), calendars
    async with opening(dav_account.env) as reader:
        reader.make, reader.url, reader.client = make, url, client
        reader.on_server = lambda: (client.items(home), client.items(other))
        yield reader


async def test_each_write_lands_is_read_back_and_is_undone_to_the_original(writing):
    original, ids = writing.on_server(), await writing.ids()
    other = await writing.store.collection("Other")
    anna = writing.make("Anna", uid="Ann")
    for steps, titles, counts in [
        (lambda _: [Create(other, writing.make("Bob"))], ["Ann", "Bob"], [1, 1]),
        (lambda ann: [Replace(ann, anna)], ["Anna"], [1, 0]),
        (lambda ann: [Move(ann, other)], ["Ann"], [0, 1]),
        (lambda ann: [edit := Replace(ann, anna), Move(edit, other)], ["Anna"], [0, 1]),
        (lambda ann: [Delete(ann)], [], [0, 0]),
    ]:
        entries = await writing.apply(*steps(await writing.whole("Ann")))
        assert list(map(len, writing.on_server())) == counts
        assert await writing.titles() == titles
        if titles:
            assert entries[-1].done.ids == [(await writing.ids())[titles[-1]]]
        await writing.undo(entries)
        assert writing.on_server() == original
        assert await writing.ids() == ids


async def test_no_write_or_undo_destroys_another_programs_change(writing):
    ann, other = await writing.whole("Ann"), await writing.store.collection("Other")
    entries = await writing.apply(Replace(ann, writing.make("Ours", uid="Ann")))
    ours = await writing.whole("Ours")
    writing.client.store(writing.url, writing.make("Theirs", uid="Ann"))
    theirs = writing.on_server()
    for step in (Replace(ours, ann.data), Delete(ours), Move(ours, other)):
        with pytest.raises(Conflict):
            await writing.apply(step)
    with pytest.raises(Conflict):
        await writing.apply(Create(ann.collection, ann.data, ann.href))
    with pytest.raises(Conflict):
        await writing.undo(entries)
    assert writing.on_server() == theirs


async def test_writes_are_undone_one_after_another_and_an_undo_too(writing):
    first = await writing.apply(Replace(await writing.whole("Ann"), writing.make("B", uid="Ann")))
    second = await writing.apply(Delete(await writing.whole("B")))
    await writing.undo(second)
    undone = await writing.undo(first)
    assert await writing.titles() == ["Ann"]
    with pytest.raises(Conflict):
        await writing.undo(second)
    await writing.undo(undone)
    assert await writing.titles() == ["B"]


async def test_an_update_is_two_round_trips(radicale):
    radicale.client.add_card(card("Ann"))
    with radicale.proxied() as proxy:
        async with opened(proxy.env) as books:
            id = (await books.ids())["Ann"]
            proxy.reset()
            await books.apply(Replace(await books.store.item(id, whole=True), card("B", uid="Ann")))
            assert proxy.round_trips == 2


@pytest.mark.parametrize("dav_account", ["cyrus_dav", "nextcloud"], indirect=True)
async def test_servers_that_convert_cards_cost_no_photo_and_no_version(dav_account):
    for n in range(3):
        dav_account.client.add_card(card(f"New{n}", PHOTO, version="4.0"))
        dav_account.client.add_card(card(f"Old{n}"))
    async with opened(dav_account.env) as books:
        item = await books.whole("New0")
        await books.apply(Replace(item, item.data.replace(b"FN:New0", b"FN:New")))
        ids = await books.ids()
        items = await books.store.items([*ids.values(), "a" * 13], whole=True)
    assert [item.id for item in items] == list(ids.values())
    for title, item in zip(ids, items, strict=True):
        assert (b"VERSION:4.0" in item.data) == (PHOTO.encode() in item.data) == ("New" in title)


async def test_an_approval_of_a_move_names_its_revision_and_destination(icloud):
    for name in ("One", "Two"):
        icloud.client.make_book(name)
    icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as books:
        ann, (_, one, two) = await books.whole("Ann"), await books.store.collections()
    assert Move(ann, one).items == Move(ann, one).items != Move(ann, two).items
    assert Move(ann, one).items != Move(replace(ann, etag='"newer"'), one).items


async def test_an_item_moves_between_accounts(icloud, nextcloud):
    icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as here, opened(nextcloud.env) as there:
        create, delete = moves(await here.whole("Ann"), await there.store.collection(None))
        entries = await there.apply(create) + await here.apply(delete)
        assert [id for each in entries for id in each.done.ids] == [(await there.ids())["Ann"]]
        assert (icloud.client.cards(), list(nextcloud.client.cards().values())) == (
            {},
            [card("Ann")],
        )
        stores = {each.store.key: each.store for each in (here, there)}
        restore, delete = await reverse(stores.get, entries)
        entries = await here.apply(restore) + await there.apply(delete)
        assert [id for each in entries for id in each.done.ids] == [(await here.ids())["Ann"]]
    assert nextcloud.client.cards() == {}


async def test_without_move_an_item_is_copied_unless_that_would_mail_a_cancellation(icloud):
    icloud.habits.has_move = False
    other = icloud.client.make_calendar("Other")
    icloud.client.add_event(event("Alone"))
    guest = b"ATTENDEE:mailto:guest@example.test\r\nEND:VEVENT"
    icloud.client.add_event(event("Party").replace(b"END:VEVENT", guest))
    async with calendars(icloud.env) as reader:
        destination = await reader.store.collection("Other")
        await reader.apply(Move(await reader.whole("Alone"), destination))
        with pytest.raises(Forbidden):
            await reader.apply(Move(await reader.whole("Party"), destination))
    assert list(icloud.client.events(other).values()) == [event("Alone")]
    assert len(icloud.client.events()) == 1


@pytest.mark.parametrize("landed", [True, False])
@pytest.mark.parametrize(
    ("method", "make"),
    [
        ("PUT", lambda ann, other: Create(other, card("Bob"))),
        ("PUT", lambda ann, other: Replace(ann, card("Anna", uid="Ann"))),
        ("DELETE", lambda ann, other: Delete(ann)),
        ("MOVE", lambda ann, other: Move(ann, other)),
    ],
)
async def test_a_lost_answer_is_looked_up_and_never_replayed(icloud, method, make, landed):
    other = icloud.client.make_book("Other")
    icloud.client.add_card(card("Ann"))
    original = icloud.client.cards(), {}
    async with opened(icloud.env) as books:
        step = make(await books.whole("Ann"), await books.store.collection("Other"))
        unknown = [Entry(step.account, step.record, None)]
        icloud.requests.clear()
        icloud.lose(method, landed=landed)
        with pytest.raises(OutcomeUnknown):
            await step.apply(books.writer)
        assert bool(await step.look_up(books.writer)) == landed
        assert [each.method for each in icloud.requests].count(method) == 1
        if landed:
            await books.undo(unknown)
        else:
            with pytest.raises(Conflict):
                await books.undo(unknown)
    assert (icloud.client.cards(), icloud.client.cards(other)) == original


async def test_a_refusal_names_its_cause(icloud):
    icloud.client.make_calendar("Chores", components=["VTODO"])
    icloud.client.add_event(event("Ann"))
    async with calendars(icloud.env) as reader:
        with pytest.raises(InvalidInput, match="that kind"):
            await reader.apply(Create(await reader.store.collection("Chores"), event("Bob")))
        with pytest.raises(Conflict, match="UID"):
            await reader.apply(Create(await reader.store.collection("Calendar"), event("Ann")))


async def test_a_read_only_share_is_refused_as_such_whenever_it_became_one(nextcloud):
    nextcloud.client.add_card(card("Ann"))
    async with opened(nextcloud.env) as books:
        ann = await books.whole("Ann")
        nextcloud.folder(nextcloud.book).read_only = True
        with pytest.raises(Forbidden, match="read-only"):
            await books.apply(Delete(ann))
        with pytest.raises(Forbidden, match="read-only"):
            Delete(await books.whole("Ann"))
        nextcloud.folder(nextcloud.book).read_only = False
        await books.apply(Delete(await books.store.item(ann.id, whole=True)))
    assert nextcloud.client.cards() == {}


async def test_an_undo_stays_inside_the_allow_list(icloud):
    icloud.client.add_card(card("Ann"))
    async with opened(icloud.env) as books:
        entries = await books.apply(Delete(await books.whole("Ann")))
    async with opened(icloud.env, only="other") as books:
        with pytest.raises(NotFound):
            await books.undo(entries)
        assert not hasattr(books.writer, "delete_calendar")


async def test_a_deleted_event_comes_back_from_nextclouds_trash_bin(nextcloud):
    nextcloud.seed_events([event("Ann"), event("Bob")])
    original = nextcloud.client.events()
    async with calendars(nextcloud.env) as reader:
        ann, bob = await reader.whole("Ann"), await reader.whole("Bob")
        entries = await reader.apply(Delete(bob), Delete(ann))
        with pytest.raises(Conflict, match="trash bin"):
            await reader.apply(Create(ann.collection, ann.data))
        await reader.undo(entries)
    assert nextcloud.client.events() == original


@pytest.mark.parametrize(
    "dav_account",
    ["radicale", "cyrus_dav", "xandikos", "sabre", "icloud", "nextcloud"],
    indirect=True,
)
async def test_a_calendar_is_created_renamed_and_deleted_and_all_of_it_undone(dav_account):
    async with calendars(dav_account.env) as reader:
        store = reader.store
        planned = await store.new_collection("Q&A <1>", color="#336699")
        created = await reader.apply(CreateCalendar(planned))
        calendar = await store.collection("Q&A <1>")
        assert (calendar.id, calendar.color[:7]) == (planned.id, "#336699")
        renamed = await reader.apply(UpdateCalendar(calendar, name="Talks"))
        filled = await reader.apply(*(Create(calendar, event(f"E{n}")) for n in range(5)))
        with pytest.raises(Conflict):
            await reader.undo(created)

        calendar, ids = await store.collection("Talks"), await reader.ids()
        contents = await store.contents(calendar)
        with pytest.raises(Conflict):
            await reader.apply(DeleteCalendar(calendar, contents[1:]))
        deleted = await reader.apply(DeleteCalendar(calendar, contents))
        assert await reader.ids() == {}
        assert not await store.collection_by_id(calendar.id)

        if dav_account.server.name == "cyrus":
            await asyncio.sleep(1)  # It names a deleted mailbox by the second.
        redone = await reader.undo(await reader.undo(deleted))
        await reader.undo(redone)
        assert await reader.ids() == ids
        for entries in (filled, renamed):
            await reader.undo(entries)
        assert await store.collection(calendar.id) == replace(calendar, name="Q&A <1>")
        if dav_account.server.name == "cyrus":
            await asyncio.sleep(1)
        await reader.undo(created)
        assert not await store.collection_by_id(calendar.id)


async def test_no_calendar_is_created_outside_an_allow_list(icloud):
    for settings in ({"only": "calendar"}, {"url": icloud.calendar}):
        async with calendars(icloud.env, **settings) as reader:
            with pytest.raises(Forbidden):
                await reader.store.new_collection("New")


def test_a_fingerprint_ignores_spelling_but_no_content():
    ours = card("Ann", "TEL;TYPE=home,voice:1", "URL:a,b")
    assert fingerprint(ours) == fingerprint(
        card("Ann", "url:a\\,b", "PRODID:x", "TEL;TYPE=VOICE;TYPE=HOME:\r\n 1")
    )
    for theirs in (ours.replace(b":1", b":2"), ours.replace(b"home", b"work"), card("Ann")):
        assert fingerprint(ours) != fingerprint(theirs)


@pytest.mark.parametrize("local", [False, True])
async def test_an_invitation_is_undone_though_cyrus_rewrites_it_and_sends_no_etag(
    cyrus_dav, new_account, local
):
    guest = new_account("cyrus_dav").address if local else "guest@elsewhere.example"
    people = f"ORGANIZER:mailto:{cyrus_dav.address}\r\nATTENDEE;RSVP=TRUE:mailto:{guest}\r\n"
    data = event("Talk", "20900301").replace(b"END:VEVENT", people.encode() + b"END:VEVENT")
    async with calendars(cyrus_dav.env) as reader:
        created = await reader.apply(Create(await reader.store.collection("Calendar"), data))
        talk = await reader.whole("Talk")
        moved = await reader.apply(Replace(talk, talk.data.replace(b"20900301", b"20900302")))
        await reader.undo(moved)
        assert b"DTSTART:20900301" in (await reader.whole("Talk")).data
        await reader.undo(created)
    assert cyrus_dav.client.events() == {}
