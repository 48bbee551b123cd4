"""The tools of one server. What is not here does not exist on the protocol."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from davenport.builtin import CORE, core_tools
from davenport.config.loading import Config
from davenport.errors import ConfigError
from davenport.plugins import Plugins
from davenport.provider import Provider
from davenport.registry.filter import Filter
from davenport.registry.listed import Listed
from davenport.registry.tool import Kind, Tool

_NAME = re.compile(r"\b[a-z]+_[a-z_]+\b")


@dataclass(frozen=True)
class Catalog:
    providers: Sequence[Provider]
    tools: Mapping[str, Listed]
    """By the name in the combined server."""
    broken: Mapping[str, str]

    @classmethod
    def build(cls, plugins: Plugins, config: Config, alone: str = "", hosted: bool = False) -> Self:
        providers = _served(plugins, config, alone)
        removed = _removed(plugins.providers, config, alone)
        tools = {}
        for tool in (*core_tools(providers, alone), *(t for p in providers for t in p.tools)):
            if tool.name not in removed and not (hosted and tool.local_only):
                names = {p.name for p in providers} if tool.provider == CORE else {tool.provider}
                accounts = [a for a in config.accounts if a.provider in names]
                if tool.kind is Kind.WRITE and accounts and all(a.read_only for a in accounts):
                    continue
                name = (alone and tool.alone) or tool.name
                tools[tool.name] = Listed(tool, name, list(dict.fromkeys(a.name for a in accounts)))
        catalog = cls(providers, tools, plugins.broken).narrowed(lambda tool: True)
        if not catalog.tools:
            raise ConfigError("ALLOW_TOOLS, DENY_TOOLS and READ_ONLY together leave no tool.")
        return catalog

    def narrowed(self, keep: Callable[[Tool], bool]) -> Self:
        """Without the tools that `keep` rejects, and without `undo` if nothing else writes."""
        tools = {name: listed for name, listed in self.tools.items() if keep(listed.tool)}
        if [name for name, listed in tools.items() if listed.tool.kind is Kind.WRITE] == ["undo"]:
            del tools["undo"]
        return replace(self, tools=tools)

    def __iter__(self) -> Iterator[Listed]:
        return iter(self.tools.values())

    def permits(self, name: str) -> bool:
        return name in self.tools

    def listed_as(self, name: str) -> Listed | None:
        return next((listed for listed in self if listed.name == name), None)

    def provider(self, name: str) -> Provider:
        return next(provider for provider in self.providers if provider.name == name)

    def reword(self, text: str) -> str:
        """Text for the model, with tools named as they are listed."""
        return _NAME.sub(lambda n: self.tools[n[0]].name if n[0] in self.tools else n[0], text)


def _served(plugins: Plugins, config: Config, alone: str) -> list[Provider]:
    if alone:
        if alone in plugins.broken:
            raise ConfigError(f"The provider {alone} failed to load: {plugins.broken[alone]}")
        return [provider for provider in plugins.providers if provider.name == alone]
    if any(account.settings for account in config.accounts):
        return [provider for provider in plugins.providers if config.accounts_of(provider.name)]
    return plugins.providers


def _removed(providers: Sequence[Provider], config: Config, alone: str) -> set[str]:
    def is_essential(tool: Tool) -> bool:
        if alone:  # A replaced server's preset is its own tools and no others.
            return tool.provider != CORE and (tool.essential or tool.essential_alone)
        return tool.essential

    shared = {p.name: core_tools([p], p.name) for p in providers}
    everything = [
        *core_tools(providers, ""),
        *(tool for p in providers for tool in (*shared[p.name], *p.tools)),
    ]
    general = Filter(config.general, "DAVENPORT_", everything, is_essential)
    removed = general.removed()
    for provider in providers:
        if alone in ("", provider.name):
            known = [*provider.tools, *shared[provider.name]]
            own = Filter(config.filters[provider.name], provider.filter_prefix, known, is_essential)
            covered = {tool.name for tool in (known if alone else provider.tools)}
            removed |= own.removed(read_only=general.read_only) & covered
    return removed
