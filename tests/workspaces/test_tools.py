import codecs
import re
import tracemalloc
from io import BytesIO

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.workspaces import diffs, excerpts, surveying

SAVED = [
    (b"", "utf-8", "\n"),
    (codecs.BOM_UTF8, "utf-8", "\r\n"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "\n"),
    (codecs.BOM_UTF32_LE, "utf-32-le", "\n"),
    (b"", "cp1252", "\r"),
]


@pytest.mark.parametrize(("mark", "encoding", "end"), SAVED)
def test_a_file_reads_the_same_and_stays_as_it_was_saved(space, use, mark, encoding, end):
    def saved(text):
        return mark + text.replace("\n", end).encode(encoding)

    (file := space.home / "a.csv").write_bytes(saved("Größe\n5 €\ncafé\n"))

    assert use("read_file", path="a.csv") == "Größe\n5 €\ncafé\n"
    assert use("search_files", pattern="€$") == "a.csv:2: 5 €"
    use("edit_file", path="a.csv", old_text="€\ncafé", new_text="£\nthé\nmoka")
    assert file.read_bytes() == saved("Größe\n5 £\nthé\nmoka\n")
    use("write_file", path="a.csv", content="à\nb\n")
    assert file.read_bytes() == saved("à\nb\n")


def test_an_edit_touches_no_other_byte(space, use):
    (file := space.home / "a").write_bytes(b"\x81a\r\nb\nc\r\nb\r\n")
    more = [{"old_text": "c\n", "new_text": ""}]

    use("edit_file", path="a", old_text="b", new_text="1\n2", replace_all=True, more=more)

    assert file.read_bytes() == b"\x81a\r\n1\r\n2\n1\r\n2\r\n"
    assert "Windows-1252, which has no → (U+2192)" in use("write_file", path="a", content="→")


def test_a_stray_nul_does_not_make_a_text_binary(space, use):
    space.write("a.csv", data := b"name,city,amount\nAnn\0,Oslo,1200\nBo,Bern,7\n")

    use("edit_file", path="a.csv", old_text="Oslo", new_text="Riga")

    assert space.read("a.csv", 99) == data.replace(b"Oslo", b"Riga")


def test_an_edit_that_does_not_fit_says_why(space, use):
    (file := space.home / "a").write_text(text := "one\n\tif x:\n\t\tgo()\none\naaa\n")
    (space.home / "b").write_bytes(b"\0\1")
    cases = {
        "one": "2 times, first on lines 1, 4.",
        "aa": "2 times, first on lines 5, 5.",
        "  if x:\n    go()": "From line 2, it differs only in spaces",
        "if x:\nstop()": "is on line 2",
        "two": "copy the text exactly",
        "new": "are the same",
    }
    for old, advice in cases.items():
        assert advice in use("edit_file", path="a", old_text=old, new_text="new")
    edit = {"old_text": "go", "new_text": "run"}
    assert "Replacement 2: old_text is not" in use("edit_file", path="a", **edit, more=[edit])
    huge = {"old_text": "\n", "new_text": "x" * 3_000_000, "replace_all": True}
    assert "too large an edit" in use("edit_file", path="a", **huge)
    assert use("edit_file", path="b", **edit) == "Failed: b is not a text file."
    assert use("edit_file", path="c", **edit) == "Failed: c does not exist."
    assert file.read_text() == text


def test_following_the_notes_reads_the_whole_file(space, use, limit, monkeypatch):
    limit(result_characters=1200)
    monkeypatch.setattr(excerpts, "_CHUNK_CHARACTERS", 7)
    text = "".join("é" * length + "\n" for length in (0, 6, 599, 600, 601, 1300, 3, 0, 400, 400))
    space.write("a", text.encode())
    parts, place = [], {}
    for _ in range(20):
        part = use("read_file", path="a", **place)
        place = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", part)}
        parts.append(re.sub(r"\n\[Line \d.*|\[Lines.*", "", part))
        if not place:
            break

    assert "".join(parts) == text
    assert use("read_file", path="a", offset=7, limit=1) == (
        "ééé\n[Lines 7 to 7. There are more: read on with offset=8.]"
    )
    assert use("read_file", path="a", offset=10, limit=1) == "é" * 400 + "\n"
    for offset in (11, 99):
        assert use("read_file", path="a", offset=offset).endswith("The last line is 10.")
    assert "ends before column 9" in use("read_file", path="a", offset=2, column=9)


