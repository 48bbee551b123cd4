"""Checks one service, and words a failure for the person, where tools word it for a model."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from davenport.config.loading import AccountConfig, Config
from davenport.errors import AuthFailed, DavenportError, MirrorLost, MirrorUnusable
from davenport.net.failures import NoConnection
from davenport.provider import Provider
from davenport.topics import STATUS, Health
from davenport.workspace import Workspace

_FOR_A_MODEL = re.compile(r" Ask the person to [^.]*`davenport doctor`\.| Never ask [^.]*\.")
_ASKING = re.compile(r"Ask the person to (\w)")
_REBUILDS = 2


@dataclass(frozen=True)
class Failure:
    stage: str
    """DNS, connection, TLS, login, mirror or service."""
    message: str

    @property
    def cause(self) -> str:
        """The message without its advice."""
        return self.message.partition(". ")[0].rstrip(".") + "."


def for_a_person(error: DavenportError) -> str:
    text = _ASKING.sub(lambda found: found[1].upper(), _FOR_A_MODEL.sub("", str(error)))
    return text.replace(", or to ", ", or ")


def without_mirror(config: Config) -> Config:
    """With the mirrors in memory, a check needs no key and leaves nothing on the disk."""
    return replace(config, general=config.general.model_copy(update={"mirror": "memory"}))


async def check(
    workspace: Workspace, provider: Provider, account: AccountConfig
) -> Health | Failure:
    """Sign in once. A remembered refusal is no bar: the person may have mended its cause."""
    with suppress(OSError):
        (workspace.config.home.refusals / account.key).unlink()
    for _ in range(_REBUILDS):
        try:
            return await _status(workspace, provider, account.name)
        except MirrorLost:
            continue
        except DavenportError as error:
            return Failure(_stage(error), for_a_person(error))
    return Failure("mirror", "The mirror keeps being damaged. Check the disk, and its free space.")


async def _status(workspace: Workspace, provider: Provider, name: str) -> Health:
    reader = workspace.link(provider, name).connection.reader
    for answer in provider.answering:
        if answer.topic == STATUS:
            health: Health = await answer.function(reader, None)
            return health
    return Health()


def _stage(error: DavenportError) -> str:
    if isinstance(error, NoConnection):
        return error.stage
    if isinstance(error, AuthFailed):
        return "login"
    return "mirror" if isinstance(error, MirrorUnusable) else "service"
