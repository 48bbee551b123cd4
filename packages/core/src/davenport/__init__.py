"""Davenport's plugin API. A provider imports from here and from nowhere else in the package."""

from importlib import import_module
from typing import TYPE_CHECKING

from davenport import topics
from davenport.account import Account
from davenport.accounts import Accounts
from davenport.capped import run_capped
from davenport.changes import (
    Alternative,
    Asks,
    Change,
    Difference,
    Disclosure,
    Done,
    Entry,
    Json,
    Secret,
    Step,
)
from davenport.checks import SharedCheck
from davenport.config.service import ServiceSettings
from davenport.config.values import AllowList, CommaList, Guard, Url, Waiver, is_loopback
from davenport.context import Context
from davenport.errors import (
    AuthFailed,
    ConfigError,
    Conflict,
    DavenportError,
    Forbidden,
    InvalidInput,
    NotConfigured,
    NotFound,
    OutcomeUnknown,
    TooLarge,
    Unreachable,
)
from davenport.gaps import report_gap
from davenport.ids import digest
from davenport.net.credentials import Credential
from davenport.net.failures import unreachable
from davenport.provider import Connection, Provider
from davenport.registry.paging import Page, Paging
from davenport.registry.results import Image, Merged
from davenport.registry.signature import Spread
from davenport.storage.files import Files, Saved, Staged
from davenport.storage.leases import Lease, Leases
from davenport.storage.records import Records
from davenport.text import Excerpt, counted, excerpt, fold
from davenport.times import Moment, instant
from davenport.untrusted import (
    Exact,
    Own,
    VisibleText,
    html_to_text,
    one_line,
    quoted,
    visible_html,
)
from davenport.workspace import missing_extra

if TYPE_CHECKING:
    from davenport.net.http import Http, Response
    from davenport.storage.mirror import Database, Mirror
else:

    def __getattr__(name: str) -> object:
        """These four load httpx or SQLCipher, which listing the tools should not wait for."""
        if name in ("Http", "Response"):
            return getattr(import_module("davenport.net.http"), name)
        if name in ("Database", "Mirror"):
            return getattr(import_module("davenport.storage.mirror"), name)
        raise AttributeError(f"module 'davenport' has no attribute {name!r}")


__all__ = [
    "Account",
    "Accounts",
    "AllowList",
    "Alternative",
    "Asks",
    "AuthFailed",
    "Change",
    "CommaList",
    "ConfigError",
    "Conflict",
    "Connection",
    "Context",
    "Credential",
    "Database",
    "DavenportError",
    "Difference",
    "Disclosure",
    "Done",
    "Entry",
    "Exact",
    "Excerpt",
    "Files",
    "Forbidden",
    "Guard",
    "Http",
    "Image",
    "InvalidInput",
    "Json",
    "Lease",
    "Leases",
    "Merged",
    "Mirror",
    "Moment",
    "NotConfigured",
    "NotFound",
    "OutcomeUnknown",
    "Own",
    "Page",
    "Paging",
    "Provider",
    "Records",
    "Response",
    "Saved",
    "Secret",
    "ServiceSettings",
    "SharedCheck",
    "Spread",
    "Staged",
    "Step",
    "TooLarge",
    "Unreachable",
    "Url",
    "VisibleText",
    "Waiver",
    "counted",
    "digest",
    "excerpt",
    "fold",
    "html_to_text",
    "instant",
    "is_loopback",
    "missing_extra",
    "one_line",
    "quoted",
    "report_gap",
    "run_capped",
    "topics",
    "unreachable",
    "visible_html",
]
