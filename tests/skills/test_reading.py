import io
import os
import stat
import zipfile
from dataclasses import replace

import pytest

from agents.skills.manifest import read_manifest
from agents.skills.sources import read_folder, read_upload
from signoff.errors import Problem
from tests.skills.files import manifest, zipped

CLEAN = manifest(description="Refund a café's order.", body="First:\n\n---\n\n    indented")
LINK = zipfile.ZipInfo("refunds/data")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16


def refusal(content):
    with pytest.raises(Problem) as raised:
        read_upload(io.BytesIO(content))
    return raised.value.detail


def test_a_file_reads_the_same_however_it_was_saved():
    encodings = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    typed = [
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r")),
        f"\n\n{CLEAN}\n\n",
        f"```markdown\n{CLEAN}```\n",
        CLEAN.replace("---\n", "--- \n", 2),
        CLEAN.replace("name: ", "name:"),
        CLEAN.replace("name: ", "Name:\t"),
        CLEAN.replace("description: ", "description:\xa0"),
        CLEAN.replace("description: Refund a", "description: >\n  Refund\n  a"),
        CLEAN.replace("description: Refund a", "description: |\n\tRefund\n\ta"),
        CLEAN.replace("é", "e\u0301"),
    ]
    for content in [*map(CLEAN.encode, encodings), *map(str.encode, typed)]:
        read = read_manifest(content)
        assert (read.name, read.description) == ("refunds", "Refund a café's order."), content
        assert read.body == "First:\n\n---\n\n    indented"
    assert read_manifest(CLEAN.encode("utf-16"), "refunds").warnings == []
    assert read_manifest(manifest("2024", "no").encode()).description == "no"


def test_what_strays_from_the_specification_is_loaded_with_a_warning():
    def plus(line):
        return manifest(description=f"D.\n{line}")

    for text, folder, name, description, warning in [
        (manifest(description="Use when: asked"), "", "refunds", "Use when: asked", "plain text"),
        (manifest(description="[Beta] Go"), "", "refunds", "[Beta] Go", "plain text"),
        (manifest(description="Post to #ops"), "", "refunds", "Post to", "in quotes"),
        (manifest("PDF Tools_2", "D."), "", "pdf-tools-2", "D.", "called pdf-tools-2"),
        (manifest("../etc", "D."), "", "etc", "D.", "called etc"),
        (manifest("a" * 70, "D."), "", "a" * 64, "D.", "up to 64"),
        (manifest("\U00020000" * 64, "D."), "", "\U00020000" * 63, "D.", "up to 64"),
        (manifest("", "D."), "My Skill", "my-skill", "D.", "after its folder"),
        (manifest("refunds", "D."), "other", "refunds", "D.", "its folder is other"),
        (plus("hint: [a] [b]"), "", "refunds", "D.", "ignored: hint"),
        (plus("x: " + "[" * 500), "", "refunds", "D.", "ignored: x"),
        (plus("allowed-tools: Bash(git:*)"), "", "refunds", "D.", "grants nothing"),
        (manifest(description="d" * 1025), "", "refunds", "d" * 1023 + "…", "cut to 1,024"),
        (manifest("refunds", "D.", ""), "", "refunds", "D.", "no instructions"),
        (manifest("refunds", "D.", "b" * 30_001), "", "refunds", "D.", "over 30,000"),
    ]:
        read = read_manifest(text.encode(), folder)
        assert (read.name, read.description) == (name, description)
        assert warning in " ".join(read.warnings)


def test_what_cannot_be_used_is_refused_with_its_cause(settings):
    settings.LIMITS = replace(settings.LIMITS, skill_files=3, skill_bytes=300_000)
    skill = {"refunds/SKILL.md": manifest()}
    encrypted = bytearray(zipped(skill))
    encrypted[encrypted.index(b"PK\x01\x02") + 8] |= 1
    for content, cause in [
        (b"", "no front matter"),
        (b"# Refunds\n---\nname: a\n---", "no front matter"),
        (b"---\nname: a\n", "never ends"),
        (manifest(description="").encode(), "needs a description"),
        (manifest(name="!").encode(), "needs a name"),
        (manifest(description="[a, b]").encode(), "must be text"),
        (manifest(description="A\ndescription: B").encode(), "description twice"),
        (manifest(description="d" * 9000).encode(), "over 8,000 characters"),
        (manifest(body="b" * 270_000).encode(), "over 262,144 bytes"),
        (b"\x89PNG\r\n\x1a\n\x00", "SKILL.md, line"),
        (b"\x1f\x8b\x08", "as a zip"),
        (zipped(skill)[:-30], "damaged"),
        (bytes(encrypted), "encrypted"),
        (zipped(skill, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"README.md": ""}), "no SKILL.md"),
        (zipped(skill | {"other/SKILL.md": ""}), "several skills"),
        (zipped(skill | {LINK: "elsewhere"}), "is a link"),
        *(
            (zipped(skill | {p: ""}), "outside")
            for p in ("../a", "/a", "C:a", "refunds\\..\\..\\a")
        ),
        (zipped(skill | {"refunds/a\nb": ""}), "not a file's name"),
        (zipped(skill | {"refunds/" + "é" * 130: ""}), "over 255 bytes"),
        (zipped(skill | {"refunds/./SKILL.md": ""}), "two files"),
        (zipped(skill | {"refunds/a": "", "refunds/a/b": ""}), "both a file and a folder"),
        (zipped(skill | dict.fromkeys("abc", "")), "at most 3 files"),
        (zipped(skill | {f"{number}/": "" for number in range(60)}), "at most 3 files"),
        (zipped(skill | {"refunds/zeros": bytes(3_000_000)}), "300,000 bytes"),
        (bytes(300_001), "300,000 bytes"),
    ]:
        assert cause in refusal(content), content[:100]


def test_a_zip_is_the_same_skill_however_it_was_packed():
    files = {"SKILL.md": manifest(), "scripts/ré.sh": "#!/bin/sh\n"}
    litter = {"__MACOSX/refunds/._SKILL.md": "", "refunds/.DS_Store": "", "refunds/scripts/": ""}
    expected = read_upload(io.BytesIO(zipped(files)))
    for packed in [
        {f"refunds/{path}": text for path, text in files.items()} | litter,
        {f"repo-main/skills/refunds/{path}": text for path, text in files.items()},
        {f"refunds/{path}".replace("/", "\\"): text for path, text in files.items()},
        {"./skill.md": manifest().encode("utf-16"), "./scripts/re\u0301.sh": "#!/bin/sh\n"},
    ]:
        assert read_upload(io.BytesIO(zipped(packed))) == expected
    assert [file.executable for file in expected.files.values()] == [False, True]
    strays = zipped({"refunds/SKILL.md": manifest(), "LICENSE": ""})
    assert "left out: LICENSE" in read_upload(io.BytesIO(strays)).manifest.warnings[0]


def test_a_folder_may_hold_only_files_and_folders(tmp_path):
    (tmp_path / "SKILL.md").write_text(manifest())
    for make in (lambda path: path.symlink_to(tmp_path), os.mkfifo):
        make(tmp_path / "odd")
        with pytest.raises(Problem, match="odd is a link or a device"):
            read_folder(tmp_path)
        (tmp_path / "odd").unlink()
