import pytest

from davenport_hosted import people, signing_in
from davenport_hosted.upkeep import clear_away
from tests.hosted.deployments import operator_settings
from tests.hosted.samples import card, connect_vault, eventually
from tests.hosted.visitors import assistant, text_of
from tests.mail.messages import message
from tests.servers.base import PASSWORD

pytestmark = pytest.mark.anyio


async def test_someone_not_on_the_list_causes_no_connection(start, browser_at, ada, ben):
    with ada.mail.proxied() as imap, ada.dav.proxied() as dav:
        listed = {"DAVENPORT_ALLOWED_USERS": f"{ada.address.upper()}, *@family.test"}
        browser = await browser_at(await start(operator_settings(imap, dav) | listed))
        strangers = [ben.address, "", f"{ben.address}*kim@family.test", "kim@a.family.test"]
        refusals = [await browser.sign_in(address) for address in strangers]
        refusals.append(await browser.sign_in(ada.address, " "))
        assert imap.connections == dav.connections == 0

        refusals.append(await browser.sign_in(ada.address, "wrong"))
        assert (imap.connections, dav.connections) == (1, 0)
        assert len({(page.status_code, text_of(page)) for page in refusals}) == 1
        assert (await browser.sign_in("kim@family.test")).url.path == "/account"


async def test_without_mail_a_dav_server_decides(start, browser_at, radicale):
    hosted = await start(operator_settings(radicale) | {"DAVENPORT_ALLOWED_USERS": radicale.user})
    browser = await browser_at(hosted, radicale.user)
    for wrong in ("wrong", "wröng\r\n\0", "x" * 5000):
        assert (await browser.sign_in(radicale.user, wrong)).status_code == 401


async def test_an_encrypted_vault_alone_asks_for_its_passphrase(start, browser_at, vault):
    user = vault.add_user("sam", passphrase=" a few more words ")
    browser = await browser_at(await start(vault.settings | {"DAVENPORT_ALLOWED_USERS": "sam"}))
    assert (await browser.sign_in("sam", "wrong")).status_code == 401
    page = await browser.sign_in("sam", user.app_password)
    assert "needs its master password" in text_of(page)
    login = {"address": "sam", "password": user.app_password, "master_password": user.passphrase}
    page = await browser.submit(page, **login)
    assert page.url.path == "/account", text_of(page)


async def test_an_empty_list_admits_nobody_not_even_the_operator(start, browser_at, dovecot):
    browser = await browser_at(await start(dovecot.env))
    assert (await browser.sign_in(dovecot.address)).status_code == 401


async def test_the_operators_own_login_is_never_used(start, browser_at, settings, ada, ben):
    ada.mail.client.add(message("The operator's"))
    hosted = await start(settings | ada.mail.env | ada.dav.env | {"DAVENPORT_EMAIL": ada.address})
    browser = await browser_at(hosted, ben.address)
    async with assistant(hosted.url, await browser.grant()) as ai:
        assert (await ai.call("mail_find"))["messages"] == []
        assert ada.address not in str(await ai.call("status"))


async def test_someone_taken_off_the_list_is_out_at_once_and_erased_much_later(
    start, browser_at, dovecot, tmp_path, home, monkeypatch
):
    listing = tmp_path / "people.txt"
    listing.write_bytes(f"\ufeff# Staff\r\n{dovecot.address}\r\n".encode())
    hosted = await start(operator_settings(dovecot) | {"DAVENPORT_ALLOWED_USERS_FILE": listing})
    browser = await browser_at(hosted, dovecot.address)
    grant = await browser.grant()
    async with assistant(hosted.url, grant) as ai:
        await ai.call("mail_find")

    listing.write_text("")
    assert not await browser.admits(grant.access_token)
    assert (await browser.refresh(grant)).is_client_error
    assert (await browser.open("/account")).url.path == "/sign-in"
    await clear_away(hosted.deployment)
    assert not list(home.glob("cache/people/*"))

    listing.write_text(dovecot.address)
    assert await browser.admits(grant.access_token)

    listing.unlink()
    monkeypatch.setattr(people, "KEPT_OFF_THE_LIST_SECONDS", 0)
    await clear_away(hosted.deployment)
    assert dovecot.address not in hosted.stored()[1]


async def test_a_strangers_guesses_are_limited_and_never_block_a_grant(start, browser_at, dovecot):
    with dovecot.proxied() as imap:
        idle = {"DAVENPORT_ALLOWED_USERS": dovecot.address, "DAVENPORT_IDLE_SECONDS": 0.01}
        hosted = await start(operator_settings(imap) | idle)
        grant = await (await browser_at(hosted, dovecot.address)).grant()
        stranger = await browser_at(hosted)
        imap.reset()
        pages = [await stranger.sign_in(dovecot.address, f"guess {n}") for n in range(7)]
        assert [page.status_code for page in pages] == [401] * 5 + [429] * 2
        assert imap.connections == 5
        async with assistant(hosted.url, grant) as ai:
            assert (await ai.call("status"))["services"][0]["reachable"]


