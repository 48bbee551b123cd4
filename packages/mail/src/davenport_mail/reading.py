"""Show messages as a person would read them, a page at a time."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from davenport import Accounts, InvalidInput, Own, excerpt
from davenport_mail.contents import FOR_READING, Content, fetch_contents
from davenport_mail.ids import gone
from davenport_mail.imap import items
from davenport_mail.locating import distinct, locate_all
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import Address, Layout, body_text, fold_quotes
from davenport_mail.mime.body import body_html, shorten_links
from davenport_mail.mime.cautions import cautions, other_reply_to
from davenport_mail.results.reading import Attachment, Message, Read

PAGE = 10_000
BULK_PAGE = 4_000
"""A newsletter says what it is about early on."""
CALL = 24_000
"""Characters of body text in one answer, however many messages share them."""
MAX_RECIPIENTS = 50
ATTACHMENTS_OF_EACH = 20
"""Where several messages share an answer."""

_LINK_TARGET = re.compile(r"\((?:goes to [^()]{0,2000}+|(?:https?|mailto|tel):\S*+)")


@dataclass(frozen=True)
class View:
    """What to keep that is left out by default."""

    quoted: bool = False
    links: bool = False
    html: bool = False


@dataclass(frozen=True)
class Shown:
    """A message with its whole body, before that is cut into pages."""

    message: Message
    page: int


async def read_messages(
    mails: Accounts[Mailbox], ids: Sequence[str], view: View, offset: int
) -> Read:
    ids = distinct(ids)
    if offset and len(ids) > 1:
        raise InvalidInput("An offset belongs to one message. Give just that message's id.")
    places = await locate_all(mails, ids)
    fetches = (fetch_contents(mail, own, FOR_READING) for mail, own in places.items())
    contents = {content.place.id: content for content in chain(*await asyncio.gather(*fetches))}
    if not contents:
        raise gone()
    shown = await asyncio.to_thread(
        lambda: [show(contents[id], view) for id in ids if id in contents]
    )
    return Read(paged(shown, offset), not_found=[id for id in ids if id not in contents])


def show(content: Content, view: View) -> Shown:
    headers, layout = content.headers, content.layout
    body = body_text(layout, content.sections, links=view.links)
    if view.html and (markup := body_html(layout, content.sections)):
        text, quotes_left_out, links_left_out = markup, False, False
    else:
        own = body.text if view.quoted else fold_quotes(body.text, headers.subject)
        text = own if view.links else shorten_links(own)
        quotes_left_out, links_left_out = own != body.text, body.dropped_links or text != own
    message = Message(
        id=content.place.id,
        from_=", ".join(_listed(headers.authors)),
        reply_to=_listed(other_reply_to(headers)),
        warnings=[Own(caution) for caution in cautions(headers, content.fields)],
        to=_listed(headers.to),
        cc=_listed(headers.cc),
        bcc=_listed(headers.bcc),
        subject=headers.subject,
        date=content.date,
        folder=content.place.folder.name,
        unread=items.SEEN not in content.flags,
        flagged=items.FLAGGED in content.flags,
        answered=items.ANSWERED in content.flags,
        draft=items.DRAFT in content.flags,
        keywords=items.keywords(content.flags),
        body=text,
        attachments=attachments_of(layout, content.sections, f"{content.place.id}."),
        quoted_left_out=quotes_left_out,
        links_left_out=links_left_out,
        only_pictures=body.has_pictures and not _has_words(body.text),
        hidden_text_removed=body.hid_text,
        truncated=body.cut,
    )
    return Shown(message, BULK_PAGE if headers.bulk else PAGE)


def attachments_of(layout: Layout, sections: Mapping[str, bytes], prefix: str) -> list[Attachment]:
    return [
        Attachment(
            id=prefix + part.number,
            name=part.name,
            type=part.type,
            bytes=part.decoded_size(sections.get(part.number, b"")),
            inline=part.embedded,
        )
        for part in layout.attachments
    ]


def paged(shown: Sequence[Shown], offset: int = 0) -> list[Message]:
    """Each message with one page of its body. What short ones do not need goes to the long."""
    share = _fair_share(sorted(min(len(each.message.body), each.page) for each in shown))
    messages = []
    for each in shown:
        page = excerpt(each.message.body, offset, min(each.page, share))
        files = each.message.attachments
        listed = files[:ATTACHMENTS_OF_EACH] if len(shown) > 1 else files
        messages.append(
            replace(
                each.message,
                body=page.text,
                next_offset=page.next_offset,
                attachments=listed,
                more_attachments=len(files) - len(listed) or None,
            )
        )
    return messages


def _fair_share(ascending: Sequence[int]) -> int:
    room = CALL
    for served, need in enumerate(ascending):
        if need > (share := room // (len(ascending) - served)):
            return share
        room -= need
    return CALL


def _has_words(text: str) -> bool:
    """A linked picture leaves its target behind."""
    return any(map(str.isalnum, _LINK_TARGET.sub("", text)))


def _listed(addresses: Sequence[Address]) -> list[str]:
    more = len(addresses) - MAX_RECIPIENTS
    return [*map(str, addresses[:MAX_RECIPIENTS]), *[f"and {more} more"] * (more > 0)]
