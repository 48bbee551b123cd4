"""Mail's part in `status` and `davenport sync`."""

from __future__ import annotations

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
