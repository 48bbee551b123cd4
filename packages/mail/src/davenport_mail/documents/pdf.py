"""The text layer of a PDF, page by page."""

from collections.abc import Iterator

import pypdfium2

from davenport import InvalidInput


def read(content: bytes) -> Iterator[str]:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        cause = "needs a password" if "password" in str(error).lower() else "is damaged"
        raise InvalidInput(f"This PDF {cause}. Save it with mail_save_attachment.") from None
    for number, page in enumerate(document, 1):
        text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip()
        page.close()
        if text:
            yield f"[Page {number}]\n{text}\n\n" if len(document) > 1 else text
