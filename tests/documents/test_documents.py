"""LibreOffice wrote the samples, and qpdf gave the PDFs their passwords."""

import zlib
from datetime import datetime, time
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from agents.documents import (
    DocumentError,
    check_document,
    child,
    is_document,
    package,
    read_document,
    reading,
)
from agents.documents.formats import COMPOUND, Unreadable
from agents.documents.sheets import shown
from tests.providers.harness import run

ORDERS = """\
[Sheet: Orders]
Date,Customer,Amount,Share,Code,Paid,Double
2026-02-01,"Müller, Jo","1,234.50 €",12.5%,00042,TRUE,2469
2026-02-02 09:30:00,Lee,-3.00 €,0.3,00007,FALSE,#DIV/0!

[Sheet: Notes (hidden)]
near,

,30:00:00"""
REPORT = """\
# Café report

Sales rose.

1. First
2. Second
- Loose

| Item | Price |
| --- | --- |
| Tea \\| milk | 3 € |

## Outlook

Steady."""
SHEET, BODY = "xl/worksheets/sheet1.xml", "word/document.xml"


def sample(name):
    return (Path(__file__).parent / "samples" / name).read_bytes()


def changed(name, part, old, new):
    result = BytesIO()
    with ZipFile(BytesIO(sample(name))) as source, ZipFile(result, "w", ZIP_DEFLATED) as target:
        assert old.encode() in source.read(part)
        for each in source.namelist():
            data = source.read(each)
            target.writestr(each, data.replace(old.encode(), new.encode(), each == part))
    return result.getvalue()


def pdf_of(stream):
    return b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]/Contents 4 0 R>> endobj
4 0 obj <</Length %d/Filter[/FlateDecode/FlateDecode]>> stream
%b
endstream endobj
trailer <</Root 1 0 R>>""" % (len(packed := zlib.compress(stream)), packed)


def text_of(data):
    """What the child would answer, without the cost of starting it."""
    return child._run("read", data)


def test_a_document_is_known_by_its_content():
    for name in ("report.docx", "orders.xlsx", "orders.xls", "owner.pdf"):
        assert is_document("download", sample(name)[:1024])
    assert is_document("BROKEN.PDF", b"\0\1\2")
    assert not is_document("export.xls", b"a,b\n1,2\n")
    assert not is_document("export.xls", "a\tb".encode("utf-16"))
    assert not is_document("notes.txt", b"A PDF starts with %PDF-1.7.")


def test_every_sheet_reads_as_a_person_sees_it_whatever_size_it_claims():
    empty_rows = "".join(f'<row r="{n}"><c r="A{n}" s="1"/></row>' for n in range(9, 50_000))
    for data in (
        sample("orders.xlsx"),
        sample("orders.xls"),
        changed("orders.xlsx", SHEET, 'ref="A1:G3"', 'ref="A1"'),
        changed("orders.xlsx", SHEET, 'ref="A1:G3"', 'ref="A1:XFD1048576"'),
        changed("orders.xlsx", SHEET, "</sheetData>", f"{empty_rows}</sheetData>"),
    ):
        assert text_of(data) == ORDERS
    uncalculated = changed("orders.xlsx", SHEET, "<v>2469</v>", "<v/>")
    assert text_of(uncalculated) == ORDERS.replace("2469", "=C2*2")


def test_a_cell_follows_its_number_format():
    accounting = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
    for value, number_format, text in [
        (2.675, "0.00", "2.68"),
        (-1234.5, accounting, "$(1,234.50)"),
        (-5, "0;[Red]0", "-5"),
        (9.5, "[$£-809]#,##0.0#", "£9.5"),
        (1_250_000, '0.0,,"M"', "1.3M"),
        (5551234, "000\\-0000", "555-1234"),
        (0.5, "# ?/?", "0.5"),
        (12345.678, "0.00E+00", "12345.678"),
        (123456789012345, "General", "123456789012345"),
        (datetime.fromisoformat("2026-02-01"), "d/m/yy h:mm", "2026-02-01 00:00:00"),
        (time(9, 30), "h:mm", "09:30:00"),
    ]:
        assert shown(value, number_format) == text


def test_word_keeps_its_order_and_accepts_tracked_changes():
    assert text_of(sample("report.docx")) == REPORT
    tracked = """<w:sdt><w:sdtContent><w:p><w:del><w:r><w:delText>Old</w:delText></w:r></w:del>
        <w:ins><w:r><w:t>New</w:t></w:r></w:ins></w:p></w:sdtContent></w:sdt>"""
    data = changed("report.docx", BODY, "<w:body>", f"<w:body>{tracked}")
    assert text_of(data) == f"New\n\n{REPORT}"


def test_a_pdf_has_its_pages_marked_and_a_scan_says_so():
    text = text_of(sample("owner.pdf"))
    assert text.startswith("[Page 1 of 2]\nCafé report\nSales rose.\n")
    assert "2. Second\n• Loose" in text
    assert text.endswith("[Page 2 of 2]\nOutlook\nSteady.")
    picture = zlib.compress(b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
    assert "such as a scan" in text_of(pdf_of(picture))


def test_what_cannot_be_read_names_its_cause(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2_000_000)
    entities = '<!DOCTYPE d [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]>'
    for data, cause in [
        (sample("locked.pdf"), "password"),
        (changed("report.docx", BODY, "<w:document", f"{entities}<w:document"), "XML entities"),
        (changed("orders.xlsx", SHEET, "<worksheet", f"{entities}<worksheet"), "XML entities"),
        (changed("orders.xlsx", SHEET, "<row", " " * 2_000_000 + "<row"), "unpacks to more"),
        (b"\0\1\2", "not a PDF, Word or Excel file"),
        (b"", "empty"),
    ]:
        with pytest.raises(Unreadable, match=cause):
            text_of(data)


def test_an_upload_in_another_format_is_not_taken_for_a_damaged_one():
    def renamed(stream):
        old, new = (name.encode("utf-16-le") for name in ("Workbook", stream))
        return sample("orders.xls").replace(old, new)

    slides = changed("report.docx", "_rels/.rels", "word/document", "ppt/slides")
    word = renamed("1Table00") + "WordDocument".encode("utf-16-le").ljust(512, b"\0")
    for data, cause in [(slides, "not a Word"), (renamed("Pictures"), "not a PDF"), (word, ".doc")]:
        assert child._run("check", data) == ""
        with pytest.raises(Unreadable, match=f"^is (in .*)?{cause}"):
            text_of(data)


def test_long_text_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(child, "MAX_CHARACTERS", 20)
    assert text_of(sample("report.docx")).startswith(f"{REPORT[:20]}\n[The text is longer than")


def test_the_child_reports_damage_and_is_ended_at_its_deadline(monkeypatch):
    check_document(sample("report.docx"), "a.docx")
    for data in (sample("report.docx")[:9000], sample("owner.pdf")[:200], COMPOUND + b"\0" * 600):
        with pytest.raises(DocumentError, match=r"^a\.docx is damaged"):
            check_document(data, "a.docx")
    monkeypatch.setattr(reading, "CHECK_SECONDS", 0)
    with pytest.raises(DocumentError, match="takes more than 0 seconds"):
        check_document(sample("report.docx"), "a.docx")


def test_a_document_is_parsed_once(monkeypatch):
    assert run(read_document(sample("report.docx"), "a.docx")) == REPORT
    monkeypatch.delattr(reading, "_parse")
    assert run(read_document(sample("report.docx"), "copy.docx")) == REPORT
