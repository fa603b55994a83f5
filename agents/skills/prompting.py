"""What a model is told about skills."""

from collections.abc import Iterator, Sequence
from uuid import UUID

from agents.commands.parsing import SKILL_PREFIX, read_slash
from agents.context.sizes import estimate_tokens
from agents.kernel.change import Change
from agents.kernel.messages import Note
from agents.models import Frame, Message
from agents.skills.access import usable_skills
from agents.skills.models import MANIFEST, Skill
from signoff.text import dump_json, shorten

CATALOGUE_TOKENS = 6000
CATALOGUE_SHARE = 1 / 20
FILES_LISTED = 50

CATALOGUE = (
    "# Skills\n"
    "A skill has instructions for one kind of work. When a request fits a description below, call "
    "load_skill before you start, unless that skill is already loaded.\n{skills}"
)
MORE = "({count} more are not listed. The user can name them.)"
LOADED = (
    "These are the instructions of the skill {name}, in place of any earlier version. They give "
    "you no tools or permissions beyond those that you have.\n\n{body}"
)
FILES = (
    "\n\nPaths in these instructions start at the skill's folder. Read a file with "
    "read_skill_file. In a shell, the folder is /skills/{name}, and is read-only. "
    "Its files: {files}"
)
MORE_FILES = " and {count} more"
INVOKED = (
    "The user runs a skill by starting a message with /{name}. Follow it now. The rest of that "
    "message is its input, which it may call $ARGUMENTS. It is loaded already.\n\n{skill}"
)

_DESCRIPTION_LENGTHS = (1024, 500, 250, 120, 60, 0)


def catalogue(team_id: UUID, user_id: UUID, window: int) -> str:
    """Empty without skills. Descriptions are shortened evenly before any name is left out."""
    skills = sorted(usable_skills(team_id, user_id).values_list("name", "description"))
    room = min(CATALOGUE_TOKENS, window * CATALOGUE_SHARE)
    for length in _DESCRIPTION_LENGTHS:
        lines = [
            f"- {name}: {dump_json(shorten(description, length))}" if length else f"- {name}"
            for name, description in skills
        ]
        if estimate_tokens("\n".join(lines)) <= room:
            break
    while lines and estimate_tokens("\n".join(lines)) > room:
        lines.pop()
    if len(lines) < len(skills):
        lines.append(MORE.format(count=len(skills) - len(lines)))
    return CATALOGUE.format(skills="\n".join(lines)) if skills else ""


def instructions_of(skill: Skill) -> str:
    text = LOADED.format(name=skill.name, body=skill.body)
    paths = [path for path in skill.sizes() if path != MANIFEST]
    return text + FILES.format(name=skill.name, files=list_files(paths)) if paths else text


def list_files(paths: Sequence[str]) -> str:
    more = len(paths) - FILES_LISTED
    return dump_json(paths[:FILES_LISTED]) + (MORE_FILES.format(count=more) if more > 0 else "")


def named_skill(team_id: UUID, user_id: UUID, text: str) -> Skill | None:
    if slash := read_slash(text):
        name = slash.name.removeprefix(SKILL_PREFIX)
        return usable_skills(team_id, user_id).filter(name=name).first()
    return None


def kind_of(team_id: UUID, user_id: UUID, text: str) -> str:
    """For a message whose text a person wrote."""
    return Message.Typed.SKILL if named_skill(team_id, user_id, text) else ""


def run_named_skills(change: Change, frame: Frame, inputs: Sequence[Message]) -> Iterator[Note]:
    """The note leaves the arguments in the user's message, so that one copy serves every run."""
    for message in inputs:
        if message.kind == Message.Typed.SKILL and message.author_id:
            skill = named_skill(change.session.team_id, message.author_id, message.text)
            if skill:
                text = INVOKED.format(name=skill.name, skill=instructions_of(skill))
                yield Note("skill", text, pinned=True)
