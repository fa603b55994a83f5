"""Each reason for which a goal pauses, and what resuming and clearing do."""

from dataclasses import replace

import pytest

from agents.goals.models import Goal
from agents.goals.texts import CHECKER
from agents.kernel.recovery import MAX_CRASHES
from agents.models import Session
from signoff.accounts.models import Role
from tests.goals.conftest import OBJECTIVE, claim, step, verdict
from tests.rig.scripts import delegate, with_subagents
from tests.scripted import Hold, call, fail, refuse, say
from tests.sharing.company import share, speak, unshare

CUT_OFF = say("And the", stop="length")
BLOCKED = [claim("blocked", "I need the password."), say("Stuck.")]
CLAIMS = [claim(summary=f"Claim {number}.") for number in range(3)]

# The agent's script and the checker's, which it must use up, and words from the explanation.
STORIES = {
    "unfinished_turns": (
        [fail(400), CUT_OFF, *step(1), CUT_OFF, CUT_OFF, fail(400, "No such model.")],
        [],
        "No such model",
    ),
    "blocked": (BLOCKED * 3, [], "I need the password."),
    "refused": ([refuse("I will not.")], [], "I will not."),
    "refused by the checker": ([claim(), say("Paused.")], [refuse("Not this.")], "Not this."),
    "same_gaps in other words": (
        [*CLAIMS, say("Paused.")],
        [verdict("No title.", "No sum."), verdict(("No total.", 2)), verdict(("It lacks one.", 1))],
        "same gaps",
    ),
    "same_gaps after others": (
        [*CLAIMS, say("Paused.")],
        [verdict("No title."), verdict("No sum."), verdict("no  title")],
        "same gaps",
    ),
    "checks_failed": ([*CLAIMS, say("Paused.")], [fail(400, "Broken.")] * 3, "Broken"),
    "stalled": ([say("Hm."), say("Hm."), *step(1), *[say("Hm.")] * 3], [], "nothing but talk"),
}


@pytest.mark.parametrize("story", STORIES)
def test_it_pauses_and_says_why(pursue, story):
    agent, checker, words = STORIES[story]
    job = pursue(agent, checker=checker)

    job.set()

    assert job.paused() == story.split()[0]
    assert words in job.goal["pause"]["message"]
    assert (len(job.requests()), len(job.requests(CHECKER))) == (len(agent), len(checker))


def test_without_a_budget_its_turns_are_limited_and_resuming_counts_afresh(pursue, settings):
    settings.LIMITS = replace(settings.LIMITS, goal_turns=2)
    job = pursue(BLOCKED * 4)

    job.set()
    assert (job.paused(), job.goal["turns"]) == ("turn_limit", 2)
    job.act("resume")

    assert (job.paused(), job.goal["turns"]) == ("turn_limit", 4)


def test_the_budget_stops_a_turn_half_way_and_more_lets_it_go_on(world, pursue):
    with_subagents(world)
    lookups = [call("lookup", {"order": str(number)}) for number in range(9)]
    job = pursue([delegate("Dig.")], helper=lookups)

    job.set(token_budget=300)

    assert (job.paused(), job.goal["tokens"]) == ("budget_spent", 360)
    [turn] = job.chat.list("turns")
    assert (turn["outcome"], turn["error"]["code"]) == ("cancelled", "goal_budget_spent")
    assert job.chat.statuses() == ["failed", "succeeded", "succeeded"]
    assert job.act("resume", status=409)["code"] == "goal_budget_spent"
    job.then(say("A side question is not the goal's."), claim())
    assert job.chat.ask()["outcome"] == "completed"
    assert job.act("resume", more_tokens=100)["token_budget"] == 460
    assert (job.paused(), job.goal["tokens"]) == ("budget_spent", 480)
    assert job.requests(CHECKER) == []


def test_a_task_spends_the_budget_and_its_end_starts_nothing(world, pursue):
    with_subagents(world)
    hold = Hold()
    costly = call("lookup", usage=(900, 0, 0), hold=hold)
    job = pursue([delegate("Dig.", background=True), say("Waiting.")], helper=[costly])
    job.set(token_budget=1000)
    job.at_rest()

    hold.release()

    assert job.chat.event("task.ended")["data"]["outcome"] == "cancelled"
    assert job.paused() == "budget_spent"
    assert (len(job.turns()), len(job.chat.list("mailbox"))) == (1, 1)


def test_stopping_its_turn_or_the_task_that_it_waits_for_pauses_it(world, pursue):
    with_subagents(world)
    hold = Hold()
    job = pursue([say("Working.", hold=hold), delegate("Dig.", background=True), say("Waiting.")])
    job.set()
    assert hold.reached.wait(20)

    job.chat.cancel(job.open_turn())
    assert job.paused() == "cancelled"
    job.act("resume")
    job.at_rest()
    job.chat.send("/stop")
    assert job.paused() == "requested"
    assert job.act("resume")["status"] == "active"
    world.post(f"tasks/{job.chat.list('tasks')[0]['id']}/cancel", status=202)

    assert (job.paused(), len(job.turns())) == ("cancelled", 2)