def test_a_large_file_is_not_loaded(space, use):
    (space.home / "log").write_bytes((b"x" * 99 + b"\n") * 200_000 + b"the end")
    space.write("empty", b"")
    assert use("read_file", path="empty") == excerpts.EMPTY
    tracemalloc.start()
    try:
        assert use("read_file", path="log", offset=200_001) == "the end"
        assert use("search_files", pattern="end") == "log:200001: the end"
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_a_workbook_is_read_as_text_but_not_edited(space, use):
    book, saved = openpyxl.Workbook(), BytesIO()
    book.active.append(["Total", 42])
    book.save(saved)
    space.write("a.xlsx", saved.getvalue())

    assert re.search("Total.+42", use("read_file", path="a.xlsx"))
    assert "not a text file" in use("edit_file", path="a.xlsx", old_text="42", new_text="1")
    assert "1 that are not plain text" in use("search_files", pattern="Total")


def test_listing_and_searching(space, use, monkeypatch):
    for path in ("a.py", "src/b.py", "src/c.md", ".git/d.py", "shared/drafts/e\n.py"):
        space.write(path, b"x\nA (todo)\n")
    (space.home / "loop").symlink_to(space.home)

    def found(tool, **arguments):
        return re.findall(r"^([^\[\s:]+)", use(tool, **arguments), re.MULTILINE)

    assert found("list_files") == ["shared/", ".git/", "src/", "a.py", "loop"]
    assert found("list_files", glob="*.py") == ["a.py", "src/b.py", "shared/drafts/e⟨U+000A⟩.py"]
    assert found("list_files", glob="src/**/*.{md,txt}") == ["src/c.md"]
    assert found(
        "search_files", pattern="a (", literal=True, ignore_case=True, glob="[!a]*.md"
    ) == ["src/c.md"]
    assert use("search_files", pattern=r"\AA", path="/workspace/.git") == ".git/d.py:2: A (todo)"
    assert use("search_files", pattern=r"x\sA", path="a.py") == surveying.NOTHING
    monkeypatch.setattr(surveying, "MAX_RESULTS", 2)
    assert use("list_files", offset=2) == ".git/\nsrc/\n[There is more: list on with offset=4.]"
    assert surveying.TOO_MANY in use("search_files", pattern=".")
    monkeypatch.setattr(surveying, "SURVEY_SECONDS", -1)
    assert "so there may be more" in use("search_files", pattern="x")


def test_no_pattern_hangs(space, use):
    space.write("a" * 200, b"a" * 100_000 + b"!")

    assert use("search_files", pattern="^(a+)+b$") == surveying.NOTHING
    assert use("list_files", glob="*a" * 50 + "b") == surveying.NOTHING
    assert use("search_files", pattern="!").endswith(":1: …" + "a" * 100 + "!")
    for pattern in ("(", "(?=a)", "((a{999}){999}){999}"):
        assert "cannot be used" in use("search_files", pattern=pattern)


def patched(text, diff):
    old, new, at, lines = text.splitlines(keepends=True), [], 0, diff.splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        body = line[1:] + "\n" * (following != diffs.NO_LINE_END)
        if hunk := re.match(r"@@ -(\d+)", line):
            start = max(int(hunk[1]) - 1, 0)
            new, at = new + old[at:start], start
        elif line[0] == "+":
            new.append(body)
        elif line[0] != "\\":
            assert old[at].rstrip("\n") == line[1:]
            new, at = new + old[at : at + (line[0] == " ")], at + 1
    return "".join(new + old[at:])


PIECES = st.lists(st.sampled_from(["a\n", "b\n", "\n", "+", "c\n" * 8, "d\ne\n" * 40]), max_size=12)


@settings(max_examples=100, deadline=None)
@given(PIECES.map("".join), PIECES.map("".join))
def test_a_diff_leads_from_the_old_text_to_the_new(before, after):
    diff = diffs.unified_diff(before, after)
    assert diff.endswith(diffs.CUT) or patched(before, diff) == after


def test_a_diff_is_short_where_it_can_be_and_says_when_it_is_cut():
    before = "".join(f"{number}\n" for number in range(100_000))

    assert diffs.unified_diff(before, before.replace("\n70000\n", "\nx\n")) == (
        "@@ -69998,7 +69998,7 @@\n 69997\n 69998\n 69999\n-70000\n+x\n 70001\n 70002\n 70003"
    )
    for after in (before.replace("0\n", "\n"), "x" * 100_000 + before):
        diff = diffs.unified_diff(before, after)
        assert diff.endswith(diffs.CUT)
        assert len(diff) < diffs.MAX_CHARACTERS + 2000
