"""An account's two halves, over one pool of connections."""

from typing import Any

from davenport import Account
from davenport_dav.index import Index
from davenport_dav.service import Service
from davenport_dav.store import Store
from davenport_dav.writer import Writer


def connect[W: Writer](
    account: Account[Any], service: Service, index: Index[Any], writer: type[W]
) -> tuple[Store, W]:
    """The store is for handlers. The writer is for core, which gives it to confirmed steps."""
    settings = account.settings
    http = account.http(settings.url, verify=not settings.insecure_tls, redirects=True)
    store = Store(account, service, index, http)
    return store, writer(store, http)
