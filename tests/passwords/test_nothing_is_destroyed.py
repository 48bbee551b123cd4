import asyncio
import json
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from davenport_demo.vault import VaultServer
from tests.support.client import Dialog, connect

# Two entries in a folder in a folder, so that calls often meet on one item.
entry, folder = st.sampled_from(["a", "b"]), st.sampled_from(["top", "sub"])
call = st.one_of(
    st.tuples(
        st.sampled_from(["delete", "delete", "restore"]), st.fixed_dictionaries({"id": entry})
    ),
    st.tuples(
        st.sampled_from(["delete_folder", "restore_folder"]), st.fixed_dictionaries({"id": folder})
    ),
    st.tuples(
        st.just("update"), st.fixed_dictionaries({"id": entry, "folder": folder | st.just("/")})
    ),
    st.tuples(
        st.just("update_folder"),
        st.fixed_dictionaries({"id": folder, "parent": folder | st.just("/")}),
    ),
    st.tuples(st.just("undo"), st.just({})),
)
batch = st.tuples(
    st.lists(call, min_size=1, max_size=3),
    st.integers(1, 2),
    st.sampled_from(["calm", "another client trashes first", "answers are lost"]),
)


@settings(max_examples=20)
@given(st.lists(batch, min_size=2, max_size=5))
def test_no_sequence_of_concurrent_calls_destroys_anything(batches):
    with VaultServer() as server:
        asyncio.run(play(server, batches))


async def play(server, batches):
    sam = server.add_user("sam")
    ids = {"top": sam.add_folder("Top")}
    ids["sub"] = sam.add_folder("Sub", ids["top"])
    ids |= {name: sam.add_password(name, f"secret {name}", folder=ids["sub"]) for name in "ab"}
    changes = []

    async def run(davenport, verb, arguments):
        if verb == "undo":
            result = await davenport.raw("undo", change_id=changes[-1] if changes else "none")
        else:
            arguments = {name: ids.get(value, value) for name, value in arguments.items()}
            result = await davenport.raw(f"passwords_{verb}", **arguments)
        assert "internal_error" not in result.content[0].text
        if not result.is_error:
            changes.append(result.structured_content["change_id"])

    def intercept(request, serve):
        deletes = request.method == "DELETE"
        if deletes and weather == "another client trashes first":
            serve(replace(request, content=json.dumps(request.body | {"revision": "x"}).encode()))
        reply = serve(request)
        return None if deletes and weather == "answers are lost" else reply

    server.intercept = intercept
    async with connect(server.environment(sam), dialog=Dialog()) as davenport:
        for calls, times, weather in batches:  # noqa: B007 (the intercept reads it)
            await asyncio.gather(*(run(davenport, *one) for one in calls * times))
            assert {*sam.ids(), *sam.ids("folder")} == set(ids.values())
            assert [sam.read(ids[name])["password"] for name in "ab"] == ["secret a", "secret b"]
