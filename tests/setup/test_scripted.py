"""Setup by flags: what it saves, and how it names each failure."""

import codecs
import re
from datetime import UTC, datetime

import keyring
import pytest
from keyring.backends import null

from davenport.plugins import load_plugins
from davenport.setup import presets, servers
from davenport.setup.servers import Address
from davenport_demo.servers.dav import add_dav_user
from davenport_demo.vault import VaultServer
from tests.servers.base import DOMAIN, PASSWORD, free_ports, fresh_name

pytestmark = pytest.mark.usefixtures("secrets")

NOTED = """\
# Mine.
timezone = "UTC"  # for the office

[accounts.old]
email = "old@b.test"
# Never write here.
[accounts.old.calendar]
url = "https://dav.b.test/"
username = "old"
read_only = true
"""


def test_a_second_account_joins_the_first_and_both_answer(new_person, run, call, saved):
    for person in (people := [new_person(), new_person()]):
        run("setup", *person.script, *person.servers, "--no-sync")
    accounts = saved()["accounts"]
    assert [accounts[name]["email"] for name in ("home", "work")] == [p.address for p in people]
    assert [service["reachable"] for service in call("status")["services"]] == [True] * 6


@pytest.mark.parametrize(("mark", "newline"), [(b"", "\n"), (codecs.BOM_UTF8, "\r\n")])
def test_the_persons_file_keeps_its_comments_and_its_form(sam, run, home, saved, mark, newline):
    file = home / "config.toml"
    file.write_bytes(mark + NOTED.replace("\n", newline).encode())
    run("setup", *sam.script, "--imap", sam.imap, "--name", " Büro ", "--no-sync")
    lines = file.read_bytes().removeprefix(mark).decode().split(newline)
    assert file.read_bytes().startswith(mark + b"# Mine.")
    assert [line for line in lines if line in NOTED.splitlines() and line] == NOTED.replace(
        "\n\n", "\n"
    ).splitlines()
    assert saved()["ca_file"] == str(sam.ca_file)
    assert saved()["accounts"]["büro"]["mail"]["user"] == sam.address


def test_setting_up_again_keeps_guards_and_moves_a_password_out_of_the_file(
    sam, run, home, saved, secrets, on_disk
):
    (home / "config.toml").write_text(
        f'[accounts.mine.contacts]\nurl = "https://gone.test"\nusername = "{sam.address}"\n'
        f'password = "{PASSWORD}"\nread_only = true\naddressbooks = "Contacts"\ninsecure_tls = true'
    )
    run("setup", *sam.script, "--carddav", sam.dav.url, "--no-sync")
    assert saved()["accounts"]["mine"]["contacts"] == {
        "url": sam.dav.url,
        "username": sam.address,
        "read_only": True,
        "addressbooks": ["Contacts"],
    }
    assert PASSWORD in secrets.values()
    assert not on_disk(PASSWORD)


def test_one_login_is_not_saved_under_two_names(sam, run, saved):
    flags = [*sam.script, "--imap", sam.imap, "--no-sync"]
    run("setup", *flags)
    assert "has this mail login already" in run("setup", *flags, "--name", "twin", code=1)
    assert "has another address" in run("setup", "x@b.test", "--name", "HOME", code=1)
    assert list(saved()["accounts"]) == ["home"]


def test_a_server_that_wants_the_local_part_gets_it(new_account, run, saved):
    radicale, local = new_account("radicale"), fresh_name()
    add_dav_user(radicale.server.folder, local, PASSWORD)
    flags = ["--caldav", radicale.url, "--no-sync", "-y", "--password-file", "-"]
    run("setup", f"{local}@b.test", *flags, input=f"{PASSWORD}\r\n")
    assert saved()["accounts"]["home"]["calendar"]["username"] == local


