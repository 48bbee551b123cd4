"""Core's own tools, built from what the providers answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from davenport.builtin import briefing, changes_since, history, person, search, status
from davenport.builtin.declaration import CORE, core
from davenport.provider import Provider
from davenport.registry.tool import Tool
from davenport.topics import BRIEFING, CHANGES, IDENTIFY, SEARCH, Topic

__all__ = [
    "CORE",
    "briefing",
    "changes_since",
    "core_tools",
    "history",
    "person",
    "search",
    "status",
]


def _answers(provider: Provider, topic: Topic[Any, Any]) -> bool:
    return any(answer.topic == topic for answer in provider.answering)


# A tool is listed if it applies to one of the served providers, and those are `alone` or not.
_APPLIES: dict[str, Callable[[Provider, bool], bool]] = {
    "status": lambda provider, alone: True,
    "briefing": lambda provider, alone: not alone and _answers(provider, BRIEFING),
    "person": lambda provider, alone: not alone and _answers(provider, IDENTIFY),
    "search": lambda provider, alone: not alone and _answers(provider, SEARCH),
    "changes_since": lambda provider, alone: _answers(provider, CHANGES),
    "history": lambda provider, alone: provider.reverse is not None,
    "undo": lambda provider, alone: provider.reverse is not None,
}


def core_tools(providers: Sequence[Provider], alone: str) -> list[Tool]:
    """For the combined server, or for the one provider that `alone` names."""
    tools = {tool.name: tool for tool in core.tools}
    if alone:
        tools["status"] = replace(tools["status"], alone=providers[0].status_alone)
    return [
        tools[name]
        for name, applies in _APPLIES.items()
        if not providers or any(applies(provider, bool(alone)) for provider in providers)
    ]
