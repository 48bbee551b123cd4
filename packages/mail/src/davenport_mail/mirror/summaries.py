"""Messages as lists show them."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from davenport import one_line
from davenport_mail.criteria import searchable
from davenport_mail.mime import Address, snippet
from davenport_mail.mirror.scope import Scope
from davenport_mail.results.messages import Summary

if TYPE_CHECKING:
    from davenport import Database

LINE = 200
RECIPIENTS_SHOWN = 3

_OPENING, _SEARCHED = 4_000, 50_000
_BEFORE, _AFTER = 50, 110
_EPOCH = datetime.fromtimestamp(0, UTC)


def summaries(
    db: Database, scope: Scope, rows: Sequence[int], *, snippets: bool = False, sought: str = ""
) -> list[Summary]:
    """In the order of `rows`, without those that are outside the scope or have gone."""
    folders = {folder.row: (folder, folder.prefix) for folder in scope.folders}
    start = f"substr(body, 1, {_SEARCHED if sought else _OPENING})"
    body = f"(SELECT {start} FROM texts WHERE message = m.row)" if snippets else "''"
    found = db.execute(
        "SELECT folder, uid, date, seen, flagged, attached, keywords, subject, sender, recipients,"
        f" {body} FROM json_each(?) AS wanted CROSS JOIN messages m ON m.row = wanted.value"
        f" CROSS JOIN headers ON message = m.row WHERE m.folder IN ({scope.rows})"
        " ORDER BY wanted.key",
        (json.dumps(list(rows)),),
    )
    shown = []
    for row, uid, date, seen, flagged, attached, keywords, subject, sender, to, text in found:
        folder, prefix = folders[row]
        shown.append(
            Summary(
                id=f"{prefix}{uid}",
                from_=sender if len(sender) <= LINE else f"{sender[:80]}…{sender[-110:]}",
                subject=subject if len(subject) <= LINE else one_line(subject, LINE),
                date=_EPOCH + timedelta(seconds=date),
                unread=not seen,
                flagged=bool(flagged),
                has_attachment=bool(attached),
                keywords=keywords.split(),
                folder=folder.name if len(folders) > 1 and folder.role != "inbox" else "",
                to=_recipients(to) if folder.role in ("sent", "drafts") else (),
                snippet=_snippet(text, searchable(sought)) if text else "",
            )
        )
    return shown


def _recipients(stored: str) -> list[str]:
    return [str(Address(*pair)) for pair in json.loads(stored)[:RECIPIENTS_SHOWN]]


def _snippet(text: str, needle: str) -> str:
    """How the message starts, or the words around the needle if that comes later."""
    opening = snippet(text)
    if needle in searchable(opening) or (position := (folded := searchable(text)).find(needle)) < 0:
        return opening
    # Folding changes the length of words, so the place is found by counting them.
    words, word = text.split(), folded.count(" ", 0, position)
    before, after = " ".join(words[:word]), " ".join(words[word:])
    return f"…{before[-_BEFORE:]} {after[:_AFTER]}{'…' * (len(after) > _AFTER)}"
