"""Hrefs and ETags: sent back as the server spelled them, and normalised only to be compared."""

import re
from urllib.parse import unquote

_ORIGIN = re.compile(r"^https?://[^/]*", re.IGNORECASE)


def path_of(url: str) -> str:
    """The decoded path without its last slash: the same for every spelling of one resource."""
    return unquote(_ORIGIN.sub("", url), errors="backslashreplace").rstrip("/")


def last_segment(url: str) -> str:
    return path_of(url).rpartition("/")[2]


def as_collection(url: str) -> str:
    return url if url.endswith("/") else url + "/"


def member_name(href: str) -> str | None:
    """The last segment of an item's href, still encoded, or None if it cannot be an item's.

    An item is only ever addressed as its collection's URL plus this name, so no href can lead
    outside the collection, and no id changes when the account moves to another host.
    """
    name = href.rpartition("/")[2].replace("#", "%23").replace("?", "%3F")
    steps = unquote(name).replace("\\", "/").split("/")
    return None if not name or "." in steps or ".." in steps else name


def version_of(etag: str) -> str:
    """An ETag without what proxies and compressing web servers add to it."""
    bare = etag.strip().removeprefix("W/").strip('"')
    for suffix in ("-gzip", "-br", "-zstd"):
        bare = bare.removesuffix(suffix)
    return bare


def is_strong(etag: str) -> bool:
    """Whether an ETag header is there and unaltered, and so is fit for If-Match."""
    return etag.strip('"') == version_of(etag) != ""
