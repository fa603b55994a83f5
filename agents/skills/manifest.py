"""Reading SKILL.md. Whatever can be understood is loaded, with a warning where it is off."""

import re
import textwrap
import unicodedata
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from agents.workspaces.paths import NAME_BYTES
from signoff.errors import Invalid, TooLarge
from signoff.teamfile.decoding import decode
from signoff.teamfile.faults import Refused, printable
from signoff.text import clean_text, shorten

MANIFEST_BYTES = 256 * 1024
FRONT_MATTER_CHARACTERS = 8000
NAME_CHARACTERS = 64
DESCRIPTION_CHARACTERS = 1024

_FIELDS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
_FENCE = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)
_AS_CODE = re.compile(r"(`{3,})\w*\n(.*)\n\1", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+)[^\S\n]*:", re.MULTILINE)
_COMMENTED = re.compile(r"""^description: +[^\s"'|>].* #""", re.MULTILINE)
_SHAPE = "It must start with a line of ---, then name: and description:, then another line of ---."


@dataclass(frozen=True, slots=True)
class Manifest:
    # The whole file, with plain line feeds.
    text: str
    name: str
    description: str
    body: str
    warnings: list[str]


def read_manifest(content: bytes, folder: str = "") -> Manifest:
    """``folder`` is the name of the one that it came in, if any."""
    text, warnings = _decode(content)
    front, body = _split(text)
    fields = _read_fields(front, warnings)
    name = _name(_text_of(fields, "name"), folder, warnings)
    description = _description(_text_of(fields, "description"), warnings)
    if unknown := [field for field in fields if field not in _FIELDS]:
        warnings.append(f"These fields are ignored: {printable(', '.join(unknown), 200)}.")
    if "allowed-tools" in fields:
        warnings.append("allowed-tools grants nothing here. The team's rules decide what runs.")
    if not body:
        warnings.append("There are no instructions after the front matter.")
    elif len(body) > (limit := settings.LIMITS.result_characters):
        warnings.append(
            f"The instructions are over {limit:,} characters, so a model is sent their start and "
            "end, and must ask for the rest. Move the details to other files."
        )
    return Manifest(text, name, description, body, warnings)


def unusable(detail: str) -> Invalid:
    return Invalid("invalid_skill", detail)


def _decode(content: bytes) -> tuple[str, list[str]]:
    if len(content) > MANIFEST_BYTES:
        detail = f"SKILL.md is over {MANIFEST_BYTES:,} bytes. Move the details to other files."
        raise TooLarge("skill_too_large", detail)
    try:
        text, guesses = decode(content, "SKILL.md")
    except Refused as refusal:
        raise unusable(refusal.faults[0].describe("SKILL.md")) from None
    return clean_text(text), [guess.message for guess in guesses]


def _split(text: str) -> tuple[str, str]:
    if copied_from_a_chat := _AS_CODE.fullmatch(text.strip()):
        text = copied_from_a_chat[2]
    parts = _FENCE.split(text.lstrip(), maxsplit=2)
    if len(parts) == 1 or parts[0]:
        raise unusable(f"SKILL.md has no front matter. {_SHAPE}")
    if len(parts) == 2:
        raise unusable("The front matter of SKILL.md never ends. Put a line of --- after it.")
    if len(parts[1]) > FRONT_MATTER_CHARACTERS:
        limit = FRONT_MATTER_CHARACTERS
        raise unusable(f"The front matter of SKILL.md is over {limit:,} characters.")
    return textwrap.dedent(parts[1]), parts[2].strip("\n").rstrip()


def _read_fields(front: str, warnings: list[str]) -> dict[str, Any]:
    if _COMMENTED.search(front):
        warnings.append('YAML drops what follows " #". To keep it, put the description in quotes.')
    fields = _mapping(front)
    if fields is None or "description" not in fields:
        fields = _field_by_field(front, warnings)
    return {str(key).lower(): value for key, value in fields.items()}


def _field_by_field(front: str, warnings: list[str]) -> dict[str, Any]:
    """One value that is not YAML, such as text with a colon, does not spoil the others."""
    fields, as_text = {}, []
    _, *pieces = _FIELD.split(front)
    for key, value in zip(pieces[::2], pieces[1::2], strict=True):
        if key in fields and key in ("name", "description"):
            raise unusable(f"SKILL.md gives its {key} twice. Keep one.")
        if parsed := _mapping(f"{key}:{value}"):
            fields[key] = parsed.get(key, "")
        else:
            fields[key] = re.sub(r"\A\s*[|>][+-]?\s*\n", "", value)
            as_text.append(key)
    if as_text:
        named = printable(", ".join(as_text), 200)
        warnings.append(
            f"Not valid YAML, and so read as plain text: {named}. Quotes would mend it."
        )
    return fields


def _mapping(text: str) -> dict[Any, Any] | None:
    try:
        # With this loader every scalar is text, so that a skill may be named 2024 or null.
        value = YAML(typ="base", pure=True).load(text)
    except (YAMLError, RecursionError, TypeError, ValueError, OverflowError):
        return None
    return value if isinstance(value, dict) else None


def _text_of(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise unusable(f"The {key} in SKILL.md must be text. Put it in quotes.")
    return unicodedata.normalize("NFC", " ".join(clean_text(value).split()))


def _name(given: str, folder: str, warnings: list[str]) -> str:
    name = _as_name(given or folder)
    if not name:
        raise unusable("SKILL.md needs a name of letters, digits and hyphens, as in name: refunds.")
    if not given:
        warnings.append(f"It has no name, so it is called {name}, after its folder.")
    elif name != given:
        warnings.append(
            f"A name has up to {NAME_CHARACTERS} lowercase letters, digits and single hyphens, "
            f"so it is called {name}."
        )
    if folder and _as_name(folder) != name:
        warnings.append(f"It is called {name}, although its folder is {printable(folder, 80)}.")
    return name


def _as_name(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())
    name = "-".join(words)[:NAME_CHARACTERS]
    # It names a folder in the sandbox.
    return name.encode()[:NAME_BYTES].decode(errors="ignore").rstrip("-")


def _description(given: str, warnings: list[str]) -> str:
    if not given:
        raise unusable("SKILL.md needs a description: it tells a model when to load the skill.")
    if len(given) > DESCRIPTION_CHARACTERS:
        warnings.append(f"The description is cut to {DESCRIPTION_CHARACTERS:,} characters.")
    return shorten(given, DESCRIPTION_CHARACTERS)
