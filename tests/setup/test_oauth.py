"""Google's preset, pointed at an authority, a Dovecot and a DAV server on loopback."""

import asyncio
import time
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import httpx
import keyring
import pytest
from keyring.backends import null

from davenport import ConfigError
from davenport.config import keychain
from tests.servers.base import DOMAIN
from tests.setup.authority import CLIENT_ID, CLIENT_SECRET
from tests.setup.domain import AUTHORIZE_URL, TOKEN_URL
from tests.support.client import connect

DAV = f"https://dav.{DOMAIN}/dav/"


@pytest.fixture
def set_up(sam, run, browser, secrets, tmp_path):
    (tmp_path / "client").write_text(CLIENT_SECRET)
    flags = [
        *(sam.address, "--ca-file", sam.ca_file, "--yes", "--no-sync", "--preset", "google"),
        *("--imap", sam.imap, "--caldav", DAV, "--carddav", DAV),
        *("--authorize-url", AUTHORIZE_URL, "--token-url", TOKEN_URL),
        *("--client-id", CLIENT_ID, "--client-secret-file", tmp_path / "client"),
    ]
    return lambda *more, **expected: run("setup", *flags, *more, **expected)


@pytest.fixture
def env(sam, domain, tmp_path):
    (tmp_path / "refresh").write_text(domain.authority.grant())
    oauth = {
        "OAUTH_TOKEN_URL": TOKEN_URL,
        "OAUTH_CLIENT_ID": CLIENT_ID,
        "OAUTH_CLIENT_SECRET": CLIENT_SECRET,
        "OAUTH_REFRESH_TOKEN_FILE": tmp_path / "refresh",
    }
    dav = {"URL": DAV, "USERNAME": sam.address} | oauth
    return {f"CARDDAV_{name}": value for name, value in dav.items()} | {
        "DAVENPORT_CA_FILE": sam.ca_file
    }


def reachable(status):
    return [service.get("error") or service["reachable"] for service in status["services"]]


def test_one_consent_serves_three_services_and_every_rotated_token_is_kept(
    set_up, domain, call, secrets, on_disk
):
    assert set_up().count("works") == 3
    [consent] = domain.authority.consents.values()
    assert consent["access_type"] == "offline" and len(consent["scope"].split()) == 3
    for _ in range(2):
        assert reachable(call("status")) == [True] * 3
    [newest] = domain.authority.refresh_tokens
    [entry] = [name for _, name in secrets if name.endswith("refresh_token")]
    assert keychain.read(entry) == newest
    assert all(seen.startswith("Bearer ") for seen in domain.credentials_seen)
    assert not on_disk(newest) and not on_disk(CLIENT_SECRET)


def test_with_no_keyring_rotated_tokens_are_sealed_state_until_forgotten(
    set_up, domain, call, run, home, on_disk
):
    keyring.set_keyring(null.Keyring())
    set_up("--secret-files")
    for _ in range(2):
        assert reachable(call("status")) == [True] * 3
    assert not on_disk(*domain.authority.refresh_tokens)
    run("forget", "--yes")
    assert list((home / "secrets").iterdir()) == []


def test_a_declined_consent_and_a_wrong_client_secret_are_named(set_up, domain, home):
    told = set_up("--client-secret-file", "-", input="wrong", code=1)
    assert "does not accept the OAuth client" in told
    domain.authority.declines = True
    assert "access was declined" in set_up(code=1)
    assert not (home / "config.toml").exists()


def test_a_person_is_told_where_to_get_a_client_and_asked_for_it(sam, domain, terminal, saved):
    screen = terminal(
        *("setup", sam.address, "--preset", "google", "--imap", sam.imap, "--no-sync"),
        *("--skip", "calendar,contacts", "--ca-file", sam.ca_file, "--secret-files"),
        *("--authorize-url", AUTHORIZE_URL, "--token-url", TOKEN_URL),
    )
    screen.answer("Sign in at these servers")
    screen.see("console.cloud.google.com")
    screen.answer("OAuth client id", CLIENT_ID)
    screen.answer("OAuth client secret", CLIENT_SECRET)
    query = screen.see(r"/authorize\?(\S+)\s")[1]
    httpx.get(domain.authority.authorize(dict(parse_qsl(query))), trust_env=False)
    assert screen.end() == 0, screen.shown
    assert CLIENT_SECRET not in screen.shown
    assert saved()["accounts"]["home"]["mail"]["oauth_client_id"] == CLIENT_ID


