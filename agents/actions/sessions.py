"""Starting a session, and changing its title, model or profile."""

from dataclasses import asdict
from difflib import get_close_matches

from agents.access import (
    agents_of,
    owns,
    require_may_act,
    require_owner,
    require_part,
    turns_of_others,
)
from agents.extras.provenance import Provenance, checked_provenance
from agents.kernel import faults, mailbox, session_updates
from agents.kernel.change import open_change
from agents.kernel.gate import gate
from agents.model_choice import checked_model
from agents.models import EventType, Frame, Runner, Session
from signoff.accounts.models import Member
from signoff.accounts.scopes import Scope
from signoff.audit.trail import record
from signoff.db.rows import Writes
from signoff.errors import Forbidden, Invalid
from signoff.text import clean_text, shorten

TITLE_CHARACTERS = 200


def start_session(
    member: Member,
    agent_name: str,
    *,
    title: str = "",
    unattended: bool = False,
    profile: str = "",
    planning: bool = False,
    model: str = "",
    provenance: Provenance | None = None,
) -> Session:
    require_may_act(member)
    title = _checked_title(title)
    agent = agents_of(member).filter(name=clean_text(agent_name)).first()
    if agent is None:
        raise _no_such_agent(member, agent_name)
    session = Session(
        team_id=member.team_id,
        owner=member.user,
        agent=agent,
        title=title,
        model=checked_model(agent, model),
        unattended=unattended,
        profile=_checked_profile(member, profile),
        planning=planning,
        **asdict(checked_provenance(provenance or Provenance())),
    )
    ids = {"id": session.id, "session_id": session.id}
    writes = Writes()
    writes.insert(session)
    writes.insert(Runner(**ids))
    writes.insert(Frame(**ids, runner_id=session.id, agent=agent, agent_path=[agent.name]))
    with faults.atomic("start_session"):
        writes.flush()
        for name in ("model", "profile", "planning"):
            if chosen := getattr(session, name):
                type, facts = f"session.{name}_set", {name: chosen}
                record(member.team_id, type, facts, actor=member.user, subject=session.id)
    return session


def rename_session(member: Member, session: Session, title: str) -> None:
    require_owner(member, session)
    if not (title := _checked_title(title)):
        raise Invalid("invalid_field", "title: The title is empty.", field="title")
    with open_change(session.id, "update_session") as change:
        session_updates.set_title(change, title, member.user.username)


def switch_model(member: Member, session: Session, name: str) -> None:
    """It holds for the root frame from its next round. An empty name is the agent's own model."""
    require_part(member, session)
    name = checked_model(session.agent, name)
    with open_change(session.id, "update_session") as change:
        require_part(member, session)  # Again under the lock, which removing a share holds too.
        if name != change.session.model and (turn := turns_of_others(member, session).first()):
            payer = turn.actor.display_name
            detail = f"{payer} has a turn under way, and pays for it. Switch when it has ended."
            raise Forbidden("not_yours", detail, field="model")
        if session_updates.set_model(change, name, member.user.username):
            own = session.agent.model.name if session.agent.model else "the agent's own"
            message = f"{member.user.username} switched the model to {name or own}."
            notice = {"code": "model_switched", "message": message, "user": member.user.username}
            change.report(EventType.NOTICE, mailbox.root_frame(change), notice)


def set_profile(member: Member, session: Session, profile: str) -> None:
    """It holds for every call that has not started. An empty name lifts it."""
    require_part(member, session)
    profile = _checked_profile(member, profile)
    with open_change(session.id, "set_profile") as change:
        # Setting a first profile only tightens. Lifting or replacing one may loosen.
        if change.session.profile not in ("", profile):
            if not owns(member, session):
                owner = session.owner.display_name
                detail = f"Only {owner} can lift or replace the session's profile."
                raise Forbidden("not_owner", detail, field="profile")
            member.require_scope(Scope.DECIDE)
        session_updates.set_profile(change, profile, member.user.username)


def request_compaction(member: Member, session: Session) -> None:
    """It starts at the root frame's next round, or at once if the frame is not working."""
    require_part(member, session)
    with open_change(session.id, "request_compaction") as change:
        root = mailbox.root_frame(change)
        if root.turn and root.turn.actor_id != member.user_id:
            name = root.turn.actor.display_name
            detail = f"{name} had the latest turn, and would pay for this. Send a message first."
            raise Forbidden("not_yours", detail)
        if root.turn_id and not root.compacting:
            change.update(root, compaction_requested=True)
            change.wake(root.runner_id)


def _checked_title(title: str) -> str:
    title = " ".join(clean_text(title).split())
    if len(title) > TITLE_CHARACTERS:
        detail = f"title: A title has at most {TITLE_CHARACTERS} characters."
        raise Invalid("invalid_field", detail, field="title")
    return title


def _no_such_agent(member: Member, name: str) -> Invalid:
    names = list(agents_of(member).values_list("name", flat=True))
    if close := get_close_matches(name[:100], names, n=1):
        advice = f"Did you mean {close[0]}?"
    else:
        advice = f"The agents are: {', '.join(names[:20])}." if names else "The team has none yet."
    detail = f"agent: There is no agent named {shorten(clean_text(name), 80)!r}. {advice}"
    return Invalid("unknown_agent", detail, field="agent")


def _checked_profile(member: Member, name: str) -> str:
    if name and name not in (known := gate().profiles(member.team_id)):
        shown = shorten(clean_text(name), 80)
        detail = f"profile: There is no profile named {shown!r}. Use one of: {', '.join(known)}."
        raise Invalid("unknown_profile", detail, field="profile")
    return name
