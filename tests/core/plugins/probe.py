"""A provider whose tools expose what core lends: arguments, HTTP, the mirror and accounts."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import MaxLen
from pydantic import SecretStr

import davenport as d


class Settings(d.ServiceSettings):
    token_field = "token"
    allow_list_field = "shelves"

    url: d.Url
    username: str = ""
    password: SecretStr | None = None
    token: SecretStr | None = None
    shelves: d.AllowList = None
    insecure_tls: d.Waiver = False


class Probe:
    def __init__(self, account):
        self.account = account
        settings = account.settings
        self.http = account.http(settings.url, verify=not settings.insecure_tls, redirects=True)
        self.mirror = account.mirror("CREATE TABLE words(word TEXT)")


provider = d.Provider("probe", lambda account: d.Connection(Probe(account)), Settings)


@dataclass(frozen=True)
class Seen:
    values: Sequence[str]


@dataclass(frozen=True)
class Email:
    value: str
    type: str = ""


@provider.read("probe_echo", alone="echo")
async def echo(
    probes,
    from_: Annotated[str, MaxLen(10)] = "nobody",
    when: d.Moment | None = None,
    emails: Sequence[Email] = (),
    kind: Literal["event", "task"] = "event",
    note: str | None = None,
    clear: Sequence[Literal["note"]] = (),
) -> Seen:
    """Repeat the arguments. Then try probe_fetch."""
    return Seen([from_, str(when), *(e.value for e in emails), kind, str(note), *clear])


@provider.read("probe_fetch", alone="fetch")
async def fetch(probes, path: str = "", method: str = "GET", limit_bytes: int = 10_000) -> Seen:
    """Fetch a path in every account."""
    replies = await probes.each(lambda probe: probe.http.read(method, path, limit=limit_bytes))
    return Seen([reply.content.decode() for reply in replies])


@provider.read("probe_remember")
async def remember(probes, word: str = "") -> Seen:
    """Keep a word in the mirror, and list the words there."""
    mirror = probes.one.mirror
    if word:
        await mirror.write(lambda db: db.execute("INSERT INTO words VALUES (?)", [word]))
    return Seen(await mirror.read(lambda db: [w for (w,) in db.execute("SELECT * FROM words")]))


@provider.read("probe_settings")
async def settings(probes) -> Seen:
    """Describe each account."""
    accounts = [probe.account for probe in probes]
    return Seen([f"{a.name} {a.settings.url} {a.settings.shelves} {a.addresses}" for a in accounts])


@provider.read("probe_fail")
async def fail(probes, hang: bool = False) -> Seen:
    """Hang, or raise what no provider should."""
    if hang:
        await asyncio.Event().wait()
    raise KeyError("a private value")


@provider.write("probe_nothing", alone="nothing")
async def nothing(probes) -> d.Change:
    """Change nothing."""
    return d.Change("Do nothing", [])
