"""A file's bytes as text, however an editor or a shell saved them."""

import json
import re

from django.conf import settings

from signoff.teamfile.faults import Fault, Refused

_LINE_END = re.compile(r"\r{1,2}\n|\r")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


def decode(content: bytes, source: str) -> tuple[str, list[Fault]]:
    """The text with plain line feeds, and a warning if the encoding is a guess."""
    if len(content) > (limit := settings.LIMITS.team_file_bytes):
        reason = f"It is over {limit:,} bytes, the most that SIGNOFF_LIMIT_TEAM_FILE_BYTES allows."
        raise Refused([Fault((), reason)], source)
    encoding, warnings = json.detect_encoding(content), []  # YAML's rules are JSON's.
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        # Where other parts are UTF-8, no single encoding would read the whole file right.
        if encoding != "utf-8" or not content.decode(errors="ignore").isascii():
            reason = "This line is not valid text. Save the file as UTF-8."
            raise Refused([Fault((), reason, line=line)], source) from None
        text = content.decode("cp1252", errors="replace")
        reason = "The file is not UTF-8, so it was read as Windows-1252. Save it as UTF-8."
        warnings.append(Fault((), reason, line=line))
    text = _LINE_END.sub("\n", text.lstrip("\ufeff").rstrip("\x1a"))
    if control := _CONTROL.search(text):
        reason = f"YAML cannot hold the control character U+{ord(control[0]):04X}. Remove it."
        raise Refused([Fault((), reason, line=text.count("\n", 0, control.start()) + 1)], source)
    return text, warnings
