"""A team's rules, profiles and pauses, read once for each revision of its configuration."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from uuid import UUID

from agents.models.history import CALLER_PREFIX
from approvals.models import Effect, Pause, Profile, Rule

BUILT_IN_PROFILES = {Profile.READ_ONLY: "Only tools that change nothing may run."}


@dataclass(frozen=True)
class Book:
    rules: tuple[Rule, ...]
    # Descriptions by name.
    profiles: dict[str, str]
    pauses: tuple[Pause, ...]
    _by_tool: dict[str, tuple[Rule, ...]] = field(default_factory=dict, init=False)

    def rules_for(self, tool: str) -> tuple[Rule, ...]:
        if tool.startswith(CALLER_PREFIX):  # Callers choose these names, so none is remembered.
            return tuple(r for r in self.rules if fnmatchcase(tool, r.tool) and _binds_callers(r))
        if tool not in self._by_tool:
            self._by_tool[tool] = tuple(r for r in self.rules if fnmatchcase(tool, r.tool))
        return self._by_tool[tool]

    def pause_of(self, tool: str) -> Pause | None:
        own = (pause for pause in self.pauses if fnmatchcase(tool, pause.name))
        return self.full_pause or next(own, None)

    @property
    def full_pause(self) -> Pause | None:
        return next((pause for pause in self.pauses if pause.name == Pause.EVERYTHING), None)


def _binds_callers(rule: Rule) -> bool:
    """A caller must not win a permission by choosing a name that fits a glob, such as *_lookup."""
    return rule.effect != Effect.ALLOW or rule.tool == "*" or rule.tool.startswith(CALLER_PREFIX)


def read_book(team_id: UUID) -> Book:
    return Book(
        rules=tuple(Rule.objects.filter(team=team_id).order_by("name")),
        profiles=read_profiles(team_id),
        pauses=tuple(Pause.objects.filter(team=team_id, paused=True).order_by("name")),
    )


def read_profiles(team_id: UUID) -> dict[str, str]:
    own = Profile.objects.filter(team=team_id).order_by("name").values_list("name", "description")
    return BUILT_IN_PROFILES | dict(own)


@lru_cache(maxsize=512)
def book_of(team_id: UUID, revision: int) -> Book:
    """Any change to the configuration raises the team's revision, and so misses this cache."""
    return read_book(team_id)
