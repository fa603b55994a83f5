"""What one person may do in a session, for pages that show no control which would be refused."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from agents import access
from agents.models import Session, Turn
from agents.sharing.models import Share
from signoff.accounts.models import Member


@dataclass(frozen=True)
class Viewer:
    member: Member
    session: Session

    @property
    def owns(self) -> bool:
        return access.owns(self.member, self.session)

    @cached_property
    def takes_part(self) -> bool:
        return access.takes_part(self.member, self.session)

    @cached_property
    def is_shared(self) -> bool:
        return Share.objects.filter(session=self.session).exists()

    @cached_property
    def origin(self) -> Session | None:
        """The session that this one was forked from, if they may read it."""
        readable = Session.objects.filter(access.readable_by(self.member)).only("title")
        return readable.filter(id=self.session.fork["session"]).first()

    @cached_property
    def latest_turn(self) -> Turn | None:
        """The open turn, or else the last one."""
        return Turn.objects.filter(frames=self.session.id).select_related("actor").first()

    @property
    def has_the_turn(self) -> bool:
        return self.latest_turn is None or self.latest_turn.actor_id == self.member.user_id

    @property
    def may_stop_turn(self) -> bool:
        return self.owns or self.has_the_turn

    @property
    def may_compact(self) -> bool:
        return self.takes_part and self.has_the_turn

    @property
    def may_set_profile(self) -> bool:
        return self.takes_part and (self.owns or not self.session.profile)

    @cached_property
    def own_turns(self) -> set[UUID]:
        """Of those that have tasks."""
        tasks = self.session.tasks.filter(turn__actor=self.member.user_id)
        return set(tasks.values_list("turn", flat=True))
