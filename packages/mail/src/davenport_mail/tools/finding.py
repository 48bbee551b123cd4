"""Listing folders and finding messages."""

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Paging, Spread
from davenport_mail.criteria import Criteria
from davenport_mail.plugin import provider
from davenport_mail.results.folders import Folders, FolderSummary
from davenport_mail.results.messages import Found

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


@provider.read("mail_list_folders")
async def list_folders(mails: Accounts[Mailbox], paging: Paging) -> Folders:
    """List mail folders with their roles and counts."""

    async def of(mail: Mailbox) -> list[FolderSummary]:
        account = mail.account.name if len(mails) > 1 else ""
        return [replace(folder, account=account) for folder in await mail.list_folders()]

    folders = chain(*await mails.each(of))
    return Folders(
        paging.default(200).cut(
            folders, key=lambda f: (f.account, f.role != "inbox", not f.role, f.name.lower(), f.id)
        )
    )


@provider.read("mail_find", essential=True)
async def find(
    mails: Accounts[Mailbox],
    criteria: Annotated[Criteria, Spread],
    paging: Paging,
    snippets: bool = False,
) -> Found:
    """Find every message that meets all criteria, newest first. A string matches as one phrase;
    `text` covers headers, file names and body. Without `folder` (a name or role): all but trash
    and junk.
    """
    from davenport_mail import finding

    paging = paging.default(25)
    answers = await mails.each(
        lambda mail: finding.answer(mail, criteria, paging, snippets=snippets)
    )
    totals = [answer.total for answer in answers]
    page = paging.cut(chain(*(answer.messages for answer in answers)), key=lambda hit: hit[0])
    page = replace(page, total=None if None in totals else sum(filter(None, totals)))
    return Found(
        page.showing([summary for _, summary in page.items]),
        not_searched=sorted({role for answer in answers for role in answer.not_searched}),
    )
