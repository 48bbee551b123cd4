"""Where a question waits for a person's answer on a page."""

from abc import ABC, abstractmethod
from typing import Literal

from davenport.confirm.question import Question

Verdict = Literal["yes", "no", "alternative"]


class Approvals(ABC):
    """A question is known by its binding, lasts five minutes, and its answer is collected once."""

    @property
    @abstractmethod
    def where(self) -> str:
        """Completes `Ask the person to answer ...` for the model."""

    @abstractmethod
    async def is_open(self, binding: str) -> bool:
        """Whether it was asked, and its answer is still to be collected."""

    @abstractmethod
    async def ask(self, binding: str, question: Question, seconds: float) -> Verdict | None:
        """Put the question unless it is open, then wait that long and collect the answer."""

    @abstractmethod
    async def close(self) -> None: ...
