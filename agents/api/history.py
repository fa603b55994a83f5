"""What the agents of a session did: frames, tool calls, summaries and model calls."""

from rest_framework.request import Request
from rest_framework.response import Response

from agents import shapes
from agents.access import access_session
from agents.api.filters import OfFrame
from agents.models import Call, Frame, Summary
from signoff.api.operations import Page, operation
from signoff.api.queries import Paging, choice, text
from signoff.api.views import ApiView, each


class FrameFilters(Paging):
    status = choice(Frame.Status.values)
    lookups = {"status": "status"}


class CallFilters(OfFrame):
    status = choice(Call.Status.values)
    tool = text("A tool's name.")
    lookups = {**OfFrame.lookups, "status": "status", "tool": "tool"}


class Frames(ApiView):
    @operation("list_frames", Page[shapes.FrameData], query=FrameFilters)
    def get(self, request: Request, id: str) -> Response:
        """List frames.

        A frame is one agent's history: the root, and one for each sub-agent.
        """
        return self.page(access_session(self.member, id).frames.all(), each(shapes.show_frame))


class Calls(ApiView):
    @operation("list_calls", Page[shapes.CallData], query=CallFilters)
    def get(self, request: Request, id: str) -> Response:
        """List tool calls."""
        calls = Call.objects.filter(frame__session=access_session(self.member, id))
        return self.page(calls, each(shapes.show_call))


class Summaries(ApiView):
    @operation("list_summaries", Page[shapes.SummaryData])
    def get(self, request: Request, id: str) -> Response:
        """List summaries.

        What compaction has put in the place of older history.
        """
        session = access_session(self.member, id)
        summaries = Summary.objects.filter(frame__session=session, applied_at__isnull=False)
        return self.page(summaries, each(shapes.show_summary))


class ModelCalls(ApiView):
    @operation("list_model_calls", Page[shapes.ModelCallData], query=OfFrame)
    def get(self, request: Request, id: str) -> Response:
        """List model calls."""
        calls = access_session(self.member, id).model_calls.all()
        return self.page(calls, each(shapes.show_model_call))
