import time
from types import SimpleNamespace

import pytest

from davenport.storage import record_table
from davenport_hosted.oauth import routes
from tests.hosted.deployments import serve
from tests.hosted.visitors import CALLBACK, LIST_TOOLS, answer_in, assistant, text_of

pytestmark = pytest.mark.anyio


@pytest.fixture
async def hosted(start, mail_settings, vault):
    return await start(mail_settings | vault.settings)


@pytest.fixture
async def browser(hosted, browser_at, dovecot):
    return await browser_at(hosted, dovecot.address)


async def client_of(browser, **metadata):
    return (await browser.register(**metadata)).json()["client_id"]


async def test_without_a_token_a_client_gets_only_the_way_to_one(hosted, browser):
    grant = await browser.grant()
    others = [grant.refresh_token, browser.cookies["davenport"], "x", grant.access_token + "x"]
    for headers in [{}, *({"Authorization": f"Bearer {other}"} for other in others)]:
        for method in ("POST", "GET", "DELETE"):
            refused = await browser.request(method, "/mcp", json=LIST_TOOLS, headers=headers)
            assert refused.status_code == 401
    challenge = refused.headers["www-authenticate"]
    assert 'scope="mail:read mail:write"' in challenge
    assert f"{hosted.url}/.well-known/oauth-protected-resource/mcp" in challenge

    for path in ("/mcp", ""):
        resource = (await browser.get(f"/.well-known/oauth-protected-resource{path}")).json()
        assert resource["resource"] == f"{hosted.url}/mcp"
        assert resource["authorization_servers"] == [hosted.url]
    server = (await browser.get("/.well-known/oauth-authorization-server")).json()
    assert server["issuer"] == hosted.url
    assert server["code_challenge_methods_supported"] == ["S256"]
    assert "passwords:read" in server["scopes_supported"]


async def test_registration_takes_only_return_addresses_that_are_safe(browser):
    for uri in (CALLBACK, "http://127.0.0.1:9/cb", "cursor://mcp/callback"):
        assert (await browser.register(redirect_uris=[uri])).status_code == 201
    for uri in ("http://a.example/", "javascript:1", f"{CALLBACK}#x", "https://a@b.example/"):
        refused = await browser.register(redirect_uris=[CALLBACK, uri])
        assert refused.json()["error"] == "invalid_redirect_uri"
    assert (await browser.register(client_name="x" * 20_000)).status_code == 413


async def test_registrations_are_rationed(monkeypatch, start, mail_settings, browser_at):
    monkeypatch.setattr(routes, "REGISTRATIONS", 2)
    browser = await browser_at(await start(mail_settings))
    assert [(await browser.register()).status_code for _ in range(3)] == [201, 201, 429]


async def test_authorization_needs_pkce_this_resource_and_the_exact_return_address(browser):
    client = await client_of(browser)
    for wrong in (
        {"code_challenge": None},
        {"code_challenge": ""},
        {"code_challenge_method": "plain"},
    ):
        refused = await browser.authorize(client, **wrong)
        assert (refused.status_code, refused.json()["error"]) == (400, "invalid_request")
    foreign = await browser.authorize(client, resource="https://other.example/mcp")
    assert (foreign.status_code, foreign.json()["error"]) == (400, "invalid_target")
    for uri in (f"{CALLBACK}/", f"{CALLBACK}?a=1", CALLBACK.replace("example", "example:444")):
        assert (await browser.authorize(client, redirect_uri=uri)).status_code == 400
    assert (await browser.get("/consent?request=AAAA")).status_code == 400


async def test_consent_names_the_client_and_its_host_and_can_be_denied(browser):
    page = await browser.authorize(await client_of(browser, client_name="Claude"))
    assert "Give “Claude” access? Your answer goes to assistant.example" in text_of(page)
    denied = await browser.submit(page, verdict="no")
    assert answer_in(denied) == {"error": "access_denied", "state": "xyz"}
    for ticked in ([], ["mail:write"]):
        assert (await browser.submit(page, verdict="yes", scope=ticked)).status_code == 400


