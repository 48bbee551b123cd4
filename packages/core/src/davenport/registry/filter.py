"""Which tools exist: allow, deny, `essential` and read-only. A mistake stops start-up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from davenport.config.general import ToolSettings
from davenport.errors import ConfigError
from davenport.registry.tool import Kind, Tool


@dataclass(frozen=True)
class Filter:
    """The three settings under one prefix, and the tools that their names may refer to."""

    settings: ToolSettings
    prefix: str
    known: Sequence[Tool]
    is_essential: Callable[[Tool], bool]

    @property
    def read_only(self) -> bool:
        return self.settings.read_only or self.settings.readonly

    def removed(self, *, read_only: bool = False) -> set[str]:
        """The known tools that it takes away. `read_only` is what a wider setting says."""
        allowed = {tool.name for tool in self.known}
        if self.settings.allow_tools:
            allowed = self._matching("ALLOW_TOOLS", self.settings.allow_tools)
        allowed -= self._matching("DENY_TOOLS", self.settings.deny_tools)
        if read_only or self.read_only:
            writes = [tool for tool in self.known if tool.kind is Kind.WRITE]
            self._refuse_named(writes)
            allowed -= {tool.name for tool in writes}
        return {tool.name for tool in self.known} - allowed

    def _refuse_named(self, writes: Sequence[Tool]) -> None:
        for entry in self.settings.allow_tools:
            if any(entry.lower() in (tool.name, tool.alone) for tool in writes):
                raise ConfigError(
                    f"{self.prefix}ALLOW_TOOLS names {entry}, which writes, but read-only mode is "
                    "on. Remove one of the two."
                )

    def _matching(self, setting: str, entries: Sequence[str]) -> set[str]:
        return {tool.name for entry in entries for tool in self._match(setting, entry.lower())}

    def _match(self, setting: str, entry: str) -> list[Tool]:
        problem = f"{self.prefix}{setting} has `{entry}`"
        stem = entry.removesuffix("*")
        if "*" in stem:
            raise ConfigError(f"{problem}, but a `*` can only stand once, at the end.")
        if entry == "essential":
            if setting != "ALLOW_TOOLS":
                raise ConfigError(f"{problem}, which only {self.prefix}ALLOW_TOOLS takes.")
            return [tool for tool in self.known if self.is_essential(tool)]

        def fits(name: str) -> bool:
            return name == entry or (stem != entry and name.startswith(stem))

        if found := [t for t in self.known if any(fits(n) for n in (t.name, t.alone) if n)]:
            return found
        names = (f"{t.name} ({t.alone})" if t.alone else t.name for t in self.known)
        listed = ", ".join(dict.fromkeys(names))
        raise ConfigError(f"{problem}, which matches no tool. The tools are: {listed}.")
