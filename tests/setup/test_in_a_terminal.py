"""Setup as a person meets it: the installed command, in a pseudo-terminal."""

import json
import stat
import subprocess
from datetime import UTC, datetime

import anyio
import pytest
import secretstorage
from jeepney.io.blocking import open_dbus_connection

from davenport_demo.vault import VaultServer
from tests.servers.base import DOMAIN, PASSWORD, Unavailable, free_ports
from tests.servers.fixtures import unavailable
from tests.setup.keyrings import GnomeKeyring
from tests.support.client import command, connect

PASSPHRASE = " correct horse battery staple "


def today(summary):
    lines = [
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", "BEGIN:VEVENT", "UID:one"),
        *("DTSTAMP:20260101T000000Z", f"DTSTART;VALUE=DATE:{datetime.now(UTC):%Y%m%d}"),
        *("DURATION:P2D", f"SUMMARY:{summary}", "END:VEVENT", "END:VCALENDAR", ""),
    ]
    return "\r\n".join(lines)


@pytest.fixture
def gnome_keyring(monkeypatch):
    """Returns a function that lists its secrets. Davenport must find the back end by itself."""

    def stored():
        with open_dbus_connection(server.address) as connection:
            items = secretstorage.search_items(connection, {"service": "davenport"})
            return {i.get_attributes()["username"]: i.get_secret().decode() for i in items}

    try:
        with GnomeKeyring() as server:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", server.address)
            monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
            yield stored
    except Unavailable as lack:
        unavailable(str(lack))


def test_an_address_and_a_password_lead_to_a_briefing(
    sam, domain, terminal, gnome_keyring, on_disk, monkeypatch
):
    monkeypatch.setenv("DAVENPORT_TIMEZONE", "UTC")
    domain.publish("_imaps._tcp", "SRV", f"0 1 {sam.mail.server.tls_port} localhost.")
    domain.publish("_caldavs._tcp", "SRV", f"0 1 443 dav.{DOMAIN}.")
    domain.publish("_caldavs._tcp", "TXT", "path=/dav/")
    domain.redirect(f"{DOMAIN}/.well-known/carddav", f"https://dav.{DOMAIN}/dav/")
    sam.dav.client.add_event(today("Harbour walk"))
    sam.mail.client.add(f"From: Ida <ida@b.test>\nTo: {sam.address}\nSubject: Tide table\n\nHi")

    screen = terminal("setup", "--ca-file", sam.ca_file)
    screen.answer("Your mail address", f"  {sam.address.upper()} ")
    screen.see(r"Sign in at these servers\?")
    assert f"{sam.imap}  (SRV record; this host is outside {DOMAIN})" in screen.shown
    assert f"https://dav.{DOMAIN}/dav/  (.well-known address)" in screen.shown
    assert domain.credentials_seen == []
    screen.sendline()
    screen.answer("Password for", "not the password")
    screen.see("refused the login")
    screen.answer("Password for localhost", f"{PASSWORD} ")
    screen.answer("User name")
    assert screen.end() == 0, screen.shown

    assert "1/1" in screen.shown
    assert PASSWORD not in screen.shown
    assert list(gnome_keyring().values()).count(PASSWORD) == 3
    assert not on_disk(PASSWORD)

    async def briefing():
        async with connect(stdio=True) as d:
            return json.dumps(await d.call("briefing"))

    told = anyio.run(briefing)
    assert "Harbour walk" in told
    assert "Tide table" in told

    subprocess.run([command(), "forget", "--all", "--yes"], check=True, capture_output=True)
    assert gnome_keyring() == {}


def test_with_nothing_published_and_no_keyring_a_person_still_gets_there(
    sam, terminal, home, saved, call
):
    [closed] = free_ports(1)
    screen = terminal("setup", sam.address, "--ca-file", sam.ca_file, "--no-sync")
    screen.answer("Mail server", "imap example")
    screen.see("must be a bare name")
    screen.answer("Mail server", f" IMAPS://LocalHost:{closed}/ ")
    screen.answer("Calendar server", f" DAV.{DOMAIN}/dav ")
    screen.answer("Contacts server")
    screen.answer("Sign in at these servers")
    screen.see("IMAP_PASSWORD_FILE")
    screen.answer("which only you can read", "y")
    screen.answer("Password for", PASSWORD)
    screen.see("refused the connection")
    screen.answer("Another address for mail", sam.imap)
    screen.answer(f"Sign in at {sam.imap}")
    assert screen.end() == 0, screen.shown

    account = saved()["accounts"]["home"]
    assert set(account) == {"email", "mail", "calendar"}
    assert PASSWORD not in (home / "config.toml").read_text()
    assert stat.S_IMODE((home / account["mail"]["password_file"]).stat().st_mode) == 0o600
    assert [service["reachable"] for service in call("status")["services"]] == [True, True]


def test_nextcloud_signs_in_by_login_flow_and_asks_for_the_master_passphrase(
    sam, domain, terminal, saved, call
):
    with VaultServer() as vault:
        domain.vault, vault.nextcloud.url = vault, f"https://cloud.{DOMAIN}"
        user = vault.add_user("sam", PASSPHRASE)
        domain.app_passwords = lambda name, _: name == "sam"
        for service in ("caldav", "carddav"):
            target = f"https://cloud.{DOMAIN}/remote.php/dav/"
            domain.redirect(f"{DOMAIN}/.well-known/{service}", target)

        screen = terminal("setup", sam.address, "--ca-file", sam.ca_file, "--secret-files")
        screen.answer("Mail server")
        screen.answer("Passwords app", "y")
        screen.answer("Sign in at these servers")
        screen.answer("with your browser")
        vault.grant(screen.see(r"(https://\S+/flow/\w+)\s")[1], user)
        screen.answer("master password", "a wrong passphrase")
        screen.see("refused the master passphrase")
        screen.answer("master password", PASSPHRASE)
        assert screen.end() == 0, screen.shown

        assert saved()["accounts"]["home"]["passwords"]["user"] == "sam"
        services = {service["service"]: service for service in call("status")["services"]}
    assert services["passwords"]["capabilities"] == ["end-to-end encryption"]
    assert services["calendar"]["reachable"] and services["contacts"]["reachable"]


def test_a_known_provider_is_shown_with_no_look_up_and_ctrl_c_saves_nothing(domain, terminal, home):
    screen = terminal("setup", "sam@icloud.com", "--secret-files")
    screen.answer("Sign in at these servers")
    screen.see("Password for sam@icloud.com")
    screen.sendintr()
    assert screen.end() != 0
    assert "imap.mail.me.com:993  (iCloud)" in screen.shown
    assert "https://account.apple.com" in screen.shown
    assert "Traceback" not in screen.shown
    assert (domain.dns.asked, list(home.glob("config*")), list(home.glob("secrets"))) == (
        [],
        [],
        [],
    )
