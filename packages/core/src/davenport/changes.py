"""How a handler describes a write or a disclosure. Core confirms, journals and carries it out."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from davenport.untrusted import Exact

Json = Mapping[str, Any]
StepStatus = Literal["not_tried", "outcome_unknown", "done", "failed"]


class Asks(IntEnum):
    """Whose yes is needed."""

    NOBODY = 0
    CONFIRM = 1
    """A dialog, the page, or a token that the model can spend by itself."""
    PERSON = 2
    """A dialog or the page."""


@dataclass(frozen=True)
class Done:
    """A step that landed."""

    ids: Sequence[str] = ()
    """The ids that its items have now."""
    receipt: Json = field(default_factory=dict)
    """What reversing it needs and only the server's answer could tell, such as a new ETag."""
    details: object = None
    """A dataclass whose fields join the result. It is not journalled."""


class Step[W](ABC):
    """One write to one account. Only core calls `apply`, once, and only core has the writer."""

    @property
    @abstractmethod
    def account(self) -> str:
        """The `Account.key` whose writer it needs."""

    @property
    @abstractmethod
    def items(self) -> Mapping[str, str]:
        """Id and revision of each existing item that it touches. An approval is bound to them.

        A handler runs again when the answer arrives, so leave out whatever it makes up anew.
        """

    @property
    def collections(self) -> Sequence[str]:
        """What `Connection.allows` must accept before the journal shows this step."""
        return ()

    @property
    def record(self) -> Json:
        """What reversing it needs. It is journalled before the attempt: no vault content."""
        return {}

    @abstractmethod
    async def apply(self, writer: W) -> Done:
        """Send the write. Raise OutcomeUnknown if it may have landed, another error if not."""

    async def look_up(self, writer: W) -> Done | None:
        """After a lost answer: find, without writing, that it landed. None if it cannot tell."""
        return None


@dataclass(frozen=True)
class Entry:
    """A journalled step, as a provider's undo function gets it back."""

    account: str
    record: Json
    done: Done | None
    """None if it is unknown whether the step landed."""


@dataclass(frozen=True)
class Difference:
    """One row of a preview. The values may be anyone's writing, but never a secret."""

    field: str
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Change:
    """Steps to take in order. The first that fails ends it, so put what destroys last."""

    action: str
    """Davenport's own words, with no full stop: `Delete 1 contact`. It never quotes content."""
    steps: Sequence[Step[Any]]
    about: str = ""
    """What it concerns, such as a name or subject. It is journalled: no vault content."""
    differences: Sequence[Difference] = ()
    asks: Asks = Asks.NOBODY
    """Raises the tool's declared level for this call."""
    recipients: Sequence[str] = ()
    """Whom the server may mail because of it. Any recipient makes it person level."""
    caveat: str = ""
    """A sentence of Davenport's for the question, such as what cannot be taken back."""
    undoable: bool = True
    details: object = None
    """A dataclass whose fields join the result, such as clashes or likely duplicates."""
    acts_as: Sequence[str] = ()
    """Other tools whose work it does, so that their filters apply; for an undo, their level too."""


@dataclass(frozen=True)
class Reversal(Change):
    undoes: str = ""


class Secret(Exact):
    """A revealed secret: exact in the result, and then refused in other providers' arguments."""


@dataclass(frozen=True)
class Alternative:
    """Another way to say yes, offered as a button on the page."""

    label: str
    release: Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Disclosure[R]:
    """Something that only a person's yes releases, though it writes nothing."""

    action: str
    """Davenport's own words, with no full stop: `Show 1 password to the assistant`."""
    label: str
    """Which entry, such as its label and host. The question shows it on one short line."""
    items: Mapping[str, str]
    release: Callable[[], Awaitable[R]]
    alternative: Alternative | None = None
    guarded: Sequence[str] = field(default=(), repr=False)
    """What `release` shows that is as secret as a Secret, but must be cleaned, such as notes."""
