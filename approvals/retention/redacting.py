"""Taking a person out of a session that is someone else's, a batch at a time.

All of their turns is blanked, since answers and results repeat what they wrote and read. No message
or call is removed, so the history stays valid to send and the events keep their numbers.
"""

from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from agents.forking import retelling
from agents.forking.actions import FORKED
from agents.goals.standing import current_goal
from agents.kernel.change import Change
from agents.models import Call, Event, EventType, Frame, Mail, Message, Summary, Task, Turn
from approvals.audit.listener import record_withdrawal
from approvals.inbox.lifecycle import report
from approvals.inbox.shapes import in_full
from approvals.models import Request, Vote
from approvals.retention.blanking import BLANKS, GONE, REJECTED, Person, blank_event, blank_goal
from approvals.retention.models import Erasure
from signoff.idempotency.attempts import forget_answers_about
from signoff.text import dump_json

TURNS_AT_ONCE = 10
EVENTS_AT_ONCE = 500


def first_that_names(erasure: Erasure, session_ids: list[UUID]) -> UUID | None:
    """Whatever someone does in a session, or is done to them there, an event names them."""
    events = Event.objects.filter(session__in=session_ids).alias(json=Cast("data", TextField()))
    naming = events.filter(json__contains=dump_json(erasure.user.username)).order_by("session")
    return naming.values_list("session", flat=True).first()


