"""Gives a server's folders their roles: by their attributes, or else by well-known names."""

from collections.abc import Iterable

from davenport_mail.folders import ROLES, Folder, plain_name
from davenport_mail.imap.names import decode_name
from davenport_mail.imap.reader import Listed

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
_VIEWS = {"flagged", "important"}
_UNOPENABLE = {"noselect", "nonexistent"}
_SYSTEM_PARENTS = {"inbox", "[gmail]", "[google mail]"}


def classify(account: str, listing: Iterable[Listed]) -> list[Folder]:
    """The folders that can be opened, each role given to at most one."""
    openable = {item.wire: item for item in listing if not item.attributes & _UNOPENABLE}
    roles = {b"INBOX": "inbox"}
    for role in ROLES[1:]:
        if marked := [wire for wire, item in openable.items() if role in item.attributes]:
            roles.setdefault(min(marked), role)
    by_name = {_system_name(item): wire for wire, item in sorted(openable.items(), reverse=True)}
    for role, names in _KNOWN_NAMES.items():
        named = (by_name.get(name) for name in plain_name(names).split(", "))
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
    path = plain_name(decode_name(item.wire))
    parent, _, rest = path.partition(item.delimiter or "/")
    return rest if rest and parent in _SYSTEM_PARENTS else path
