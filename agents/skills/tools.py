"""Tools that an agent has as soon as its user has a skill."""

import posixpath
import unicodedata
from dataclasses import replace
from difflib import get_close_matches
from io import BytesIO

from pydantic import Field

from agents.kernel.builtins.base import Scope, kernel_tool
from agents.skills.access import usable_skills
from agents.skills.models import Skill
from agents.skills.prompting import instructions_of, list_files
from agents.tools.base import Arguments, ToolError
from agents.workspaces.encodings import Encoding, NotText
from signoff.text import clean_text

NO_SKILL = "There is no skill named {name!r}. The nearest names: {names}."
NO_FILE = "The skill has no file {path!r}. The files there: {files}"
NOT_TEXT = "{path} is not a text file. A shell finds it under /skills/{name}."


class Named(Arguments):
    name: str = Field(description="The skill's name.", max_length=100)


class FileOfSkill(Named):
    path: str = Field(description="Relative to the skill's folder.", max_length=1024)


@kernel_tool
def load_skill(scope: Scope, arguments: Named) -> str:
    """Load a skill's instructions. They then stay in this conversation."""
    return instructions_of(_find(scope, arguments.name))


@kernel_tool
def read_skill_file(scope: Scope, arguments: FileOfSkill) -> str:
    """Read a text file that comes with a skill."""
    skill = _find(scope, arguments.name)
    path = posixpath.normpath(unicodedata.normalize("NFC", arguments.path).replace("\\", "/"))
    path = path.removeprefix(f"/skills/{skill.name}/")
    content = skill.read(path)
    if content is None:
        paths = list(skill.sizes())
        below = [other for other in paths if other.startswith(f"{path}/")]
        raise ToolError(NO_FILE.format(path=arguments.path, files=list_files(below or paths)))
    file = BytesIO(content)
    try:
        return clean_text(Encoding.of(file, path).reader(file).read())
    except NotText:
        raise ToolError(NOT_TEXT.format(path=path, name=skill.name)) from None


def _find(scope: Scope, name: str) -> Skill:
    skills = usable_skills(scope.caller.team_id, scope.caller.user_id)
    if skill := skills.filter(name=name.strip(" /").lower()).first():
        return skill
    near = get_close_matches(name, list(skills.values_list("name", flat=True)), n=10, cutoff=0)
    raise ToolError(NO_SKILL.format(name=name, names=", ".join(near) or "none"))


TOOLS = (replace(load_skill, pinned=True), read_skill_file)
