"""A tool as one server lists it: under which name, and with which of core's own arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from davenport.registry.arguments import Arguments
from davenport.registry.outcome import Outcome
from davenport.registry.schemas import Schema, output_schema
from davenport.registry.signature import Parameter
from davenport.registry.tool import Kind, Tool


@dataclass(frozen=True)
class Listed:
    tool: Tool
    name: str
    accounts: Sequence[str]

    @cached_property
    def arguments(self) -> Arguments:
        parameters = list(self.tool.signature.arguments)
        if len(self.accounts) > 1:
            names: Any = Literal[tuple(self.accounts)]
            parameters.append(Parameter("account", names, ""))
        if self.tool.may_ask:
            parameters.append(Parameter("confirm_token", str, ""))
        return Arguments(parameters)

    @cached_property
    def output_schema(self) -> Schema:
        returns = self.tool.signature.returns
        if self.tool.kind is Kind.READ:
            return output_schema(returns)
        schema = output_schema(Outcome)
        for released in get_args(returns):
            schema["properties"] |= output_schema(released).get("properties", {})
        return schema

    @property
    def annotations(self) -> dict[str, bool]:
        writes = self.tool.kind is Kind.WRITE
        return {
            "readOnlyHint": not writes,
            "destructiveHint": writes and self.tool.may_ask,
            "idempotentHint": not writes,
            # Every tool meets other people's content, or can reach them.
            "openWorldHint": True,
        }
