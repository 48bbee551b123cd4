"""What a handler is given: the readers of one provider's accounts."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from davenport.errors import DavenportError, InvalidInput, NotFound
from davenport.gaps import report_gap

if TYPE_CHECKING:
    from davenport.context import Context


async def settle[T](work: Mapping[str, Awaitable[T]]) -> dict[str, T]:
    """Await all at once. One that fails is a gap under its label, unless every one fails."""
    outcomes = await asyncio.gather(*work.values(), return_exceptions=True)
    answers: dict[str, T] = {}
    failures: dict[str, DavenportError] = {}
    for label, outcome in zip(work, outcomes, strict=True):
        if isinstance(outcome, DavenportError):
            failures[label] = outcome
        elif isinstance(outcome, BaseException):
            raise outcome
        else:
            answers[label] = outcome
    # A folder or calendar that only one account has is no gap in the others.
    real = {label: error for label, error in failures.items() if not isinstance(error, NotFound)}
    if failures and not answers:
        raise next(iter((real or failures).values()))
    for label, error in real.items():
        report_gap(f"Left out {label} ({error.code}): {error}")
    return answers


@dataclass(frozen=True)
class Accounts[R]:
    """Every account of the provider, or just the one that the call's `account` names."""

    readers: Mapping[str, R]
    """By account name."""
    keys: Mapping[str, str]
    """Account names by `Account.key`."""
    context: Context

    def __iter__(self) -> Iterator[R]:
        return iter(self.readers.values())

    def __len__(self) -> int:
        return len(self.readers)

    @property
    def one(self) -> R:
        """The account to create something in."""
        if len(self) > 1:
            raise InvalidInput(f"Say which account: {', '.join(self.readers)}.")
        return next(iter(self))

    def with_key(self, key: str) -> R:
        """The account that a journal Entry belongs to."""
        if key not in self.keys:
            raise NotFound("That account is no longer configured.")
        return self.readers[self.keys[key]]

    async def each[T](self, read: Callable[[R], Awaitable[T]]) -> list[T]:
        """Ask all accounts at once. One that fails is named as a gap, unless they all fail."""
        if len(self) == 1:
            return [await read(self.one)]
        work = {f"the account {name}": read(reader) for name, reader in self.readers.items()}
        return list((await settle(work)).values())

    async def find[T](self, read: Callable[[R], Awaitable[T]]) -> T:
        """The answer of the account that owns an id; the others raise NotFound.

        Names can exist in several accounts, so resolve those with `one` or `each`.
        """
        if len(self) == 1:
            return await read(self.one)
        attempts = [asyncio.ensure_future(read(reader)) for reader in self]
        failures: list[DavenportError] = []
        try:
            for attempt in asyncio.as_completed(attempts):
                try:
                    return await attempt
                except DavenportError as error:
                    failures.append(error)
        finally:
            for task in attempts:
                task.cancel()
            await asyncio.gather(*attempts, return_exceptions=True)
        raise min(failures, key=lambda error: isinstance(error, NotFound))
