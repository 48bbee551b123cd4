"""`search`: every provider's best hits, side by side."""

from typing import Annotated

from annotated_types import Ge, Le, MaxLen

from davenport.builtin.declaration import core
from davenport.context import Context
from davenport.registry.results import Merged
from davenport.topics import SEARCH, Search


@core.read("search")
async def search(
    context: Context,
    query: Annotated[str, MaxLen(500)],
    limit: Annotated[int, Ge(1), Le(50), "Of each kind"] = 5,
    passwords: Annotated[bool, "Also vault entries, without secrets"] = False,
) -> Merged:
    """The best contacts, events and messages for some words, when it is unclear where to look."""
    return Merged(await context.ask(SEARCH, Search(query, limit, passwords)))
