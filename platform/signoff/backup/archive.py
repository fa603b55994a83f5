"""The container: a gzipped tar file, written and read in one pass.

Its first member is the manifest. Its last holds a checksum of each section before it, so a file
that is cut off between two members is found out too.
"""

import gzip
import hashlib
import io
import json
import lzma
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tarfile import TarFile, TarInfo
from typing import IO, Any, Protocol

from signoff.backup.manifest import Damaged, Manifest, NotABackup, Repacked, read_manifest

DATABASE, FILES = "database", "files"
_MANIFEST, _CHECKSUMS = "manifest.json", "checksums.json"
_BLOCK_BYTES = 65_536
_DESCRIPTION_BYTES = 10_000_000
_GZIP = b"\x1f\x8b"
_UNREADABLE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError, ValueError)


class Source(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _Checksums:
    def __init__(self) -> None:
        self._sections: dict[str, Any] = defaultdict(hashlib.sha256)

    def begin(self, member: TarInfo) -> Any:
        """Return the hash that the member's content goes into."""
        facts = [member.name, member.type.decode("latin-1"), member.linkname]
        numbers = [member.mode, member.mtime, member.size]
        section = self._sections[member.name.partition("/")[0]]
        section.update(json.dumps([*facts, *numbers], separators=(",", ":")).encode())
        return section

    def so_far(self) -> bytes:
        sums = {name: section.hexdigest() for name, section in self._sections.items()}
        return json.dumps(sums, separators=(",", ":")).encode()


@dataclass
class _Hashing:
    source: Source
    hash: Any

    def read(self, size: int = _BLOCK_BYTES, /) -> bytes:
        block = self.source.read(size)
        self.hash.update(block)
        return block


class Writer:
    def __init__(self, tar: TarFile, mtime: int) -> None:
        self._tar, self._mtime = tar, mtime
        self.checksums = _Checksums()

    def add(self, member: TarInfo, content: Source | None = None) -> None:
        section = self.checksums.begin(member)
        self._tar.addfile(member, _Hashing(content, section) if content else None)
        _forget_members(self._tar)

    def add_bytes(self, name: str, content: bytes) -> None:
        member = TarInfo(name)
        member.mode, member.mtime, member.size = 0o600, self._mtime, len(content)
        self.add(member, io.BytesIO(content))


@contextmanager
def writing(stream: IO[bytes], manifest: Manifest) -> Iterator[Writer]:
    with (
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=stream) as packed,
        tarfile.open(fileobj=packed, mode="w|", bufsize=_BLOCK_BYTES, encoding="utf-8") as tar,
    ):
        writer = Writer(tar, int(manifest.made_at.timestamp()))
        writer.add_bytes(_MANIFEST, manifest.model_dump_json().encode())
        yield writer
        writer.add_bytes(_CHECKSUMS, writer.checksums.so_far())


class Reader:
    """Nothing that it returns is known to be intact until ``members`` has run to its end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._checksums = _Checksums()
        self._tar = _open_tar(stream)
        first = self._next()
        if first is None or first.name != _MANIFEST or first.size > _DESCRIPTION_BYTES:
            raise Repacked
        self.manifest = read_manifest(b"".join(self._content(first)))

    def members(self) -> Iterator[tuple[TarInfo, Iterator[bytes]]]:
        while (member := self._next()) and member.name != _CHECKSUMS:
            if member.name in (DATABASE, FILES):  # tar lists these folders, and a backup does not.
                raise Repacked
            yield member, (content := self._content(member))
            for _ in content:  # What the caller has not read counts as well.
                pass
        if member is None:
            raise Damaged("it ends before its checksums")
        expected = self._checksums.so_far()
        if member.size != len(expected) or b"".join(self._content(member)) != expected:
            raise Damaged("its content does not fit its checksums")

    def _next(self) -> TarInfo | None:
        _forget_members(self._tar)
        with _explained():
            return self._tar.next()

    def _content(self, member: TarInfo) -> Iterator[bytes]:
        section = self._checksums.begin(member)
        with _explained():
            if member.isreg() and (file := self._tar.extractfile(member)):
                hashing = _Hashing(file, section)
                while block := hashing.read(_BLOCK_BYTES):
                    yield block


@dataclass
class _Resumed:
    """A stream whose first bytes have been read already. A pipe cannot be wound back."""

    head: io.BytesIO
    rest: Source

    def read(self, size: int, /) -> bytes:
        return self.head.read(size) or self.rest.read(size)


def _open_tar(stream: IO[bytes]) -> TarFile:
    if not (head := stream.read(_BLOCK_BYTES)):
        raise NotABackup("It is empty. Check the command that wrote it.")
    source: Any = _Resumed(io.BytesIO(head), stream)
    is_gzip = head.startswith(_GZIP)
    try:
        # `signoff backup - | gzip` adds a layer, and tarfile takes off only one.
        if is_gzip and zlib.decompressobj(wbits=31).decompress(head, len(_GZIP)) == _GZIP:
            source = gzip.GzipFile(fileobj=source, mode="rb")
        return tarfile.open(fileobj=source, mode="r|*", encoding="utf-8")
    except (*_UNREADABLE, TypeError):  # The last is tarfile's answer to half a gzip header.
        raise NotABackup(
            "If it is one that was encrypted, zipped or compressed again, undo that first."
        ) from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise Damaged(f"it cannot be unpacked ({error})") from None


def _forget_members(tar: Any) -> None:
    """tarfile keeps every header that it has met, even in a stream."""
    tar.members.clear()
