"""Core's own tools, built from what the providers answer. Their handlers get the Context."""

from collections.abc import Sequence
from dataclasses import replace

from davenport.builtin.status import status
from davenport.provider import Provider
from davenport.registry.tool import Kind, Tool

CORE = "davenport"


def core_tools(providers: Sequence[Provider], alone: str) -> list[Tool]:
    """Those that apply to these providers, in the combined server or in one provider's own."""
    tool = Tool("status", CORE, Kind.READ, status)
    return [replace(tool, alone=providers[0].status_alone) if alone else tool]
