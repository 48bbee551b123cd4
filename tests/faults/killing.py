"""One call in a process of its own, which is killed on the way."""

import asyncio
import multiprocessing
import os
import signal

from davenport.applying import Application
from tests.support.client import Dialog, connect

# A fork server imports these once. Forking pytest itself would copy its threads' locks.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    """pytest mcp davenport.server davenport.net.http davenport.storage.state
    davenport.storage.mirror sqlalchemy.dialects.sqlite nacl.secret httpcore jsonschema
    davenport_mail.mailbox davenport_calendar.calendars davenport_contacts.books
    davenport_passwords.writer""".split()  # noqa: SIM905
)


async def call_and_die(env, tool, arguments, landed):
    """Just before the first step is tried or, if `landed`, before its success is journalled."""
    process = _FORKS.Process(target=_main, args=(env, tool, arguments, landed))
    process.start()
    await asyncio.to_thread(process.join)
    assert process.exitcode == -signal.SIGKILL


def _main(env, tool, arguments, landed):
    attempt = Application._attempt

    async def fatal(application, step):
        if landed:
            await attempt(application, step)
        os.kill(os.getpid(), signal.SIGKILL)

    async def call():
        async with connect(env, dialog=Dialog()) as d:
            await d.call(tool, **arguments)

    Application._attempt = fatal
    asyncio.run(call())
