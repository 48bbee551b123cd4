"""The smallest files of each format that their programs would open."""

import io
import zipfile

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "style", "drawing", "presentation")
)
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def pdf(*pages):
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for text in pages:
        stream = f"BT /F1 12 Tf 20 700 Td ({text}) Tj ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF\n".encode("cp1252")


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def docx(body, prologue="", **extras):
    def part(inside):
        return f'{prologue}<w:x xmlns:w="{OOXML}/wordprocessingml/2006/main">{inside}</w:x>'

    parts = {"document": body, **extras}
    return zipped({f"word/{name}.xml": part(inside) for name, inside in parts.items()})


def relations(**targets):
    listed = "".join(f'<Relationship Id="{id}" Target="{to}"/>' for id, to in targets.items())
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{listed}</Relationships>'


def pptx(first, second, notes):
    """The slides were reordered, so their file names are no guide."""

    def slide(text):
        paragraph = f"<a:p><a:r><a:t>{text}</a:t></a:r></a:p>"
        return f'<sld xmlns:a="{OOXML}/drawingml/2006/main">{paragraph}</sld>'

    order = f'<p xmlns:r="{RELATION}"><sldId r:id="b"/><sldId r:id="a"/></p>'
    return zipped(
        {
            "ppt/presentation.xml": order,
            "ppt/_rels/presentation.xml.rels": relations(a="slides/1.xml", b="/ppt/slides/2.xml"),
            "ppt/slides/1.xml": slide(second),
            "ppt/slides/2.xml": slide(first),
            "ppt/slides/_rels/2.xml.rels": relations(n="../notesSlides/1.xml"),
            "ppt/notesSlides/1.xml": slide(notes),
        }
    )


def xlsx(rows, hidden):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def sheet(rows):
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        return f"<worksheet><sheetData>{data}</sheetData></worksheet>"

    sheets = '<sheet name="Costs" r:id="a"/><sheet name="Secret" state="hidden" r:id="b"/>'
    workbook = f'<workbook xmlns:r="{RELATION}"><sheets>{sheets}</sheets></workbook>'
    listing = relations(a="worksheets/1.xml", b="worksheets/2.xml")
    book = relations(w="xl/workbook.xml")
    return zipped(
        {
            "_rels/.rels": book.replace(" Target", f' Type="{RELATION}/officeDocument" Target'),
            "xl/workbook.xml": workbook,
            "xl/_rels/workbook.xml.rels": listing.replace(
                " Target", f' Type="{RELATION}/worksheet" Target'
            ),
            "xl/worksheets/1.xml": sheet(rows),
            "xl/worksheets/2.xml": sheet([[hidden]]),
        }
    )


def open_document(kind, body, styles=""):
    inside = f"<office:automatic-styles>{styles}</office:automatic-styles>"
    inside += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {ODF}>{inside}</office:document-content>",
        }
    )
