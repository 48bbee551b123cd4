"""Folders: their roles, the names by which people and the allow-list mean them, and scopes."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from davenport import InvalidInput, NotFound, digest, fold, quoted
from davenport_mail.imap.names import decode_name

if TYPE_CHECKING:
    from davenport_mail.imap.reader import Listed

PREFIX_LENGTH = 7

# For servers that mark no folder (RFC 6154). Earlier names win: iCloud's own come first, since
# other programs leave a `Sent` or `Trash` beside them.
_KNOWN_NAMES = {
    "drafts": "Drafts, Draft, Entwürfe, Brouillons, Borradores, Bozze, Concepten, Rascunhos, "
    "Utkast, Kladder, Luonnokset, Wersje robocze, Koncepty, Черновики, 草稿箱, 草稿, 下書き, "
    "임시보관함",
    "sent": "Sent Messages, Sent Items, Sent, Sent Mail, Gesendete Elemente, Gesendete Objekte, "
    "Gesendet, Éléments envoyés, Messages envoyés, Envoyés, Elementos enviados, Enviados, "
    "Posta inviata, Inviata, Verzonden items, Verzonden, Itens enviados, Skickat, Sendt, "
    "Lähetetyt, Elementy wysłane, Wysłane, Odeslané, Отправленные, 已发送, 已发送邮件, "
    "送信済み, 送信済みアイテム, 보낸편지함",
    "archive": "Archive, Archives, Archiv, Archivo, Archivio, Archief, Arquivo, Arkiv, Arkisto, "
    "Archiwum, Архив, 归档, アーカイブ",
    "junk": "Junk, Junk Email, Junk E-mail, Spam, Bulk, Bulk Mail, Junk-E-Mail, Spamverdacht, "
    "Courrier indésirable, Indésirables, Correo no deseado, Posta indesiderata, "
    "Ongewenste e-mail, Lixo eletrônico, Skräppost, Roskaposti, Спам, 垃圾邮件, 垃圾箱, "
    "迷惑メール, 스팸메일함",
    "trash": "Deleted Messages, Deleted Items, Trash, Bin, Deleted, Gelöschte Elemente, "
    "Gelöschte Objekte, Papierkorb, Gelöscht, Éléments supprimés, Corbeille, Papelera, "
    "Elementos eliminados, Cestino, Posta eliminata, Verwijderde items, Prullenbak, Lixeira, "
    "Itens excluídos, Papperskorg, Papirkurv, Roskakori, Kosz, Koš, Корзина, Удаленные, "
    "已删除, 已删除邮件, ゴミ箱, 削除済みアイテム, 휴지통",
}
ROLES = ("inbox", *_KNOWN_NAMES, "all")
DISCARDED = ("trash", "junk")

_VIEWS = {"flagged", "important"}
_UNOPENABLE = {"noselect", "nonexistent"}
_SYSTEM_PARENTS = {"inbox", "[gmail]", "[google mail]"}


@dataclass(frozen=True)
class Folder:
    account: str
    wire: bytes
    """Its path exactly as the server spells it."""
    uidvalidity: int = 0
    """0 until the server has been asked."""
    delimiter: str = field(default="", compare=False)
    role: str = field(default="", compare=False)
    view: bool = field(default=False, compare=False)
    """The server fills it with other folders' messages, as Gmail does All Mail and Starred."""
    row: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        return decode_name(self.wire)

    @property
    def leaf(self) -> str:
        return self.name.rpartition(self.delimiter)[2] if self.delimiter else self.name

    @property
    def id(self) -> str:
        return digest(self.account, self.wire.hex(), length=8)

    @cached_property
    def prefix(self) -> str:
        """How its messages' ids start. A new UIDVALIDITY retires them all."""
        return digest(self.account, self.wire.hex(), self.uidvalidity, length=PREFIX_LENGTH)

    @property
    def aliases(self) -> frozenset[str]:
        """Its role, id and path, the last also with `/` between the levels."""
        path = _plain(self.name)
        return frozenset({self.role, self.id, path, path.replace(self.delimiter or "/", "/")})

    @property
    def collection(self) -> str:
        """What the journal keeps, so that a later allow-list can judge it without the server."""
        return "\n".join(sorted(self.aliases))

    def dump(self) -> list[Any]:
        return [self.wire.decode("latin-1"), self.uidvalidity, self.delimiter, self.role]

    @classmethod
    def load(cls, account: str, dumped: Sequence[Any]) -> Folder:
        return cls(account, dumped[0].encode("latin-1"), *dumped[1:])

    @property
    def rank(self) -> tuple[bool, int, bytes]:
        """The order for listing and filling, and for choosing among copies of one message."""
        return self.view, ROLES.index(self.role) if self.role else len(ROLES), self.wire


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def classify(account: str, listing: Iterable[Listed]) -> list[Folder]:
    """The folders that can be opened, each role given to at most one."""
    openable = {item.wire: item for item in listing if not item.attributes & _UNOPENABLE}
    roles = {b"INBOX": "inbox"}
    for role in ROLES[1:]:
        if marked := [wire for wire, item in openable.items() if role in item.attributes]:
            roles.setdefault(min(marked), role)
    by_name = {_system_name(item): wire for wire, item in sorted(openable.items(), reverse=True)}
    for role, names in _KNOWN_NAMES.items():
        named = (by_name.get(name) for name in _plain(names).split(", "))
        wire = next((wire for wire in named if wire and wire not in roles), None)
        if wire and role not in roles.values():
            roles[wire] = role
    return [
        Folder(
            account,
            wire,
            delimiter=item.delimiter,
            role=roles.get(wire, ""),
            view=roles.get(wire) == "all" or bool(item.attributes & _VIEWS),
        )
        for wire, item in openable.items()
    ]


