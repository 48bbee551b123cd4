"""The text of DOCX, PPTX and OpenDocument files, which are all XML inside a ZIP archive."""

import io
import posixpath
import re
from collections.abc import Iterator
from zipfile import ZipFile

from lxml import etree

from davenport import TooLarge
from davenport_mail.documents import sheets, unreadable

MAX_XML_BYTES = 100 << 20

Pieces = Iterator[str | None]

_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
_ROWS, _CELLS = {"tr", "table-row"}, {"tc", "table-cell"}
_SKIPPED = {
    *("pPr", "automatic-styles"),  # Formatting, which names tab stops.
    *("del", "moveFrom", "tracked-changes"),  # Text that was taken out.
    "Fallback",  # A copy for older programs.
    *("fld", "page-number"),  # A slide's own number or date.
}
_WORD_EXTRAS = re.compile(r"word/(header|footer|footnotes|endnotes|comments)\d*\.xml")
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_OPEN_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_OPEN_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"


def read(content: bytes) -> Pieces:
    archive = ZipFile(io.BytesIO(content))
    names = set(archive.namelist())
    if "word/document.xml" in names:
        return _word(archive)
    if "ppt/presentation.xml" in names:
        return _slides(archive)
    if "content.xml" in names:
        is_sheet = "mimetype" in names and b"spreadsheet" in archive.open("mimetype").read(200)
        return sheets.read(content) if is_sheet else _open_document(_xml(archive, "content.xml"))
    if names & {"xl/workbook.xml", "xl/workbook.bin"}:
        return sheets.read(content)
    raise unreadable()


def _word(archive: ZipFile) -> Pieces:
    yield from _walk(_xml(archive, "word/document.xml"))
    for name in sorted(archive.namelist()):
        if extra := _WORD_EXTRAS.fullmatch(name):
            yield from _titled(extra[1].capitalize(), _xml(archive, name))


def _slides(archive: ZipFile) -> Pieces:
    targets = _relations(archive, "ppt/presentation.xml")
    for number, slide in enumerate(_xml(archive, "ppt/presentation.xml").iter("{*}sldId"), 1):
        name = targets[slide.get(_RELATION, "")]
        yield from _titled(f"Slide {number}", _xml(archive, name))
        for target in _relations(archive, name).values():
            if target.startswith("ppt/notesSlides/"):
                yield from _titled("Notes", _xml(archive, target))


def _open_document(root: etree._Element) -> Pieces:
    hidden_styles = {
        style.get(f"{_OPEN_STYLE}name")
        for style in root.iter(f"{_OPEN_STYLE}style")
        if any(map(_is_hidden, style))
    }
    for element in root.iter(f"{_OPEN_TEXT}*"):
        if element.get(f"{_OPEN_TEXT}style-name", "") in hidden_styles:
            element.set(f"{_OPEN_TEXT}display", "none")
    if not (slides := root.findall("{*}body/{*}presentation/{*}page")):
        yield from _walk(root)
    for number, slide in enumerate(slides, 1):
        if (notes := slide.find("{*}notes")) is not None:
            slide.remove(notes)
        yield from _titled(f"Slide {number}", slide)
        if notes is not None:
            yield from _titled("Notes", notes)


def _relations(archive: ZipFile, name: str) -> dict[str, str]:
    folder, base = posixpath.split(name)
    if (listing := f"{folder}/_rels/{base}.rels") not in archive.NameToInfo:
        return {}
    paths = {each.get("Id", ""): each.get("Target", "") for each in _xml(archive, listing)}
    return {
        id: posixpath.normpath(posixpath.join(folder, path)).lstrip("/")
        for id, path in paths.items()
    }


def _xml(archive: ZipFile, name: str) -> etree._Element:
    if archive.getinfo(name).file_size > MAX_XML_BYTES:
        raise TooLarge(f"This document unpacks to more than {MAX_XML_BYTES >> 20} MB.")
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    return etree.fromstring(archive.read(name), parser)


def _titled(title: str, root: etree._Element) -> Pieces:
    pieces = list(_walk(root))
    if any(piece is None or piece.strip() for piece in pieces):
        yield f"\n[{title}]\n"
        yield from pieces


def _walk(element: etree._Element) -> Pieces:
    name = _name(element)
    if name in _SKIPPED:
        return
    if _is_hidden(element):
        yield None
    elif name in _MARKS:
        yield _MARKS[name]
    elif name in _ROWS:
        yield from _row(element)
    else:
        # OpenDocument mixes text with elements; Office keeps all of it in <t>.
        holds_text = name == "t" or str(element.tag).startswith(_OPEN_TEXT)
        if holds_text and element.text:
            yield element.text
        for child in element:
            yield from _walk(child)
            if holds_text and child.tail:
                yield child.tail
        if name in ("p", "h"):
            yield "\n"


def _row(row: etree._Element) -> Pieces:
    # Word wraps the cells of a form in content controls.
    wrapped = (child if _name(child) in _CELLS else child.find(".//{*}tc") for child in row)
    cells = [list(_walk(cell)) for cell in wrapped if cell is not None]
    if any(None in cell for cell in cells):
        yield None
    yield " | ".join(" ".join("".join(filter(None, cell)).split()) for cell in cells) + "\n"


def _is_hidden(element: etree._Element) -> bool:
    if element.get(f"{_OPEN_TEXT}display") == "none":
        return True
    vanish = element.find("{*}rPr/{*}vanish") if _name(element) == "r" else None
    return vanish is not None and not {"0", "false", "off"} & set(vanish.values())


def _name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]
