"""The ``profiles`` section of the team file. A rule says which profile it belongs to."""

from pydantic import Field, field_validator

from approvals.config import layouts
from approvals.models import Profile
from approvals.policy.book import BUILT_IN_PROFILES
from signoff.teamfile.faults import Faulty, quoted
from signoff.teamfile.sections import Section
from signoff.teamfile.specs import Entry
from signoff.teamfile.values import Line


class ProfileEntry(Entry):
    description: Line = Field("", description="Shown to whoever puts a session under it.")

    @field_validator("name")
    @classmethod
    def _not_built_in(cls, name: str) -> str:
        if name in BUILT_IN_PROFILES:
            raise Faulty(f"{quoted(name)} is built in. Rules can name it without this entry.")
        return name


class Profiles(Section[ProfileEntry, Profile]):
    key = "profiles"
    noun = "profile"
    advice = "Declare it under `profiles:`."
    built_in = frozenset(BUILT_IN_PROFILES)
    layout = layouts.PROFILES
    spec = ProfileEntry
    table = Profile
