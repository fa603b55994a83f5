import pytest

from agents.models import Task, Turn
from agents.sharing import departures
from approvals.models import Request
from signoff.accounts.members import add_member
from signoff.accounts.models import Departure, User
from signoff.accounts.operating import set_access
from signoff.accounts.roster import remove_member
from tests.automation.conftest import schedule
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import Hold, call, calls, say

REFUND = ("refund", {"amount": 1})


def deactivate(world):
    set_access(None, world.cast.owner.user, active=False)


def remove(world):
    remove_member(world.cast.admin, "owner", None)


def let_back_in(world):
    set_access(None, world.cast.owner.user, active=True)
    member = add_member("owner", "acme")
    world.chats.clear()  # Their client's token is gone.
    return member


@pytest.mark.both_databases
@pytest.mark.parametrize("leave", [deactivate, remove])
def test_whoever_leaves_loses_all_they_held_and_gets_none_of_it_back(world, api, signed_in, leave):
    with_subagents(world)
    stream = Hold()
    by_prompt(
        world,
        once=[call(*REFUND), say("Done.")],
        go=[calls(job("dig", background=True), ("refund", {"amount": 2}))],
        dig=[say("Digging", hold=stream)],
    )
    chat, owner, admin = world.chat(), world.cast.owner, world.cast.admin
    chat.send("once")
    world.decide(chat.pending()[0], allow_again={"lasting": "7d"})
    chat.ended()
    chat = world.chat()
    chat.send("go")
    chat.send("Queued.", mode="queue")
    chat.pending()
    assert stream.reached.wait(20)
    digest = schedule(world)
    token, browser, elsewhere = api(owner), signed_in(owner), api(add_member("owner", "globex"))

    leave(world)
    let_back_in(world)

    wait_for(stream.dropped.is_set)
    outcomes = Turn.objects.order_by("id").values_list("outcome", flat=True)
    assert list(outcomes) == ["completed", "cancelled", "cancelled"]
    assert Task.objects.get().outcome == "cancelled"
    assert not Request.objects.filter(status="pending").exists()
    assert world.all("grants", admin) == []
    assert world.get(f"schedules/{digest['id']}", admin)["state"] == "paused"
    assert token.get("/api/v1/me").status_code == 401
    beyond_the_team = (elsewhere.get("/api/v1/me"), browser.get("/accounts/profile"))
    assert [r.status_code for r in beyond_the_team] == (
        [200, 200] if leave is remove else [401, 302]
    )
    assert not Departure.objects.exists()


@pytest.mark.both_databases
def test_a_departure_outlives_its_process_and_a_quick_return(world, monkeypatch):
    world.server.respond_with(lambda request: call(*REFUND))
    approved, waiting = world.chat(), world.chat()
    approved.send()
    waiting.send()
    [approval], _ = approved.pending(), waiting.pending()
    with monkeypatch.context() as dead:
        dead.setattr(departures, "finish_departure", lambda *_: None)
        deactivate(world)
    let_back_in(world)

    world.decide(approval, member=world.cast.admin)
    wait_for(lambda: Turn.objects.get(session=approved.id).outcome == "failed")
    assert departures.finish_departures()

    assert Turn.objects.get(session=waiting.id).outcome == "cancelled"
    assert world.server.effects == []
    assert not departures.finish_departures()


def test_switching_off_in_the_database_counts_even_before_the_chore_has_seen_it(
    cast, api, signed_in
):
    token, browser, old_copy = api(cast.owner), signed_in(cast.owner), cast.owner.user
    User.objects.filter(username="owner").update(is_active=False)

    old_copy.save()

    assert token.get("/api/v1/me").status_code == 401
    assert browser.get("/accounts/profile").status_code == 302
    assert signed_in(cast.owner).get("/accounts/profile").status_code == 200
    set_access(None, old_copy, active=False)
    assert User.objects.get(username="owner").deactivations == 2


def test_the_chore_finds_an_account_that_was_switched_off_in_the_database(cast, api):
    api(cast.owner)
    User.objects.filter(username="owner").update(is_active=False)

    departures.finish_departures()

    assert not cast.owner.tokens.exists()
    assert not Departure.objects.exists()
