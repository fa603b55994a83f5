"""Narrowing the inbox. The page and the API take the same filters."""

from collections.abc import Mapping

from django.db.models import Exists, OuterRef, Q, QuerySet

from approvals.inbox.access import requests_of, visible_requests
from approvals.models import Request, Vote
from signoff.accounts.models import Member
from signoff.errors import Invalid
from signoff.ids import parse_id
from signoff.text import clean_text

SEARCH_CHARACTERS = 200
SEARCH_WORDS = 8
SETTLED = "settled"
# Only what the card shows, so that a search reveals nothing else of a session.
_SEARCHED = (
    "call__tool",
    "call__arguments",
    "requester__username",
    "requester__first_name",
    "agent_path",
    "rules",
    "asked_for",
    "reason",
    "response",
)


def find_requests(member: Member, filters: Mapping[str, str]) -> QuerySet[Request]:
    """The filters are scope, status, kind, session, tool, requester, voter and q."""
    given = {name: clean_text(filters[name]).strip() for name in filters}
    mine = _choice(given, "scope", ["mine", "team"]) != "team"
    requests = requests_of(member) if mine else visible_requests(member)
    if (status := _choice(given, "status", [*Request.Status.values, SETTLED])) == SETTLED:
        requests = requests.exclude(status=Request.Status.PENDING)
    elif status:
        requests = requests.filter(status=status)
    if kind := _choice(given, "kind", Request.Kind.values):
        requests = requests.filter(kind=kind)
    if session := given.get("session"):
        requests = requests.filter(session=parse_id(session, "session"))
    if tool := given.get("tool"):
        requests = requests.filter(call__tool=tool)
    if requester := given.get("requester"):
        requests = requests.filter(requester__username=requester.lower())
    if voter := given.get("voter", "").lower():
        votes = Vote.objects.filter(request=OuterRef("id"), user__username=voter)
        requests = requests.filter(Q(Exists(votes)) | Q(settled_by__username=voter))
    return _search(requests, given.get("q", ""))


def _search(requests: QuerySet[Request], text: str) -> QuerySet[Request]:
    """Every word must be somewhere on the card."""
    if len(text) > SEARCH_CHARACTERS or len(text.split()) > SEARCH_WORDS:
        detail = f"q: Search for at most {SEARCH_WORDS} words and {SEARCH_CHARACTERS} characters."
        raise Invalid("invalid_parameter", detail, field="q")
    for word in text.split():
        anywhere = (Q(**{f"{column}__icontains": word}) for column in _SEARCHED)
        requests = requests.filter(Q(*anywhere, _connector=Q.OR))
    return requests


def _choice(given: Mapping[str, str], name: str, choices: list[str]) -> str:
    value = given.get(name, "")
    if value and value not in choices:
        raise Invalid("invalid_parameter", f"{name}: Use one of {', '.join(choices)}.", field=name)
    return value
