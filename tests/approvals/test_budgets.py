from datetime import UTC, date, datetime, timedelta
from functools import partial

import pytest
from django.utils import timezone

from agents.actions import post_message, start_session
from agents.models import Frame, Runner, Turn
from approvals.budgets.standing import Standing, show_standing, standings
from approvals.models import Budget, Spend, TopUp
from signoff.accounts.members import add_member
from tests.approvals.refunds import at_once, let_pass
from tests.kernel.test_compaction import is_summary
from tests.rig.scripts import by_prompt, job, with_subagents
from tests.rig.waiting import wait_for
from tests.scripted import call, calls, say

USAGE = {"usage": (90, 10, 0)}
DONE = say("Done.", **USAGE)


def budget(per="day", **fields):
    return [{"name": "cap", "per": per, **fields}]


def rounds(world, count):
    """Each turn takes that many model calls of 100 tokens."""

    def respond(request):
        sent = sum(role == "assistant" for role, _ in request.messages) % count
        return DONE if sent == count - 1 else call("lookup", {"order": str(sent)}, **USAGE)

    world.server.respond_with(respond)


def decide(world, request, decision="approve", member=None, status=200, **fields):
    path, body = f"top-ups/{request['id']}/decision", {"decision": decision, **fields}
    return world.post(path, body, member or world.cast.admin, status)


def used(world):
    (own,) = standings(world.cast.team).values()
    return {standing.account: standing.used.tokens for standing in own}


@pytest.mark.both_databases
def test_a_turn_is_warned_once_waits_at_the_limit_and_goes_on_after_a_top_up(world):
    world.configure(budgets=budget(tokens=1000))
    rounds(world, 12)
    chat = world.chat()
    chat.send()
    chat.waiting()

    (request,) = chat.pending("top-ups")
    assert len(world.server.requests) == 10
    assert request["budget"]["description"] == (
        "The team has used 1,000 of 1,000 tokens today (budget cap)."
    )
    (warning,) = chat.events("notice")
    assert "800 of 1,000" in warning["data"]["message"]
    assert chat.list("frames")[0]["hold"]["code"] == "budget"
    wait_for(lambda: not Runner.objects.get().holder)
    world.kernel.restart()
    decide(world, request, member=world.cast.owner, status=403)
    assert decide(world, request, cost=5, status=400)["field"] == "cost"
    assert decide(world, request, tokens=0, status=400)["field"] == "tokens"

    assert decide(world, request)["budget"]["added"] == {"tokens": 500, "cost": None}

    assert chat.ended()["outcome"] == "completed"
    assert used(world) == {"team": 1200}


@pytest.mark.both_databases
def test_one_top_up_releases_every_waiting_turn_and_two_at_once_add_once(world):
    rounds(world, 1)
    world.chat().ask()
    world.configure(
        budgets=budget("month", cost=0.001), model={"prices": {"input": 9, "output": 19}}
    )
    world.chat().ask()
    chats = [world.chat() for _ in range(3)]
    for chat in chats:
        chat.send()
    requests = [chat.pending("top-ups")[0] for chat in chats]
    assert requests[0]["budget"]["used"] == {"tokens": 200, "cost": 0.001}
    admins = [world.cast.admin, add_member("second", "acme", role="admin")]
    for admin in admins:
        world.client(admin)

    answers = at_once(
        *(
            partial(decide, world, request, member=admin, status=None, cost=1.5)
            for request, admin in zip(requests, admins, strict=False)
        )
    )

    assert {answer.status_code for answer in answers} <= {200, 409}
    assert {chat.ended()["outcome"] for chat in chats} == {"completed"}
    assert [float(top_up.cost) for top_up in TopUp.objects.all()] == [1.5]
    assert world.get(f"top-ups/{requests[2]['id']}")["status"] == "cancelled"


