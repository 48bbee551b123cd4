"""Ids come from paths, so they outlive the mirror. An item's starts with its collection's."""

from urllib.parse import unquote

from davenport import digest
from davenport_dav.hrefs import path_of

COLLECTION_ID_LENGTH = 5
ID_LENGTH = 13


def collection_id(account_key: str, url: str) -> str:
    return digest(account_key, path_of(url), length=COLLECTION_ID_LENGTH)


def item_id(collection: str, href: str) -> str:
    name = unquote(href, errors="backslashreplace")
    return collection + digest(collection, name, length=ID_LENGTH - COLLECTION_ID_LENGTH)


def collection_of(item: str) -> str:
    return item[:COLLECTION_ID_LENGTH]
