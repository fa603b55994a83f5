"""The zip of XML parts that a Word or Excel file is."""

import posixpath
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from agents.documents.formats import ENCRYPTED, MAX_UNPACKED_BYTES, Unreadable

_MAX_PARTS = 20_000
_HAS_PASSWORD = 0x1
_DOCTYPES = tuple("<!DOCTYPE".encode(encoding) for encoding in ("utf-8", "utf-16-le"))


class Package:
    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        parts = self._zip.infolist()
        if len(parts) > _MAX_PARTS:
            raise Unreadable(f"has more than {_MAX_PARTS:,} parts.")
        # zipfile unpacks no more of a part than the size that it claims.
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB.")
        if any(part.flag_bits & _HAS_PASSWORD for part in parts):
            raise Unreadable(ENCRYPTED)
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        part = self._zip.read(name)
        if any(doctype in part[:4096] for doctype in _DOCTYPES):
            raise Unreadable("declares XML entities, which no Office program does.")
        return part

    def tree(self, name: str | None) -> etree._Element:
        """A missing part is an empty one."""
        if name is None or name not in self.names:
            return etree.Element("missing")
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self.read(name), parser)

    def relations(self, source: str) -> etree._Element:
        folder, name = posixpath.split(source)
        return self.tree(posixpath.join(folder, "_rels", f"{name}.rels"))

    def related(self, source: str, kind: str) -> str | None:
        """The name of the first part of a kind that ``source`` refers to."""
        for relation in self.relations(source):
            if relation.get("Type", "").endswith(f"/{kind}"):
                path = posixpath.join(posixpath.dirname(source), relation.get("Target", ""))
                return posixpath.normpath(path).lstrip("/")
        return None