@pytest.mark.parametrize("how", ["declined", "expired"])
def test_without_a_top_up_the_turn_fails_and_asks_no_more(world, how):
    with_subagents(world, budgets=budget("turn", tokens=100))
    by_prompt(world, root=[calls(job("a"), job("b"), **USAGE), DONE])
    chat = world.chat()
    chat.send("root")
    first, _ = chat.pending("top-ups", 2)
    chat.waiting()

    if how == "declined":
        decide(world, first, "reject", note="Tomorrow.")
    else:
        let_pass(world, days=7)

    error = chat.ended()["error"]
    assert error["code"] == "budget_exhausted"
    assert error["message"].endswith("Tomorrow." if how == "declined" else "in time.")
    assert (len(world.server.requests), len(chat.events("top_up.requested"))) == (1, 2)
    assert chat.ask("Again.")["outcome"] == "completed"


def test_an_agent_pays_for_its_sub_agents_tasks_and_summaries(world):
    with_subagents(world, budgets=budget(agent="support", tokens=1000))
    root = [calls(job("near"), job("far", background=True), **USAGE), DONE, DONE]
    by_prompt(world, root=root, near=[DONE], far=[DONE])
    chat = world.chat(unattended=True)
    chat.ask("root")
    world.server.respond_with(
        lambda r: say("Summary.", usage=(700, 0, 0)) if is_summary(r) else DONE
    )
    world.chat("helper").ask()
    other = world.chat()
    other.ask()
    before = 100 * len(chat.list("model-calls")) + 100
    assert used(world) == {"agent:support": before}

    world.post(f"{chat.path}/compact", status=202)
    assert chat.event("compaction.ended")["data"]["status"] == "done"
    other.send()
    other.waiting()
    world.post(f"{other.path}/compact", status=202)

    assert "(budget cap)" in other.event("compaction.ended")["data"]["message"]
    assert used(world) == {"agent:support": before + 700}
    other.cancel()
    assert world.all("top-ups?status=pending") == []


def test_each_user_has_their_own_and_a_higher_limit_releases_a_turn(world):
    world.configure(budgets=budget(user="*", tokens=100))
    rounds(world, 1)
    chat = world.chat()
    chat.ask()
    chat.send()
    chat.waiting()
    teammate = world.cast.teammate
    theirs = post_message(teammate, start_session(teammate, "support"), "Me.")
    wait_for(lambda: Turn.objects.get(id=theirs.turn_id).outcome == "completed")

    world.configure(budgets=budget(user="*", tokens="1k"))

    assert chat.ended()["outcome"] == "completed"
    assert used(world) == {"user:owner": 200, "user:teammate": 100}


def test_a_new_day_releases_a_turn(world):
    world.configure(budgets=budget(tokens=100))
    rounds(world, 2)
    chat = world.chat()
    chat.send()
    (request,) = chat.pending("top-ups")
    midnight = datetime.fromisoformat(request["budget"]["resets_at"])
    wait_for(lambda: Runner.objects.get().due_at == midnight)
    world.kernel.crash()

    past = timezone.now() - timedelta(seconds=1)
    Spend.objects.update(day=date(2000, 1, 1))
    Frame.objects.update(hold=Frame.objects.get().hold | {"until": past.isoformat()})
    Runner.objects.update(due_at=past)
    world.kernel.start()

    assert chat.ended()["outcome"] == "completed"


def test_a_period_ends_at_midnight_in_utc():
    def resets(per, since):
        return Standing(Budget(per=per), "team", since).resets_at

    assert resets("day", date(2027, 2, 28)) == datetime(2027, 3, 1, tzinfo=UTC)
    assert [resets("month", date(2026, m, 1)).month for m in range(1, 13)] == [*range(2, 13), 1]


def test_what_is_not_reported_or_priced_still_counts_and_is_never_free(world):
    world.configure(budgets=budget(tokens="1M", cost=5))
    world.server.script(say("Done.", usage=None))

    world.chat().ask("word " * 400)

    ((standing,),) = standings(world.cast.team).values()
    shown = show_standing(standing)
    assert (shown["used"]["tokens"] > 400, shown["used"]["cost"]) == (True, None)
    assert (shown["unpriced"], "an unknown amount of $5.00" in shown["description"]) == (1, True)
