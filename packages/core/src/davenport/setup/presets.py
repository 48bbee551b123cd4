"""The providers that Davenport knows by name. None of these was tried against the live service."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from davenport.errors import ConfigError

Values = dict[str, str | int]


@dataclass(frozen=True)
class Authority:
    """An OAuth server. Its URLs may hold `{tenant}`."""

    authorize_url: str
    token_url: str
    scopes: Mapping[str, str]
    """By provider."""
    register: str = ""
    """Where a person gets a client id."""
    parameters: Mapping[str, str] = field(default_factory=dict)
    redirect_host: str = "127.0.0.1"
    has_client_secret: bool = False


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    domains: str = ""
    """Of its addresses, separated by spaces."""
    mail_exchangers: str = ""
    """The domains in the MX records of a customer's own domain, separated by spaces."""
    mail: str = ""
    calendar: str = ""
    contacts: str = ""
    passwords: str = ""
    """These four are server addresses, and may hold `{address}` or `{server}`."""
    mail_options: Values = field(default_factory=dict)
    mail_logins: tuple[str, ...] = ("{address}",)
    """The user names to try; `{local}` is what stands before the @."""
    password_help: str = ""
    authority: Authority | None = None
    needs_oauth: tuple[str, ...] = ()
    """The providers for which no password works."""
    note: str = ""

    @property
    def self_hosted(self) -> bool:
        return "{server}" in self.calendar

    def settings(self, address: str = "", server: str = "") -> dict[str, Values]:
        """By provider, the settings that locate it. One that needs what is not given is absent."""
        blanks = {"address": quote(address, safe="@"), "server": server.rstrip("/")}
        urls = {"calendar": self.calendar, "contacts": self.contacts, "passwords": self.passwords}
        found: dict[str, Values] = {}
        if self.mail:
            found["mail"] = {"host": self.mail} | self.mail_options
        for provider, url in urls.items():
            if url and all(value or f"{{{name}}}" not in url for name, value in blanks.items()):
                found[provider] = {"url": url.format_map(blanks)}
        return found


_GOOGLE = Authority(
    "https://accounts.google.com/o/oauth2/v2/auth",
    "https://oauth2.googleapis.com/token",
    {
        "mail": "https://mail.google.com/",
        "calendar": "https://www.googleapis.com/auth/calendar",
        "contacts": "https://www.googleapis.com/auth/carddav",
    },
    register="At https://console.cloud.google.com, enable the CalDAV and CardDAV APIs, then "
    "create an OAuth client of the type Desktop app.",
    # Without these, Google gives a refresh token only for the very first consent.
    parameters={"access_type": "offline", "prompt": "consent"},
    has_client_secret=True,
)
_MICROSOFT = Authority(
    "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize",
    "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token",
    {"mail": "offline_access https://outlook.office.com/IMAP.AccessAsUser.All"},
    register="At https://entra.microsoft.com, register an application for mobile and desktop, "
    "with the redirect URI http://localhost.",
    redirect_host="localhost",
)

_ICLOUD_HELP = "Make an app password at https://account.apple.com, under Sign-In and Security."
_UNITED_INTERNET_HELP = "Use your password, or an app password if you sign in with two factors."
_SWITCH_IMAP_ON = "Switch IMAP on in the webmail's settings first."
_CODE_HELP = "Switch IMAP on in the webmail's settings, and use the authorisation code shown there."


def _zoho(name: str, ending: str, domains: str) -> Preset:
    return Preset(
        name,
        "Zoho",
        domains,
        mail=f"imap.zoho.{ending}",
        calendar=f"https://calendar.zoho.{ending}/caldav/",
        contacts=f"https://contacts.zoho.{ending}/carddav/",
        password_help=f"Make an app password at https://accounts.zoho.{ending}, under Security.",
        note="Newer free plans have no IMAP.",
    )


