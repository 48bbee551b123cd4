"""One pass of the rules over one inbox. It acts once on each message, whatever happens.

An attempt is noted before it starts and closed after it ends. One that is found open was cut off,
and is finished without repeating what it did. The position only saves looking at old mail again.
"""

import time
from collections.abc import AsyncGenerator, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import batched

from davenport import Change, Records
from davenport_mail.rules.rule import Position, Rule
from davenport_mail.rules.view import Arrival, View

MAX_MESSAGES = 200
MAX_DRAFTS = 20
"""For one pass. What is left waits for the next."""
BATCH = 200
CLOCK_SLACK_SECONDS = 600
REMEMBERED_SECONDS = 400 * 86_400

_POSITION = "position"
_DONE = "done"


@dataclass
class Pass:
    view: View
    rules: Sequence[Rule]
    notes: Records
    messages: int = 0
    drafts: int = 0

    async def changes(self) -> AsyncGenerator[Change]:
        stored = await self.notes.get(_POSITION)
        positions = [self.rules[0].start, *([Position(**stored)] if stored else [])]
        new = await self.view.whats_new(positions)
        for batch in batched(new, BATCH, strict=False):
            for arrival in await self.view.read_headers(batch):
                matching = [rule for rule in self.rules if _applies(rule, arrival)]
                if not matching or (note := await self.notes.get(arrival.identity)) == _DONE:
                    continue
                if self.messages >= MAX_MESSAGES or self.drafts >= MAX_DRAFTS:
                    return
                await self._note(arrival, note or time.time())
                for change in await self._plan(arrival, matching, note):
                    yield change
                await self._note(arrival, _DONE)
            reached = Position(batch[-1].folder.uidvalidity, batch[-1].uid + 1)
            await self.notes.put(_POSITION, asdict(reached))

    async def _plan(
        self, arrival: Arrival, rules: Sequence[Rule], tried: float | None
    ) -> list[Change]:
        """Of several replies, the oldest rule's."""
        flag = self.view.flag(arrival) if any(rule.flag for rule in rules) else None
        draft = None
        if text := next((rule.draft_reply for rule in rules if rule.draft_reply), ""):
            when = datetime.fromtimestamp(tried, UTC) if tried else None
            draft = await self.view.draft_reply(arrival, text, when)
        self.messages += 1
        self.drafts += draft is not None
        return [change for change in (flag, draft) if change]

    async def _note(self, arrival: Arrival, state: float | str) -> None:
        await self.notes.put(arrival.identity, state, seconds=REMEMBERED_SECONDS)


def _applies(rule: Rule, arrival: Arrival) -> bool:
    """Old mail that is moved into the inbox gets a new UID, but keeps the time it was received."""
    place, received, sender = arrival.place, arrival.fetched.received, arrival.headers.sender
    # Within one numbering the UID settles what is newer, so the two clocks may differ a little.
    slack = CLOCK_SLACK_SECONDS if rule.start.uidvalidity == place.folder.uidvalidity else 0
    return (
        place.uid >= rule.start.next_in(place.folder.uidvalidity)
        and received.timestamp() >= rule.created - slack
        and rule.conditions.match(sender.address if sender else "", arrival.headers.subject)
    )
