"""Shows which recent mail some conditions would have matched."""

from typing import TYPE_CHECKING

from davenport_mail import finding
from davenport_mail.criteria import Criteria
from davenport_mail.mailbox import Mailbox
from davenport_mail.mirror import arrivals
from davenport_mail.mirror.summaries import summaries
from davenport_mail.results.messages import Summary
from davenport_mail.rules.rule import Conditions

if TYPE_CHECKING:
    from davenport import Database

RECENT = 500


async def trial(mail: Mailbox, conditions: Conditions) -> tuple[list[Summary], int]:
    """The matches among the inbox's newest messages, and how many were examined."""
    scope = await mail.check("inbox")
    recent = (await finding.find(mail, scope, Criteria(), limit=RECENT)).hits.first

    def matches(db: Database) -> list[Summary]:
        facts = arrivals.senders_and_subjects(db, [hit.row for hit in recent])
        return summaries(db, scope, [row for row, *header in facts if conditions.match(*header)])

    return await mail.mirror.read(matches), len(recent)