_PRESETS = (
    Preset(
        "icloud",
        "iCloud",
        "icloud.com me.com mac.com",
        "mail.icloud.com",
        mail="imap.mail.me.com",
        calendar="https://caldav.icloud.com/",
        contacts="https://contacts.icloud.com/",
        mail_logins=("{address}", "{local}"),
        password_help=_ICLOUD_HELP,
        note="Upgraded Reminders lists show only placeholder tasks.",
    ),
    Preset(
        "icloud-china",
        "iCloud in mainland China",
        mail="imap.mail.me.com",
        calendar="https://caldav.icloud.com.cn/",
        contacts="https://contacts.icloud.com.cn/",
        mail_logins=("{address}", "{local}"),
        password_help=_ICLOUD_HELP,
    ),
    Preset(
        "fastmail",
        "Fastmail",
        "fastmail.com fastmail.fm",
        "messagingengine.com",
        mail="imap.fastmail.com",
        calendar="https://caldav.fastmail.com/dav/",
        contacts="https://carddav.fastmail.com/dav/",
        password_help="Make an app password for mail, contacts and calendars at "
        "https://app.fastmail.com, under Settings, Privacy & Security.",
    ),
    Preset(
        "google",
        "Google",
        "gmail.com googlemail.com",
        "google.com googlemail.com",
        mail="imap.gmail.com",
        calendar="https://apidata.googleusercontent.com/caldav/v2/{address}/user",
        contacts="https://www.googleapis.com/.well-known/carddav",
        password_help="Make an app password at https://myaccount.google.com/apppasswords.",
        authority=_GOOGLE,
        needs_oauth=("calendar", "contacts"),
    ),
    Preset(
        "microsoft",
        "Outlook or Microsoft 365",
        "outlook.com outlook.de outlook.fr hotmail.com hotmail.co.uk hotmail.de hotmail.fr "
        "live.com msn.com",
        "protection.outlook.com mx.microsoft",
        mail="outlook.office365.com",
        authority=_MICROSOFT,
        needs_oauth=("mail",),
        note="Microsoft offers neither CalDAV nor CardDAV, so this is mail only.",
    ),
    Preset(
        "yahoo",
        "Yahoo",
        "yahoo.com yahoo.co.uk yahoo.de yahoo.fr ymail.com rocketmail.com",
        mail="imap.mail.yahoo.com",
        calendar="https://caldav.calendar.yahoo.com/",
        contacts="https://carddav.address.yahoo.com/",
        password_help="Make an app password at https://login.yahoo.com/account/security.",
        note="Yahoo shows only 10,000 messages of each folder.",
    ),
    Preset(
        "aol",
        "AOL",
        "aol.com",
        mail="imap.aol.com",
        password_help="Make an app password at https://login.aol.com/account/security.",
    ),
    Preset(
        "nextcloud",
        "Nextcloud",
        calendar="{server}/remote.php/dav/",
        contacts="{server}/remote.php/dav/",
        passwords="{server}",
        password_help="Make an app password in Nextcloud, under Personal settings, Security.",
    ),
    Preset(
        "mailbox.org",
        "mailbox.org",
        "mailbox.org",
        "mailbox.org",
        mail="imap.mailbox.org",
        calendar="https://dav.mailbox.org/",
        contacts="https://dav.mailbox.org/",
        password_help="Use your password. With two factors, make app passwords under Settings, "
        "Security.",
    ),
    Preset(
        "posteo",
        "Posteo",
        "posteo.de posteo.net posteo.at posteo.ch posteo.eu posteo.org",
        "posteo.de",
        mail="posteo.de",
        calendar="https://posteo.de:8443/",
        contacts="https://posteo.de:8843/",
        password_help="Use your Posteo password.",
    ),
    Preset(
        "gmx",
        "GMX",
        "gmx.net gmx.de gmx.at gmx.ch",
        mail="imap.gmx.net",
        calendar="https://caldav.gmx.net/begenda/dav/{address}/",
        contacts="https://carddav.gmx.net/",
        password_help=_UNITED_INTERNET_HELP,
        note=_SWITCH_IMAP_ON,
    ),
    Preset(
        "gmx.com",
        "GMX",
        "gmx.com gmx.us gmx.co.uk gmx.fr",
        mail="imap.gmx.com",
        password_help=_UNITED_INTERNET_HELP,
        note=_SWITCH_IMAP_ON,
    ),
    Preset(
        "web.de",
        "WEB.DE",
        "web.de",
        mail="imap.web.de",
        calendar="https://caldav.web.de/",
        contacts="https://carddav.web.de/",
        mail_logins=("{local}",),
        password_help=_UNITED_INTERNET_HELP,
        note=_SWITCH_IMAP_ON,
    ),
    _zoho("zoho", "com", "zoho.com zohomail.com"),
    _zoho("zoho-eu", "eu", "zoho.eu zohomail.eu"),
    _zoho("zoho-in", "in", "zoho.in zohomail.in"),
    _zoho("zoho-jp", "jp", "zohomail.jp"),
    _zoho("zoho-au", "com.au", "zohomail.com.au"),
    Preset(
        "proton",
        "Proton Mail Bridge",
        "proton.me protonmail.com protonmail.ch pm.me",
        "protonmail.ch",
        mail="127.0.0.1",
        mail_options={"port": 1143, "tls": "starttls"},
        password_help="Use the password that Bridge shows, not that of your Proton account.",
        note="Bridge must be running. Export its certificate under Settings, Advanced, and name "
        "that file with --ca-file.",
    ),
    Preset("163", "NetEase 163", "163.com", mail="imap.163.com", password_help=_CODE_HELP),
    Preset("126", "NetEase 126", "126.com", mail="imap.126.com", password_help=_CODE_HELP),
    Preset("qq", "QQ Mail", "qq.com foxmail.com", mail="imap.qq.com", password_help=_CODE_HELP),
    Preset(
        "synology",
        "Synology",
        calendar="{server}/caldav/",
        contacts="{server}/carddav/",
        password_help="Use the password of your account on the NAS.",
        note="Its port is usually 5001. For a self-signed certificate, use --ca-file.",
    ),
)

PRESETS: Mapping[str, Preset] = {preset.name: preset for preset in _PRESETS}


def named(name: str) -> Preset:
    if preset := PRESETS.get(name.strip().lower()):
        return preset
    raise ConfigError(f"There is no such preset. There are: {', '.join(PRESETS)}.")


def for_domain(domain: str) -> Preset | None:
    return next((preset for preset in _PRESETS if domain in preset.domains.split()), None)


def for_mail_host(host: str) -> Preset | None:
    """Any server may run on this machine, so Proton Bridge is not known by its host."""
    return next((p for p in _PRESETS if p.mail == host and not p.mail_options), None)


def for_mail_exchanger(host: str) -> Preset | None:
    for preset in _PRESETS:
        if any(f".{host}".endswith(f".{domain}") for domain in preset.mail_exchangers.split()):
            return preset
    return None
