"""What a search asks for: the arguments of `mail_find`, and the `match` of `mail_move`."""

import re
from dataclasses import dataclass
from typing import Annotated

from annotated_types import MaxLen

from davenport import Moment, fold

Words = Annotated[str, MaxLen(500)]

# As results and mail programs show a sender. The quotes are no part of the name.
_QUOTED_NAME = re.compile(r'^\s*"([^"]*)"\s*(?=<|$)')


@dataclass(frozen=True)
class Criteria:
    folder: str = ""
    text: Words = ""
    from_: Words = ""
    to: Words = ""
    subject: Words = ""
    since: Moment | None = None
    before: Moment | None = None
    unread: bool | None = None
    flagged: bool | None = None
    has_attachment: bool | None = None

    @property
    def words(self) -> dict[str, str]:
        """The substrings to look for, by field."""
        from_, to = (_QUOTED_NAME.sub(r"\1 ", each) for each in (self.from_, self.to))
        given = {"text": self.text, "from": from_, "to": to, "subject": self.subject}
        return {name: " ".join(text.split()) for name, text in given.items() if searchable(text)}

    @property
    def is_empty(self) -> bool:
        facts = (self.since, self.before, self.unread, self.flagged, self.has_attachment)
        return not (self.folder.strip() or self.words) and all(fact is None for fact in facts)


def searchable(text: str) -> str:
    """The form in which text is indexed and sought. Where a line was wrapped does not matter."""
    return " ".join(fold(text).replace("\0", " ").split())
