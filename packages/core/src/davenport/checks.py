"""The freshness rule: a read may join a check that has not been sent yet, and no other."""

import asyncio
from collections.abc import Awaitable, Callable

from davenport.gaps import Gap, collect_gaps, report_gap


class SharedCheck[T]:
    """Runs `check` one at a time; everyone who asks during a run shares the next one.

    A run outlives a caller that gives up, and its gaps reach every caller that joined it.
    """

    def __init__(self, check: Callable[[], Awaitable[T]]) -> None:
        self._check = check
        self._turn = asyncio.Lock()
        self._unsent: asyncio.Task[tuple[T, list[Gap]]] | None = None
        self._runs: set[asyncio.Task[tuple[T, list[Gap]]]] = set()

    async def __call__(self) -> T:
        if self._unsent is None:
            self._unsent = asyncio.create_task(self._run())
            self._runs.add(self._unsent)
            self._unsent.add_done_callback(self._forget)
        run = self._unsent
        await asyncio.wait([run])  # `shield` would log the failure of a run that nobody waits for.
        value, gaps = run.result()
        for gap in gaps:
            report_gap(gap.reason, stale_since=gap.stale_since)
        return value

    async def close(self) -> None:
        """Stop the runs that nobody waits for any more. Pass it to `Account.on_close`."""
        for run in self._runs:
            run.cancel()
        await asyncio.gather(*self._runs, return_exceptions=True)

    async def _run(self) -> tuple[T, list[Gap]]:
        async with self._turn:
            self._unsent = None
            with collect_gaps() as gaps:
                return await self._check(), gaps

    def _forget(self, run: asyncio.Task[tuple[T, list[Gap]]]) -> None:
        self._runs.discard(run)
        if not run.cancelled():
            run.exception()  # Marks it as seen when every caller has gone.
