"""Each way of losing access wakes a connection on which nothing is being sent."""

import asyncio
import threading

import pytest

from signoff import push
from signoff.accounts.roster import remove_member
from signoff.accounts.tokens import create_token, revoke_token
from signoff.errors import Problem
from signoff.sockets import identify
from signoff.web import revoking


def test_a_push_ends_an_idle_connection(cast, kernel, signed_in, monkeypatch):
    monkeypatch.setattr(push, "CHECK_SECONDS", 600)

    def assert_ends(member, headers, revoke, code="not_signed_in"):
        begun = threading.Event()

        async def stream():
            yield "first"
            await asyncio.Future()

        async def send(item):
            begun.set()

        job = revoking.forward_while_allowed(
            stream(), send, member.user_id, lambda: identify(headers)
        )
        following = asyncio.run_coroutine_threadsafe(job, kernel.loop)
        assert begun.wait(20)
        revoke()
        with pytest.raises(Problem) as refusal:
            following.result(20)
        assert refusal.value.code == code

    def cookie_of(browser):
        return {"cookie": f"sessionid={browser.cookies['sessionid'].value}"}

    def change(user, **fields):
        vars(user).update(fields)
        user.save()

    owner, teammate, auditor = cast.owner, cast.teammate, cast.auditor
    bearer, browser = {"authorization": f"Bearer {create_token(owner)}"}, signed_in(owner)
    assert_ends(
        owner, bearer, lambda: revoke_token(owner, owner.tokens.latest("id").id), "invalid_token"
    )
    assert_ends(owner, cookie_of(browser), lambda: browser.post("/accounts/logout"))
    assert_ends(owner, cookie_of(signed_in(owner)), lambda: change(owner.user, password="new"))
    assert_ends(
        auditor, cookie_of(signed_in(auditor)), lambda: change(auditor.user, is_active=False)
    )
    assert_ends(
        teammate,
        cookie_of(signed_in(teammate)),
        lambda: remove_member(cast.admin, "teammate", None),
        "no_team",
    )