async def test_a_code_needs_its_client_and_verifier_and_its_replay_ends_the_grant(browser):
    client, other = await client_of(browser), await client_of(browser)
    code = await browser.code(client)
    assert (await browser.redeem(other, code)).status_code == 400
    assert (await browser.redeem(client, code, code_verifier="v" * 43)).status_code == 400
    assert (await browser.redeem(client, code, redirect_uri=f"{CALLBACK}2")).status_code == 400
    token = (await browser.redeem(client, code)).json()["access_token"]
    assert await browser.admits(token)
    assert (await browser.redeem(client, code)).json()["error"] == "invalid_grant"
    assert not await browser.admits(token)


async def test_a_confidential_client_must_show_its_secret(browser):
    client = (await browser.register(token_endpoint_auth_method="client_secret_post")).json()
    id, code = client["client_id"], await browser.code(client["client_id"])
    assert (await browser.redeem(id, code)).status_code == 401
    assert (await browser.redeem(id, code, client_secret=client["client_secret"])).is_success


async def test_reusing_a_refresh_token_ends_that_grant_and_no_other(browser):
    grant, other = await browser.grant(), await browser.grant()
    renewed = (await browser.refresh(grant)).json()
    assert await browser.admits(renewed["access_token"])
    assert (await browser.refresh(grant)).json()["error"] == "invalid_grant"
    assert not await browser.admits(renewed["access_token"])
    assert (await browser.refresh(grant, refresh_token=renewed["refresh_token"])).is_client_error
    assert await browser.admits(other.access_token)


async def test_a_grant_ends_by_either_token_or_on_the_account_page(browser):
    first, second, third = [await browser.grant() for _ in range(3)]
    await browser.post("/revoke", data={"client_id": first.client_id, "token": third.access_token})
    await browser.post("/revoke", data={"client_id": first.client_id, "token": first.access_token})
    await browser.post(
        "/revoke", data={"client_id": second.client_id, "token": second.refresh_token}
    )
    assert [await browser.admits(g.access_token) for g in (first, second, third)] == [0, 0, 1]
    assert (await browser.refresh(first)).is_client_error
    [standing] = await browser.clients()
    await browser.submit(await browser.open("/account"), "#clients form", grant=standing)
    assert not await browser.admits(third.access_token)


async def test_an_access_token_lasts_an_hour_and_is_then_refreshed(browser, monkeypatch):
    grant = await browser.grant()
    monkeypatch.setattr(record_table, "time", SimpleNamespace(time=lambda: time.time() + 3601))
    assert not await browser.admits(grant.access_token)
    assert await browser.admits((await browser.refresh(grant)).json()["access_token"])


async def test_the_vault_is_granted_only_by_the_persons_own_tick(browser):
    assert (await browser.grant()).scope == "mail:read mail:write"
    client = await client_of(browser, scope="mail:read passwords:read offline_access")
    page = await browser.authorize(client, scope="mail:read passwords:read offline_access")
    for ticks, granted in [
        ({}, "mail:read"),
        ({"scope": ["mail:write", "passwords:read", "passwords:write"]}, "passwords:read"),
    ]:
        code = answer_in(await browser.submit(page, verdict="yes", **ticks))["code"]
        assert (await browser.redeem(client, code)).json()["scope"] == granted
    narrow = await browser.grant(scope=["mail:read"])
    assert (await browser.refresh(narrow, scope="passwords:read")).json()[
        "error"
    ] == "invalid_scope"


async def test_tokens_are_stored_only_as_hashes(hosted, browser):
    client = await client_of(browser)
    code = await browser.code(client)
    tokens = (await browser.redeem(client, code)).json()
    _, unsealed = hosted.stored()
    given = (code, tokens["access_token"], tokens["refresh_token"], browser.cookies["davenport"])
    assert not [secret for secret in given if secret.partition(".")[2] in unsealed]


async def test_a_token_is_good_only_for_the_resource_that_issued_it(
    mail_settings, dovecot, browser_at
):
    async with serve(mail_settings) as hosted:
        grant = await (await browser_at(hosted, dovecot.address)).grant()
    same = mail_settings | {"DAVENPORT_PUBLIC_URL": hosted.url}
    async with serve(same) as restarted, assistant(restarted.url, grant) as ai:
        assert (await ai.call("status"))["services"][0]["user"] == dovecot.address
    async with serve(mail_settings | {"DAVENPORT_PUBLIC_URL": "https://b.example"}) as moved:
        assert not await (await browser_at(moved)).admits(grant.access_token)
