"""What a person is asked, and the exact thing that their yes is bound to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from davenport.changes import Asks, Change, Difference, Disclosure
from davenport.registry.outcome import Preview
from davenport.text import counted
from davenport.untrusted import Own, clean, one_line

_ADDRESS = re.compile(r"[A-Za-z0-9._%+'=-]{1,64}@[A-Za-z0-9.-]{1,120}")
_NAMED_RECIPIENTS = 50
_PREVIEW_ROWS = 12
_PREVIEW_CHARACTERS = 200


@dataclass(frozen=True)
class Question:
    """`title` and `consequence` are Davenport's words; the rest may be anyone's."""

    level: Asks
    title: str
    consequence: str = ""
    about: str = ""
    differences: Sequence[Difference] = ()
    alternative: str = ""
    items: Sequence[object] = ()
    """Each item that the arguments resolved to, with its revision."""
    ids: Sequence[str] = ()
    accounts: Sequence[str] = ()
    """The keys of the accounts that it writes to; none for a disclosure."""

    @classmethod
    def of(cls, subject: Change | Disclosure[object], floor: Asks) -> Self:
        if isinstance(subject, Disclosure):
            return cls(
                Asks.PERSON,
                f"{subject.action}?",
                f"Entry: {one_line(subject.label, 80)}",
                alternative=subject.alternative.label if subject.alternative else "",
                items=list(subject.items.items()),
                ids=list(subject.items),
            )
        recipients = sorted(set(subject.recipients))
        # A caveat may quote the call, as that of a rule does.
        caveat = clean(subject.caveat) or ("" if subject.undoable else "This cannot be undone.")
        mailed = [Difference("Mail goes to", after="\n".join(recipients))] if recipients else []
        return cls(
            Asks.PERSON if recipients else max(floor, subject.asks),
            f"{subject.action}?",
            " ".join(filter(None, [_sending(recipients), caveat])),
            subject.about,
            [*subject.differences, *mailed],
            items=[(step.account, list(step.items.items())) for step in subject.steps],
            ids=[id for step in subject.steps for id in step.items],
            accounts=sorted({step.account for step in subject.steps}),
        )

    @property
    def text(self) -> str:
        """For a dialog."""
        return f"{self.title} {self.consequence}".strip()

    @property
    def preview(self) -> Preview:
        """For the model, which has the arguments and can read the items: just the gist."""
        if not self.accounts:  # A disclosure's label is not in Davenport's words.
            return Preview(Own(self.title), self.consequence, [], None)
        rows = [
            Difference(*(one_line(text, _PREVIEW_CHARACTERS) for text in vars(row).values()))
            for row in self.differences[:_PREVIEW_ROWS]
        ]
        more = len(self.differences) - len(rows)
        return Preview(Own(self.text), self.about, rows, more or None)


def _sending(recipients: Sequence[str]) -> str:
    """An invitation's author chose these addresses, so only plain ones are quoted."""
    if not recipients:
        return ""
    named = [address for address in recipients if _ADDRESS.fullmatch(address)][:_NAMED_RECIPIENTS]
    if others := len(recipients) - len(named):
        named.append(counted(others, "unlisted address", "unlisted addresses"))
    return f"The server may send mail to {', '.join(named)}, which cannot be taken back."
