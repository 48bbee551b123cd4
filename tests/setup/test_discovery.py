"""What setup shows for a domain. With no --yes it stops there, so no server found is contacted."""

import re

import pytest

from tests.servers.base import DOMAIN

AUTOCONFIG = f"autoconfig.{DOMAIN}/mail/config-v1.1.xml"
WELL_KNOWN_AUTOCONFIG = f"{DOMAIN}/.well-known/autoconfig/mail/config-v1.1.xml"


def imap(host, port=993, socket_type="SSL", user="%EMAILADDRESS%"):
    return (
        f'<incomingServer type="imap"><hostname>{host}</hostname><port>{port}</port>'
        f"<socketType>{socket_type}</socketType><username>{user}</username></incomingServer>"
    )


def autoconfig(*servers, more=""):
    provider = f"<emailProvider>{''.join(servers)}</emailProvider>"
    return 200, {}, f'\n<?xml version="1.0"?><clientConfig>{provider}{more}</clientConfig>'.encode()


@pytest.fixture
def shown(domain, run):
    def shown():
        shown.told = run("setup", f"sam@{DOMAIN}", "--ca-file", domain.ca_file, code=1)
        assert domain.credentials_seen == []
        return dict(re.findall(r"^  (\w+) +(\S+)  \(", shown.told, re.MULTILINE))

    return shown


@pytest.mark.parametrize("place", [AUTOCONFIG, WELL_KNOWN_AUTOCONFIG])
def test_the_autoconfig_file_wins_over_srv_and_never_gives_plaintext(domain, shown, place):
    book = '<addressBook type="carddav"><serverURL>https://c.test/%EMAILLOCALPART%/</serverURL></addressBook>'
    plain = '<calendar type="caldav"><serverURL>http://127.0.0.1/</serverURL></calendar>'
    domain.pages[place] = autoconfig(
        imap("plain.test", 143, "plain"),
        imap("not a host"),
        imap("mail.%EMAILDOMAIN%", 143, "STARTTLS"),
        more=book + plain,
    )
    domain.publish("_imaps._tcp", "SRV", "0 1 993 srv.test.")
    assert shown() == {"mail": f"mail.{DOMAIN}:143", "contacts": "https://c.test/sam/"}


def test_the_autoconfig_files_user_name_is_used(domain, sam, run, saved, secrets):
    port = sam.mail.server.tls_port
    domain.pages[AUTOCONFIG] = autoconfig(imap("localhost", port, user="%EMAILLOCALPART%@{b}.test"))
    assert "refused the login" in run("setup", *sam.script, "--no-sync", code=1)
    domain.pages[AUTOCONFIG] = autoconfig(imap("localhost", port, user="%EMAILLOCALPART%@b.test"))
    run("setup", *sam.script, "--no-sync")
    assert saved()["accounts"]["home"]["mail"]["user"] == sam.address.replace(DOMAIN, "b.test")


def test_srv_goes_by_priority_and_a_dot_means_none(domain, sam, shown):
    domain.pages[AUTOCONFIG] = (200, {}, b"<html><p>Welcome")
    domain.publish("_imaps._tcp", "SRV", "0 0 0 .")
    domain.publish("_imap._tcp", "SRV", "20 1 143 second.test.", "10 1 1143 First.test.")
    domain.publish("_caldavs._tcp", "SRV", f"0 1 443 dav.{DOMAIN}.")
    domain.redirect(f"dav.{DOMAIN}/.well-known/caldav", "/dav/")
    domain.publish("_carddav._tcp", "SRV", f"0 1 80 dav.{DOMAIN}.")
    assert shown() == {"mail": "first.test:1143", "calendar": f"https://dav.{DOMAIN}/dav/"}


def test_a_well_known_address_that_leaves_tls_or_loops_is_not_taken(domain, shown):
    domain.redirect(f"{DOMAIN}/.well-known/caldav", f"http://127.0.0.1:{domain.plain_port}/")
    domain.redirect(f"{DOMAIN}/.well-known/carddav", "/.well-known/carddav")
    assert shown() == {}
    assert "No server was found" in shown.told


def test_an_untrusted_certificate_is_named_and_its_file_is_not_read(domain, shown):
    domain.pages[AUTOCONFIG] = autoconfig(imap("mail.test"))
    domain.tls = domain.context_for("other.test")
    assert shown() == {}
    assert f"autoconfig.{DOMAIN} has a certificate that is not trusted" in shown.told


def test_a_domain_of_ones_own_is_known_by_its_mail_exchanger(domain, shown):
    domain.publish("", "MX", "10 in1-smtp.messagingengine.com.")
    assert shown()["calendar"] == "https://caldav.fastmail.com/dav/"
    domain.publish("", "MX", "10 notmessagingengine.com.")
    assert shown() == {}


def test_a_known_mail_host_brings_the_rest_of_its_preset(domain, shown):
    domain.publish("_imaps._tcp", "SRV", "0 1 993 imap.gmail.com.")
    assert shown()["calendar"].endswith(f"/caldav/v2/sam@{DOMAIN}/user")
