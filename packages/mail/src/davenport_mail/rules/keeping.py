"""Adding, listing and removing an account's rules."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

from davenport import (
    Accounts,
    Change,
    Conflict,
    Difference,
    Done,
    Entry,
    InvalidInput,
    Json,
    NotFound,
    Step,
    TooLarge,
    digest,
)
from davenport_mail.folders import with_role
from davenport_mail.mailbox import Mailbox
from davenport_mail.mirror import arrivals
from davenport_mail.rules.rule import Conditions, Position, Rule
from davenport_mail.triage.steps import MailWriter

MAX_RULES = 100
KIND = "rules"


@dataclass(frozen=True)
class Keep(Step[MailWriter]):
    """Store the rule, or remove it."""

    key: str
    rule: Rule
    kept: bool

    @property
    def account(self) -> str:
        return self.key

    @property
    def items(self) -> Mapping[str, str]:
        return {} if self.kept else {self.rule.id: ""}

    @property
    def record(self) -> Json:
        return {"kind": KIND, "rule": self.rule.dump(), "kept": self.kept}

    async def apply(self, writer: MailWriter) -> Done:
        records = writer.mail.account.records(KIND)
        if self.kept:
            await records.put(self.rule.id, self.rule.dump())
        else:
            await records.take(self.rule.id)
        return Done([self.rule.id])


async def rules_of(mail: Mailbox) -> list[Rule]:
    """Oldest first."""
    return [Rule.load(stored) for stored in (await mail.account.records(KIND).all()).values()]


async def rule_by_id(mail: Mailbox, id: str) -> tuple[Mailbox, Rule]:
    if not (stored := await mail.account.records(KIND).get(id)):
        raise NotFound("No rule has that id. See mail_list_rules.")
    return mail, Rule.load(stored)


async def add(mail: Mailbox, conditions: Conditions, flag: bool, draft_reply: str) -> Change:
    if not (flag or draft_reply.strip()):
        raise InvalidInput("Give flag or draft_reply. A rule can do nothing else.")
    id = "r" + digest(secrets.token_hex(), length=9)
    return await _adding(
        mail, Rule(id, conditions.checked(), flag, draft_reply.strip(), 0, Position(0, 0))
    )


def remove(mail: Mailbox, rule: Rule) -> Change:
    return Change(
        "Remove 1 mail rule",
        [Keep(mail.key, rule, kept=False)],
        differences=[Difference("Rule", before=str(rule))],
        acts_as=["mail_remove_rule"],
    )


async def undo(mails: Accounts[Mailbox], entry: Entry) -> Change:
    mail, rule = mails.with_key(entry.account), Rule.load(entry.record["rule"])
    if any(known.id == rule.id for known in await rules_of(mail)) != entry.record["kept"]:
        raise Conflict("That rule has been removed or restored since.")
    return remove(mail, rule) if entry.record["kept"] else await _adding(mail, rule)


async def _adding(mail: Mailbox, rule: Rule) -> Change:
    """It starts from now, also when it is restored."""
    if len(await rules_of(mail)) >= MAX_RULES:
        raise TooLarge(f"An account may have {MAX_RULES} rules. Remove one first.")
    if rule.draft_reply:
        with_role(await mail.folders(), "drafts")
    (inbox,) = (await mail.check("inbox", stale=False)).folders
    newest = await mail.mirror.read(lambda db: arrivals.newest_uid(db, inbox))
    rule = replace(rule, created=time.time(), start=Position(inbox.uidvalidity, newest + 1))
    return Change(
        "Add 1 mail rule",
        [Keep(mail.key, rule, kept=True)],
        caveat=f"{rule} It runs unattended until it is removed.",
        acts_as=["mail_add_rule", *rule.tools],
    )
