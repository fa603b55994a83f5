"""A skill from an upload or from a folder, and as a zip again."""

import io
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from django.conf import settings

from agents.skills import bundles
from agents.skills.bundles import Bundle, Collector, File
from agents.skills.manifest import unusable
from agents.skills.models import MANIFEST, Skill
from signoff.errors import Invalid
from signoff.teamfile.faults import printable

# Folders and litter have entries too, and so do zips within the zip.
_ENTRIES_PER_FILE = 20
_ENTRY_MARK = b"PK\x01\x02"
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_OTHER_ARCHIVES = (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!", b"\xfd7zXZ")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)


def read_upload(stream: IO[bytes]) -> Bundle:
    """A SKILL.md or a zip, whatever the file is called."""
    data = stream.read(settings.LIMITS.skill_bytes + 1)
    if len(data) > settings.LIMITS.skill_bytes:
        raise bundles.too_many_bytes()
    if data.startswith(_OTHER_ARCHIVES):
        raise unusable("This kind of archive cannot be read. Pack the skill's folder as a zip.")
    if not data.startswith(b"PK"):
        return bundles.bundle_of({MANIFEST: File(data)})
    try:
        return bundles.bundle_of(_unzip(data))
    except _DAMAGE:
        raise unusable("The zip is damaged or incomplete. Pack the folder again.") from None


def read_folder(folder: Path) -> Bundle:
    collector = Collector()
    for path in _walk(folder):
        name, mode = path.relative_to(folder).as_posix(), path.lstat().st_mode
        if not stat.S_ISREG(mode):
            raise _not_a_file(name)
        with path.open("rb") as stream:
            collector.add(name, stream, executable=bool(mode & stat.S_IXUSR))
    return bundles.bundle_of(collector.files, folder.resolve().name)


def skill_folders(folder: Path) -> list[Path]:
    """The folder itself, unless it only holds the folders of skills."""
    within = sorted({found.parent for found in folder.glob(f"*/{MANIFEST}")})
    return within if within and not (folder / MANIFEST).exists() else [folder]


def write_zip(skill: Skill) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, file in sorted(bundles.files_of(skill).items()):
            entry = zipfile.ZipInfo(f"{skill.name}/{path}", skill.updated_at.timetuple()[:6])
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _unzip(data: bytes) -> dict[str, File]:
    # Counted first, since opening a zip makes an object of every entry.
    if data.count(_ENTRY_MARK) > settings.LIMITS.skill_files * _ENTRIES_PER_FILE:
        raise bundles.too_many_files()
    collector = Collector()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            name, mode = _name_of(entry), entry.external_attr >> 16
            if name.endswith(("/", "\\")) or bundles.is_litter(name):
                continue
            if stat.S_ISLNK(mode):
                raise _not_a_file(name)
            if entry.flag_bits & _ENCRYPTED:
                raise unusable("The zip is encrypted. Pack the folder without a password.")
            # Python unpacks the other methods without a bound.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise unusable("The zip uses an unusual compression. Pack it with Deflate.")
            with archive.open(entry) as stream:
                collector.add(name, stream, executable=bool(mode & stat.S_IXUSR))
    return collector.files


def _name_of(entry: zipfile.ZipInfo) -> str:
    if not entry.flag_bits & _NAMED_IN_UTF8:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if not bundles.is_litter(path.name):
            yield from _walk(path) if path.is_dir() and not path.is_symlink() else [path]


def _not_a_file(name: str) -> Invalid:
    return unusable(f"{printable(name, 100)} is a link or a device. Put the file itself there.")
