"""The four ways to a draft: new, reply, forward and edit. Nothing here does I/O."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from davenport import InvalidInput, TooLarge, visible_html
from davenport_mail.attachments import Attached, attached
from davenport_mail.contents import Content
from davenport_mail.drafts.composing import (
    NO_HISTORY,
    Envelope,
    History,
    addressed,
    recipients,
    text_payload,
    usable,
    with_files,
)
from davenport_mail.drafts.request import Request
from davenport_mail.mime import Address, Layout, Message, body_text, parse_message, replies, writing
from davenport_mail.mime.addresses import parse_addresses
from davenport_mail.mime.body import as_markup, body_html
from davenport_mail.mime.quotes import forwarded_part
from davenport_mail.mime.writing import Entity


@dataclass(frozen=True)
class Author:
    """The person, as they write from one account."""

    addresses: Sequence[str]
    """In lower case, the default first."""
    now: datetime
    known_as: Sequence[Address] = ()
    """How they signed earlier mail, which is where their name comes from."""

    def sender(self, preferred: Sequence[Address] = ()) -> Address | None:
        """The first of `preferred` that is theirs, or else their default."""
        own = [each.key for each in preferred if replies.is_own(each.key, self.addresses)]
        for address in (*own, *self.addresses):
            likeliest = sorted(self.known_as, key=lambda known: known.key != address)
            names = (k.name for k in likeliest if k.name and k.key in (address, *self.addresses))
            if found := usable([Address(next(names, ""), address)]):
                return found[0]
        return None


def new_draft(request: Request, author: Author, files: Sequence[Attached] = ()) -> bytes:
    return _first_version(request, author, Envelope(author.sender()), NO_HISTORY, files)


def reply_draft(
    request: Request, author: Author, original: Content, files: Sequence[Attached] = ()
) -> bytes:
    headers = original.headers
    to, cc = replies.reply_recipients(headers, author.addresses, everyone=request.reply_all)
    if not (request.to or usable(to)):
        raise InvalidInput("That message has no address to reply to. Give one in `to`.")
    named = recipients(request.to) or usable(to)
    taken = {each.key for each in (*named, *recipients(request.bcc))}
    copied = {each.key: each for each in usable(cc) + recipients(request.cc)}
    envelope = Envelope(
        sender=_addressed_as(author, original),
        to=named,
        cc=[each for key, each in copied.items() if key not in taken],
        subject=replies.reply_subject(headers.subject),
        references=replies.reply_references(headers),
    )
    text = body_text(original.layout, original.sections).text
    history = History(replies.quoted(headers, original.date.astimezone(author.now.tzinfo), text))
    return _first_version(replace(request, cc=()), author, envelope, history, files)


def forward_draft(
    request: Request, author: Author, original: Content, files: Sequence[Attached] = ()
) -> bytes:
    """`original` comes with the sections of all its attachments."""
    body = body_text(original.layout, original.sections, links=True)
    if body.cut:
        raise TooLarge("That message is too large to quote. Give its id in `attachments` instead.")
    envelope = Envelope(
        sender=_addressed_as(author, original),
        subject=replies.forward_subject(original.headers.subject),
    )
    intro = replies.forward_introduction(original.headers)
    markup = body_html(original.layout, original.sections)
    history = History(f"{intro}\n\n{body.text}", markup and f"{as_markup(intro)}<br>{markup}")
    return _first_version(request, author, envelope, history, [*_files(original), *files])


def edited_draft(
    request: Request, author: Author, raw: bytes, files: Sequence[Attached] = ()
) -> bytes:
    draft = Entity.parse(raw)
    new_text = bool(request.body or request.html or "body" in request.clear)
    payload = draft.payload
    if new_text or "attachments" in request.clear:
        old = parse_message(raw)
        if old.layout.cut:
            raise TooLarge("That draft is too large to rewrite. Edit it in a mail program.")
        payload = _rewritten(request, old) if new_text else _text_only(old)
        files = files if "attachments" in request.clear else [*_files(old), *files]
    draft = draft.with_payload(with_files(payload, files))
    return bytes(addressed(draft, _as_named(Envelope(), request, author), author.now))


def _first_version(
    request: Request,
    author: Author,
    envelope: Envelope,
    history: History,
    files: Sequence[Attached],
) -> bytes:
    payload = with_files(text_payload(request.body, request.html, history), files)
    header = addressed(Entity(), _as_named(envelope, request, author), author.now)
    return bytes(header.with_payload(payload))


def _as_named(envelope: Envelope, request: Request, author: Author) -> Envelope:
    """With whatever the call names in place of what was derived."""

    def chosen(name: str, derived: Sequence[Address] | None) -> Sequence[Address] | None:
        return () if name in request.clear else recipients(getattr(request, name)) or derived

    return Envelope(
        sender=_chosen_sender(request.from_, author) if request.from_ else envelope.sender,
        to=chosen("to", envelope.to),
        cc=chosen("cc", envelope.cc),
        bcc=chosen("bcc", envelope.bcc),
        subject="" if "subject" in request.clear else request.subject or envelope.subject,
        references=envelope.references,
    )


def _chosen_sender(entry: str, author: Author) -> Address | None:
    named = recipients([entry])[0]
    if not replies.is_own(named.key, author.addresses):
        own = ", ".join(author.addresses) or "none is known; set DAVENPORT_EMAIL"
        raise InvalidInput(f"`from` must be one of the person's own addresses: {own}.")
    return named if named.name else author.sender([named])


def _addressed_as(author: Author, original: Content) -> Address | None:
    """The address that the original came from or went to, also by Bcc or through a list."""
    headers, fields = original.headers, original.fields
    delivered = ", ".join(fields.get("x-original-to", []) + fields.get("delivered-to", []))
    return author.sender((*headers.authors, *headers.to, *headers.cc, *parse_addresses(delivered)))


def _files(message: Content | Message) -> list[Attached]:
    parts = message.layout.attachments
    return [attached(part, message.sections.get(part.number, b"")) for part in parts]


def _rewritten(request: Request, old: Message) -> Entity:
    """New words above the old quote, unless they bring one of their own."""
    plain = Layout(body=old.layout.plain or old.layout.body)
    history = replies.history_of(body_text(plain, old.sections, links=True).text)
    is_forward = history.startswith(replies.FORWARD_MARK) or history == forwarded_part(history)
    is_history = is_forward or old.headers.references
    keep = is_history and "body" not in request.clear and not replies.history_of(request.body)
    markup = _markup_from(history, old) if is_forward else ""
    return text_payload(
        request.body, request.html, History(history, markup) if keep else NO_HISTORY
    )


def _markup_from(history: str, draft: Message) -> str:
    """The draft's HTML from where the history starts, if it has any."""
    if not (start := history.partition("\n")[0].strip("> ")):
        return ""
    _, mark, below = body_html(draft.layout, draft.sections).partition(start)
    return mark and visible_html(f"<div>{mark}{below}")


def _text_only(old: Message) -> Entity:
    renderings = [
        writing.multipart("mixed", *(writing.same_part(p, old.sections[p.number]) for p in parts))
        for parts in (old.layout.plain, old.layout.body)
        if parts
    ]
    return writing.multipart("alternative", *renderings or [writing.text_part("")])