FAILURES = [
    (["--imap", "{imap}", "--password-file", "{wrong}"], "refused the login. Check the password"),
    (["--caldav", "{dav}", "--password-file", "{wrong}"], "refused the login. Check the password"),
    (
        ["--imap", "{imap}", "--ca-file", "{domain_ca}"],
        "certificate that is not trusted.*--ca-file",
    ),
    (["--caldav", "{dav}", "--ca-file", "{mail_ca}"], "certificate that is not trusted"),
    (["--imap", "localhost:{closed}"], "refused the connection. Check the port"),
    (["--carddav", "https://127.0.0.1:{closed}/dav"], "refused the connection. Check the port"),
    (["--imap", f"imapp.{DOMAIN}"], f"imapp.{DOMAIN}:993 was not found in DNS"),
    (["--caldav", f"dva.{DOMAIN}"], f"dva.{DOMAIN} was not found in DNS"),
    (["--caldav", f"dav.{DOMAIN}/dva"], f"No calendars were found at https://dav.{DOMAIN}/dva"),
    (["--caldav", f"htps://dav.{DOMAIN}"], "must look like https://"),
    (["--caldav", f"http://dav.{DOMAIN}"], "in the clear"),
    (["--imap", "localhost:{plain_port}"], "did not complete a TLS handshake"),
    (["--nextcloud", f"cloud.{DOMAIN}/nc", "--sign-in", "browser"], "No Nextcloud answers at"),
    (["--imap", "{imap}", "--set", "mail.password=x"], "takes no secret"),
    (["--imap", "{imap}", "--skip", "calender"], "calender is none of"),
    (["--preset", "fastmial"], "There are: icloud"),
    ([], f"No server was found for {DOMAIN}"),
]


@pytest.mark.parametrize(("flags", "cause"), FAILURES)
def test_a_failure_names_its_cause_and_saves_nothing(
    sam, domain, run, home, secrets, tmp_path, flags, cause
):
    (tmp_path / "wrong").write_text("a wrong password")
    blanks = {
        "imap": sam.imap,
        "dav": f"dav.{DOMAIN}/dav/",
        "wrong": tmp_path / "wrong",
        "domain_ca": domain.ca_file,
        "mail_ca": sam.mail.server.ca_file,
        "closed": free_ports(1)[0],
        "plain_port": sam.mail.port,
    }
    told = run("setup", *sam.script, *(flag.format_map(blanks) for flag in flags), code=1)
    assert re.search(cause, told), told
    assert not (home / "config.toml").exists()
    assert all(name.startswith("key:") for _, name in secrets)


