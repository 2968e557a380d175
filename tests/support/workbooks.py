"""The smallest Excel and OpenDocument workbooks that hold some rows."""

import io
import zipfile
from datetime import date
from xml.sax.saxutils import escape

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_OPEN = "urn:oasis:names:tc:opendocument:xmlns"


def _zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


def xlsx(sheets, merged=()):
    def cell(place, value):
        if isinstance(value, date):
            return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>' if value else ""
        return f'<c r="{place}"><v>{value}</v></c>'

    members, names, targets = {}, "", ""
    for number, (name, rows) in enumerate(sheets.items(), 1):
        data = ""
        for line, row in enumerate(rows, 1):
            cells = "".join(cell(f"{chr(65 + place)}{line}", each) for place, each in enumerate(row))
            data += f'<row r="{line}">{cells}</row>'
        merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
        members[f"xl/worksheets/{number}.xml"] = (
            f"<worksheet><sheetData>{data}</sheetData><mergeCells>{merges}</mergeCells></worksheet>"
        )
        names += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
        targets += (
            f'<Relationship Id="r{number}" Type="{_OFFICE}/worksheet" Target="worksheets/{number}.xml"/>'
        )
    book = f'<Relationship Id="r" Type="{_OFFICE}/officeDocument" Target="xl/workbook.xml"/>'
    members["_rels/.rels"] = f"<Relationships>{book}</Relationships>"
    members["xl/workbook.xml"] = f'<workbook xmlns:r="{_OFFICE}"><sheets>{names}</sheets></workbook>'
    members["xl/_rels/workbook.xml.rels"] = f"<Relationships>{targets}</Relationships>"
    members["xl/styles.xml"] = (
        '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
    )
    return _zipped(members)


def ods(sheets):
    def cell(value):
        if isinstance(value, date):
            return f'<table:table-cell office:value-type="date" office:date-value="{value}"/>'
        if isinstance(value, str):
            text = f"<text:p>{escape(value)}</text:p>"
            return f'<table:table-cell office:value-type="string">{text}</table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    tables = ""
    for name, rows in sheets.items():
        data = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        tables += f'<table:table table:name="{name}">{data}</table:table>'
    spaces = " ".join(f'xmlns:{name}="{_OPEN}:{name}:1.0"' for name in ("office", "table", "text"))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}>{body}</office:document-content>",
        }
    )
