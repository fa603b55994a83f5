"""Text as it is saved. Models see and write it with LF, and the file keeps its own ways."""

import io
import re
from dataclasses import dataclass
from typing import BinaryIO, Self

from signoff.errors import Invalid
from signoff.formats.encodings import guess_encoding, read_mark

_UNREADABLE = re.compile("[\x00\ud800-\udfff]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")


class NotText(Invalid):
    def __init__(self, path: str) -> None:
        super().__init__("not_text", f"{path} is not a text file.")


@dataclass(frozen=True, slots=True)
class Encoding:
    name: str = "UTF-8"
    mark: bytes = b""

    @classmethod
    def of(cls, file: BinaryIO, path: str) -> Self:
        start = file.read(8192)
        if marked := read_mark(start):
            return cls(*marked)
        # Exports and logs have the odd NUL. In random bytes, one in twelve is a control character.
        if b"\0" in start and len(_CONTROL.findall(start)) * 25 > len(start):
            raise NotText(path)
        file.seek(0)
        return cls(guess_encoding(file))

    def reader(self, file: BinaryIO) -> io.TextIOWrapper:
        """With every line end as LF."""
        file.seek(len(self.mark))
        return io.TextIOWrapper(file, self.name, errors="replace", newline=None)

    def decode(self, data: bytes, path: str) -> str:
        """Losslessly: bytes that mean nothing come back from ``encode`` as they were."""
        try:
            return data.removeprefix(self.mark).decode(self.name, self._errors)
        except UnicodeDecodeError:
            raise NotText(path) from None

    def encode(self, text: str, path: str) -> bytes:
        try:
            return self.mark + text.encode(self.name, self._errors)
        except UnicodeEncodeError as error:
            character = text[error.start]
            raise Invalid(
                "wrong_encoding",
                f"{path} is saved as {self.name}, which has no {character} "
                f"(U+{ord(character):04X}). Nothing was written. Do without that character, or "
                "write a new file, which will be UTF-8.",
            ) from None

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.name.startswith(("UTF-16", "UTF-32")) else "surrogateescape"


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_read(text: str) -> str:
    """What ``Encoding.decode`` gave, as a model is shown it."""
    return _UNREADABLE.sub("\ufffd", with_lf(text))


def line_end_of(text: str) -> str | None:
    """The commonest, if it has any."""
    both = text.count("\r\n")
    counts = {"\n": text.count("\n") - both, "\r\n": both, "\r": text.count("\r") - both}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
