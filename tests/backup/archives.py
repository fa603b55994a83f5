"""Backups as bytes: restoring, looking into and altering them."""

import io
import json
import os
import tarfile
from collections import defaultdict

from signoff.backup import archive
from signoff.backup.manifest import Manifest
from signoff.backup.restoring import restore_backup


def restore(backup, planned_move=True):
    return restore_backup(io.BytesIO(backup), planned_move=planned_move)


def rows_in(backup):
    """Each table's rows, by the names of their columns. Only the standard library reads them."""
    rows = defaultdict(list)
    with tarfile.open(fileobj=io.BytesIO(backup)) as tar:
        columns = json.load(tar.extractfile("manifest.json"))["tables"]
        for member in tar:
            if member.name.startswith("database/"):
                table = member.name.split("/")[1]
                for line in tar.extractfile(member):
                    rows[table].append(dict(zip(columns[table], json.loads(line), strict=True)))
    return rows


def rewritten(backup, *added, **manifest):
    """With right checksums, other fields in its manifest, and further members without content."""
    reader, stream = archive.Reader(io.BytesIO(backup)), io.BytesIO()
    with archive.writing(stream, reader.manifest.model_copy(update=manifest)) as writer:
        for member, content in reader.members():
            writer.add(member, io.BytesIO(b"".join(content)))
        for member in added:
            writer.add(member, io.BytesIO())
    return stream.getvalue()


def repacked(backup, folder, *names):
    """As `tar x` and then `tar c NAMES` leave it."""
    with tarfile.open(fileobj=io.BytesIO(backup)) as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(folder)
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as tar:
        for name in names:
            tar.add(folder / name, name)
    return stream.getvalue()


def small_backup(*rows):
    """Of a schema with one table, which takes no time to make."""
    columns = {"id": "integer", "app_label": "text", "model": "text"}
    manifest = Manifest(
        release="0",
        made_at="2031-02-03T04:05Z",
        migrations=[("contenttypes", n) for n in ("0001_initial", "0002_remove_content_type_name")],
        tables={"django_content_type": columns},
    )
    with archive.writing(stream := io.BytesIO(), manifest) as writer:
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        writer.add_bytes("database/django_content_type/1.jsonl", lines.encode())
        writer.add_bytes("files/note", b"Pay 100.")
    return stream.getvalue()


def left_in(data_dir):
    """Taking the migration lock makes two empty files."""
    return [name for name in os.listdir(data_dir) if (data_dir / name).lstat().st_size]
