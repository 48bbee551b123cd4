"""Mail's part in `status`, `davenport sync` and `changes_since`."""

from typing import TYPE_CHECKING

from davenport import topics
from davenport_mail.plugin import provider

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


@provider.answers(topics.STATUS)
async def status(mail: Mailbox, _: None) -> topics.Health:
    return await mail.health()


@provider.answers(topics.SYNC)
async def sync(mail: Mailbox, progress: topics.Progress) -> None:
    await mail.sync(progress)


@provider.answers(topics.CHANGES, needs="mail_find")
async def changes(mail: Mailbox, since: topics.Since) -> topics.Feed:
    from davenport_mail.changes import feed

    return await feed(mail, since)
