"""Asks a Davenport server what an assistant would, and lays the answers out."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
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
Line = tuple[str, str | Text]
"""When, and what."""
Row = tuple[str, str, str | Text]

_WIDTH = 100


async def show(command: Sequence[str], environment: Mapping[str, str]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDTH)
    now = datetime.now(ZoneInfo(environment["DAVENPORT_TIMEZONE"]))
    server = StdioServerParameters(command=command[0], args=[*command[1:]], env={**environment})
    async with Client(server) as client:
        console.print(f"\n{NORA.name}'s {now:%A}, {now.day} {now:%B}", style="bold")
        console.print("An invented person, on servers inside this process. Fetched over MCP.\n")
        await _Report(client, console).tour()
    console.print("\nTo let an assistant try this data, have it start: davenport demo --serve")


class _Report:
    def __init__(self, client: Client, console: Console) -> None:
        self._client = client
        self._console = console
        self._last_call = ""

    async def tour(self) -> None:
        today = await self._call("briefing")
        self._panel("What needs my attention today?", _briefing(today))

        caller = await self._call("person", query="030 1234567")
        self._panel("Who is 030 1234567?", _person(caller))

        fraud = await self._call("mail_find", subject="bank details")
        read = await self._call("mail_read", ids=[fraud["messages"][0]["id"]])
        self._panel("One mail is a fraud, and the assistant is told so", _warned(read))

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


def _table(rows: Iterable[Row]) -> Table:
    table = Table.grid(padding=(0, 2))
    for style in ("bold", "green", ""):
        table.add_column(style=style, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _section(title: str, lines: Iterable[Line]) -> list[Row]:
    return [("" if number else title, *line) for number, line in enumerate(lines)]


def _briefing(today: Result) -> Table:
    suspect = " ".join(today.get("warnings", ()))
    unread = {message["id"] for message in today["unread"]}
    owed = (message for message in today["awaiting"] if message["id"] not in unread)
    bulk = ("", Text(f"and {today['unread_bulk']} newsletters", "bright_black"))
    return _table(
        [
            *_section("Today", map(_event, today["events"])),
            *_section("Invited", map(_appointment, today["invitations"])),
            *_section("Tasks", map(_task, today["tasks"])),
            *_section(
                "Unread", [*(_message(m, m["id"] in suspect) for m in today["unread"]), bulk]
            ),
            *_section("Unanswered", map(_message, owed)),
            *_section("Birthdays", map(_birthday, today["birthdays"])),
        ]
    )


def _person(person: Result) -> Table:
    card, meetings = person["contact"], person["events"]
    job = f"{card['formatted_name']}, {card['title'].lower()} at {card['organization']}"
    return _table(
        [
            *_section("Card", [("", job)]),
            *_section("Mail", map(_message, person["messages"])),
            *_section("Last met", [_appointment(meetings["last"])]),
            *_section("Next", [_appointment(meetings["next"])]),
        ]
    )


def _when(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%a %H:%M}"


def _noted(text: str, note: str, applies: object) -> Text:
    return Text.assemble(text, (f"  {note}" if applies else "", "yellow"))


def _event(event: Result) -> Line:
    start, end = (datetime.fromisoformat(event[edge]) for edge in ("start", "end"))
    hours = f"{start:%H:%M}-{end:%H:%M}" if start.tzinfo else "all day"
    return hours, _noted(event["summary"], "clash", event.get("clashes_with"))


def _appointment(event: Result) -> Line:
    return _when(event["start"]), event["summary"]


def _task(task: Result) -> Line:
    due = datetime.fromisoformat(task["due"])
    return f"due {due:%a}", _noted(task["summary"], "overdue", task.get("overdue"))


def _message(message: Result, suspect: bool = False) -> Line:
    sender = message["from"].partition(" <")[0].strip('"')
    return _when(message["date"]), _noted(f"{sender}: {message['subject']}", "warning", suspect)


def _birthday(birthday: Result) -> Line:
    day = f"{datetime.fromisoformat(birthday['date']):%a}" if birthday["in_days"] else "today"
    age = f" turns {birthday['turns']}" if "turns" in birthday else ""
    return day, birthday["formatted_name"] + age


def _login(login: Result) -> Row:
    return login["label"], login["username"], login["url"]


def _warned(read: Result) -> Text:
    [message] = read["messages"]
    shapes = (warning.partition(":")[0] for warning in read["warnings"])
    return Text.assemble(
        (f"{message['from']}\n", "bold"),
        unfence(message["body"]).strip(),
        (f"\n\nWarnings: {', '.join(shapes)}", "yellow"),
    )
