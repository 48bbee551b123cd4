"""A provider with every kind of write, whose server is a dictionary that tests can read."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

import davenport as d


@dataclass
class Server:
    notes: dict = field(default_factory=dict)
    faults: list = field(default_factory=list)
    """For each write in turn: None, "refuse", "lose before", "lose after", or an Event to await."""
    writes: int = 0
    hidden: set = field(default_factory=set)
    clipboard: str = ""


SERVER = Server()


@dataclass(frozen=True)
class Notes:
    key: str

    def put(self, name, text):
        return Put(self.key, name, SERVER.notes.get(name), text)


@dataclass(frozen=True)
class Put(d.Step):
    key: str
    name: str
    before: str | None
    after: str | None

    account = property(lambda self: self.key)
    items = property(lambda self: {self.name: d.digest(str(self.before), length=8)})
    collections = property(lambda self: [self.name])
    record = property(lambda self: {"name": self.name, "before": self.before, "after": self.after})

    async def apply(self, server):
        server.writes += 1
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, asyncio.Event):
            await fault.wait()
        if fault == "refuse":
            raise d.Forbidden("The server said no.")
        if fault != "lose before":
            server.notes[self.name] = self.after
        if fault in ("lose before", "lose after"):
            raise d.OutcomeUnknown("The answer was lost.")
        return d.Done([self.name])

    async def look_up(self, server):
        return d.Done([self.name]) if server.notes.get(self.name) == self.after else None


def connect(account):
    return d.Connection(Notes(account.key), SERVER, lambda name: name not in SERVER.hidden)


provider = d.Provider("notes", connect)


@provider.write("notes_create")
async def create(notes, names: Sequence[str], text: str) -> d.Change:
    """Create notes."""
    return d.Change("Create notes", [notes.one.put(name, text) for name in names], about=text)


@provider.write("notes_edit", asks=d.Asks.CONFIRM)
async def edit(notes, name: str, text: str, tell: Sequence[str] = ()) -> d.Change:
    """Change a note."""
    step = notes.one.put(name, text)
    differences = [d.Difference("Text", step.before or "", text)]
    return d.Change("Change 1 note", [step], name, differences, recipients=tell)


@dataclass(frozen=True)
class Shown:
    secret: str = ""


@provider.disclose("notes_reveal")
async def reveal(notes, name: str) -> d.Disclosure[Shown]:
    """Reveal a note."""

    async def show():
        return Shown(d.Secret(SERVER.notes[name]))

    async def copy():
        SERVER.clipboard = SERVER.notes[name]
        return Shown()

    items = notes.one.put(name, None).items
    return d.Disclosure("Show 1 note", name, items, show, d.Alternative("Copy instead", copy))


@provider.undo
async def undo(notes, entries):
    steps = [notes.one.put(entry.record["name"], entry.record["before"]) for entry in entries]
    if [step.before for step in steps] != [entry.record["after"] for entry in entries]:
        raise d.Conflict("The note has changed since.")
    return d.Change("Restore notes", steps, acts_as=["notes_edit"])