def _system_name(item: Listed) -> str:
    """The path, without a parent below which servers keep their own folders."""
    path = _plain(decode_name(item.wire))
    parent, _, rest = path.partition(item.delimiter or "/")
    return rest if rest and parent in _SYSTEM_PARENTS else path


@dataclass(frozen=True)
class Allowed:
    """The allow-list. An entry is a role, an id or a whole path, and admits no subfolder."""

    entries: Sequence[str] | None

    def admits(self, aliases: Iterable[str]) -> bool:
        return self.entries is None or not set(map(_plain, self.entries)).isdisjoint(aliases)

    def among(self, folders: Iterable[Folder]) -> list[Folder]:
        admitted = (f for f in folders if self.entries is None or self.admits(f.aliases))
        return sorted(admitted, key=lambda folder: folder.rank)


def candidates(folders: Sequence[Folder], name: str) -> list[Folder]:
    """The folders that fit a name best. Gmail's archive is All Mail."""
    plain, loose = _plain(name), fold(name.strip())
    tests = (
        lambda folder: plain == folder.role != "",
        lambda folder: name == folder.name,
        lambda folder: plain in folder.aliases - {""},
        lambda folder: plain == "archive" and folder.role == "all",
        lambda folder: plain == _plain(folder.leaf),
        lambda folder: loose in (fold(folder.name), fold(folder.leaf)),
    )
    return next(filter(None, (list(filter(test, folders)) for test in tests)), [])


def pick(folders: Sequence[Folder], name: str) -> Folder:
    match candidates(folders, name):
        case [folder]:
            return folder
        case []:
            raise NotFound("No folder has that name or role. See mail_list_folders.")
        case several:
            paths = ", ".join(quoted(folder.name) for folder in several[:10])
            raise InvalidInput(f"Several folders have that name. Give the whole path: {paths}.")


def with_role(folders: Sequence[Folder], role: str) -> Folder:
    if folder := next((folder for folder in folders if folder.role == role), None):
        return folder
    raise NotFound(
        f"This account has no {role} folder, or IMAP_FOLDERS leaves it out. "
        f"mail_save_folder can create one named {role.capitalize()}."
    )


@dataclass(frozen=True)
class Scope:
    """The allowed folders that one query covers, best first."""

    folders: Sequence[Folder]
    left_out: Sequence[str] = ()
    """The roles of folders that were passed over because nobody named them."""
    labels: bool = False
    """One message may show in several of the folders."""
    live: bool = True
    """False if the server could not be reached, so that the mirror is all there is."""

    @property
    def rows(self) -> str:
        return ",".join(str(folder.row) for folder in self.folders)

    @property
    def has_copies(self) -> bool:
        return self.labels and len(self.folders) > 1

    @property
    def sql_with_copies(self) -> str:
        # The `+` keeps the planner on the index by date, which serves all folders at once.
        return f"+m.folder IN ({self.rows}) AND NOT m.deleted"

    @property
    def sql(self) -> str:
        """The condition on `messages m` that every query must have."""
        if not self.has_copies:
            return self.sql_with_copies
        ranks = " ".join(f"WHEN {folder.row} THEN {n}" for n, folder in enumerate(self.folders))
        return (
            f"{self.sql_with_copies} AND NOT EXISTS (SELECT 1 FROM messages copy"
            " WHERE copy.date = m.date AND copy.identity = m.identity AND copy.row != m.row"
            " AND NOT copy.deleted"
            f" AND (CASE copy.folder {ranks} END, copy.uid) < (CASE m.folder {ranks} END, m.uid))"
        )
