"""Learning which items a collection holds, and in which version.

The sync report (RFC 6578) comes first. Whatever goes wrong with it, comparing all ETags is right.
"""

import asyncio
import re
from collections.abc import Iterable
from dataclasses import dataclass

from davenport_dav import names, queries
from davenport_dav.client import Client, Refused
from davenport_dav.hrefs import member_name, path_of
from davenport_dav.marks import seconds
from davenport_dav.multistatus import Resource

_MAX_PAGES = 500
_COUNTER = re.compile(r"(.*[/-])(\d{1,18})")


@dataclass(frozen=True, slots=True)
class Member:
    """An item as listed. Its `etag` is None if it was removed, and "" if the server has none."""

    href: str
    etag: str | None
    modified: int = 0


@dataclass(frozen=True, slots=True)
class Listing:
    """Members in the order they were reported: all of them if `whole`, else those that changed."""

    members: list[Member]
    whole: bool
    token: str


async def list_members(client: Client, url: str, token: str, *, can_sync: bool) -> Listing:
    """What changed since `token`, or everything."""
    if can_sync and (listing := await _report(client, url, token)):
        return listing
    if can_sync and token and (listing := await _report(client, url, "")):
        return listing
    wanted = [names.ETAG, names.LAST_MODIFIED, names.RESOURCE_TYPE]
    answer = await client.propfind(url, wanted, depth=1, bulk=True)
    if answer.truncated or not answer.resources:
        raise Refused(507 if answer.truncated else 207)
    return Listing(await asyncio.to_thread(members_of, url, answer.resources), True, "")


def members_of(url: str, resources: Iterable[Resource]) -> list[Member]:
    members = []
    for each in resources:
        if href := href_in(url, each):
            etag = None if each.status in (404, 410) else each.text(names.ETAG)
            members.append(Member(href, etag, seconds(each.text(names.LAST_MODIFIED))))
    return members


def href_in(url: str, resource: Resource) -> str | None:
    """The item that a response is about. iCloud lists the collection among its own items."""
    href = member_name(resource.href)
    if not href or names.DAV + "collection" in resource.tags(names.RESOURCE_TYPE):
        return None
    # Decoding every href of a large listing would cost more than parsing it.
    has_extension = href.endswith((".vcf", ".ics"))
    same_name = not has_extension or url.endswith((".vcf/", ".ics/"))
    return None if same_name and path_of(resource.href) == path_of(url) else href


async def _report(client: Client, url: str, since: str) -> Listing | None:
    members: list[Member] = []
    token = since
    for _ in range(_MAX_PAGES):
        body = queries.sync_collection(token, names.ETAG, names.LAST_MODIFIED)
        try:
            answer = await client.report(url, body, depth=0, bulk=not since)
        except Refused:
            return None
        members += await asyncio.to_thread(members_of, url, answer.resources)
        if not answer.sync_token or _rewound(token, answer.sync_token):
            return None
        if not answer.truncated:
            return Listing(members, whole=not since, token=answer.sync_token)
        if answer.sync_token == token:
            return None
        token = answer.sync_token
    return None


def _rewound(old: str, new: str) -> bool:
    """A server restored from a backup. Nextcloud then answers that nothing has changed."""
    before, after = _COUNTER.fullmatch(old), _COUNTER.fullmatch(new)
    return bool(before and after and before[1] == after[1] and int(after[2]) < int(before[2]))
