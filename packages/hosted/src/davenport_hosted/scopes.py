"""Scopes, `<provider>:read` and `<provider>:write`, and the tools that a set of them leaves."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from davenport.builtin import CORE
from davenport.registry.catalog import Catalog
from davenport.registry.tool import Kind, Tool
from davenport_hosted.people import Person
from davenport_hosted.services import is_vault

ADD_RULE = "mail_add_rule"

_TERMINAL_ADVICE = re.compile(r"\b([Rr])un `davenport (?:doctor|setup)[^`]*`(?: in a terminal)?")


@dataclass(frozen=True)
class HostedCatalog(Catalog):
    account_page: str

    def reword(self, text: str) -> str:
        """Nobody here has a terminal."""
        advice = rf"\1eview their logins at {self.account_page}"
        return _TERMINAL_ADVICE.sub(advice, super().reword(text))


@dataclass(frozen=True)
class Scope:
    provider: str
    writes: bool
    vault: bool

    @property
    def name(self) -> str:
        return f"{self.provider}:{'write' if self.writes else 'read'}"


class Scopes:
    def __init__(self, catalog: Catalog, account_page: str) -> None:
        self._catalog = catalog
        self._account_page = account_page
        self._narrowed = lru_cache(maxsize=256)(self._narrow)
        writers = {listed.tool.provider for listed in catalog if listed.tool.kind is Kind.WRITE}
        every = [
            Scope(provider.name, writes, is_vault(provider))
            for provider in sorted(catalog.providers, key=is_vault)
            for writes in (False, True)
            if provider.name in writers or not writes
        ]
        self.all = {scope.name: scope for scope in every}
        self.default = [scope.name for scope in every if not scope.vault]

    def completed(self, names: Iterable[str]) -> list[str]:
        """The known ones, in order. A write shows what it changes, so writing includes reading."""
        chosen = [self.all[name] for name in names if name in self.all]
        return [
            name
            for name, scope in self.all.items()
            if any(c.provider == scope.provider and c.writes >= scope.writes for c in chosen)
        ]

    def allow_rules(self, scopes: Iterable[Scope]) -> bool:
        """Whether a client with these could add a rule."""
        adding = self._catalog.tools.get(ADD_RULE)
        return any(adding and s.writes and s.provider == adding.tool.provider for s in scopes)

    def catalog(self, person: Person, names: Collection[str]) -> Catalog:
        """Without a provider's scope, it is also absent from the tools that span providers."""
        usable = {p.name for p in self._catalog.providers if not p.settings} | set(person.logins)
        held = (self.all[name] for name in self.completed(names))
        return self._narrowed(frozenset(s for s in held if s.provider in usable), person.unattended)

    def _narrow(self, held: frozenset[Scope], unattended: bool) -> Catalog:
        reads = {scope.provider for scope in held}
        writes = {scope.provider for scope in held if scope.writes}

        def keep(tool: Tool) -> bool:
            if tool.name == ADD_RULE and not unattended:
                return False  # The rule would never run.
            return tool.provider in {CORE, *(writes if tool.kind is Kind.WRITE else reads)}

        providers = [provider for provider in self._catalog.providers if provider.name in reads]
        return HostedCatalog(providers, self._catalog.tools, {}, self._account_page).narrowed(keep)
