"""Turning a request into a message, or into results, in the session that it belongs to."""

from base64 import b64decode
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from io import BytesIO
from mimetypes import guess_extension
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents import actions
from agents.attachments.actions import upload
from agents.completions.asking import Asking, Said, invalid
from agents.completions.importing import as_text, import_conversation
from agents.completions.models import Exchange
from agents.extras.provenance import Provenance
from agents.kernel.handover import GIVEN_UP
from agents.listing.actions import place_session
from agents.models import Call, Event, EventType, Session, Turn
from signoff.accounts.models import Member
from signoff.errors import Conflict

RETRY_WINDOW = timedelta(minutes=15)
_PROVENANCE = Provenance(Session.Source.API, "OpenAI-compatible")
_MAY_HAVE_RUN = (
    "This is a retry, and the same request has been answered already: {link} "
    "If that was an earlier one, send this again."
)


class _TooLate(Conflict):
    def __init__(self, session: Session) -> None:
        detail = (
            "The turn was stopped, gave up on these calls, or has their results already. "
            "Add a user's message to go on."
        )
        super().__init__("result_too_late", detail)
        self.session = session


def open_exchange(member: Member, asking: Asking, body_digest: str, *, is_retry: bool) -> Exchange:
    """``is_retry``: the client lost an earlier attempt, whose work must not be done twice."""
    try:
        return _open(member, asking, body_digest, is_retry=is_retry)
    except _TooLate as refusal:
        for said in asking.news:  # They were rolled back with the exchange.
            _post_result(member, refusal.session, said)
        raise


def _open(member: Member, asking: Asking, body_digest: str, *, is_retry: bool) -> Exchange:
    exchanges = _exchanges_of(member)
    find_first = partial(_first_attempt, exchanges, asking, body_digest, is_retry=is_retry)
    if first := find_first():
        return first
    images = _upload_images(member, asking.news)
    with transaction.atomic():
        _wait_for_twins(body_digest)
        if first := find_first():
            return first
        if previous := _claim_previous(exchanges, asking):
            session, after = previous.session, previous.reply_seq
            news = _post_results(member, session, asking)
        else:
            session, news = _start(member, asking), asking.news
            after = _last_seq(session)
        turn_id = _post(member, session, asking, news, images) if news else _latest_turn(session)
        if previous is None:  # Most requests are one-off. A further message brings it back.
            place_session(member, session, archived=True)
        return Exchange.objects.create(
            session=session,
            turn_id=turn_id,
            after_seq=after,
            accepted_seq=_last_seq(session),
            structured=Turn.objects.get(id=turn_id).output_schema is not None,
            body_digest=body_digest,
            request_digest=asking.digest_of(asking.conversation),
        )


def _first_attempt(
    exchanges: QuerySet[Exchange], asking: Asking, body_digest: str, *, is_retry: bool
) -> Exchange | None:
    """The exchange that this request repeats, if it does.

    Only the ids of our own calls make a request unique. Any other may be meant twice.
    """
    is_unique = any(_is_ours(said.tool_call_id or "") for said in asking.news)
    if not (is_retry or is_unique):
        return None
    twins = exchanges.filter(body_digest=body_digest, created_at__gt=timezone.now() - RETRY_WINDOW)
    first = twins.filter(reply_digest="").first() or twins.first()
    if first is None or first.reply is None:
        return first
    if not is_unique:  # Its reply was lost, or it is an older request and this one never arrived.
        link = first.reply["signoff"]["url"]
        raise Conflict("retry_outcome_unknown", _MAY_HAVE_RUN.format(link=link))
    return first if is_retry else None


