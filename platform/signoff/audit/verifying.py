"""Checking an export. It needs no database, no key file and no trust in the file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from signoff.audit import chain
from signoff.audit.reading import Broken, Line
from signoff.audit.signing import FORMAT, HeadData, SignedHead, is_signed

_SHA256 = re.compile(r"[0-9a-f]{64}")
# With no space in a field, the text that is hashed can be read in only one way.
_TEXTS = {
    "at": re.compile(r"[-0-9T:.]{26}Z"),
    "type": re.compile(r"[!-~]+"),
    "digest": _SHA256,
    "hash": _SHA256,
}
_TEXTS_OR_NULL = {"subject": re.compile(r"[-0-9a-f]{36}"), "salt": re.compile(r"[0-9a-f]{32}")}
_FIELDS = {"seq", "actor", "content", *_TEXTS, *_TEXTS_OR_NULL}


@dataclass(frozen=True, slots=True)
class Verified:
    head: HeadData
    key: str
    erased: int


def verify(
    lines: Iterable[Line], *, key: str | None = None, earlier: HeadData | None = None
) -> Verified:
    """Raises ``Broken`` at the first line that is wrong. The trail must continue ``earlier``."""
    walk, signed, number = _Walk(earlier), None, 0
    for number, value in lines:
        if signed:
            raise Broken(number, "This comes after the signed head. It was added or moved.")
        if "head" in value:
            signed = read_head(number, value)
            _check_key(number, signed, key)
            walk.end(number, signed["head"])
        else:
            walk.step(number, value)
    if signed is None:
        what = "The file was cut off here" if number else "The file is empty"
        raise Broken(max(number, 1), f"{what}: it does not end with a signed head.")
    return Verified(signed["head"], signed["key"], walk.erased)


def last_head(lines: Iterable[Line]) -> SignedHead:
    """Of an export, or of a file that holds only a head."""
    last: Line = (1, {})
    for line in lines:
        last = line
    if "head" not in last[1]:
        raise Broken(last[0], "The file does not end with a signed head.")
    return read_head(*last)


def read_head(number: int, value: dict[str, Any]) -> SignedHead:
    if value.keys() != SignedHead.__required_keys__ or not is_signed(**value):
        raise Broken(number, "The head was altered: its signature does not fit it.")
    head = value["head"]
    types = {name: type(field) for name, field in head.items()} if type(head) is dict else {}
    if types != HeadData.__annotations__ or head["format"] != FORMAT:
        raise Broken(number, f"This head is not of the format {FORMAT}. Try a newer Signoff.")
    return SignedHead(
        head=head, key=bytes.fromhex(value["key"]).hex(), signature=value["signature"]
    )


def _check_key(number: int, signed: SignedHead, trusted: str | None) -> None:
    if trusted and signed["key"] != trusted:
        reason = f"The head is signed by {signed['key']}, not by {trusted}."
        raise Broken(number, f"{reason} If the site's key was rotated, ask its operator for it.")


class _Walk:
    """Follows the chain. All that it keeps is the last hash, and the erasures not yet explained."""

    def __init__(self, earlier: HeadData | None) -> None:
        self.earlier = earlier
        self.count = self.erased = 0
        self.hash = chain.START
        self.unexplained: dict[int, int] = {}  # The line of each seq.

    def step(self, number: int, entry: dict[str, Any]) -> None:
        seq = self.count + 1
        if fault := _fault_of_form(entry):
            raise Broken(number, f"Entry {seq} was altered: {fault}.")
        if entry["seq"] != seq:
            reason = f"Entry {entry['seq']} stands where entry {seq} belongs."
            raise Broken(number, f"{reason} An entry was removed, repeated or moved.")
        self._check_content(number, entry)
        link = chain.link_of(entry["at"], entry["type"], entry["subject"], entry["digest"])
        self.count, self.hash = seq, chain.hash_text(self.hash + link)
        if self.hash != entry["hash"]:
            reason = "its hash does not follow from the entry before it"
            raise Broken(number, f"Entry {seq} was altered or put here: {reason}.")
        if self.earlier and self.earlier["count"] == seq and self.earlier["hash"] != self.hash:
            reason = f"The entries up to {seq} are not those that the earlier head covers."
            raise Broken(number, f"{reason} The trail was rewritten, or is another team's.")

    def end(self, number: int, head: HeadData) -> None:
        if head["count"] != self.count:
            fate = "removed from" if head["count"] > self.count else "added at"
            reason = f"The head covers {head['count']} entries, and the file has {self.count}."
            raise Broken(number, f"{reason} Entries were {fate} the end.")
        if head["hash"] != self.hash:
            raise Broken(number, "The head is of other entries. Those above it were rewritten.")
        for seq, line in self.unexplained.items():
            raise Broken(line, f"Entry {seq} was emptied, and no later entry records its erasure.")
        if self.earlier and self.earlier["team_id"] != head["team_id"]:
            raise Broken(number, "The earlier head is another team's.")
        if self.earlier and self.earlier["count"] > self.count:
            reason = f"The earlier head covers {self.earlier['count']} entries, and this one fewer."
            raise Broken(number, f"{reason} Entries were lost, or this file is the older one.")

    def _check_content(self, number: int, entry: dict[str, Any]) -> None:
        actor, content, salt = entry["actor"], entry["content"], entry["salt"]
        if actor is content is salt is None:
            self.unexplained[entry["seq"]] = number
            self.erased += 1
        elif _digest(actor, content, salt) != entry["digest"]:
            reason = "its actor and content do not fit its digest"
            raise Broken(number, f"Entry {entry['seq']} was altered: {reason}.")
        elif entry["type"] == chain.ERASURE:
            for seq in _erased_by(content):
                self.unexplained.pop(seq, None)


def _fault_of_form(entry: dict[str, Any]) -> str:
    if entry.keys() != _FIELDS:
        return f"its fields must be {', '.join(sorted(_FIELDS))}"
    if type(entry["seq"]) is not int or not 0 <= entry["seq"] < 2**63:
        return "its seq is malformed"
    for name, pattern in (_TEXTS | _TEXTS_OR_NULL).items():
        value = entry[name]
        fits = isinstance(value, str) and pattern.fullmatch(value)
        if not (fits or (value is None and name in _TEXTS_OR_NULL)):
            return f"its {name} is malformed"
    return ""


def _digest(actor: Any, content: Any, salt: str) -> str | None:
    try:
        return chain.digest_of(chain.canonical(actor), chain.canonical(content), salt)
    except ValueError:  # A lone surrogate or an infinite number, which no entry holds.
        return None


def _erased_by(content: Any) -> list[int]:
    seqs = content.get("entries") if isinstance(content, dict) else None
    return [seq for seq in seqs if type(seq) is int] if isinstance(seqs, list) else []
