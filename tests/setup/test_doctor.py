import re

import pytest

from tests.servers.base import DOMAIN, PASSWORD, free_ports


@pytest.fixture
def account(sam, run, secrets):
    run("setup", *sam.script, "--imap", sam.imap, "--caldav", f"dav.{DOMAIN}/dav/")
    return sam


def verdicts(report):
    return re.findall(r"^  (ok|note|FAIL) +(\S+)", report, re.MULTILINE)


def failures(report):
    return re.findall(r"^  FAIL +(.*)", report, re.MULTILINE)


def assert_anonymous(report, sam, home):
    for private in (PASSWORD, sam.address.partition("@")[0], DOMAIN, str(home)):
        assert private not in report


def test_a_healthy_account_passes_every_check_and_the_report_is_anonymous(account, run, home):
    report = run("doctor")
    assert {verdict for verdict, _ in verdicts(report)} == {"ok"}
    checked = {subject for _, subject in verdicts(report)}
    assert checked >= {"config", "key", "DNS", "TLS", "login", "capabilities", "mirror"}
    assert "QRESYNC" in report
    assert_anonymous(report, account, home)
    private = run("doctor", "--private")
    assert f"dav.{DOMAIN} as {account.address}" in private and PASSWORD not in private


@pytest.mark.parametrize(
    ("changed", "failure"),
    [
        ({"CALDAV_PASSWORD": "wrong"}, r"login +<host> refused the login\. .*`davenport setup`"),
        ({"DAVENPORT_CA_FILE": ""}, "TLS +<host> has a certificate .*set DAVENPORT_CA_FILE"),
        ({"CALDAV_URL": "https://127.0.0.1:{closed}"}, "connection .*refused .*Check the port"),
        ({"CALDAV_URL": f"dva.{DOMAIN}"}, "DNS +<host> was not found in DNS. Check its spelling"),
        ({"CALDAV_URL": f"dav.{DOMAIN}/dva"}, "service +No calendars were found at CALDAV_URL"),
        ({"CALDAV_PASSWORD": ""}, r"service .*no login and password\. Run `davenport setup`"),
        ({"CALDAV_READ_ONLY": "maybe"}, "config +CALDAV_READ_ONLY must be true or false"),
        ({"CALDAV_URL": "", "CALDAV_PASSWORD": ""}, "config +No account is set up"),
    ],
)
def test_each_failure_has_its_check_and_a_next_step(sam, run, home, monkeypatch, changed, failure):
    env = {
        "CALDAV_URL": f"dav.{DOMAIN}/dav/",
        "CALDAV_USERNAME": sam.address,
        "CALDAV_PASSWORD": PASSWORD,
        "DAVENPORT_CA_FILE": str(sam.ca_file),
    }
    for name, value in (env | changed).items():
        monkeypatch.setenv(name, value.format(closed=free_ports(1)[0]))
    report = run("doctor", code=1)
    [found] = failures(report)
    assert re.match(failure, found), found
    assert "Ask the person" not in report
    assert_anonymous(report, sam, home)


def test_a_lost_key_is_named_and_the_servers_are_still_checked(account, run, secrets):
    del secrets[next(entry for entry in secrets if entry[1].startswith("key:"))]
    report = run("doctor", code=1)
    [found] = failures(report)
    assert found.startswith("key") and "davenport forget --all" in found
    assert verdicts(report).count(("ok", "login")) == 2


def test_a_damaged_mirror_is_rebuilt_and_a_damaged_config_is_not_quoted(account, run, home):
    for mirror in (home / "cache" / "mirror").glob("*.db"):
        mirror.write_bytes(b"damaged" * 1000)
    assert failures(run("doctor")) == []
    (home / "config.toml").write_text(f"[accounts.a.mail]\npassword = {PASSWORD}\n")
    report = run("doctor", code=1)
    assert "<config>" in report and "line 2" in report
    assert_anonymous(report, account, home)


def test_a_login_that_works_again_is_no_longer_barred(account, domain, run, call):
    domain.pages[f"dav.{DOMAIN}/dav/"] = (401, {}, b"")
    assert "auth_failed" in call("status")["services"][0]["error"]
    domain.pages.clear()
    assert "not tried again" in call("status")["services"][0]["error"]
    run("doctor")
    assert call("status")["services"][0]["reachable"]
