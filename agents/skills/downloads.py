"""A skill's files as downloads, which a browser will not run as part of the site."""

from io import BytesIO
from pathlib import PurePosixPath

from django.http import FileResponse

from agents.skills.models import Skill
from agents.skills.sources import write_zip
from signoff.errors import NotFound
from signoff.text import clean_text


def download_zip(skill: Skill) -> FileResponse:
    return _download(write_zip(skill), f"{skill.name}.zip", "application/zip")


def download_file(skill: Skill, path: str) -> FileResponse:
    content = skill.read(clean_text(path))
    if content is None:
        raise NotFound("file")
    return _download(content, PurePosixPath(path).name, "application/octet-stream")


def _download(content: bytes, name: str, media_type: str) -> FileResponse:
    headers = {
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "no-store",
    }
    return FileResponse(
        BytesIO(content),
        as_attachment=True,
        filename=name,
        content_type=media_type,
        headers=headers,
    )
