"""A request as one member sees it, in the chat and in the inbox."""

from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet

from agents.access import readable_by
from agents.models import Session
from agents.tools.editing import edit_file, write_file
from approvals.actions.edits import obstacles_to_editing
from approvals.grants.offers import describe
from approvals.inbox.access import group_names, may_settle
from approvals.inbox.shapes import in_full
from approvals.models import Request, Requirement, Vote
from approvals.policy.roster import shortfall
from approvals.web.diffs import Diff, read_diff
from signoff.accounts.models import Member
from signoff.templatetags.exact import Arguments, list_arguments


@dataclass(frozen=True)
class Card:
    request: Request
    member: Member
    may_settle: bool
    # None unless the member may open the session.
    session_title: str | None
    # The report of the earlier call that this one may repeat.
    unknown: Request | None
    # Open in the inbox, where nothing is cut short.
    whole: bool
    may_be_edited: bool = False

    @cached_property
    def arguments(self) -> Arguments:
        return list_arguments(self.request.arguments, self.whole or self.request.is_plan)

    @cached_property
    def diff(self) -> Diff:
        return read_diff(
            self.request.preview, whole=self.whole, settled=not self.request.is_pending
        )

    @property
    def shows_only_a_part(self) -> bool:
        """It can then be rejected where it stands, but approved only when open in the inbox."""
        return self.arguments.is_cut or self.diff.has_more

    @property
    def diff_says_it_all(self) -> bool:
        """The arguments of Signoff's own file tools would only show the same text again."""
        own = self.request.subject.tool in (write_file.name, edit_file.name)
        return own and bool(self.diff.added or self.diff.removed) and not self.diff.is_cut

    @property
    def file_argument(self) -> dict[str, str]:
        return {"path": self.request.arguments["path"]}

    @property
    def has_voted(self) -> bool:
        return self.request.has_vote_by(self.member.user_id)

    @property
    def may_read_receipt(self) -> bool:
        people = {self.request.requester_id, *(vote.user_id for vote in self.request.votes.all())}
        return self.member.oversees or self.member.user_id in people

    @property
    def edited_by_another(self) -> bool:
        editors = self.request.subject.edited_by
        return bool(editors) and editors[-1] != self.member.user.username

    @property
    def editors(self) -> list[str]:
        return list(dict.fromkeys(self.request.subject.edited_by))

    @property
    def may_vote(self) -> bool:
        return self.may_settle and self.request.kind == Request.Kind.APPROVAL

    @property
    def may_be_chosen(self) -> bool:
        """For a decision on several at once."""
        return self.may_vote and not self.needs_own_look

    @property
    def needs_own_look(self) -> bool:
        return self.shows_only_a_part or self.edited_by_another or self.request.is_plan

    @property
    def shortfall(self) -> str | None:
        return shortfall(self.request, self.member.team)

    @property
    def offers(self) -> list[tuple[str, str]]:
        """Each reach that a grant may have, with its description."""
        tool, agent = self.request.subject.tool, self.request.agent_path[-1]
        return [(offer["reach"], describe(offer, tool, agent)) for offer in self.request.offers]

    @property
    def progress(self) -> list[tuple[Requirement, int]]:
        """Each requirement, with the approvals that it has."""
        return [(r, self.request.approvals_for(r)) for r in self.request.requirements.all()]

    @property
    def votes(self) -> tuple[int, int]:
        """The approvals that count so far, and those that are needed, over all requirements."""
        counts = [(min(has, needed.count), needed.count) for needed, has in self.progress]
        return sum(has for has, _ in counts), sum(needed for _, needed in counts)

    @property
    def joint_approvers(self) -> list[str]:
        """Their names, if it was approved and that took more than one."""
        names = [vote.user.display_name for vote in self.request.standing_votes]
        return names if self.request.status == Request.Status.APPROVED and names[1:] else []

    @property
    def listed_votes(self) -> list[Vote]:
        """Void ones too. A vote that settled it alone is left out, since it is the outcome."""
        last = None if self.joint_approvers else (self.request.settled_by_id, self.request.digest)
        votes = (vote for vote in self.request.votes.all() if not vote.is_withdrawn)
        return [vote for vote in votes if (vote.user_id, vote.digest) != last]

    @property
    def still_needs(self) -> str:
        unmet = ((needed, has) for needed, has in self.progress if has < needed.count)
        return ", and ".join(r.description + f" (has {has})" * bool(has) for r, has in unmet)


def cards_of(member: Member, visible: QuerySet[Request], *, whole: bool = False) -> list[Card]:
    """No query is made for each request."""
    cards = _cards(member, visible, whole)
    open_to_votes = [card.request for card in cards if card.may_vote]
    obstacles = obstacles_to_editing(open_to_votes, member.team.revision) if open_to_votes else {}
    return [
        replace(card, may_be_edited=card.may_vote and card.request.id not in obstacles)
        for card in cards
    ]


def rows_of(member: Member, visible: QuerySet[Request]) -> list[Card]:
    """For a list. It offers no edit, and so is spared the search of each session's events."""
    return _cards(member, visible, whole=False)


def _cards(member: Member, visible: QuerySet[Request], whole: bool) -> list[Card]:
    requests = list(in_full(visible).defer("call__result"))
    if not requests:
        return []
    groups, unknowns = group_names(member), _unknowns_before(requests)
    sessions = Session.objects.filter(
        readable_by(member), id__in={each.session_id for each in requests}
    )
    titles = dict(sessions.values_list("id", "title"))
    return [
        Card(
            request,
            member,
            may_settle(member, groups, request),
            titles.get(request.session_id),
            unknowns.get(request.after_unknown_id),
            whole,
        )
        for request in requests
    ]


def _unknowns_before(requests: list[Request]) -> dict[UUID | None, Request]:
    calls = {request.after_unknown_id for request in requests} - {None}
    if not calls:
        return {}
    reports = Request.objects.filter(kind=Request.Kind.UNKNOWN, call__in=calls)
    return {report.call_id: report for report in reports.select_related("settled_by")}