class Redaction:
    """Each method does one batch, under the session's lock."""

    def __init__(self, change: Change, erasure: Erasure) -> None:
        assert erasure.stand_in is not None
        self.change, self.session, self.erasure = change, change.session, erasure
        self.user, self.stand_in = erasure.user, erasure.stand_in
        self.person = Person(self.user.username, self.stand_in.username)
        self.their_turns = self.session.turns.filter(actor__in=[self.user, self.stand_in])

    def blank_turns(self) -> bool:
        """Return whether there were any left."""
        unblanked = self.session.turns.filter(actor=self.user)
        if not (ids := list(unblanked.values_list("id", flat=True)[:TURNS_AT_ONCE])):
            return False
        for model in (Message, Call, Task, Request):
            self._blank(model.objects.filter(turn__in=ids))
        self._blank(Frame.objects.filter(turn__in=ids, depth__gt=0))
        self._blank(Turn.objects.filter(id__in=ids))
        Message.objects.filter(turn__in=ids, author=self.user).update(author=self.stand_in)
        Request.objects.filter(turn__in=ids).update(requester=self.stand_in)
        Turn.objects.filter(id__in=ids).update(actor=self.stand_in)
        return True

    def blank_events(self) -> bool:
        """Return whether there were any left."""
        ahead = self.session.events.filter(seq__gt=self.erasure.after_seq).order_by("seq")
        if not (events := list(ahead[:EVENTS_AT_ONCE])):
            return False
        turns = set(self.their_turns.values_list("id", flat=True))
        tasks = set(
            map(str, Task.objects.filter(turn__in=self.their_turns).values_list("id", flat=True))
        )
        for event in events:
            # Any summary may retell their turns.
            if event.data and (turns or not event.type.startswith("compaction.")):
                theirs = event.turn_id in turns or event.data.get("task") in tasks
                self._rewrite(
                    event, blank_event(event.type, event.data, self.person, theirs=theirs)
                )
        self.erasure.after_seq = events[-1].seq
        return True

    def finish(self) -> bool:
        """Return False while a worker has the old history in memory, and could write from it."""
        took_part = self.their_turns.exists()
        if took_part and self.session.runners.filter(lease_expires_at__gt=self.change.now).exists():
            return False
        voted_on = self._withdraw_votes()
        self._blank_decisions()
        for approval in in_full(Request.objects.filter(id__in=voted_on)).order_by("id"):
            report(self.change, EventType.APPROVAL_REMINDED, approval)
        forget_answers_about(self.session.id)
        if (goal := current_goal(self.change)) and goal.actor_id == self.user.id:
            self.change.update(goal, actor=self.stand_in, detail="", **blank_goal(goal.findings))
        if self.session.fork:
            self._blank_what_was_copied()
        if took_part:
            mail = Mail.objects.filter(session=self.session, actor=self.user)
            self._blank(mail)
            mail.update(actor=self.stand_in)
            self._drop_summaries()
            self._rebuild_notes()
            self._blank_title()
        return True

    def _withdraw_votes(self) -> list[UUID]:
        """Under a stand-in's name, a vote would not keep them or their keeper from a second."""
        pending = Request.objects.filter(session=self.session, status=Request.Status.PENDING)
        standing = Vote.objects.filter(
            request__in=pending, user=self.user, digest=F("request__digest")
        )
        votes = list(standing.select_related("request__call"))
        standing.update(counts_for=[])
        for vote in votes:
            record_withdrawal(self.change, vote)
        return [vote.request_id for vote in votes]

    def _blank_decisions(self) -> None:
        requests = Request.objects.filter(session=self.session)
        votes = Vote.objects.filter(request__session=self.session, user=self.user)
        votes.exclude(note="").update(note=GONE)
        votes.update(user=self.stand_in)
        settled = requests.filter(settled_by=self.user)
        rejected = settled.filter(kind=Request.Kind.APPROVAL, status=Request.Status.REJECTED)
        Call.objects.filter(id__in=rejected.values("call")).update(result=REJECTED)
        settled.exclude(response="").update(response=GONE)
        settled.update(settled_by=self.stand_in)
        for call in Call.objects.filter(frame__session=self.session).exclude(edited_by=[]):
            self.change.update(call, edited_by=self.person.renamed(call.edited_by))

    def _blank_what_was_copied(self) -> None:
        """A fork has notices in place of the origin's requests and owner."""
        notices = self.session.events.filter(type=EventType.NOTICE).values_list("data", flat=True)
        theirs = [data for data in notices if data.get("user") == self.stand_in.username]
        rejected = [data["call"] for data in theirs if data["code"] == retelling.REJECTED]
        Call.objects.filter(id__in=rejected).update(result=REJECTED)
        if any(data["code"] == FORKED for data in theirs):
            self._drop_title()

    def _drop_summaries(self) -> None:
        """The model is sent the whole history again, or a new summary if that is too long."""
        self.session.frames.exclude(summary=None).update(summary=None)
        summaries = Summary.objects.filter(frame__session=self.session)
        summaries.filter(applied_at=None).delete()
        summaries.update(text=GONE)

    def _rebuild_notes(self) -> None:
        """The scratchpad, todos and plan outlast a turn. They become what the events now say."""
        events = self.session.events.order_by("seq").values_list("data", flat=True)
        notes = {d["key"]: d["value"] for d in events.filter(type=EventType.SCRATCHPAD_UPDATED)}
        self.change.update(self.session, scratchpad={k: v for k, v in notes.items() if v})
        self.change.update(self.session, plan=events.filter(type=EventType.PLAN_UPDATED).last())
        if latest := events.filter(type=EventType.TODOS_UPDATED, frame_id=self.session.id).last():
            self.session.frames.filter(id=self.session.id).update(todos=latest["todos"])

    def _blank_title(self) -> None:
        """Until its owner renames it, a session is named after its first message."""
        first = self.session.turns.order_by("id").first()
        if first and first.actor_id == self.stand_in.id:
            self._drop_title()

    def _drop_title(self) -> None:
        for event in self.session.events.filter(type=EventType.SESSION_UPDATED).order_by("seq"):
            if event.data["changed"] == "title" and event.data["by"]:
                return
            self._rewrite(event, event.data | {"title": ""})
        self.change.update(self.session, title="", wants_title=False)

    def _blank(self, rows: QuerySet[Any]) -> None:
        names = [field.name for field in rows.model._meta.concrete_fields if field.name in BLANKS]
        for row in rows:
            blanks = {name: BLANKS[name](getattr(row, name)) for name in names}
            if any(blank != getattr(row, name) for name, blank in blanks.items()):
                self.change.update(row, **blanks)

    def _rewrite(self, event: Event, data: dict[str, Any]) -> None:
        if data != event.data:
            self.session.events.filter(seq=event.seq).update(data=data)
