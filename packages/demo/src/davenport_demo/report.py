"""Asks a Davenport server what an assistant would, and lays the answers out."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from time import perf_counter
from typing import Any
from zoneinfo import ZoneInfo

from mcp import Client, StdioServerParameters
from mcp_types import TextContent
from rich.console import Console, RenderableType
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from davenport.untrusted import unfence
from davenport_demo.week.people import NORA

Result = dict[str, Any]

_WIDTH = 100


async def show(command: Sequence[str], environment: Mapping[str, str]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDTH)
    now = datetime.now(ZoneInfo(environment["DAVENPORT_TIMEZONE"]))
    server = StdioServerParameters(command=command[0], args=[*command[1:]], env={**environment})
    async with Client(server) as client:
        console.print(f"\n{NORA.name}'s {now:%A}, {now.day} {now:%B}", style="bold")
        console.print("An invented person, on servers inside this process. Fetched over MCP.\n")
        await _Report(client, console).tour(now)
    console.print("\nTo let an assistant try this data, have it start: davenport demo --serve")


class _Report:
    def __init__(self, client: Client, console: Console) -> None:
        self._client = client
        self._console = console
        self._last_call = ""

    async def tour(self, now: datetime) -> None:
        today = now.date()
        days = {"start": today.isoformat(), "end": (today + timedelta(days=2)).isoformat()}
        agenda = await self._call("calendar_list_events", **days)
        self._panel("Today and tomorrow", _table(map(_event, agenda["events"])))

        unread = await self._call("mail_find", folder="inbox", unread=True, limit=6)
        title = f"Unread mail: the newest {unread['count']} of {unread['total']}"
        self._panel(title, _table(map(_message, unread["messages"])))

        newest = await self._call("mail_read", ids=[unread["messages"][0]["id"]])
        self._panel("The newest is a fraud, and the assistant is told so", _warned(newest))

        caller = await self._call("contacts_search", query="030 1234567")
        self._panel("Who is 030 1234567?", _table(map(_contact, caller["contacts"])))

        vault = await self._call("passwords_list")
        title = "The vault, without secrets: those need your yes"
        self._panel(title, _table(map(_login, vault["passwords"])))

    async def _call(self, tool: str, **arguments: object) -> Result:
        started = perf_counter()
        answer = await self._client.call_tool(tool, arguments)
        self._last_call = f"{tool}, {(perf_counter() - started) * 1000:.0f} ms"
        if answer.is_error:
            texts = (block.text for block in answer.content if isinstance(block, TextContent))
            raise RuntimeError(f"{tool} failed: {' '.join(texts)}")
        result: Result = answer.structured_content
        return result

    def _panel(self, title: str, content: RenderableType) -> None:
        panel = Panel(
            content,
            title=Text(title, "bold cyan"),
            title_align="left",
            subtitle=Text(self._last_call),
            subtitle_align="right",
            border_style="bright_black",
        )
        self._console.print(panel)


def _table(rows: Iterable[Sequence[str]]) -> Table:
    table = Table.grid(padding=(0, 2))
    for style in ("green", "bold", ""):
        table.add_column(style=style, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _event(event: Result) -> tuple[str, ...]:
    start, end = (datetime.fromisoformat(event[edge]) for edge in ("start", "end"))
    hours = f"{start:%H:%M}-{end:%H:%M}" if start.tzinfo else "all day"
    return f"{start:%a} {hours}", event["summary"], event.get("location", "")


def _message(message: Result) -> tuple[str, ...]:
    sender = message["from"].partition(" <")[0].strip('"')
    return f"{datetime.fromisoformat(message['date']):%a %H:%M}", sender, message["subject"]


def _contact(contact: Result) -> tuple[str, ...]:
    return contact["phones"][0]["value"], contact["formatted_name"], contact["organization"]


def _login(login: Result) -> tuple[str, ...]:
    return login["label"], login["username"], login["url"]


def _warned(read: Result) -> Text:
    [message] = read["messages"]
    shapes = (warning.partition(":")[0] for warning in read["warnings"])
    return Text.assemble(
        (f"{message['from']}\n", "bold"),
        unfence(message["body"]).strip(),
        (f"\n\nWarnings: {', '.join(shapes)}", "yellow"),
    )
