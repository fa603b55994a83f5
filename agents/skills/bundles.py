"""A skill's files in memory, checked, wherever they came from."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from django.conf import settings

from agents.skills.manifest import Manifest, read_manifest, unusable
from agents.skills.models import MANIFEST, Skill
from signoff.errors import TooLarge
from signoff.teamfile.faults import printable

PATH_BYTES = 255

_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}
_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class File(NamedTuple):
    content: bytes
    executable: bool = False


@dataclass(frozen=True, slots=True)
class Bundle:
    manifest: Manifest
    # By path from the skill's folder, with SKILL.md.
    files: dict[str, File]


class Collector:
    """Takes files one by one, and stops at the first that is unsafe or beyond a limit."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self._room = settings.LIMITS.skill_bytes

    def add(self, name: str, stream: IO[bytes], *, executable: bool) -> None:
        path = _checked_path(name)
        if path in self.files:
            raise unusable(f"There are two files named {printable(path, 100)}.")
        if len(self.files) >= settings.LIMITS.skill_files:
            raise too_many_files()
        content = stream.read(self._room + 1)
        self._room -= len(content)
        if self._room < 0:
            raise too_many_bytes()
        # Windows keeps no such bit, so a first line of #! counts too.
        self.files[path] = File(content, executable or content.startswith(b"#!"))


def bundle_of(files: Mapping[str, File], folder: str = "") -> Bundle:
    """The skill is the folder of the topmost SKILL.md. ``folder`` names the one that holds all."""
    found = PurePosixPath(_find_manifest(files))
    prefix = f"{found.parent}/" if found.parent.name else ""
    manifest = read_manifest(files[str(found)].content, found.parent.name or folder)
    inside = {path.removeprefix(prefix): f for path, f in files.items() if path.startswith(prefix)}
    if outside := [path for path in files if not path.startswith(prefix)]:
        named = printable(", ".join(outside), 200)
        manifest.warnings.append(f"These lie outside the skill's folder and are left out: {named}.")
    del inside[found.name]
    inside[MANIFEST] = File(manifest.text.encode())
    folders = {str(parent) for path in inside for parent in PurePosixPath(path).parents}
    if both := folders & set(inside):
        raise unusable(f"{printable(min(both), 100)} is both a file and a folder.")
    return Bundle(manifest, dict(sorted(inside.items())))


def bundle_of_text(text: str) -> Bundle:
    return bundle_of({MANIFEST: File(text.encode())})


def files_of(skill: Skill) -> dict[str, File]:
    return {row.path: File(bytes(row.content), row.executable) for row in skill.files.all()}


def version_of(files: Mapping[str, File]) -> str:
    listing = sorted((p, f.executable, sha256(f.content).hexdigest()) for p, f in files.items())
    return sha256(json.dumps(listing).encode()).hexdigest()


def is_litter(name: str) -> bool:
    """What systems and tools leave in a folder."""
    return not _LITTER.isdisjoint(re.split(r"[/\\]", name))


def too_many_files() -> TooLarge:
    detail = f"A skill has at most {settings.LIMITS.skill_files:,} files"
    return TooLarge("skill_too_large", f"{detail} (SIGNOFF_LIMIT_SKILL_FILES).")


def too_many_bytes() -> TooLarge:
    detail = f"A skill's files may take {settings.LIMITS.skill_bytes:,} bytes together"
    return TooLarge("skill_too_large", f"{detail} (SIGNOFF_LIMIT_SKILL_BYTES).")


def _checked_path(name: str) -> str:
    path = unicodedata.normalize("NFC", name).replace("\\", "/")
    shown = printable(name, 100)
    if _OUTSIDE.search(path):
        raise unusable(f"The path {shown} leads outside the skill's folder.")
    if _UNPRINTABLE.search(path) or not PurePosixPath(path).name:
        raise unusable(f"The path {shown} is not a file's name. Rename the file.")
    if len(path.encode()) > PATH_BYTES:
        raise unusable(f"The path {shown} is over {PATH_BYTES} bytes. Shorten it.")
    return str(PurePosixPath(path))


def _find_manifest(paths: Iterable[str]) -> str:
    found = [path for path in paths if PurePosixPath(path).name.lower() == MANIFEST.lower()]
    if not found:
        raise unusable("There is no SKILL.md in it. A skill is a folder with a file of that name.")
    depth = min(path.count("/") for path in found)
    topmost = sorted(path for path in found if path.count("/") == depth)
    if len(topmost) > 1:
        named = printable(", ".join(topmost), 200)
        raise unusable(f"It holds several skills: {named}. Add them one at a time.")
    return topmost[0]