def _wait_for_twins(body_digest: str) -> None:
    """Identical requests take turns, until the transaction ends. SQLite has one writer anyway."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [int(body_digest[:15], 16)])


def _exchanges_of(member: Member) -> QuerySet[Exchange]:
    own = Exchange.objects.filter(session__owner=member.user_id, session__team=member.team_id)
    return own.filter(session__deleted=False).select_related("session__agent").order_by("-id")


def _claim_previous(exchanges: QuerySet[Exchange], asking: Asking) -> Exchange | None:
    """The reply that this request follows, unless another request or a rewind has since."""
    if not (earlier := asking.earlier):
        return None
    called = sorted(call.id for call in earlier[-1].tool_calls or ())
    if called != sorted(said.tool_call_id or "" for said in asking.news if said.role == "tool"):
        raise invalid("messages", "Each call of the last answer needs one result, by tool_call_id.")
    if called:  # Their ids name the session, whatever else the client has changed.
        ids = [UUID(id) for id in called if _is_ours(id)]
        found = exchanges.filter(session__in=Call.objects.filter(id__in=ids).values("frame"))
        previous = found.first()
        if previous is None or previous.called != called:
            return None
    else:
        previous = exchanges.filter(reply_digest=asking.digest_of(earlier)).first()
    if previous is None or not Session.objects.select_for_update().filter(id=previous.session_id):
        return None
    rewinds = Event.objects.filter(session=previous.session_id, type=EventType.SESSION_REWOUND)
    standing = exchanges.exclude(Exists(rewinds.filter(seq__gt=OuterRef("after_seq"))))
    is_latest = standing.filter(session=previous.session_id).first() == previous
    return previous if is_latest and (called or not _went_on_elsewhere(previous.session)) else None


def _went_on_elsewhere(session: Session) -> bool:
    """What someone has asked in the page, and the answers and calls, are not for this client."""
    asked = session.turns.filter(origin=Turn.Origin.USER, continues=None)
    return asked.exclude(id__in=session.exchanges.values("turn_id")).exists()


def _is_ours(call_id: str) -> bool:
    try:
        return str(UUID(call_id)) == call_id
    except ValueError:
        return False


def _start(member: Member, asking: Asking) -> Session:
    session = actions.start_session(member, asking.model, provenance=_PROVENANCE)
    if asking.earlier:
        import_conversation(session, member.user, asking)
    return session


def _post_results(member: Member, session: Session, asking: Asking) -> list[Said]:
    """Return the rest of the news. Late results join it, but alone they start nothing."""
    rest = [said for said in asking.news if said.role != "tool"]
    results = [said for said in asking.news if said.role == "tool"]
    late = [said for said in results if not _post_result(member, session, said)]
    if late == results and not rest:
        raise _TooLate(session)
    return [*late, *rest] if rest else []


def _post_result(member: Member, session: Session, said: Said) -> bool:
    """Return whether its turn took it."""
    call = Call.objects.get(frame=session.id, id=said.tool_call_id or "")
    try:
        return actions.post_result(member, call, said.text).status not in GIVEN_UP
    except Conflict:
        return False


def _post(
    member: Member, session: Session, asking: Asking, news: Sequence[Said], images: Sequence[str]
) -> UUID:
    return actions.post_message(
        member,
        session,
        "\n\n".join(as_text(said, asking.calls, naming_images=False) for said in news),
        attachment_ids=images,
        steer=False,
        output_schema=asking.output_schema,
        context=asking.context,
        tools=asking.declarations,
    ).turn_id


def _upload_images(member: Member, news: Sequence[Said]) -> list[str]:
    urls = [url for said in news for url in said.images]
    if len(urls) > (most := settings.LIMITS.attachments_per_message):
        raise invalid("messages", f"A message may have at most {most} images.")
    return [str(upload(member, *image).id) for image in [_decode(url) for url in urls]]


def _decode(url: str) -> tuple[BytesIO, str]:
    head, _, data = url.partition(";base64,")
    if not head.startswith("data:image/") or not data:
        raise invalid("messages", "Send an image as data:image/png;base64,... None is fetched.")
    try:
        return BytesIO(b64decode(data)), f"image{guess_extension(head[5:]) or '.png'}"
    except ValueError:
        raise invalid("messages", "An image's data is not base 64.") from None


def _latest_turn(session: Session) -> UUID:
    unended = session.turns.filter(actor=session.owner_id).exclude(status=Turn.Status.ENDED)
    return unended.latest("id").id


def _last_seq(session: Session) -> int:
    return Session.objects.values_list("last_seq", flat=True).get(id=session.id)
