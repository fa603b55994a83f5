"""Where a person's data is, in one team. The preview counts what the erasure removes."""

from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from django.db.models import Q, QuerySet
from typing_extensions import TypedDict

from agents.attachments.models import Attachment
from agents.automation.models import Automation
from agents.checkpoints.models import Checkpoint
from agents.memory.models import Note
from agents.models import Session, Turn
from agents.skills.models import Skill
from agents.workspaces.descent import Impassable, Kind, everything_in, open_folder
from agents.workspaces.places import home_of
from approvals.models import Budget, Grant, Rule, Spend, Vote, Wait
from approvals.notifications.models import Delivery, Occasion
from approvals.retention.models import Leaver
from signoff.accounts.models import Member, Team, User
from signoff.audit import chain, erasing
from signoff.audit.models import Entry

_MOST_FILES_COUNTED = 100_000
# The fields in which someone else's entry names a person.
_NAMING = ("author", "granted_by", "invited_by", "owner", "user", "username")
# Their arguments can have fields of any name.
_ABOUT_CALLS = ("call.", "approval.", "unknown.")
_PHRASES = {
    "sessions": "session{s}, also for anyone who was let in",
    "turns_elsewhere": "turn{s} in other people's sessions, with the agent's answers",
    "votes": "vote{s} on other people's calls: the name and the note, but not the decision",
    "files": "file{s} in their workspace",
    "attachments": "attachment{s}",
    "notes": "private note{s}",
    "shared_notes": "note{s} that they shared with the team",
    "skills": "personal skill{s}",
    "automations": "schedule{s} or trigger{s}",
    "notifications": "notification{s}",
}


class HoldingsData(TypedDict):
    team: str
    is_member: bool
    sessions: int
    turns_elsewhere: int
    """Their turns in other people's sessions."""
    votes: int
    """On other people's calls."""
    files: int
    attachments: int
    notes: int
    shared_notes: int
    skills: int
    automations: int
    """Schedules and triggers."""
    notifications: int
    audit_entries: int
    """Erased only with `audit`."""
    named_in: list[str]
    """The rules and budgets that name them, which stay as they are."""


class Holdings:
    def __init__(self, team: Team, user: User) -> None:
        self.team, self.user = team, user
        self.account = f"user:{user.username}"
        self.sessions = Session.objects.filter(team=team, owner=user)
        self.attachments = Attachment.objects.filter(team=team, owner=user)
        self.checkpoints = Checkpoint.objects.filter(team=team, user=user)
        self.notes = Note.objects.filter(team=team, author=user)
        self.skills = Skill.objects.filter(team=team, owner=user)
        self.grants = Grant.objects.filter(team=team, user=user)
        self.spends = Spend.objects.filter(team=team, account=self.account)
        self.waits = Wait.objects.filter(team=team, user=user.username)
        self.automations = Automation.objects.filter(team=team, owner=user)

    @property
    def notifications(self) -> QuerySet[Delivery]:
        """Those sent to them, and those about their budget, their schedules or their triggers."""
        budget = Q(event=Occasion.WARNING, text__startswith=f"{self.user.username} ")
        automations = Q(path__in=[row.get_absolute_url() for row in self.automations])
        return Delivery.objects.filter(Q(user=self.user) | budget | automations, team=self.team)

    def entries(self) -> QuerySet[Entry]:
        """Their own, and others' that name them."""
        name = chain.canonical(self.user.username)
        naming = reduce(or_, (Q(content__contains=f'"{field}":{name}') for field in _NAMING))
        of_calls = reduce(or_, (Q(type__startswith=kind) for kind in _ABOUT_CALLS))
        own = Q(actor_id=self.user.id) | Q(subject=self.user.id)
        return erasing.erasable(self.team, own | (naming & ~of_calls))

    def edits_of_their_calls(self) -> QuerySet[Entry]:
        asked = erasing.erasable(self.team, Q(type="approval.requested", actor_id=self.user.id))
        edits = Q(type="approval.edited", subject__in=asked.values("subject"))
        return erasing.erasable(self.team, edits)

    def count(self) -> HoldingsData:
        team, user = self.team, self.user
        turns = Turn.objects.filter(session__team=team, actor=user)
        votes = Vote.objects.filter(request__team=team, user=user)
        return HoldingsData(
            team=team.name,
            is_member=Member.objects.filter(team=team, user=user).exists(),
            sessions=self.sessions.filter(deleted=False).count(),
            turns_elsewhere=turns.exclude(session__owner=user).count(),
            votes=votes.exclude(request__requester=user).count(),
            files=self._count_files(),
            attachments=self.attachments.count(),
            notes=self.notes.filter(shared=False).count(),
            shared_notes=self.notes.filter(shared=True).count(),
            automations=self.automations.count(),
            skills=self.skills.count(),
            notifications=self.notifications.count(),
            audit_entries=(self.entries() | self.edits_of_their_calls()).count(),
            named_in=self._named_in(),
        )

    def _count_files(self) -> int:
        count = 0
        with (
            suppress(OSError, Impassable),
            open_folder(home_of(self.team.id, self.user.id), ()) as home,
        ):
            for entry in islice(everything_in(home), _MOST_FILES_COUNTED):
                count += entry.kind != Kind.FOLDER
        return count

    def _named_in(self) -> list[str]:
        name = self.user.username
        rules = (r for r in Rule.objects.filter(team=self.team) if name in r.approver_users)
        budgets = Budget.objects.filter(team=self.team, user=name)
        return sorted([*(f"rule {r.name}" for r in rules), *(f"budget {b.name}" for b in budgets)])


def people_of(team: Team) -> QuerySet[User]:
    """Members, and those who left, until their data is deleted."""
    members = Member.objects.filter(team=team).values("user")
    return User.objects.filter(
        Q(id__in=members) | Q(id__in=Leaver.objects.filter(team=team).values("user"))
    )


def teams_of(user: User) -> QuerySet[Team]:
    joined, left = (model.objects.filter(user=user).values("team") for model in (Member, Leaver))
    return Team.objects.filter(Q(id__in=joined) | Q(id__in=left)).order_by("id")


def in_words(holdings: HoldingsData) -> list[str]:
    """What would be deleted, leaving out what there is none of."""
    counts: Mapping[str, Any] = holdings
    return [
        f"{count:,} {phrase.format(s='s' * (count > 1))}"
        for name, phrase in _PHRASES.items()
        if (count := counts[name])
    ]
