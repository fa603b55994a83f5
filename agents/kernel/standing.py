"""What about a session makes its rules stricter: its profile, and what it has read."""

from agents.kernel.change import Change
from agents.models import EventType


def set_profile(change: Change, profile: str, username: str) -> None:
    if profile != change.session.profile:
        change.update(change.session, profile=profile)
        _report(change, username)


def note_untrusted(change: Change, source: str) -> None:
    """The mark is the session's, since its frames share a scratchpad and read each other's work."""
    if source not in change.session.untrusted:
        change.update(change.session, untrusted=[*change.session.untrusted, source])
        _report(change, None)


def _report(change: Change, by: str | None) -> None:
    session = change.session
    data = {"profile": session.profile or None, "untrusted": session.untrusted, "by": by}
    change.emit(EventType.SESSION_UPDATED, data)