def test_an_expired_certificate_is_called_that(sam, domain, run):
    domain.tls = domain.context_for(f"dav.{DOMAIN}", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    assert "has expired" in run("setup", *sam.script, "--caldav", f"dav.{DOMAIN}/dav/", code=1)
    assert domain.credentials_seen == []


def test_without_a_terminal_no_password_is_sent_until_yes_is_given(sam, domain, run):
    flags = [*sam.script[:-1], "--caldav", f"dav.{DOMAIN}/dav/"]
    assert "Answer it with --yes" in run("setup", *flags, code=1)
    assert domain.credentials_seen == []
    assert "--password-file" in run("setup", *sam.script[:3], "-y", "--imap", sam.imap, code=1)


def test_with_no_keyring_the_persons_own_file_is_named_and_nothing_is_copied(
    sam, run, call, saved, on_disk
):
    keyring.set_keyring(null.Keyring())
    flags = [*sam.script, "--imap", sam.imap, "--no-sync"]
    refused = run("setup", *flags, "--password-file", "-", input=PASSWORD, code=1)
    assert "IMAP_PASSWORD_FILE" in refused and "Nothing was saved" in refused
    run("setup", *flags)
    assert saved()["accounts"]["home"]["mail"]["password_file"] == str(sam.password_file)
    assert call("status")["services"][0]["reachable"]
    assert not on_disk(PASSWORD)


def test_secret_files_make_an_account_that_works_without_the_keyring(sam, run, call, secrets):
    run("setup", *sam.script, "--carddav", sam.dav.url, "--secret-files")
    sam.password_file.unlink()
    assert secrets == {}
    keyring.set_keyring(null.Keyring())
    assert call("contacts_list")["count"] == 0


def test_a_lost_key_stops_setup_before_a_password_is_sent(sam, domain, run, secrets):
    run("setup", *sam.script, "--imap", sam.imap, "--no-sync")
    secrets.clear()
    assert "forget --all" in run("setup", *sam.script, "--caldav", f"dav.{DOMAIN}/dav/", code=1)
    assert domain.credentials_seen == []


def test_a_home_that_cannot_be_made_is_named(sam, run, monkeypatch):
    monkeypatch.setenv("DAVENPORT_HOME", str(sam.password_file))
    told = run("setup", *sam.script, "--imap", sam.imap, code=1)
    assert f"{sam.password_file} cannot be used" in told


def test_a_file_pasted_from_a_web_page_is_explained(run, home):
    (home / "config.toml").write_text('timezone =\xa0"UTC"', "utf-8")
    assert "no-break spaces" in run("setup", "sam@icloud.com", code=1)


def test_a_vault_is_added_only_when_asked_for(domain, sam, run, saved, tmp_path):
    with VaultServer() as vault:
        domain.vault, user = vault, vault.add_user("sam", "correct horse battery")
        domain.app_passwords = lambda _, password: password == user.app_password
        sam.password_file.write_text(user.app_password)
        (tmp_path / "master").write_text("correct horse battery\n")
        pasted = f"Cloud.{DOMAIN}/index.php/apps/files/?dir=/#top"
        flags = [*sam.script, "--nextcloud", pasted, "--user", "sam", "--no-sync"]
        run("setup", *flags)
        assert "passwords" not in saved()["accounts"]["home"]
        assert "--master-password-file" in run("setup", *flags, "--vault", code=1)
        run("setup", *flags, "--vault", "--master-password-file", tmp_path / "master")
    assert saved()["accounts"]["home"]["passwords"]["url"] == f"https://cloud.{DOMAIN}"


def test_a_login_flow_that_leads_elsewhere_is_not_followed(domain, sam, run):
    with VaultServer() as vault:
        domain.vault = vault
        flags = ["--nextcloud", f"cloud.{DOMAIN}", "--sign-in", "browser"]
        assert "overwritehost" in run("setup", *sam.script, *flags, code=1)
    assert len(vault.requests) == 1


def test_a_service_whose_extra_is_missing_is_left_out_by_name(sam, run, saved, monkeypatch):
    def connect(_):
        raise ModuleNotFoundError(name="icalendar")

    calendar = next(p for p in load_plugins().providers if p.name == "calendar")
    monkeypatch.setattr(calendar, "connect", connect)
    assert "The `calendar` extra" in run("setup", *sam.script, *sam.servers, "--no-sync")
    assert set(saved()["accounts"]["home"]) == {"email", "mail", "contacts"}


@pytest.mark.parametrize(
    "pasted", [" Sam@Bücher.Example ", "mailto:sam@bücher.example", "Sam O <sam@bücher.example>"]
)
def test_an_address_is_read_as_people_paste_it(pasted):
    assert str(Address.parse(pasted)) == "sam@xn--bcher-kva.example"


def test_every_preset_gives_settings_that_its_providers_take():
    kinds = {provider.name: provider.settings for provider in load_plugins().providers}
    for preset in presets.PRESETS.values():
        found = servers.of_preset(preset, Address("sam+x", "b.test"), "nas.b.test:5001/")
        assert found and (preset.password_help or preset.authority)
        for server in found:
            kind = kinds[server.provider]
            built = kind.build(server.values | {kind.login_field: "sam"}, str)
            assert "{" not in built.server and not built.server.startswith("http://")
