"""The plugin contract: a Provider names its settings, connects an account and declares tools."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from davenport.changes import Asks, Change, Disclosure, Entry
from davenport.registry.tool import Kind, Tool
from davenport.topics import Topic

if TYPE_CHECKING:
    from davenport.account import Account
    from davenport.config.service import ServiceSettings


@dataclass(frozen=True)
class Connection[R, W]:
    """One account's two halves. Handlers get the reader; only a confirmed Step gets the writer."""

    reader: R
    writer: W | None = None
    allows: Callable[[str], bool] = lambda collection: True
    """Whether the allow-list admits one of a Step's `collections`. It does no I/O."""


class Listing(TypedDict, total=False):
    """How a tool is listed; see the fields of Tool."""

    alone: str
    essential: bool
    essential_alone: bool
    local_only: bool


@dataclass(frozen=True)
class Answer:
    topic: Topic[Any, Any]
    function: Callable[[Any, Any], Awaitable[Any]]
    needs: str


@dataclass(frozen=True)
class Job:
    run: Callable[[Any], AsyncGenerator[Change]]
    seconds: float
    needs: str


@dataclass(eq=False)
class Provider:
    """What an entry point in the group `davenport.providers` points at.

    A handler's first parameter gets the `Accounts`; the others are the tool's arguments. Its
    docstring is the description, and the dataclass that it returns is the result.
    """

    name: str
    connect: Callable[[Account[Any]], Connection[Any, Any]]
    """Called on first use, so heavy imports belong inside it. It does no I/O."""
    settings: type[ServiceSettings] | None = None
    """None for a provider that needs no account."""
    prefix: str = ""
    """Of its environment variables; by default the name in capitals and `_`."""
    filter_prefix: str = ""
    """Of its ALLOW_TOOLS, DENY_TOOLS and READ_ONLY, where that is not `prefix`."""
    status_alone: str = ""
    """What `status` is called in this provider's own server."""

    tools: list[Tool] = field(default_factory=list, init=False)
    answering: list[Answer] = field(default_factory=list, init=False)
    jobs: list[Job] = field(default_factory=list, init=False)
    reverse: Callable[[Any, Sequence[Entry]], Awaitable[Change]] | None = field(
        default=None, init=False
    )

    def __post_init__(self) -> None:
        self.prefix = self.prefix or f"{self.name.upper()}_"
        self.filter_prefix = self.filter_prefix or self.prefix

    def read[F: Callable[..., Awaitable[object]]](
        self, name: str, *, card: bool = False, **listing: Unpack[Listing]
    ) -> Callable[[F], F]:
        """Declare a tool that only reads. `card` marks a result that is one contact."""
        return self._declare(name, Kind.READ, card=card, **listing)

    def write[F: Callable[..., Awaitable[Change]]](
        self,
        name: str,
        *,
        asks: Asks = Asks.NOBODY,
        sometimes_asks: bool = False,
        **listing: Unpack[Listing],
    ) -> Callable[[F], F]:
        """Declare a tool that returns a Change. `sometimes_asks`: its Change may raise `asks`."""
        return self._declare(name, Kind.WRITE, asks=asks, sometimes_asks=sometimes_asks, **listing)

    def disclose[F: Callable[..., Awaitable[Disclosure[object]]]](
        self, name: str, **listing: Unpack[Listing]
    ) -> Callable[[F], F]:
        """Declare a tool that returns a Disclosure. It asks a person, and survives read-only."""
        return self._declare(name, Kind.DISCLOSE, asks=Asks.PERSON, **listing)

    def undo[F: Callable[[Any, Sequence[Entry]], Awaitable[Change]]](self, function: F) -> F:
        """Declare the function that turns one change's journal entries into its reverse."""
        self.reverse = function
        return function

    def answers[Q, A](
        self, topic: Topic[Q, A], *, needs: str = ""
    ) -> Callable[[Callable[[Any, Q], Awaitable[A]]], Callable[[Any, Q], Awaitable[A]]]:
        """Declare an answer to a topic. It is left out where the tool `needs` is filtered out."""

        def declare(
            function: Callable[[Any, Q], Awaitable[A]],
        ) -> Callable[[Any, Q], Awaitable[A]]:
            self.answering.append(Answer(topic, function, needs))
            return function

        return declare

    def job[F: Callable[[Any], AsyncGenerator[Change]]](
        self, *, seconds: float, needs: str
    ) -> Callable[[F], F]:
        """Declare work that runs unattended while the tool `needs` is available.

        The function gets one writable account, and yields Changes that ask nobody. Each is
        journalled and applied before it goes on. A failure that might pass ends the run there.
        """

        def declare(function: F) -> F:
            self.jobs.append(Job(function, seconds, needs))
            return function

        return declare

    def main(self) -> None:
        """Serve this provider alone on stdio: the target for its own command."""
        from davenport.launch import serve_alone

        serve_alone(self.name)

    def _declare[F: Callable[..., Awaitable[object]]](
        self, name: str, kind: Kind, **declaration: Any
    ) -> Callable[[F], F]:
        def declare(handler: F) -> F:
            self.tools.append(Tool(name, self.name, kind, handler, **declaration))
            return handler

        return declare
