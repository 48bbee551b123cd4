"""What a call may know beyond its own provider's accounts."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, cast
from zoneinfo import ZoneInfo

from davenport.accounts import Accounts, settle
from davenport.errors import InvalidInput, NotConfigured
from davenport.topics import Topic

if TYPE_CHECKING:
    from davenport.config.loading import AccountConfig
    from davenport.provider import Answer, Provider
    from davenport.registry.catalog import Catalog
    from davenport.storage.files import Files
    from davenport.workspace import Link, Workspace

_SET_UP = "Ask the person to run `davenport setup` in a terminal"


@dataclass(frozen=True)
class Context:
    """Providers use `timezone`, `now`, `files` and `ask`; the rest serves core's own tools."""

    workspace: Workspace
    catalog: Catalog
    account: str = ""
    """The account that the call names, if any."""

    @property
    def timezone(self) -> ZoneInfo:
        return self.workspace.config.timezone

    def now(self) -> datetime:
        return datetime.now(self.timezone).replace(microsecond=0)

    @property
    def files(self) -> Files:
        return self.workspace.files

    async def ask[Q, A](self, topic: Topic[Q, A], question: Q) -> list[A]:
        """Every provider's answers, all at once. One that fails is a gap, unless they all fail."""

        async def answer(provider: Provider, declared: Answer) -> A:
            return cast(A, await declared.function(self.accounts(provider), question))

        work = {
            declared.needs or provider.name: answer(provider, declared)
            for provider, declared in self._answerers(topic)
        }
        return list((await settle(work)).values())

    def each_account[Q, A](
        self, topic: Topic[Q, A]
    ) -> list[tuple[AccountConfig, Callable[[Q], Awaitable[A]]]]:
        """For a topic that is answered per account: each account, and the way to ask it."""

        async def ask(provider: Provider, name: str, answer: Answer, question: Q) -> A:
            reader = self.workspace.link(provider, name).connection.reader
            return cast(A, await answer.function(reader, question))

        return [
            (
                self.workspace.config.account(provider.name, name),
                partial(ask, provider, name, answer),
            )
            for provider, answer in self._answerers(topic)
            for name in self.account_names(provider)
        ]

    def _answerers(self, topic: Topic[Any, Any]) -> list[tuple[Provider, Answer]]:
        if not self.workspace.config.accounts:
            raise NotConfigured(f"No account is set up. {_SET_UP}, then restart this server.")
        return [
            (provider, answer)
            for provider in self.catalog.providers
            if self.account_names(provider)
            for answer in provider.answering
            if answer.topic == topic and (not answer.needs or self.catalog.permits(answer.needs))
        ]

    def account_names(self, provider: Provider) -> list[str]:
        configured = self.workspace.config.accounts_of(provider.name)
        return [account.name for account in configured if self.account in ("", account.name)]

    def accounts(self, provider: Provider) -> Accounts[Any]:
        names = self.account_names(provider)
        if not names:
            raise self.no_account(provider)
        links = {name: self.workspace.link(provider, name) for name in names}
        return Accounts(
            readers={name: link.connection.reader for name, link in links.items()},
            keys={link.account.key: name for name, link in links.items()},
            context=self,
        )

    def link_to(self, key: str) -> Link:
        return self.workspace.link(*self._by_key()[key])

    def allow_list(self) -> Callable[[str, Sequence[str]], bool]:
        """Whether this call may see a journalled step, by its account and collections."""
        allows = {}
        for key in self._by_key():
            with suppress(NotConfigured):  # One provider's missing extra hides only its own steps.
                allows[key] = self.link_to(key).connection.allows
        return lambda key, collections: key in allows and all(map(allows[key], collections))

    def no_account(self, provider: Provider) -> Exception:
        if others := self.workspace.config.accounts_of(provider.name):
            names = ", ".join(account.name for account in others)
            return InvalidInput(f"No {provider.name} account has that name. Use one of: {names}.")
        variables = provider.settings.variables(provider.prefix) if provider.settings else ""
        return NotConfigured(
            f"No {provider.name} account is set up. {_SET_UP} or to set {variables}, then restart "
            "this server."
        )

    def _by_key(self) -> dict[str, tuple[Provider, str]]:
        return {
            self.workspace.config.account(provider.name, name).key: (provider, name)
            for provider in self.catalog.providers
            for name in self.account_names(provider)
        }
