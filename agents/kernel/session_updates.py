"""What ``session.updated`` reports: the title, model, profile, mode, and what has been read."""

from agents.kernel.change import Change
from agents.models import EventType


def set_title(change: Change, title: str, username: str | None) -> None:
    """Whoever sets it, no model is asked for one afterwards."""
    if change.session.wants_title:
        change.update(change.session, wants_title=False)
    if title != change.session.title:
        change.update(change.session, title=title)
        _report(change, "title", username)


def set_model(change: Change, name: str, username: str) -> bool:
    """A loop takes it up with its next transaction. False if nothing has changed."""
    if changed := name != change.session.model:
        change.update(change.session, model=name)
        _report(change, "model", username)
    return changed


def set_profile(change: Change, profile: str, username: str) -> None:
    if profile != change.session.profile:
        change.update(change.session, profile=profile)
        _report(change, "profile", username)


def set_planning(change: Change, planning: bool, username: str | None) -> None:
    """With no username, it follows from an approval, or from the rewind of one."""
    if planning != change.session.planning:
        change.update(change.session, planning=planning)
        _report(change, "planning", username)


def note_untrusted(change: Change, source: str) -> None:
    """The mark is the session's, since its frames share a scratchpad and read each other's work."""
    if source not in change.session.untrusted:
        change.update(change.session, untrusted=[*change.session.untrusted, source])
        _report(change, "untrusted", None)


def _report(change: Change, changed: str, by: str | None) -> None:
    session = change.session
    data = {
        "title": session.title,
        "model": session.model or None,
        "profile": session.profile or None,
        "planning": session.planning,
        "untrusted": session.untrusted,
    }
    change.emit(EventType.SESSION_UPDATED, data | {"changed": changed, "by": by})
