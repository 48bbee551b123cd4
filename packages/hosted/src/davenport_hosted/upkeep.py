"""What a replica does with nobody connected: run people's rules, and clear away after leavers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from davenport.context import Context
from davenport.jobs import jobs_of, run_job
from davenport.provider import Job, Provider
from davenport_hosted.deployment import Deployment

log = logging.getLogger(__name__)

ROUND_SECONDS = 60.0
_JOB_SECONDS = 300
_JOBS_AT_ONCE = 4
_UNATTENDED = ("mail_mark", "mail_draft")
"""The narrow grant: core refuses a job's change that acts as any other tool."""


async def keep_up(deployment: Deployment) -> None:
    """Until cancelled."""
    rule_seconds = min(ROUND_SECONDS, deployment.settings.rule_seconds or ROUND_SECONDS)
    await asyncio.gather(
        _repeat(partial(run_rules, deployment), rule_seconds),
        _repeat(partial(clear_away, deployment), ROUND_SECONDS),
    )


async def run_rules(deployment: Deployment) -> None:
    """One pass of each job that is due, for everyone who granted it."""
    turns = asyncio.Semaphore(_JOBS_AT_ONCE)

    async def attend(id: str) -> None:
        async with turns:
            # The grant is looked at when its turn has come: it may have been revoked meanwhile.
            if (person := await deployment.people.get(id)) and person.unattended:
                with deployment.context(person, deployment.scopes.default, linger=False) as context:
                    for provider, job in jobs_of(context):
                        await _run_if_due(deployment, context, provider, job)

    everyone = await deployment.people.everyone()
    await asyncio.gather(*(attend(person.id) for person in everyone if person.unattended))


async def clear_away(deployment: Deployment) -> None:
    """Mirrors go when their person does, also if that happened on another replica."""
    people, here = deployment.people, deployment.residents.with_traces()
    everyone = await people.everyone()
    for id in here - {person.id for person in everyone if person.address in people.roster}:
        await deployment.residents.evict(id)
    for person in everyone:
        await people.erase_if_long_gone(person)


async def _run_if_due(deployment: Deployment, whole: Context, provider: Provider, job: Job) -> None:
    granted = whole.catalog.narrowed(lambda tool: tool.name in _UNATTENDED)
    context = replace(whole, catalog=replace(granted, providers=[provider]))
    name, seconds = f"{provider.name}-{job.run.__name__}", deployment.settings.rule_seconds
    try:
        if await whole.workspace.records("jobs").claim(name, seconds=seconds or job.seconds):
            async with asyncio.timeout(_JOB_SECONDS):
                await run_job(context, provider, job)
            deployment.metrics.jobs.labels("ok").inc()
    except Exception:
        deployment.metrics.jobs.labels("failed").inc()
        log.warning("A job of %s failed, and will run again", provider.name, exc_info=True)


async def _repeat(work: Callable[[], Awaitable[None]], seconds: float) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await work()
        except Exception:
            log.warning("A round of upkeep failed, and will be repeated", exc_info=True)
