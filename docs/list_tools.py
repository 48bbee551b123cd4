"""Prints tools.md from the registry: `uv run python docs/list_tools.py > docs/tools.md`."""

from collections.abc import Iterator

from davenport import Asks
from davenport.builtin import core_tools
from davenport.plugins import load_plugins
from davenport.registry.listed import Listed
from davenport.registry.schemas import Schema
from davenport.registry.tool import Kind, Tool

INTRODUCTION = """\
# Tools

Generated from the registry by `docs/list_tools.py`. `davenport tools --json` prints the full
schemas, results included.

- **Arguments.** Those in bold are required. Unknown ones are refused. `""` and `[]` mean absent; an
  update empties a field that is null or named in `clear`. With several accounts, every tool also
  takes `account`: reads span all accounts without it, and an id finds its own.
- **Times** are ISO 8601, in your zone unless they have an offset. All-day values are dates, and
  ends are exclusive.
- **Lists** take `limit` (up to 500) and `cursor`, and give `count`, `total` and `next_cursor`.
  Without a limit a page ends at about 10 KB. Long text pages by `offset`. Empty fields are left
  out. `complete: false` comes with its reasons in `gaps`.
- **Writes** give a `status`: `done`, with `id` and `change_id`; `needs_confirmation`, with
  `preview` and `confirm_token`; `awaiting_approval`; `declined`; or `partial`, with each item's
  fate. [Security](security.md) explains who is asked.
- **Errors** start with `invalid_input`, `not_found`, `conflict`, `forbidden`, `auth_failed`,
  `unreachable`, `outcome_unknown`, `too_large` or `not_configured`. `internal_error` is a fault in
  Davenport.
- **Alone** is the name in the provider's own server. **Essential** tools are the filter's preset.
"""

LEVELS = {
    Asks.NOBODY: "",
    Asks.CONFIRM: ", after a confirmation",
    Asks.PERSON: ", if a person agrees",
}
VERBS = {Kind.READ: "Reads", Kind.WRITE: "Writes", Kind.DISCLOSE: "Discloses"}


def kind_of(schema: Schema) -> str:
    if "enum" in schema:
        return " or ".join(f"`{choice}`" for choice in schema["enum"])
    if schema["type"] == "array":
        return f"list of {kind_of(schema['items'])}"
    if "properties" in schema:
        return f"{{{', '.join(schema['properties'])}}}"
    return str(schema["type"])


def describe(tool: Tool) -> Iterator[str]:
    facts = [VERBS[tool.kind] + LEVELS[tool.asks] + "; some calls ask more" * tool.sometimes_asks]
    facts += ["Essential"] * tool.essential + [f"Alone: `{tool.alone}`"] * bool(tool.alone)
    yield f"\n### `{tool.name}`\n\n{tool.description}\n\n*{'. '.join(facts)}.*"
    schema = Listed(tool, tool.name, []).arguments.schema
    shared = ("cursor", "confirm_token")
    if arguments := {name: s for name, s in schema["properties"].items() if name not in shared}:
        yield "\n| Argument | Type | Note |\n|---|---|---|"
    for name, part in arguments.items():
        bold = "**" * (name in schema.get("required", ()))
        notes = [part.get("description"), "default" in part and f"Default `{part['default']}`"]
        yield f"| {bold}`{name}`{bold} | {kind_of(part)} | {'. '.join(filter(None, notes))} |"


def page() -> str:
    providers = load_plugins().providers
    groups = {"Across providers": core_tools(providers, "")}
    groups |= {provider.name.title(): provider.tools for provider in providers}
    lines = [INTRODUCTION.rstrip()]
    for title, tools in groups.items():
        lines += [f"\n## {title}", *(line for tool in tools for line in describe(tool))]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page())