async def test_one_network_cannot_try_many_addresses(monkeypatch, start, browser_at, mail_settings):
    monkeypatch.setattr(signing_in, "FAILURES_PER_NETWORK", 2)
    browser = await browser_at(await start(mail_settings))
    pages = [await browser.sign_in(f"{name}@elsewhere.test") for name in "abc"]
    assert [page.status_code for page in pages] == [401, 401, 429]


async def test_a_server_that_is_down_is_named_and_costs_no_attempt(start, browser_at, dovecot):
    with dovecot.proxied() as imap:
        hosted = await start(operator_settings(imap) | {"DAVENPORT_ALLOWED_USERS": dovecot.address})
        browser, imap.down = await browser_at(hosted), True
        assert {(await browser.sign_in(dovecot.address)).status_code for _ in range(6)} == {502}
        imap.down = False
        assert (await browser.sign_in(dovecot.address)).url.path == "/account"


async def test_every_form_refuses_what_did_not_come_from_our_page(
    start, browser_at, mail_settings, dovecot
):
    hosted = await start(mail_settings)
    browser, other = await browser_at(hosted, dovecot.address), await browser_at(hosted)
    grant = await browser.grant()
    fields = {"sure": "yes", "everywhere": "yes", "address": dovecot.address, "password": PASSWORD}
    ours, theirs = await browser.signature(), await other.signature()
    account = ("clients", "services", "rules", "timezone", "delete")
    for path in ("sign-in", "sign-out", "consent", "approvals", *(f"account/{p}" for p in account)):
        for csrf, origin in [
            ("", hosted.url),
            (theirs, hosted.url),
            (ours, "https://evil.example"),
        ]:
            sent = await browser.post(
                path, data=fields | {"csrf": csrf}, headers={"Origin": origin}
            )
            assert sent.status_code == 403
    assert await browser.admits(grant.access_token)


async def test_signing_in_returns_only_to_our_own_pages(start, browser_at, mail_settings, dovecot):
    browser = await browser_at(await start(mail_settings))
    for wanted, reached in [("/approvals", "/approvals"), ("//evil.example", "/account")]:
        page = await browser.get("/sign-in", params={"next": wanted})
        landed = await browser.submit(page, address=dovecot.address, password=PASSWORD)
        assert landed.url.path == reached


async def test_behind_tls_the_cookie_is_for_this_host_alone(start, browser_at, mail_settings):
    hosted = await start(mail_settings | {"DAVENPORT_PUBLIC_URL": "Mcp.Example.com:443/mcp/"})
    page = await (await browser_at(hosted)).get("/sign-in")
    assert hosted.deployment.origin == "https://mcp.example.com"
    assert page.headers["set-cookie"].startswith("__Host-davenport=")
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(page.headers["set-cookie"].split("; "))
    assert "default-src 'none'" in page.headers["content-security-policy"]


async def test_signing_out_ends_one_session_or_all(start, browser_at, mail_settings, dovecot):
    hosted = await start(mail_settings)
    first, second, third = [await browser_at(hosted, dovecot.address) for _ in range(3)]
    old = first.cookies["davenport"]
    await first.submit(await first.open("/account"))
    assert (await first.get("/account", headers={"Cookie": f"davenport={old}"})).is_redirect
    await second.submit(await second.open("/account"), everywhere="yes")
    assert (await third.open("/account")).url.path == "/sign-in"


async def test_a_service_with_another_login_is_connected_on_the_account_page(
    start, browser_at, mail_settings, dovecot, vault
):
    user = vault.add_user("sam")
    user.add_password("Bank", "correct horse")
    hosted = await start(mail_settings | vault.settings)
    browser = await browser_at(hosted, dovecot.address)
    async with assistant(hosted.url, await browser.grant(scope=["passwords:read"])) as ai:
        assert "passwords_list" not in await ai.tools()
        await connect_vault(browser, user)
        await browser.sign_in(dovecot.address)
        assert (await ai.call("passwords_list"))["passwords"][0]["label"] == "Bank"

        form = "form:has(input[value=passwords])"
        await browser.submit(await browser.open("/account"), form, disconnect="yes")
        assert "passwords_list" not in await ai.tools()
    assert user.app_password not in hosted.stored()[1]


async def test_a_refused_login_sends_the_person_to_the_account_page(start, browser_at, radicale):
    hosted = await start(operator_settings(radicale) | {"DAVENPORT_ALLOWED_USERS": radicale.user})
    browser = await browser_at(hosted, radicale.user)
    radicale.client.add_card(card("Mirela"))
    users = radicale.server.folder / "users"
    usual = users.read_text()
    async with assistant(hosted.url, await browser.grant()) as ai:
        users.write_text(usual.replace(f"{radicale.user}:", f"{radicale.user}:new "))
        error = await ai.error("contacts_list")
        assert error.code == "auth_failed"
        assert f"{hosted.url}/account" in error.text

        users.write_text(usual)
        await browser.sign_in(radicale.user)
        assert (await ai.call("contacts_list"))["count"] == 1
        await eventually(lambda: len(hosted.deployment.residents) == 1)
