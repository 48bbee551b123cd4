"""The cheapest thing that a server can say to prove that a collection has not changed.

That is its sync token and ctag, except on Radicale, which reads every item to compute them. There
the collection's modification time costs a tenth as much, but counts only whole seconds: like a
strong Last-Modified (RFC 9110 8.8.2.2), it is trusted only once that second is safely over.
"""

from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from davenport_dav import names
from davenport_dav.multistatus import Resource

TAGS = (names.SYNC_TOKEN, names.CTAG)
TIME = (names.LAST_MODIFIED, names.RADICALE_VERSION)
_SETTLED_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Mark:
    """`value` changes whenever an item does. It is empty if the server gave nothing to trust.

    A `settled` mark was already the collection's when the check began.
    """

    value: str = ""
    token: str = ""
    settled: bool = False


def read_mark(resource: Resource, date: str, elapsed: float) -> Mark:
    """`date` is the response's Date, and `elapsed` the seconds since the check began."""
    if resource.text(names.RADICALE_VERSION):
        modified = resource.text(names.LAST_MODIFIED)
        then, now = seconds(modified), seconds(date)
        settled = then and now - elapsed - then >= _SETTLED_SECONDS
        return Mark(modified, settled=True) if settled else Mark()
    token = resource.text(names.SYNC_TOKEN)
    return Mark(f"{token} {resource.text(names.CTAG)}".strip(), token)


def seconds(http_date: str) -> int:
    try:
        return int(parsedate_to_datetime(http_date).timestamp())
    except ValueError, OverflowError:
        return 0
