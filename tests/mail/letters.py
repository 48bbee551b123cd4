"""Messages with every kind of content, and a way to learn their ids."""

from email.message import EmailMessage

ANN = "Ann Lee <ann@example.org>"


def letter(subject, text="Hello.", *, html=None, files=(), **headers):
    """`files` are (name, type, bytes); a header such as `reply_to` is written Reply-To."""
    message = EmailMessage()
    defaults = {"from_": ANN, "to": "sam@example.org", "date": "Mon, 01 Feb 2027 09:00:00 +0000"}
    for name, value in (defaults | headers | {"subject": subject}).items():
        message[name.strip("_").replace("_", "-").title()] = value
    if text is None:
        message.set_content(html, subtype="html")
    else:
        message.set_content(text)
        if html:
            message.add_alternative(html, subtype="html")
    for name, kind, content in files:
        message.add_attachment(content, *kind.split("/"), filename=name)
    return message.as_bytes()


async def ids_by_subject(davenport, **criteria):
    found = await davenport.plain("mail_find", limit=500, **criteria)
    return {message.get("subject", ""): message["id"] for message in found["messages"]}


async def id_of(davenport, subject, **criteria):
    return (await ids_by_subject(davenport, **criteria))[subject]


async def read(davenport, id, **view):
    return (await davenport.plain("mail_read", ids=[id], **view))["messages"][0]
