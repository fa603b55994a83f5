from rest_framework.request import Request
from rest_framework.response import Response

from agents.commands.catalogue import offers_for
from agents.commands.shapes import CommandData, show_offer
from signoff.api.operations import Page, operation
from signoff.api.queries import Slicing
from signoff.api.views import ApiView


class Commands(ApiView):
    @operation("list_commands", Page[CommandData], query=Slicing)
    def get(self, request: Request) -> Response:
        """List commands.

        Those that the caller can send as `/name` in a message, and then their skills.
        """
        return Response(self.slice(offers_for(self.member), show_offer))
