"""One person with two of everything on every server, and a valid call of every tool.

Tests over the whole registry draw on it, so a new tool joins them by itself: its arguments come
from `World.arguments`, which fails by name for a tool that needs a line here.
"""

from dataclasses import dataclass, field
from functools import cached_property

from davenport.builtin import core_tools
from davenport.plugins import load_plugins
from davenport.registry.signature import REQUIRED
from tests.mail.messages import message

_PROVIDERS = load_plugins().providers
TOOLS = [*core_tools(_PROVIDERS, ""), *(tool for p in _PROVIDERS for tool in p.tools)]
WEEK = {"start": "2031-03-03", "end": "2031-03-10"}
TWINS = ("Alder", "Birch")
_PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


def _lines(*lines):
    return "\r\n".join([*lines, ""])


def card(name, *lines):
    head = "BEGIN:VCARD", "VERSION:3.0", f"UID:{name.replace(' ', '-')}", f"FN:{name}"
    return _lines(*head, f"N:{name};;;;", *lines, "END:VCARD")


def entry(kind, summary, *lines):
    return _lines(
        *("BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:test", f"BEGIN:{kind}"),
        *(f"UID:{summary.replace(' ', '-')}", "DTSTAMP:20270101T000000Z", f"SUMMARY:{summary}"),
        *(*lines, f"END:{kind}", "END:VCALENDAR"),
    )


def event(summary, *lines):
    return entry("VEVENT", summary, "DTSTART:20310304T090000Z", "DTEND:20310304T100000Z", *lines)


@dataclass
class World:
    mail: object
    dav: object
    vault: object
    env: dict
    mark: str = ""
    """Put before every name, to tell one world's items from another's."""
    account: str = ""
    """Its name, where it is one account among several."""
    ids: dict = field(default_factory=dict)
    """By kind of item, one for each twin."""

    @cached_property
    def names(self):
        return [self.mark + twin for twin in TWINS]

    def furnish(self):
        mail, dav, vault = self.mail.client, self.dav.client, self.vault
        self.books = [self.dav.book, dav.make_book("Spare book")]
        guests = "ORGANIZER:mailto:host@example.org", f"ATTENDEE:mailto:{self.dav.address}"
        for kind in ("login", "vault folder", "trashed login", "trashed vault folder"):
            add = (
                vault.add_folder if "folder" in kind else lambda n: vault.add_password(n, f"pw {n}")
            )
            self.ids[kind] = [add(f"{name} {kind}") for name in self.names]
        for item in self.ids["trashed login"] + self.ids["trashed vault folder"]:
            vault.trash(item)
        for name in self.names:
            photo = f"PHOTO;ENCODING=b;TYPE=PNG:{_PIXEL}"
            dav.add_card(card(f"{name} contact", f"EMAIL:{name.lower()}@example.org", photo))
            dav.add_card(card(f"{name} group", "X-ADDRESSBOOKSERVER-KIND:group"))
            dav.add_event(event(f"{name} event"))
            dav.add_event(event(f"{name} invitation", *guests))
            dav.add_event(entry("VTODO", f"{name} task"))
            dav.add_event(entry("VJOURNAL", f"{name} note", "DTSTART;VALUE=DATE:20310304"))
            dav.add_event(event(f"{name} filler"), dav.make_calendar(f"{name} calendar"))
            booking = ("booking.ics", event(f"{name} booking").encode())
            mail.add(message(f"{name} message", attachments=[booking]))
            mail.add(message(f"{name} draft"), "Drafts", [r"\Draft"])
            mail.ensure_folder(f"{name} folder")
        return self

    async def learn_ids(self, d):
        """Also makes the rules and the changes that some tools need. `d` must accept tokens."""

        async def listed(tool, key, label, *kinds, **arguments):
            found = {item[label]: item["id"] for item in (await d.call(tool, **arguments))[key]}
            self.ids |= {kind: [found[f"{name} {kind}"] for name in self.names] for kind in kinds}

        await listed("contacts_list", "contacts", "formatted_name", "contact")
        await listed("contacts_list_groups", "groups", "name", "group")
        await listed("calendar_list_calendars", "calendars", "name", "calendar")
        await listed("calendar_search", "events", "summary", "event", "invitation", "task", "note")
        await listed("mail_list_folders", "folders", "name", "folder")
        await listed("mail_find", "messages", "subject", "message", "draft")
        read = (await d.call("mail_read", ids=self.ids["message"]))["messages"]
        self.ids["attachment"] = [each["attachments"][0]["id"] for each in read]
        own = {"account": self.account} if self.account else {}
        self.ids["rule"], self.ids["change"] = [], []
        for name in self.names:
            rule = await d.confirm("mail_add_rule", subject_words=[name], flag=True, **own)
            new = {"formatted_name": f"{name} new", "address_book": "Contacts", **own}
            self.ids["rule"].append(rule["id"])
            self.ids["change"].append((await d.call("contacts_create", **new))["change_id"])
        return self

    def arguments(self, tool, twin=0):
        """For a call that succeeds, and that asks if the tool ever does."""
        name, ids = self.names[twin], {kind: pair[twin] for kind, pair in self.ids.items()}
        new = f"{name} by {tool.name}"
        given = _arguments(name, new, ids).get(tool.name, {})
        required = {p.key for p in tool.signature.arguments if p.default is REQUIRED}
        assert required <= given.keys(), f"tests/product/world.py needs arguments for {tool.name}"
        return given

    def state(self):
        """All that the servers hold, as their other programs see it."""
        mail, dav = self.mail.client, self.dav.client
        collections = dav.children(self.dav.book_home) + dav.children(self.dav.calendar_home)
        names = "<prop><displayname/></prop>"
        return {
            "mail": {
                folder: [
                    (m.uid, set(m.flags) - {r"\Recent"}, m.data) for m in mail.messages(folder)
                ]
                for folder in mail.folders()
            },
            "dav": {
                url: (dav.xml("PROPFIND", url, "propfind", names, Depth="0").text, dav.items(url))
                for url in collections
            },
            "vault": {
                item: self.vault.read(item)
                for kind in ("password", "folder")
                for item in self.vault.ids(kind)
            },
        }

    def meddle(self):
        """Another program changes every item. A message cannot be edited, so it is replaced."""
        before, mail, dav = self.state(), self.mail.client, self.dav.client
        for folder, messages in before["mail"].items():
            if folder.endswith(" folder"):
                mail.rename_folder(folder, f"{folder} renamed")
            elif messages:
                mail.select_folder(folder)
                mail.move([uid for uid, *_ in messages], folder)
        for url, (_, items) in before["dav"].items():
            if url not in (*self.books, self.dav.calendar):
                dav.rename(url, "Renamed")
            for item, data in items.items():
                dav.store(item, data.replace(b"\r\nUID:", b"\r\nX-MEDDLED:yes\r\nUID:"))
        for item in before["vault"]:
            self.vault.edit(item, favorite=True)


