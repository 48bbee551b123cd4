"""Reasons to doubt that a message is from whom it seems to be."""

import re
import unicodedata

from davenport import fold
from davenport_mail.mime.addresses import Address
from davenport_mail.mime.fields import Fields
from davenport_mail.mime.headers import Headers

VERDICT_FIELD = "Authentication-Results"

IMITATION = "The sender's name shows an address that is not the sender's."
SEVERAL_SENDERS = "The message names more than one sender."
OTHER_REPLY_TO = "Replies go to another address than the sender's."
DMARC_FAILED = "The message failed DMARC, so its sender may be forged."

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)++")
# Any server's failure counts: a forger can add a pass, and gains nothing by adding a failure.
_DMARC_FAIL = re.compile(r"(?:^|;)\s*+dmarc\s*+=\s*+fail\b", re.IGNORECASE)


def cautions(headers: Headers, fields: Fields) -> list[str]:
    verdicts = fields.get(VERDICT_FIELD.lower(), ())
    checks = {
        IMITATION: any(map(_imitates, headers.authors)),
        SEVERAL_SENDERS: len({author.key for author in headers.authors}) > 1,
        OTHER_REPLY_TO: any(not _is_usual(target, headers) for target in other_reply_to(headers)),
        DMARC_FAILED: any(map(_DMARC_FAIL.search, verdicts)),
    }
    return [caution for caution, applies in checks.items() if applies]


def other_reply_to(headers: Headers) -> tuple[Address, ...]:
    """The Reply-To, unless it only repeats the sender."""
    authors = {author.key for author in headers.authors}
    return () if all(target.key in authors for target in headers.reply_to) else headers.reply_to


def _imitates(author: Address) -> bool:
    # Folding turns a full-width @ into a plain one; format characters would split the match.
    name = "".join(c for c in fold(author.name) if unicodedata.category(c) != "Cf")
    return any(shown != fold(author.address) for shown in _ADDRESS.findall(name))


def _is_usual(target: Address, headers: Headers) -> bool:
    """The sender themselves, a list that takes its own replies, or a newsletter's own help desk."""
    if any(target.key == author.key for author in headers.authors):
        return True
    return headers.bulk and (
        any(target.key == recipient.key for recipient in headers.to + headers.cc)
        or any(f".{author.domain}".endswith(f".{target.domain}") for author in headers.authors)
    )
