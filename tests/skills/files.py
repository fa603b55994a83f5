"""Skills as people write and pack them."""

import io
import zipfile

from django.test.client import MULTIPART_CONTENT


def manifest(name="refunds", description="How to refund an order.", body="Check the order first."):
    return f"---\nname: {name}\ndescription: {description}\n---\n\n{body}\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for entry, content in files.items():
            archive.writestr(entry, content)
    return packed.getvalue()


def upload(client, content, **fields):
    form = {"file": io.BytesIO(content), **fields}
    return client.post("/api/v1/skills", form, content_type=MULTIPART_CONTENT)