def _arguments(name, new, ids):
    by_id = {
        "contact": "contacts_get contacts_get_photo contacts_delete",
        "group": "contacts_get_group contacts_delete_group",
        "event": "calendar_get calendar_delete",
        "calendar": "calendar_delete_calendar",
        "message": "mail_read_thread",
        "draft": "mail_delete_draft",
        "attachment": "mail_get_attachment",
        "rule": "mail_test_rule mail_remove_rule",
        "login": "passwords_get passwords_copy passwords_delete",
        "trashed login": "passwords_restore",
        "vault folder": "passwords_get_folder passwords_delete_folder",
        "trashed vault folder": "passwords_restore_folder",
    }
    by_query = "search contacts_search calendar_search mail_recall passwords_search"
    return {
        **{tool: {"id": ids[kind]} for kind, tools in by_id.items() for tool in tools.split()},
        **{tool: {"query": name} for tool in by_query.split()},
        "person": {"query": f"{name} contact"},
        "undo": {"change_id": ids["change"]},
        "contacts_export": {"ids": [ids["contact"]]},
        "contacts_list_changes": {"address_book": "Contacts"},
        "contacts_create": {"formatted_name": new, "address_book": "Contacts"},
        "contacts_update": {"id": ids["contact"], "title": new},
        "contacts_move": {"id": ids["contact"], "destination": "Spare book"},
        "contacts_create_group": {"name": new, "address_book": "Contacts"},
        "contacts_update_group": {"id": ids["group"], "name": new},
        "calendar_list_events": WEEK,
        "calendar_find_free_slots": {**WEEK, "duration_minutes": 60},
        "calendar_create_event": {
            "summary": new,
            "start": "2031-03-05T10:00",
            "calendar": "Calendar",
            "attendees": ["guest@example.org"],
        },
        "calendar_update_event": {"id": ids["event"], "location": new},
        "calendar_respond": {"id": ids["invitation"], "answer": "declined"},
        "calendar_import": {"file": ids["attachment"], "calendar": "Calendar"},
        "calendar_save_task": {"id": ids["task"], "description": new},
        "calendar_save_note": {"id": ids["note"], "description": new},
        "calendar_save_calendar": {"id": ids["calendar"], "name": new},
        "mail_read": {"ids": [ids["message"]]},
        "mail_save_attachment": {"ids": [ids["attachment"]]},
        "mail_stage_attachment": {"name": "notes.txt", "content": new},
        "mail_mark": {"ids": [ids["message"]], "flagged": True},
        "mail_move": {"ids": [ids["message"]], "destination": "archive"},
        "mail_draft": {"id": ids["draft"], "subject": new},
        "mail_save_folder": {"folder": ids["folder"], "name": new},
        "mail_add_rule": {"subject_words": [new], "flag": True},
        "passwords_create": {"label": new, "generate": True},
        "passwords_update": {"id": ids["login"], "username": new},
        "passwords_create_folder": {"label": new},
        "passwords_update_folder": {"id": ids["vault folder"], "label": new},
    }