def test_pausing_and_clearing_let_a_running_call_finish_and_no_more(world, pursue):
    first, second = Hold(), Hold()
    world.server.tool("notify", hold=first)
    world.server.tool("lookup", hold=second)
    job = pursue([call("notify"), call("lookup")])
    job.set()
    assert first.reached.wait(20)

    job.act("pause")
    first.release()
    assert job.paused() == "requested"
    job.act("resume")
    assert second.reached.wait(20)
    assert job.clear() == 204
    job.set(objective="Another.")
    second.release()

    assert "Another." in job.asked(3).tail
    assert job.chat.statuses() == ["succeeded", "succeeded"]
    errors = [error and error["code"] for (error,) in job.turns("error")]
    assert errors == ["goal_paused", "goal_cleared", None]


@pytest.mark.parametrize("in_its_turn", [True, False])
def test_it_pauses_when_its_actor_is_shut_out(world, pursue, in_its_turn):
    job = pursue()
    given = share(job.chat)
    if not in_its_turn:
        speak(job.chat, world.cast.owner, "Mine first.")
    job.set(world.cast.teammate)

    unshare(job.chat, given)

    assert job.goal["pause"]["code"] == "no_access"
    assert job.turns("status") == [("ended" if in_its_turn else "running",)]


@pytest.mark.parametrize("reason", ["no_access", "cannot_run"])
def test_it_pauses_when_its_actor_may_not_act_or_its_agent_is_gone(world, pursue, reason):
    hold = Hold()
    job = pursue(step(1, hold=hold))
    job.set()
    assert hold.reached.wait(20)

    if reason == "no_access":
        world.cast.owner.role = Role.AUDITOR
        world.cast.owner.save()
    else:
        world.configure(agent={"name": "another"})
    hold.release()

    assert (job.paused(), len(job.turns())) == (reason, 1)


def test_it_does_not_ask_again_for_a_top_up_that_was_refused(world, pursue):
    world.configure(budgets=[{"name": "cap", "per": "turn", "tokens": 100}])
    job = pursue(step(1))
    job.set()

    [top_up] = job.chat.pending("top-ups")
    world.post(f"top-ups/{top_up['id']}/decision", {"decision": "reject"}, world.cast.admin)

    assert (job.paused(), len(job.turns())) == ("cannot_run", 1)


def test_it_neither_leaves_plan_mode_nor_spins_in_it(world, pursue):
    hold = Hold()
    job = pursue([call("notify", hold=hold), claim(), say("I can only plan.")])
    job.set()
    assert hold.reached.wait(20)

    world.request("PATCH", job.chat.path, {"planning": True})
    hold.release()

    assert (job.paused(), len(job.turns())) == ("planning", 1)
    assert job.chat.statuses() == ["denied", "failed"]
    assert job.act("resume", status=409)["code"] == "goal_cannot_run"
    job.clear()
    assert "plan mode" in job.set(status=409)["detail"]


def test_a_rewind_pauses_it_and_takes_back_only_an_achievement_that_it_covers(
    world, pursue, signed_in
):
    job = pursue([*step(1), claim(), say("Done."), say("Later.")], checker=[verdict()])
    job.set()
    job.at_rest()
    job.chat.ask()
    _, achieving, later = (turn_id for (turn_id,) in job.turns("id"))

    world.post(f"{job.chat.path}/rewind", {"before_turn": later})
    assert job.goal["status"] == "achieved"
    world.post(f"{job.chat.path}/rewind", {"before_turn": achieving})

    assert (job.paused(), job.goal["findings"]) == ("rewound", "")
    assert "Goal achieved" not in signed_in(world.cast.owner).get(f"/{job.chat.path}").text
    job.act("resume")
    assert OBJECTIVE in job.asked(6).tail


def test_deleting_its_session_ends_it(world, pursue):
    job = pursue()
    job.set()

    assert world.request("DELETE", job.chat.path).status_code == 204

    assert (Session.objects.count(), Goal.objects.count()) == (0, 0)
    world.forget_deleted()


def test_it_pauses_when_its_turn_keeps_crashing_the_worker(world, pursue):
    holds = [Hold() for _ in range(MAX_CRASHES)]
    job = pursue([say("Poison", hold=hold) for hold in holds])
    job.set()

    for hold in holds:
        assert hold.reached.wait(10)
        world.kernel.restart()

    assert (job.paused(), job.goal["turns"]) == ("cannot_run", 1)
    assert "The server stopped 5 times" in job.goal["pause"]["message"]
