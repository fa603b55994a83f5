"""Letting people into a session and out of it. Each action has committed when it returns."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from agents.access import find, require_may_act, require_owner
from agents.kernel.change import Change, open_change
from agents.models import EventType, Session
from agents.sharing.models import UNSHARED, Access, Share
from agents.sharing.stopping import stop_work_of_outsiders
from signoff.accounts.members import checked_username
from signoff.accounts.models import Member, Role, User
from signoff.audit import trail
from signoff.audit.summaries import Wording
from signoff.errors import Invalid
from signoff.text import clean_text, shorten
from signoff.web.revoking import recheck_after_commit

_PURPOSES: dict[str, str] = {Access.READ: "to read", Access.TAKE_PART: "to take part"}

WORDINGS = {
    "session.shared": Wording(
        lambda facts: (
            f"{facts['who']} shared a session with {facts['user'] or 'the whole team'}, "
            + _PURPOSES[facts["access"]]
        )
    ),
    "session.unshared": Wording(
        lambda facts: (
            f"A session of {facts['owner']} is no longer shared with "
            + (facts["user"] or "the whole team")
        )
    ),
}


def share_session(member: Member, session: Session, username: str | None, access: Access) -> Share:
    """With a teammate or, without a name, with the whole team. It replaces what they had."""
    require_owner(member, session)
    require_may_act(member)
    with open_change(session.id, "change_shares") as change:
        guest = None if username is None else _guest(member, username, access)
        share = session.shares.filter(member=guest).first()
        share = share or Share(session=session, team_id=session.team_id, member=guest)
        if share.access != access:
            share.access = access
            share.save()
            by, purpose = member.user.display_name, _PURPOSES[access]
            message = f"{by} shared this session with {_whom(share)}, {purpose}."
            _report(change, share, "shared", message, member.user)
            stop_work_of_outsiders(change)
    return share


def remove_share(member: Member, session: Session, share_id: str | UUID) -> None:
    """The owner removes any. Someone who is named in one may leave."""
    with open_change(session.id, "change_shares") as change:
        share = find(session.shares.select_related("member__user"), share_id, "share")
        if share.member_id != member.id:
            require_owner(member, session)
        _remove(change, share, member.user)
        stop_work_of_outsiders(change)


def follow_membership(session_id: UUID) -> None:
    """After someone in the session has left the team, or may no longer act in it."""
    with suppress(Session.DoesNotExist), open_change(session_id, "change_shares") as change:
        session = change.session
        if not Member.objects.filter(team=session.team_id, user=session.owner_id).exists():
            for share in session.shares.select_related("member__user"):  # Nobody else could.
                _remove(change, share, None)
        stop_work_of_outsiders(change)


def _guest(owner: Member, username: str, access: Access) -> Member:
    teammates = Member.objects.filter(team=owner.team_id, user__is_active=True)
    guest = None
    with suppress(Invalid):
        guest = teammates.filter(user__username=checked_username(username)).first()
    if guest is None:
        detail = f"user: Nobody in the team is named {shorten(clean_text(username), 80)!r}."
        raise Invalid("unknown_member", detail, field="user")
    if guest == owner:
        raise Invalid("invalid_field", "user: This is your own session.", field="user")
    if guest.role == Role.AUDITOR and access == Access.TAKE_PART:
        detail = f"access: {guest.user.display_name} is an auditor, and so can only read."
        raise Invalid("invalid_field", detail, field="access")
    return guest


def _remove(change: Change, share: Share, actor: User | None) -> None:
    share.delete()
    # First, so that the push which closes their sockets leaves ahead of the events.
    team = Member.objects.filter(team=share.team_id).values_list("user", flat=True)
    recheck_after_commit(*([share.member.user_id] if share.member else team))
    _report(
        change, share, UNSHARED, f"This session is no longer shared with {_whom(share)}.", actor
    )


def _report(change: Change, share: Share, code: str, message: str, actor: User | None) -> None:
    """In the transcript too: whoever writes there should know who reads along."""
    session = change.session
    facts: dict[str, Any] = {"user": share.username, "access": str(share.access)}
    change.emit(EventType.NOTICE, {"code": code, "message": message, **facts})
    facts["owner"] = session.owner.username
    change.at_commit(
        *trail.statements(
            session.team_id, f"session.{code}", facts, actor=actor, subject=session.id
        )
    )


def _whom(share: Share) -> str:
    return share.member.user.display_name if share.member else "the whole team"
