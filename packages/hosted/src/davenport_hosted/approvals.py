"""Questions that wait at /approvals, in the state database, for any replica to show or collect.

Of a vault's question only the title and the ids are stored. The rest stays in the memory of the
replica that asked, and another replica asks the vault for the labels.
"""

import asyncio
import secrets
import time
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, cast

from davenport.changes import Asks, Difference
from davenport.confirm.approvals import Approvals, Verdict
from davenport.confirm.question import Question
from davenport.confirm.tokens import LIFETIME_SECONDS, stale_approval
from davenport.errors import Forbidden
from davenport_hosted.store import Store

MOST_WAITING = 20
POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Pending:
    id: str
    """New for each asking, so that an answer can never count for a later one."""
    question: Question
    abridged: bool = False

    @classmethod
    def read(cls, stored: dict[str, Any]) -> Self:
        fields = stored["question"]
        differences = [Difference(**row) for row in fields["differences"]]
        question = Question(**fields | {"level": Asks(fields["level"]), "differences": differences})
        return cls(stored["id"], question, stored["abridged"])


class StoredApprovals(Approvals):
    def __init__(self, store: Store, person: str, origin: str, vaults: Collection[str]) -> None:
        """`vaults` are the keys of the accounts whose content must not be stored."""
        self._questions = store.records(person, "questions")
        self._verdicts = store.records(person, "verdicts")
        self._origin = origin
        self._vaults = vaults
        self._unabridged: dict[str, Question] = {}

    @property
    def where(self) -> str:
        return f"at {self._origin}/approvals"

    async def is_open(self, binding: str) -> bool:
        return await self._questions.get(binding) is not None

    async def ask(self, binding: str, question: Question, seconds: float) -> Verdict | None:
        if not (stored := await self._questions.get(binding)):
            # No use waiting yet: the person learns of the question from this call's result.
            await self._put(binding, question)
            return None
        until = time.monotonic() + seconds
        while not (verdict := await self._verdicts.get(stored["id"])):
            if time.monotonic() + POLL_SECONDS > until:
                return None
            await asyncio.sleep(POLL_SECONDS)
        if await self._questions.take(binding) != stored:
            raise stale_approval("That approval was already used, or has expired")
        return cast(Verdict, verdict)

    async def waiting(self) -> list[Pending]:
        questions, answered = await self._questions.all(), await self._verdicts.all()
        return [
            Pending(id, self._unabridged[id]) if id in self._unabridged else Pending.read(stored)
            for stored in questions.values()
            if (id := stored["id"]) not in answered
        ]

    async def answer(self, id: str, verdict: Verdict) -> bool:
        """False if the question is closed. The first answer stands."""
        pending = next((pending for pending in await self.waiting() if pending.id == id), None)
        if pending is None or (verdict == "alternative" and not pending.question.alternative):
            return False
        return await self._verdicts.claim(id, verdict, seconds=LIFETIME_SECONDS)

    async def close(self) -> None:
        self._unabridged.clear()

    async def _put(self, binding: str, question: Question) -> None:
        if len(await self.waiting()) >= MOST_WAITING:
            raise Forbidden(
                f"{MOST_WAITING} questions already wait {self.where}. Nothing was done."
            )
        pending = Pending(secrets.token_hex(12), replace(question, items=()))
        if not question.accounts or any(key in self._vaults for key in question.accounts):
            self._unabridged[pending.id] = question
            asyncio.get_running_loop().call_later(
                LIFETIME_SECONDS, self._unabridged.pop, pending.id, None
            )
            pending = Pending(pending.id, _abridged(question), abridged=True)
        await self._questions.claim(binding, asdict(pending), seconds=LIFETIME_SECONDS)


def _abridged(question: Question) -> Question:
    # A disclosure's consequence is the entry's label.
    consequence = question.consequence if question.accounts else ""
    return Question(
        question.level,
        question.title,
        consequence,
        alternative=question.alternative,
        ids=question.ids,
    )
