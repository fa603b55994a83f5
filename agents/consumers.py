from urllib.parse import parse_qs

from agents.access import access_session
from agents.events import parse_seq
from agents.following import follow_session
from signoff.accounts.models import Member
from signoff.sockets import FeedConsumer, Stream


class SessionConsumer(FeedConsumer):
    """Replays a session's events after ``?after=SEQ``, then follows it."""

    def authorise(self, member: Member) -> None:
        query = parse_qs(self.scope["query_string"].decode("latin-1"))
        self._after = parse_seq(query.get("after", [""])[0], "after")
        self._session_id = access_session(member, self.scope["url_route"]["kwargs"]["id"]).id

    def stream(self, member: Member) -> Stream:
        return follow_session(self._session_id, self._after)
