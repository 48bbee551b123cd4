"""A workbook's visible sheets as comma-separated values: XLSX, XLS and ODS."""

import csv
import io
from collections.abc import Iterator
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from davenport_mail.documents import unreadable


def read(content: bytes) -> Iterator[str | None]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError:
        raise unreadable() from None
    for sheet in workbook.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            yield None
            continue
        yield f"\n[Sheet {sheet.name}]\n"
        for row in workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python():
            cells = [_shown(value) for value in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                line = io.StringIO()
                csv.writer(line, lineterminator="\n").writerow(cells)
                yield line.getvalue()


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # A spreadsheet's own precision, without binary noise.
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
