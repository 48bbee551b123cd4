"""Runs the providers' unattended work. It may make only changes that need nobody's yes."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing, suppress

from davenport.applying import Application, refuse_read_only
from davenport.changes import Asks, Change
from davenport.confirm.question import Question
from davenport.context import Context
from davenport.errors import DavenportError, Forbidden
from davenport.provider import Job, Provider

log = logging.getLogger(__name__)


def jobs_of(context: Context) -> Iterator[tuple[Provider, Job]]:
    for provider in context.catalog.providers:
        if context.account_names(provider):
            yield from (
                (provider, job) for job in provider.jobs if context.catalog.permits(job.needs)
            )


async def run_job(context: Context, provider: Provider, job: Job) -> list[Change]:
    """One pass. Returns the changes that it made."""
    made = []
    async with aclosing(job.run(context.accounts(provider))) as changes:
        with suppress(StopAsyncIteration):
            change = await anext(changes)
            while True:
                try:
                    await _apply(context, job, change)
                except DavenportError as error:
                    change = await changes.athrow(error)
                else:
                    made.append(change)
                    change = await anext(changes)
    return made


async def keep_running(context: Context) -> None:
    """Each job at its interval, the first time after one interval, until cancelled."""

    async def repeat(provider: Provider, job: Job) -> None:
        while True:
            await asyncio.sleep(job.seconds)
            try:
                await run_job(context, provider, job)
            except Exception:
                log.warning("A job of %s failed, and will run again", provider.name, exc_info=True)

    await asyncio.gather(*(repeat(provider, job) for provider, job in jobs_of(context)))


async def _apply(context: Context, job: Job, change: Change) -> None:
    if Question.of(change, Asks.NOBODY).level:
        raise Forbidden("Nobody is there to confirm this.")
    refuse_read_only(context, change)
    application = Application(context, job.run.__name__, change)
    await application.run()
    if application.error:
        raise application.error
