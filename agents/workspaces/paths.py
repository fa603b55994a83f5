"""The one namespace of tools, rules, pages and the sandbox.

The user's home is its root, and the team's folders are ``shared/NAME``.
"""

import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from signoff.errors import Invalid
from signoff.text import shorten

SHARED = "shared"
MOUNT_POINT = "/workspace"
MAX_DEPTH = 64
NAME_BYTES = 255

Steps = tuple[str, ...]

# A command can make a name that is not UTF-8. Each such byte is spelled as a private-use
# character, so that the name survives JSON, HTML and the database, and still leads to its file.
_STAND_IN = 0xEF00
_TO_BYTES = {_STAND_IN + byte: 0xDC00 + byte for byte in range(0x80, 0x100)}
_NEEDS_STAND_IN = re.compile("[\udc80-\udcff\uef80-\uefff]")
_IN_NO_NAME = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_EXTENSION = re.compile(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,10}$")


def split(path: str) -> Steps:
    """The names on the way from the root. The root itself has none."""
    inside = path.removeprefix(MOUNT_POINT) if f"{path}/".startswith(f"{MOUNT_POINT}/") else None
    names = [
        name for name in (path if inside is None else inside).split("/") if name not in ("", ".")
    ]
    if ".." in names or (inside is None and path.startswith("/")):
        detail = "is outside the workspace. Give a relative path without '..', such as notes.md."
        raise Invalid("outside_workspace", f"{shorten(path, 200)} {detail}")
    if len(names) > MAX_DEPTH:
        raise Invalid("invalid_path", f"A path can be at most {MAX_DEPTH} folders deep.")
    if _IN_NO_NAME.search(path):
        raise Invalid("invalid_path", "The path holds a character that no name can.")
    if any(len(on_disk(name)) > NAME_BYTES for name in names):
        raise Invalid("invalid_path", f"A name can be at most {NAME_BYTES} bytes long.")
    return tuple(spelled(on_disk(name)) for name in names)


def resolve(path: str) -> str:
    """The one spelling of a path. No link is ever followed, so this is where it leads."""
    return "/".join(split(path))


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def on_disk(name: str) -> bytes:
    return name.translate(_TO_BYTES).encode("utf-8", "surrogateescape")


def spelled(name: bytes | str) -> str:
    def stand_ins(match: re.Match[str]) -> str:
        return "".join(chr(_STAND_IN + b) for b in match[0].encode("utf-8", "surrogateescape"))

    return _NEEDS_STAND_IN.sub(stand_ins, os.fsencode(name).decode("utf-8", "surrogateescape"))


def tidy_name(given: str) -> str:
    """A usable name for a file that arrives from someone's computer, whatever it was called."""
    last = re.split(r"[/\\]", given)[-1]
    name = _CONTROL.sub("", unicodedata.normalize("NFC", last)).strip()
    return marked(name if name.strip(".") else "file", "")


def checked_name(given: str) -> str:
    """A name that a person typed."""
    name = unicodedata.normalize("NFC", given).strip()
    if name in ("", ".", "..") or "/" in name or _CONTROL.search(name):
        detail = "A name needs at least one visible character besides dots, and cannot hold a /."
        raise Invalid("invalid_name", detail, field="name")
    return name


def numbered(name: str) -> Iterator[str]:
    """``report.csv``, ``report (2).csv``, and so on."""
    yield name
    yield from (marked(name, f" ({number})") for number in count(2))


def marked(name: str, mark: str) -> str:
    """With ``mark`` before its extension, and cut to fit."""
    extension = found[0] if (found := _EXTENSION.search(name)) else ""
    room = NAME_BYTES - len(mark + extension)
    stem = name.removesuffix(extension).encode()[:room].decode(errors="ignore")
    return stem + mark + extension
