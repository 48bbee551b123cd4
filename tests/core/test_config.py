import base64
import subprocess

import keyring
import pytest

from davenport import ConfigError
from davenport.config import keychain
from tests.core.keyrings import MemoryKeyring
from tests.support.client import command, connect

pytestmark = pytest.mark.anyio

TWO_ACCOUNTS = """\
timezone = "europe/berlin"

[accounts.home.probe]
url = "{home}"
username = "Sam@home.test"
password_file = "home.secret"

[accounts.work]
email = "sam@work.test, s@work.test"
[accounts.work.probe]
url = "{work}"
token = "t0ken"
"""


@pytest.fixture(autouse=True)
def _probe(install):
    install("probe")


@pytest.fixture
def two(web, home):
    servers = {"home": web((200, {}, b"at home")), "work": web((200, {}, b"at work"))}
    (home / "home.secret").write_text("pw\n")
    (home / "config.toml").write_text(TWO_ACCOUNTS.format(**{n: s.url for n, s in servers.items()}))
    return servers


def password_seen(server):
    return base64.b64decode(server.seen[-1].head["Authorization"].split()[1]).decode()


async def test_reads_span_the_accounts_of_the_file_each_with_its_own_secret(two):
    async with connect() as d:
        assert (await d.call("probe_fetch"))["values"] == ["at home", "at work"]
        assert (await d.call("status"))["timezone"] == "Europe/Berlin"
        (work,) = (await d.call("probe_settings", account="work"))["values"]
        assert "Say which account: home, work" in (await d.error("probe_remember")).text
    assert password_seen(two["home"]) == "Sam@home.test:pw"
    assert two["work"].seen[0].head["Authorization"] == "Bearer t0ken"
    assert "('sam@work.test', 's@work.test')" in work


async def test_one_account_being_down_is_a_named_gap(two):
    two["work"].replies[:] = [(401, {}, b"")]
    async with connect() as d:
        result = await d.call("probe_fetch")
    assert (result["values"], result["complete"]) == (["at home"], False)
    assert "work (auth_failed)" in result["gaps"][0]


async def test_the_file_as_windows_editors_save_it_reads_the_same(two, home):
    for name in ("config.toml", "home.secret"):
        text = (home / name).read_text()
        (home / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    async with connect() as d:
        assert (await d.call("probe_fetch"))["values"] == ["at home", "at work"]
    assert password_seen(two["home"]) == "Sam@home.test:pw"


async def test_an_account_in_the_environment_replaces_those_of_the_file(two, web):
    async with connect(web().env) as d:
        assert (await d.call("probe_fetch"))["values"] == ["ok"]


async def test_an_allow_list_in_the_environment_narrows_the_files_accounts(two):
    async with connect({"PROBE_SHELVES": "a, b"}) as d:
        assert all("('a', 'b')" in line for line in (await d.call("probe_settings"))["values"])


async def test_a_secret_comes_from_its_file_or_else_the_keyring(web, tmp_path):
    server = web()
    env = {"PROBE_URL": server.url, "PROBE_USERNAME": "sam"}
    (tmp_path / "secret").write_text("from file\n")
    keyring.set_keyring(MemoryKeyring())
    async with connect(env) as d:
        assert (await d.error("probe_fetch")).code == "not_configured"
        host = f"127.0.0.1:{server.server_port}"
        keychain.write(keychain.entry_name("probe", "sam", host, "password"), "from keyring")
        await d.call("probe_fetch")
    assert password_seen(server) == "sam:from keyring"
    async with connect(env | {"PROBE_PASSWORD_FILE": tmp_path / "secret"}) as d:
        await d.call("probe_fetch")
    assert password_seen(server) == "sam:from file"


async def test_a_pasted_url_is_tidied():
    async with connect({"PROBE_URL": "  DAV.Example.test/Path/ "}) as d:
        assert "https://dav.example.test/Path/" in (await d.call("probe_settings"))["values"][0]


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"PROBE_URL": ""}, "PROBE_URL is required"),
        ({"PROBE_URL": "https://sam:hunter2@a.test"}, "PROBE_URL must not hold"),
        ({"PROBE_URL": "https://a.test/?hunter2"}, "query"),
        ({"PROBE_URL": "https://a.test:hunter2"}, "host and port"),
        ({"PROBE_INSECURE_TLS": "True"}, "PROBE_INSECURE_TLS lifts a guard"),
        ({"PROBE_SHELVES": " "}, "PROBE_SHELVES is set but empty"),
        ({"PROBE_PASSWORD_FILE": "x"}, "not both"),
        ({"PROBE_TOKEN_FILE": "missing"}, "PROBE_TOKEN_FILE cannot be read"),
        ({"ELICITATION": "maybe"}, "ELICITATION"),
        ({"DAVENPORT_TIMEZONE": "Berlin"}, "DAVENPORT_TIMEZONE must be an IANA zone"),
        ({"DAVENPORT_KEY": "hunter2"}, "DAVENPORT_KEY needs at least"),
    ],
)
async def test_an_error_names_the_setting_and_no_secret(env, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        async with connect({"PROBE_URL": "a.test", "PROBE_PASSWORD": "hunter2"} | env):
            pass
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"timezone = Berlin", "line 1"),
        ('timezone = "UTC"'.encode("utf-16"), "encoding UTF-8"),
        (b"readonly_ = true", "readonly_ in config.toml is not a setting"),
        (b'[accounts.a.prob]\nurl = "a.test"', "accounts.a.prob in config.toml is not a provider"),
        (b'[accounts.a.probe]\nurl = "a.test"\nreadonli = true', "accounts.a.probe.readonli"),
    ],
)
async def test_a_mistake_in_the_file_is_named(home, content, cause):
    (home / "config.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=cause):
        async with connect():
            pass


def test_the_server_exits_with_the_message_and_no_traceback(monkeypatch):
    monkeypatch.setenv("DAVENPORT_CONFIRM", "never")
    ended = subprocess.run([command(), "serve"], capture_output=True, text=True, input="")
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.startswith("davenport: DAVENPORT_CONFIRM is not valid")


async def test_a_system_zone_without_an_iana_name_is_explained_and_can_be_overridden(monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Mitteleuropäische Zeit")
    probe = {"PROBE_URL": "http://127.0.0.1:1/"}
    async with connect(probe) as d:
        assert "Set DAVENPORT_TIMEZONE" in (await d.error("probe_echo")).text
    async with connect(probe | {"DAVENPORT_TIMEZONE": "Europe/Berlin"}) as d:
        assert await d.call("probe_echo")
