"""What a call may know beyond its own provider's accounts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast
from zoneinfo import ZoneInfo

from davenport.accounts import Accounts, settle
from davenport.errors import InvalidInput, NotConfigured
from davenport.topics import A, Q, Topic

if TYPE_CHECKING:
    from davenport.provider import Answer, Provider
    from davenport.registry.catalog import Catalog
    from davenport.storage.files import Files
    from davenport.workspace import Workspace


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

    async def ask(self, topic: Topic[Q, A], question: Q, *, without: Sequence[str] = ()) -> list[A]:
        """Every provider's answers, all at once. One that fails is a gap, unless they all fail."""

        async def answer(provider: Provider, declared: Answer) -> A:
            return cast(A, await declared.function(self.accounts(provider), question))

        work = {
            declared.needs or provider.name: answer(provider, declared)
            for provider, declared in self.answerers(topic)
            if provider.name not in without
        }
        return list((await settle(work)).values())

    def answerers(self, topic: Topic[Any, Any]) -> list[tuple[Provider, Answer]]:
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

    def journal_filter(self) -> Callable[[str, str, Sequence[str]], bool]:
        """Whether this call may see a journalled step, by provider, account and collections."""
        links = {
            (provider.name, link.account.key): link
            for provider in self.catalog.providers
            for link in (self.workspace.link(provider, n) for n in self.account_names(provider))
        }

        def admits(provider: str, account: str, collections: Sequence[str]) -> bool:
            link = links.get((provider, account))
            return link is not None and all(map(link.connection.allows, collections))

        return admits

    def no_account(self, provider: Provider) -> Exception:
        if others := self.workspace.config.accounts_of(provider.name):
            names = ", ".join(account.name for account in others)
            return InvalidInput(f"No {provider.name} account has that name. Use one of: {names}.")
        variables = provider.settings.variables(provider.prefix) if provider.settings else ""
        return NotConfigured(
            f"No {provider.name} account is set up. Ask the person to run `davenport setup` in a "
            f"terminal, or to set {variables}, and then to restart this server."
        )
