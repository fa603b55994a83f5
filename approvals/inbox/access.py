"""Who sees a request, and who may settle it. Seeing one grants nothing else of its session."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Value, prefetch_related_objects
from django.db.models.functions import Concat

from agents import sql
from agents.access import find, readable_by
from agents.models import Call, Session
from approvals.models import Audience, Request, Requirement
from approvals.policy.roster import read_roster
from signoff.accounts.models import Member, Role, User
from signoff.errors import NotFound
from signoff.ids import parse_id
from signoff.service_accounts.keeping import is_tied

_NOUNS = {Request.Kind.UNKNOWN: "unknown outcome", Request.Kind.TOP_UP: "top-up request"}


def requests_of(member: Member) -> QuerySet[Request]:
    """Those that the member made, or is among the people to decide."""
    return _of_the_team(member).filter(_concerns(member))


def visible_requests(member: Member) -> QuerySet[Request]:
    """Admins and auditors also see the rest of the team's, but for questions, which are private."""
    if not member.oversees:
        return requests_of(member)
    public = ~Q(kind=Request.Kind.QUESTION) | Q(requester=member.user_id)
    return _of_the_team(member).filter(public)


def readable_requests(member: Member) -> QuerySet[Request]:
    """For finding by id: also those in sessions that the member reads. They are in no inbox."""
    visible = Exists(visible_requests(member).filter(id=OuterRef("id")))
    return Request.objects.filter(Q(visible) | readable_by(member, "session__"))


def pending_count(member: Member) -> int:
    return requests_of(member).filter(status=Request.Status.PENDING).count()


def access_request(
    member: Member, request_id: str | UUID, kind: Request.Kind | None = None
) -> Request:
    noun = _NOUNS.get(kind, kind) if kind else "request"
    found = sql.find(Request, parse_id(request_id, noun))
    if found is None or found.team_id != member.team_id or kind not in (None, found.kind):
        raise NotFound(noun)
    if found.requester_id == member.user_id:  # One's own need no query of audiences.
        return found
    return find(readable_requests(member), found.id, noun)


def access_judged_call(member: Member, call_id: str | UUID) -> Call:
    """A call whose verdict the member may have explained. That may quote a path or a command."""
    calls = Call.objects.filter(frame__session__team=member.team_id, frame__session__deleted=False)
    if not member.oversees:
        asked = Exists(requests_of(member).filter(call=OuterRef("id")))
        calls = calls.filter(readable_by(member, "frame__session__") | Q(asked))
    return find(calls.defer("result"), call_id, "call")


def group_names(member: Member) -> set[str]:
    return set(member.groups.values_list("name", flat=True))


def counts_for(member: Member, groups: Collection[str], request: Request) -> list[Requirement]:
    """The requirements that the member's vote would count towards."""
    person = (member.user.username, member.is_admin, groups, request.requester.username)
    admitting = [r for r in request.requirements.all() if member.may_act and r.admits(*person)]
    if any(r.exclude_requester for r in admitting) and is_tied(member.user, [request.requester]):
        return [r for r in admitting if not r.exclude_requester]
    return admitting


def may_settle(member: Member, groups: Collection[str], request: Request) -> bool:
    person = (member.user.username, member.is_admin, groups)
    is_awaited = member.may_act and request.is_pending and _is_awaited(request, *person)
    if is_awaited and request.kind == Request.Kind.APPROVAL:
        return bool(counts_for(member, groups, request)) and not has_had_say(member.user, request)
    return is_awaited


def has_had_say(user: User, approval: Request) -> bool:
    """Whether an account that is in the same hands as this one has voted."""
    return is_tied(user, [vote.user for vote in approval.standing_votes])


def people_to_tell(request: Request) -> list[User]:
    """Those who may settle the request now."""
    prefetch_related_objects([request], "requirements", "votes__user")
    names = [p.username for p in read_roster(request.team_id) if _is_awaited(request, *p)]
    return list(User.objects.filter(username__in=names).order_by("username"))


def _is_awaited(request: Request, username: str, is_admin: bool, groups: Collection[str]) -> bool:
    requester = request.requester.username
    match request.kind:
        case Request.Kind.APPROVAL:
            person = (username, is_admin, groups, requester)
            voted = any(vote.user.username == username for vote in request.standing_votes)
            return not voted and any(r.admits(*person) for r in request.requirements.all())
        case Request.Kind.QUESTION:
            return username == requester
        case Request.Kind.TOP_UP:
            return is_admin
    return is_admin or username == requester


def _concerns(member: Member) -> Q:
    own = Q(requester=member.user_id)
    if member.role == Role.AUDITOR:
        return own
    keys = [f"user:{member.user.username}", *[Audience.ADMINS] * member.is_admin]
    groups = member.groups.values_list(Concat(Value("group:"), "name"))
    audience = Audience.objects.filter(Q(key__in=keys) | Q(key__in=groups), request=OuterRef("id"))
    return own | Q(Exists(audience))


def _of_the_team(member: Member) -> QuerySet[Request]:
    """A deleted session's rows last until they are shredded."""
    deleted = Session.objects.filter(deleted=True)
    return Request.objects.filter(team=member.team_id).exclude(session__in=deleted)
