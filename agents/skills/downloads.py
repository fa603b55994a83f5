"""A skill's files as downloads, which a browser will not run as part of the site."""

from django.http import HttpResponse

from agents.skills.models import Skill
from agents.skills.sources import write_zip
from agents.workspaces.downloads import download_headers
from signoff.errors import NotFound
from signoff.text import clean_text


def download_zip(skill: Skill) -> HttpResponse:
    return HttpResponse(write_zip(skill), headers=download_headers(f"{skill.name}.zip"))


def download_file(skill: Skill, path: str) -> HttpResponse:
    content = skill.read(clean_text(path))
    if content is None:
        raise NotFound("file")
    return HttpResponse(content, headers=download_headers(path))
