from django.utils import timezone

from agents.models import Runner, Session
from approvals.models import Request, Requirement
from approvals.notifications.models import Delivery
from approvals.notifications.wording import stored_notice
from signoff.teamfile.entries import save_entry
from tests.goals.conftest import OBJECTIVE, Pursuit, claim, verdict
from tests.notifications.conftest import SITE, add_channel, drain, log, person
from tests.notifications.test_mail import ask_for_refund
from tests.scripted import call, refuse, say
from tests.sharing.company import share


def test_an_edit_a_reminder_an_escalation_and_an_unknown_outcome_each_reach_their_people(
    world, mailbox, receiver
):
    ada, _ = person("ada", groups=["finance"]), person("max", groups=["managers"])
    person("owner")
    timers = {"remind_every": "1h", "escalate": {"after": "2h", "to": "managers"}}
    rule = {"name": "slow", "tool": "refund", "effect": "ask", "approvers": "finance"}
    world.configure(rules=[rule | timers])
    add_channel(world.cast, "bosses", f"json://{receiver.host}/", groups="managers")
    chat, approval = ask_for_refund(world)

    def bring_forward(rows, column, event):
        chat.waiting()
        rows.update(**{column: (now := timezone.now())})
        Request.objects.update(due_at=now)
        Runner.objects.update(due_at=now)
        world.kernel.restart()
        chat.event(event)

    edit = {"arguments": {"amount": 9}, "digest": approval["digest"]}
    world.post(f"approvals/{approval['id']}/edit", edit, ada)
    bring_forward(Request.objects, "remind_at", "approval.reminded")
    bring_forward(Requirement.objects, "escalate_at", "approval.escalated")
    world.server.tool("notify", drop=True)
    world.server.script(call("notify", {}), say("Unsure."))
    world.chat().ask()

    assert sorted((event, name) for name, event, _ in log()) == [
        ("approval.edited", "ada"),
        ("approval.escalated", "ada"),
        ("approval.escalated", "bosses"),
        ("approval.escalated", "max"),
        ("approval.reminded", "ada"),
        ("approval.requested", "ada"),
        ("unknown.reported", "owner"),
    ]
    Delivery.objects.filter(user=None).delete()
    drain(world.kernel)
    assert {mail["Subject"].partition(":")[0] for mail in mailbox.mails} == {
        "Approval needed",
        "Edited, approval needed again",
        "Still waiting for approval",
        "Escalated for approval",
        "Outcome unknown",
    }


def test_turns_that_wait_for_one_budget_are_announced_once(world, mailbox):
    def wait_at_the_limit():
        (chat := world.chat()).send()
        chat.waiting()
        return chat

    person("admin"), person("owner")
    budget = {"name": "daily", "per": "day", "tokens": 1}
    save_entry(world.cast.admin, "budgets", budget, as_operator=False)
    world.server.script(say("That was all."))
    world.chat().ask()
    first, second = wait_at_the_limit(), wait_at_the_limit()
    first.cancel()

    drain(world.kernel)

    (mail,) = mailbox.mails
    assert mail["To"] == "admin@acme.test"
    assert f"/inbox/{second.pending('top-ups')[0]['id']}" in mail.get_content()
    assert "(budget daily)" in mail.get_content()
    third = wait_at_the_limit()
    assert len(log()) == 1
    second.cancel(), third.cancel()
    wait_at_the_limit()
    assert len(log()) == 2


def test_whoever_set_a_goal_hears_when_it_stops_by_itself(world, mailbox, receiver):
    person("owner")
    add_channel(world.cast, "everyone", f"json://{receiver.host}/")
    job = Pursuit(world, [refuse("Private words.")], checker=[verdict()])
    job.set()
    assert job.paused() == "refused"
    job.act("resume")
    job.asked(2)
    job.act("pause")
    job.act("resume")
    job.chat.cancel(job.open_turn())
    assert job.paused() == "cancelled"
    job.then(claim(), say("Done."))
    job.act("resume")
    job.at_rest()

    drain(world.kernel)

    assert log() == [("owner", "goal.paused", "sent"), ("owner", "goal.achieved", "sent")]
    texts = {mail["Subject"]: mail.get_body("plain").get_content() for mail in mailbox.mails}
    assert texts.keys() == {"Your goal is paused", "Your goal is achieved"}
    assert "The model refused." in texts["Your goal is paused"]
    assert all(f"{SITE}/sessions/{job.chat.id}" in text for text in texts.values())
    assert not any(words in str(texts) for words in (OBJECTIVE, "Private words."))


def test_a_goal_that_someone_else_stops_by_turning_plan_mode_on_is_mailed(world, mailbox):
    person("owner")
    job = Pursuit(world)
    share(job.chat)
    job.set()

    world.request("PATCH", job.chat.path, {"planning": True}, world.cast.teammate)

    assert log() == [("owner", "goal.paused", "pending")]


def test_a_notice_quotes_no_answer_of_a_session_that_has_been_deleted(world):
    world.server.script(say("Ten refunds."))
    turn = world.chat().ask()
    delivery = Delivery(team=world.cast.team, turn_id=turn["id"], subject="A run has ended")
    assert stored_notice(delivery, in_detail=True).details == ["Ten refunds."]
    world.kernel.stop()
    world.chats.clear()

    Session.objects.update(deleted=True)

    assert stored_notice(delivery, in_detail=True).details == []
