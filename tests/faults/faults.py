"""Each fault is a way to make one call, and what that call may then answer."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import patch

import sqlcipher3

from davenport.applying import Application
from davenport.net.http import Http
from davenport.storage.mirror import Mirror
from davenport_mail.imap import protocol, writer
from tests.faults.disk import corrupt_mirrors, delete_mirrors, full_disk
from tests.faults.killing import call_and_die
from tests.faults.stage import Stage

DONE, UNKNOWN, UNREACHABLE = "done", "outcome_unknown", "unreachable"
_SILENCE_SECONDS = 0.03


@dataclass(frozen=True)
class Call:
    stage: Stage
    provider: str
    tool: str
    arguments: dict
    sends: bool
    """Whether it writes to a server, and not just to this computer."""
    spare: int = 0
    """How many of its writing requests get through before the fault."""

    @property
    def proxy(self):
        return self.stage.proxies[self.provider]

    async def __call__(self):
        return await self.stage.answer(self.tool, self.arguments)


@dataclass(frozen=True)
class Fault:
    run: Callable
    answers: set
    on_the_wire: bool = False


FAULTS = {}


def fault(*answers):
    """For a function that makes the Call under a fault, and returns its answer."""

    def register(run):
        FAULTS[run.__name__] = Fault(run, set(answers))
        return run

    return register


def on_the_wire(*answers, setting=ExitStack):
    """For a function of the Write that the proxy holds."""

    def register(strike):
        async def run(call):
            call.proxy.arm(strike, call.spare)
            with setting():
                answer = await call()
            if call.sends:
                await asyncio.wait_for(call.proxy.struck.wait(), 60)
            call.proxy.down = False
            return answer

        FAULTS[strike.__name__] = Fault(run, set(answers), on_the_wire=True)
        return strike

    return register


def _impatient_writes():
    """Reads keep their time-outs, so that a slow machine fails none of them."""
    send = writer._send

    async def send_impatiently(*arguments):
        with patch.object(protocol, "SILENCE_SECONDS", _SILENCE_SECONDS):
            return await send(*arguments)

    stack = ExitStack()
    stack.enter_context(patch.object(writer, "_send", send_impatiently))
    stack.enter_context(patch.dict(Http.write.__kwdefaults__, seconds=_SILENCE_SECONDS))
    return stack


def _once_journalled(event):
    """Await `event` between the journal's entry and the first step."""
    attempt, events = Application._attempt, [event]

    async def interrupted(application, step):
        if events:
            await events.pop()(application)
        return await attempt(application, step)

    return patch.object(Application, "_attempt", interrupted)


@on_the_wire(UNKNOWN)
async def dropped_before(write):
    write.drop()


@on_the_wire(UNKNOWN, DONE)
async def dropped_during(write):
    await write.send_half()
    write.drop()


@on_the_wire(DONE)
async def dropped_after(write):
    await write.land()
    write.drop()


@on_the_wire(UNKNOWN, setting=_impatient_writes)
async def silent_before(write):
    pass


@on_the_wire(DONE, UNKNOWN, setting=_impatient_writes)
async def silent_after(write):
    await write.land()


@on_the_wire(UNKNOWN)
async def server_error_before(write):
    write.refuse(503, "SERVERBUG")


@on_the_wire(DONE)
async def server_error_after(write):
    await write.land()
    write.refuse(500, "SERVERBUG")


@on_the_wire(UNREACHABLE)
async def too_many_requests(write):
    write.refuse(429, "LIMIT")


@on_the_wire(UNKNOWN)
async def restart_before_the_answer(write):
    await write.land()
    write.proxy.down = True
    write.drop()


@on_the_wire(DONE, UNKNOWN)
async def restart_after_the_answer(write):
    await write.land()
    write.proxy.down = True
    write.answer()


@fault(UNREACHABLE)
async def disk_full_before(call):
    with full_disk():
        return await call()


@fault(DONE, UNKNOWN, UNREACHABLE)
async def disk_full_once_journalled(call):
    async def fill(_):
        stack.enter_context(full_disk())

    with ExitStack() as stack, _once_journalled(fill):
        return await call()


@fault(DONE, UNKNOWN, UNREACHABLE)
async def mirror_full(call):
    def overflow(_):
        raise sqlcipher3.OperationalError("database or disk is full")

    write = Mirror.write
    with patch.object(Mirror, "write", lambda mirror, _: write(mirror, overflow)):
        return await call()


@fault(DONE)
async def mirror_deleted(call):
    async def delete(write):
        await write.land()
        delete_mirrors(call.stage.home)
        write.answer()

    call.proxy.arm(delete)
    return await call()


@fault(DONE, UNKNOWN)
async def mirror_corrupted(call):
    async def corrupt(_):
        corrupt_mirrors(call.stage.home)

    with _once_journalled(corrupt):
        return await call()


@fault(DONE)
async def cancelled(call):
    """Nobody hears an answer, so the journal's stands in."""
    writes = set()

    async def cancel(application):
        writes.update(application.context.workspace.applying)
        calling.cancel()
        await asyncio.wait([calling])

    with _once_journalled(cancel):
        await asyncio.wait([calling := asyncio.create_task(call())])
        assert calling.cancelled()
        await asyncio.wait(writes)
    return (await call.stage.history())[0]["status"]


@fault(UNKNOWN)
async def killed_before(call):
    await call_and_die(call.stage.env, call.tool, call.arguments, landed=False)
    return UNKNOWN


@fault(UNKNOWN)
async def killed_after(call):
    await call_and_die(call.stage.env, call.tool, call.arguments, landed=True)
    return UNKNOWN