def test_a_return_with_another_state_is_ignored(set_up, browser):
    visit, statuses = browser.visit, []

    def visit_twice(url):
        back = dict(parse_qsl(urlsplit(url).query))["redirect_uri"]
        statuses.append(visit(f"{back}/?code=stale&state=other").status_code)
        visit(url)

    browser.visit = visit_twice
    assert "works" in set_up("--skip", "mail,contacts")
    assert statuses == [404]


def test_google_by_app_password_is_mail_alone_and_microsoft_needs_a_client(
    sam, run, saved, secrets
):
    flags = [*sam.script, *sam.servers, "--no-sync"]
    assert "takes only OAuth" in run("setup", *flags, "--preset", "google")
    assert set(saved()["accounts"]["home"]) == {"email", "mail"}
    told = run("setup", *sam.script, "--imap", sam.imap, "--preset", "microsoft", code=1)
    assert "entra.microsoft.com" in told and "--client-id" in told


@pytest.mark.anyio
async def test_a_token_that_ends_early_is_renewed_within_the_call(env, domain, home):
    async with connect(env) as d:
        await d.call("contacts_list")
        for renewals in (2, 3):
            domain.authority.access_tokens.clear()
            pages = await asyncio.gather(*(d.call("contacts_list_books") for _ in range(5)))
            assert all("stale_since" not in page for page in pages)
            assert domain.authority.refreshes == renewals
    assert not (home / "state" / "refused").exists()


@pytest.mark.anyio
async def test_a_token_past_its_lifetime_is_never_sent(env, domain, monkeypatch):
    async with connect(env) as d:
        await d.call("contacts_list")
        old, now = domain.credentials_seen[-1], time.time
        domain.credentials_seen.clear()
        monkeypatch.setattr("davenport.net.grants.time", SimpleNamespace(time=lambda: now() + 3570))
        await d.call("contacts_list")
    assert domain.credentials_seen and old not in domain.credentials_seen


@pytest.mark.anyio
async def test_a_fresh_token_that_is_refused_is_a_remembered_refusal(env, domain):
    domain.authority.honours_tokens = False
    for _ in range(2):
        async with connect(env) as d:
            errors = await asyncio.gather(*(d.error("contacts_list") for _ in range(5)))
            assert {error.code for error in errors} == {"auth_failed"}
    assert len(domain.credentials_seen) == 1


@pytest.mark.anyio
async def test_a_revoked_grant_and_a_failing_authority_are_told_apart(env, domain):
    async with connect(env) as d:
        domain.pages[f"login.{DOMAIN}/token"] = (200, {}, b"<html>Join our network")
        assert (await d.error("contacts_list")).code == "unreachable"
        domain.pages.clear()
        await d.call("contacts_list")
        domain.authority.access_tokens.clear()
        domain.authority.refresh_tokens.clear()
        error = await d.error("contacts_list")
    assert error.code == "auth_failed"
    assert "expired or was revoked" in error.text and "davenport setup" in error.text


@pytest.mark.anyio
async def test_a_token_url_without_tls_stops_start_up(env):
    with pytest.raises(ConfigError, match="must start with https"):
        async with connect(env | {"CARDDAV_OAUTH_TOKEN_URL": f"http://login.{DOMAIN}/token"}):
            pass


@pytest.mark.parametrize("length", [1200, 1201, 2400, 3000])
def test_a_long_secret_fits_a_small_keyring_and_leaves_nothing_behind(secrets, length):
    assert keychain.write("long", "y" * 4000)
    assert keychain.write("long", "x" * length)
    assert keychain.read("long") == "x" * length
    assert keychain.delete("long")
    assert secrets == {}
