import anyio
import pytest

from tests.support.client import connect

pytestmark = pytest.mark.anyio


def labels(result):
    return [entry["label"] for entry in result["passwords"]]


async def test_a_listing_has_metadata_and_nothing_else(davenport, sam):
    folder, tag = sam.add_folder("Money"), sam.add_tag("Monthly")
    bank = sam.add_password(
        "Bank",
        "s3cret",
        username="sam",
        url="https://sam:in-the-url@bank.example/login",
        notes="a note",
        folder=folder,
        tags=[tag],
        favorite=True,
        edited=1_700_000_000,
    )
    sam.add_password("Hidden", "x", hidden=True)

    (entry,) = (await davenport.call("passwords_list"))["passwords"]

    assert entry.pop("edited").startswith("2023-11-1")
    assert entry == {
        "id": bank,
        "label": "Bank",
        "username": "sam",
        "url": "https://sam@bank.example/login",
        "folder": folder,
        "tags": ["Monthly"],
        "favorite": True,
    }


async def test_search_matches_label_username_and_url_and_no_secret(davenport, sam):
    sam.add_password("Old café", "x")
    sam.add_password("Shop", "x", username="CAFE-fan")
    sam.add_password("Beans", "x", url="https://cafe.example")
    sam.add_password("Café Nord", "x")
    sam.add_password("Other", "cafe", notes="cafe", customFields='[{"value": "cafe"}]')
    sam.add_password("Router", "x", url="https://admin:cafe@router.example")

    found = await davenport.call("passwords_search", query=" Cafe ")

    assert labels(found) == ["Café Nord", "Beans", "Old café", "Shop"]


async def test_lists_filter_by_folder_tag_and_trash_and_page(davenport, sam):
    work, tag = sam.add_folder("Work"), sam.add_tag("Shared Costs")
    sam.add_password("A", "a", folder=work)
    sam.add_password("B", "b", folder=sam.add_folder("Servers", work), tags=[tag])
    sam.add_password("C", "c")
    sam.trash(sam.add_password("D", "d"))

    for arguments, expected in [
        ({"folder": work}, ["A"]),
        ({"folder": "work / servers"}, ["B"]),
        ({"folder": "Servers"}, ["B"]),
        ({"folder": "/"}, ["C"]),
        ({"tag": "shared costs"}, ["B"]),
        ({"trashed": True}, ["D"]),
    ]:
        assert labels(await davenport.call("passwords_list", **arguments)) == expected
    first = await davenport.call("passwords_list", limit=2)
    rest = await davenport.call("passwords_list", limit=2, cursor=first["next_cursor"])
    assert (labels(first), labels(rest), first["total"]) == (["A", "B"], ["C"], 3)
    for unknown in ({"folder": "Nowhere"}, {"folder": tag}, {"tag": "None"}):
        assert (await davenport.error("passwords_list", **unknown)).code == "not_found"


async def test_a_warm_search_downloads_only_what_changed(davenport, server, sam):
    tag = sam.add_tag("Blue")
    ids = [sam.add_password(f"Site {n}", f"secret {n}", tags=[tag]) for n in range(4)]
    await davenport.call("passwords_search", query="site")

    server.requests.clear()
    await davenport.call("passwords_search", query="site")
    asked = {request.route: request.body["details"] for request in server.requests}
    assert (len(server.requests), asked) == (2, {"password/list": "tag-ids", "tag/list": "model"})

    sam.edit(ids[0], label="Site renamed")
    sam.trash(ids[1])
    sam.trash(tag)
    new = sam.add_password("Site new", "x")
    server.requests.clear()
    found = await davenport.call("passwords_search", query="site")
    assert labels(found) == ["Site 2", "Site 3", "Site new", "Site renamed"]
    assert not any("tags" in entry for entry in found["passwords"])
    assert {r.body["id"] for r in server.requests if r.route == "password/show"} == {ids[0], new}

    sam.restore(tag)
    assert len(labels(await davenport.call("passwords_list", tag="Blue"))) == 3


async def test_many_changes_are_fetched_as_one_list(davenport, server, sam):
    await davenport.call("passwords_list")
    for number in range(120):
        sam.add_password(f"Site {number}", f"secret {number}")

    assert (await davenport.call("passwords_list"))["total"] == 120
    assert "password/show" not in {request.route for request in server.requests}


async def test_an_unreachable_server_gives_the_last_answer_marked_stale(davenport, server, sam):
    sam.add_password("Bank", "x")
    await davenport.call("passwords_list")
    server.intercept = lambda request, serve: None

    found = await davenport.call("passwords_search", query="bank")

    assert (labels(found), found["complete"]) == (["Bank"], False)
    assert found["stale_since"]


async def test_ping_reads_no_entry(server, sam):
    sam.add_password("Bank", "x")
    async with connect(server.environment(sam), alone="passwords") as davenport:
        answer = str(await davenport.call("ping"))

    assert ("end-to-end encryption" in answer) == bool(sam.passphrase)
    assert {request.route.partition("/")[0] for request in server.requests} <= {
        "keychain",
        "session",
    }


async def test_concurrent_first_calls_share_one_handshake(davenport, server, sam):
    sam.add_password("Bank", "x")
    async with anyio.create_task_group() as calls:
        for tool in ("passwords_list", "status") * 5:
            calls.start_soon(davenport.call, tool)

    opens = [request for request in server.requests if request.route == "session/open"]
    assert len(opens) == bool(sam.passphrase)


async def test_the_audit_is_current_and_names_each_problem(davenport, server, sam):
    for label, password in [("Fine", "a"), ("Twin 1", "b"), ("Twin 2", "b"), ("Was twin", "c")]:
        sam.add_password(label, password)
    sam.edit(sam.add_password("Changed", "c"), password="d")
    sam.add_password("Old", "e", edited=1_500_000_000)
    sam.add_password("Very bad", "f", edited=1_500_000_000)
    await davenport.call("passwords_list")
    server.breach("f")

    audit = await davenport.call("passwords_audit")

    assert [(e["label"], e["problems"], e.get("reuse_group")) for e in audit["passwords"]] == [
        ("Very bad", ["breached", "old"], None),
        ("Twin 1", ["reused"], 1),
        ("Twin 2", ["reused"], 1),
        ("Old", ["old"], None),
    ]
    assert [audit[name] for name in ("checked", "breached", "reused", "old")] == [7, 1, 2, 2]


async def test_the_search_across_providers_enters_the_vault_only_on_request(davenport, server, sam):
    sam.add_password("Bank", "x")
    assert "passwords" not in await davenport.call("search", query="bank")
    assert not server.requests
    assert labels(await davenport.call("search", query="bank", passwords=True)) == ["Bank"]
