"""Rules: their tools, and the job that runs them."""

from collections.abc import AsyncGenerator
from datetime import UTC, datetime
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from annotated_types import MaxLen

from davenport import Accounts, Asks, Change, InvalidInput, Paging, Spread
from davenport_mail.plugin import provider
from davenport_mail.results.rules import ListedRule, Rules, Trial
from davenport_mail.rules.rule import Conditions

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


@provider.read("mail_list_rules")
async def list_rules(mails: Accounts[Mailbox], paging: Paging) -> Rules:
    """List the mail rules."""
    from davenport_mail.rules.keeping import rules_of

    async def of(mail: Mailbox) -> list[ListedRule]:
        return [
            ListedRule(
                rule.id,
                **vars(rule.conditions),
                created=datetime.fromtimestamp(rule.created, UTC),
                flag=rule.flag,
                draft_reply=rule.draft_reply,
                account=mail.account.name if len(mails) > 1 else "",
            )
            for rule in await rules_of(mail)
        ]

    rules = chain(*await mails.each(of))
    return Rules(paging.cut(rules, key=lambda rule: (rule.created.timestamp(), rule.id)))


@provider.read("mail_test_rule")
async def try_rule(
    mails: Accounts[Mailbox],
    conditions: Annotated[Conditions, Spread],
    paging: Paging,
    id: str = "",
) -> Trial:
    """Show the recent inbox mail that a rule, or these conditions, would match. Changes nothing."""
    from davenport_mail.rules.keeping import rule_by_id
    from davenport_mail.rules.trial import trial

    if not id:
        trials = await mails.each(lambda mail: trial(mail, conditions.checked()))
    elif conditions == Conditions():
        mail, rule = await mails.find(lambda mail: rule_by_id(mail, id))
        trials = [await trial(mail, rule.conditions)]
    else:
        raise InvalidInput("Give a rule's id or conditions, not both.")
    matches = chain(*(found for found, _ in trials))
    page = paging.default(25).cut(matches, key=lambda hit: (-hit.date.timestamp(), hit.id))
    return Trial(page, sum(examined for _, examined in trials))


@provider.write("mail_add_rule", asks=Asks.CONFIRM)
async def add_rule(
    mails: Accounts[Mailbox],
    conditions: Annotated[Conditions, Spread],
    flag: bool = False,
    draft_reply: Annotated[str, MaxLen(2000), "Fixed text"] = "",
) -> Change:
    """Add a rule that, unattended, flags or drafts a reply to new inbox mail with any of the
    senders and any of the words."""
    from davenport_mail.rules import keeping

    return await keeping.add(mails.one, conditions, flag, draft_reply)


@provider.write("mail_remove_rule")
async def remove_rule(mails: Accounts[Mailbox], id: str) -> Change:
    """Remove a mail rule."""
    from davenport_mail.rules import keeping

    return keeping.remove(*await mails.find(lambda mail: keeping.rule_by_id(mail, id)))


@provider.job(seconds=15 * 60, needs="mail_add_rule")
async def mail_rules(mails: Accounts[Mailbox]) -> AsyncGenerator[Change]:
    from davenport_mail.rules.job import Pass
    from davenport_mail.rules.keeping import rules_of
    from davenport_mail.rules.view import view_of

    account = mails.one.account
    if not (rules := await rules_of(mails.one)):
        return
    async with account.leases.holding("rules") as ours:
        if ours:
            changes = Pass(view_of(mails), rules, account.records("rule-notes")).changes()
            async for change in changes:
                yield change
