"""Ranked search by meaning."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from davenport import Accounts, InvalidInput, Moment, Own, Paging, Unreachable, topics
from davenport_mail.criteria import Criteria, Words
from davenport_mail.plugin import provider
from davenport_mail.results.recall import Recollection

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox

MOST = 100


@provider.read("mail_recall", essential=True)
async def recall(
    mails: Accounts[Mailbox],
    query: Words,
    paging: Paging,
    since: Moment | None = None,
    before: Moment | None = None,
    from_: Words = "",
) -> Recollection:
    """Find half-remembered mail by meaning. Ranked, best effort: unlike mail_find, an empty answer
    proves nothing."""
    from davenport_mail.recall import ranking

    if not query.strip():
        raise InvalidInput("query is blank. mail_find lists mail without one.")
    paging = paging.default(10)
    shown = paging.after[0] if paging.after else 0
    wanted = min(MOST, shown + paging.limit + 1)
    criteria = Criteria(from_=from_, since=since, before=before)
    rankings = await mails.each(lambda mail: ranking.recall(mail, query, criteria, wanted))
    hits = sorted((hit for each in rankings for hit in each.hits), key=lambda hit: -hit[0])
    page = paging.cut(enumerate(hits[:MOST], 1), key=lambda ranked: (ranked[0],))
    why = next((each.words_only for each in rankings if each.words_only), "")
    return Recollection(
        Own(
            f"Best first, by {'words only' if why else 'meaning'}. A message that is not here may "
            f"still exist: mail_find is exhaustive. {why}".strip()
        ),
        replace(page.showing([message for _, (_, message) in page.items]), total=None),
    )


@provider.answers(topics.SYNC, needs="mail_recall")
async def sync(mail: Mailbox, progress: topics.Progress) -> None:
    with suppress(Unreachable):  # The mirror's own answer to this topic reports that.
        await mail.sync(lambda *_: None)
    await mail.recall_index.finish(progress)
