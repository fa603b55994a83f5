"""The standing cast, and in-process clients that act as one of them."""

from dataclasses import dataclass
from functools import partialmethod

import pytest
from django.test import Client

from signoff.accounts.access import TEAM_KEY
from signoff.accounts.members import add_member
from signoff.accounts.models import Member, Role
from signoff.accounts.tokens import create_token
from tests.rig.answers import check_answer


@dataclass(frozen=True)
class Cast:
    """All are in the team acme, but for the outsider, who is an admin of globex."""

    owner: Member
    teammate: Member
    admin: Member
    auditor: Member
    outsider: Member

    @property
    def team(self):
        return self.owner.team


class JsonClient(Client):
    """Sends a dict or a list as JSON, and text or bytes as they are. It checks each answer."""

    post = partialmethod(Client.post, content_type="application/json")
    put = partialmethod(Client.put, content_type="application/json")
    patch = partialmethod(Client.patch, content_type="application/json")

    def request(self, **request):
        response = super().request(**request)
        check_answer(response)
        return response


def add_cast():
    return Cast(
        owner=add_member("owner", "acme"),
        teammate=add_member("teammate", "acme"),
        admin=add_member("admin", "acme", role=Role.ADMIN),
        auditor=add_member("auditor", "acme", role=Role.AUDITOR),
        outsider=add_member("outsider", "globex", role=Role.ADMIN),
    )


@pytest.fixture
def cast(database, seeded):
    return seeded.get("cast") or add_cast()


@pytest.fixture
def api(database):
    """``api(cast.owner).post("/api/v1/sessions", {...})``. ``api(None)`` is nobody."""

    def client_for(member):
        headers = {"Authorization": f"Bearer {create_token(member)}"} if member else {}
        return JsonClient(headers=headers, enforce_csrf_checks=True)

    return client_for


@pytest.fixture
def signed_in(database):
    """``signed_in(cast.owner).get("/")``, with a cookie. ``signed_in(None)`` is nobody."""

    def client_for(member, **options):
        client = Client(**options)
        if member:
            client.force_login(member.user)
            session = client.session
            session[TEAM_KEY] = str(member.team_id)
            session.save()
        return client

    return client_for
