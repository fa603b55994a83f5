from urllib.parse import parse_qs

from agents.access import access_session
from agents.events.following import follow_session
from agents.events.stored import parse_seq
from agents.web.drafts import with_drafts_as_html
from signoff.accounts.models import Member
from signoff.sockets import FeedConsumer, Stream


class SessionConsumer(FeedConsumer):
    """Replays a session's events after ``?after=SEQ``, then follows it.

    The chat page adds ``drafts=html``, to get an answer on its way as HTML.
    """

    def authorise(self, member: Member) -> None:
        query = parse_qs(self.scope["query_string"].decode("latin-1"))
        self._after = parse_seq(query.get("after", [""])[0], "after")
        self._as_html = query.get("drafts") == ["html"]
        self._session_id = access_session(member, self.scope["url_route"]["kwargs"]["id"]).id

    def stream(self, member: Member) -> Stream:
        events = follow_session(self._session_id, self._after)
        return with_drafts_as_html(events) if self._as_html else events
