import asyncio
import gzip
import ssl

import pytest
import trustme

from davenport import Credential
from davenport.errors import MirrorLost
from davenport.net.http import Http
from davenport.net.origins import may_receive_credentials
from tests.support.client import connect

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def _probe(install):
    install("probe")


async def test_nothing_is_sent_before_the_first_call(web):
    server = web()
    async with connect(server.env) as d:
        await d.tools()
    assert server.seen == []


async def test_a_read_is_retried_after_a_drop_and_a_busy_answer(web):
    server = web((None, {}, b""), (503, {"Retry-After": "0"}, b""))
    async with connect(server.env) as d:
        assert (await d.call("probe_fetch"))["values"] == ["ok"]
    assert len(server.seen) == 3


async def test_a_server_that_stays_busy_is_unreachable(web):
    server = web(*[(429, {"Retry-After": "0"}, b"")] * 9)
    async with connect(server.env) as d:
        assert (await d.error("probe_fetch")).code == "unreachable"
    assert len(server.seen) == 3


async def test_a_redirect_keeps_its_method_and_no_cookie_is_kept(web):
    server = web((302, {"Location": "/dav/", "Set-Cookie": "session=1"}, b""))
    async with connect(server.env) as d:
        await d.call("probe_fetch", method="PROPFIND")
    last = server.seen[-1]
    assert (last.method, last.path, last.head["Cookie"]) == ("PROPFIND", "/dav/", None)


async def test_credentials_never_follow_a_redirect_to_another_origin(web):
    other = web()
    async with connect(web((307, {"Location": other.url}, b"")).env) as d:
        assert (await d.error("probe_fetch")).code == "forbidden"
    assert other.seen == []


@pytest.mark.parametrize(
    ("url", "configured", "allowed"),
    [
        ("https://p41-caldav.icloud.com:443/1/", "https://caldav.icloud.com", True),
        ("http://p41-caldav.icloud.com/", "https://caldav.icloud.com", False),
        ("https://evilicloud.com/", "https://caldav.icloud.com", False),
        ("https://p41-caldav.icloud.com/", "https://dav.example.test", False),
        ("https://other.example.test/", "https://dav.example.test", False),
        ("https://x@dav.example.test/", "https://dav.example.test", False),
        ("https://dav.example.test:bad/", "https://dav.example.test", False),
    ],
)
def test_only_a_known_providers_own_hosts_share_credentials(url, configured, allowed):
    assert may_receive_credentials(url, configured) is allowed


async def test_a_refused_login_is_tried_once_until_the_password_changes(web):
    server = web((401, {}, b""))
    async with connect(server.env) as d:
        errors = await asyncio.gather(*(d.error("probe_fetch") for _ in range(20)))
    async with connect(server.env) as d:
        errors.append(await d.error("probe_fetch"))
    assert ({error.code for error in errors}, len(server.seen)) == ({"auth_failed"}, 1)
    async with connect(server.env | {"PROBE_PASSWORD": "new"}) as d:
        assert (await d.call("probe_fetch"))["values"] == ["ok"]


async def test_the_cap_on_a_response_counts_decoded_bytes(web):
    server = web((200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 100_000)))
    async with connect(server.env) as d:
        assert (await d.error("probe_fetch")).code == "too_large"


async def test_a_certificate_is_checked_unless_trusted_or_waived(web, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = web(tls=tls)
    async with connect(server.env) as d:
        assert "certificate" in (await d.error("probe_fetch")).text
    assert server.seen == []
    for extra in ({"DAVENPORT_CA_FILE": tmp_path / "ca.pem"}, {"PROBE_INSECURE_TLS": "true"}):
        async with connect(server.env | extra) as d:
            assert (await d.call("probe_fetch"))["values"] == ["ok"]


async def test_a_request_of_a_closed_account_asks_for_the_call_to_run_again(radicale):
    async def sign_in(attempt):
        return await attempt(Credential(radicale.user, radicale.password))

    http = Http(radicale.url, sign_in, ssl.create_default_context, False, lambda _: False)
    assert (await http.read("OPTIONS", "")).status == 200
    await http.close()
    with pytest.raises(MirrorLost):
        await http.read("OPTIONS", "")
