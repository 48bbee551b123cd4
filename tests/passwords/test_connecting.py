"""The settings, names and network rules of the server that `davenport-passwords` replaces."""

import ssl
from itertools import count

import pytest
import trustme

from davenport import ConfigError
from davenport_demo.vault import Reply, VaultServer
from tests.passwords.staging import plain_only
from tests.support.client import Dialog, connect

pytestmark = pytest.mark.anyio

ENTRY = {
    "label",
    "password",
    "username",
    "url",
    "notes",
    "folder",
    "favorite",
    "hidden",
    "customFields",
}
FOLDER = {"label", "parent", "favorite", "hidden"}
READS = {
    "ping": set(),
    "list_passwords": {"folder"},
    "search_passwords": {"query"},
    "get_password": {"id"},
    "list_folders": set(),
    "get_folder": {"id"},
}
WRITES = {
    "create_password": ENTRY,
    "update_password": {"id", *ENTRY},
    "create_folder": FOLDER,
    "update_folder": {"id", *FOLDER},
    **{
        f"{verb}_{noun}": {"id"}
        for verb in ("delete", "restore")
        for noun in ("password", "folder")
    },
}


@plain_only
async def test_alone_it_has_the_replaced_servers_names_and_parameters(server, sam):
    async with connect(server.environment(sam), alone="passwords") as davenport:
        tools = await davenport.tools()
    for name, parameters in (READS | WRITES).items():
        assert parameters <= tools[name].input_schema["properties"].keys()


@plain_only
async def test_read_only_removes_the_eight_write_tools_and_still_reveals(server, sam):
    entry, env = (
        sam.add_password("Bank", "x"),
        server.environment(sam) | {"PASSWORDS_READONLY": "true"},
    )
    async with connect(env, alone="passwords", dialog=Dialog()) as davenport:
        assert (await davenport.tools()).keys() & (READS | WRITES) == READS.keys()
        assert (await davenport.call("get_password", id=entry))["entry"]["password"] == "x"


@plain_only
@pytest.mark.parametrize(
    "change, says",
    [
        ({"ALLOW_INSECURE_HTTP": ""}, "NEXTCLOUD_URL must start with https"),
        ({"ALLOW_INSECURE_HTTP": "TRUE"}, "^ALLOW_INSECURE_HTTP lifts a guard"),
        ({"NEXTCLOUD_URL": "http://cloud.example.test"}, "must start with https"),
        ({"NEXTCLOUD_URL": "https://sam:pw@cloud.example.test"}, "user name or password"),
        ({"NEXTCLOUD_URL": "https://cloud.example.test/?a"}, "query or a fragment"),
        ({"NEXTCLOUD_URL": "https://cloud.example.test/#a"}, "query or a fragment"),
        ({"NEXTCLOUD_USER": "sam:x"}, "NEXTCLOUD_USER must be a login name"),
        ({"NEXTCLOUD_USER": ""}, "NEXTCLOUD_USER is required"),
    ],
)
async def test_a_bad_setting_stops_start_up(server, sam, change, says):
    with pytest.raises(ConfigError, match=says):
        async with connect(server.environment(sam) | change):
            pass


@plain_only
@pytest.mark.parametrize("tail", ["//", "/index.php/apps/passwords/", "/apps/passwords "])
async def test_settings_work_as_people_paste_them(server, sam, tail):
    pasted = {
        name: f" {value} " for name, value in server.environment(sam).items() if "NEXT" in name
    }
    async with connect(
        server.environment(sam) | pasted | {"NEXTCLOUD_URL": server.url + tail}
    ) as d:
        assert (await d.call("passwords_list"))["total"] == 0


async def test_https_is_verified(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with VaultServer(tls) as server:
        env = server.environment(server.add_user("sam"))
        async with connect(env) as davenport:
            assert "certificate" in (await davenport.error("passwords_list")).text
        assert not server.requests
        async with connect(env | {"DAVENPORT_CA_FILE": tmp_path / "ca.pem"}) as davenport:
            assert (await davenport.call("passwords_list"))["total"] == 0


@plain_only
async def test_a_redirect_is_not_followed(davenport, server):
    server.intercept = lambda *_: Reply(307, "", {"Location": f"{server.url}/elsewhere"})
    assert (await davenport.error("passwords_list_tags")).code == "forbidden"
    assert len(server.requests) == 1


@plain_only
async def test_the_newest_session_is_sent_back_and_no_cookie(davenport, server):
    numbers = count()

    def rotating(request, serve):
        reply = serve(request)
        return Reply(
            reply.status, reply.body, {**reply.headers, "X-API-SESSION": str(next(numbers))}
        )

    server.intercept = rotating
    await davenport.call("passwords_list_tags")
    await davenport.error("passwords_get_folder", id="11111111-1111-4111-8111-111111111111")
    await davenport.call("passwords_list_tags")

    assert [request.headers.get("x-api-session") for request in server.requests] == [None, "0", "1"]
    assert not any("cookie" in request.headers for request in server.requests)


@plain_only
async def test_a_wrong_app_password_is_sent_once(server, sam):
    async with connect(server.environment(sam) | {"NEXTCLOUD_APP_PASSWORD": "wrong"}) as davenport:
        codes = {(await davenport.error("passwords_list")).code for _ in range(3)}
    assert (codes, len(server.requests)) == ({"auth_failed"}, 1)


@plain_only
@pytest.mark.parametrize(
    "switch, value, says",
    [
        ("app_enabled", False, "that the app is enabled"),
        ("sees_https", False, "overwriteprotocol"),
    ],
)
async def test_a_misconfigured_server_is_explained(davenport, server, switch, value, says):
    setattr(server.nextcloud, switch, value)
    assert says in (await davenport.error("passwords_list")).text


async def test_with_two_accounts_an_id_finds_its_own_vault(server, home):
    users = {name: server.add_user(name) for name in ("home", "work")}
    entries = {name: user.add_password(f"{name} bank", "x") for name, user in users.items()}
    (home / "config.toml").write_text(
        "".join(
            f'[accounts.{name}.passwords]\nurl = "{server.url}"\nuser = "{name}"\n'
            f'app_password = "{user.app_password}"\nallow_insecure_http = true\n'
            for name, user in users.items()
        )
    )
    async with connect(dialog=Dialog()) as davenport:
        assert (await davenport.call("passwords_search", query="bank"))["total"] == 2
        await davenport.call("passwords_delete", id=entries["work"])
        assert "which account" in (await davenport.error("passwords_create_folder", label="x")).text
    assert [users[name].read(entry)["trashed"] for name, entry in entries.items()] == [False, True]
