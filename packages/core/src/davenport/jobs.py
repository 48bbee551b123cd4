"""Runs the providers' unattended work. It may make only changes that need nobody's yes."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import replace

from davenport.applying import Application, refuse_barred
from davenport.changes import Asks, Change
from davenport.confirm.question import Question
from davenport.context import Context
from davenport.errors import DavenportError, Forbidden, NotFound
from davenport.provider import Job, Provider

log = logging.getLogger(__name__)


def jobs_of(context: Context) -> Iterator[tuple[Provider, Job]]:
    for provider in context.catalog.providers:
        if context.account_names(provider):
            yield from (
                (provider, job) for job in provider.jobs if context.catalog.permits(job.needs)
            )


async def run_job(context: Context, provider: Provider, job: Job) -> list[Change]:
    """One pass over each writable account. Returns the changes made, or raises the first error."""
    made: list[Change] = []
    errors: list[DavenportError] = []
    for name in context.account_names(provider):
        if not context.workspace.config.account(provider.name, name).read_only:
            try:
                await _pass(replace(context, account=name), provider, job, made)
            except DavenportError as error:
                errors.append(error)
    if errors:
        raise errors[0]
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


async def _pass(context: Context, provider: Provider, job: Job, made: list[Change]) -> None:
    async with aclosing(job.run(context.accounts(provider))) as changes:
        async for change in changes:
            if Question.of(change, Asks.NOBODY).level:
                raise Forbidden("Nobody is there to confirm this.")
            refuse_barred(context, change)
            application = Application(context, job.run.__name__, change)
            await application.run()
            if application.error is None:
                made.append(change)
            elif not isinstance(application.error, NotFound | Forbidden):
                raise application.error
