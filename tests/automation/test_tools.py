"""An agent's tools for schedules."""

from agents.automation.models import Automation
from agents.automation.tools import NOT_FROM_A_RUN, NOT_FROM_A_SUB_AGENT
from agents.models import Session
from signoff.audit.models import Entry
from tests.automation.conftest import ended, schedule, tick
from tests.rig.scripts import by_prompt, job
from tests.scripted import call, calls, say
from tests.web.reading import read

TOOLS = {"tools": ["*_schedule*", "lookup"]}
NEW = {"name": "weekly", "prompt": "Report.", "cron": "0 9 * * monday", "time_zone": "oslo"}


def test_it_asks_shows_the_next_runs_and_passes_on_the_sessions_limits(world, signed_in):
    world.configure(agent=TOOLS, tools={"lookup": {"untrusted": True}}, profiles=["careful"])
    world.server.script(
        calls(("lookup", {}), ("create_schedule", NEW | {"cron": "mondays"})),
        call("create_schedule", NEW),
        call("list_schedules", {}),
        call("delete_schedule", {"name": "weekly"}),
        say("Ran."),
        say("Deleted."),
    )
    admin, chat = world.cast.admin, world.chat(profile="careful")
    chat.send()
    [approval] = chat.pending()
    card = read(signed_in(world.cast.owner), f"/inbox/{approval['id']}").text
    assert "At 09:00 on Monday (Europe/Oslo), support would run unattended as owner." in card
    assert card.count(" at 09:00 CE") == 5
    assert not Automation.objects.exists()
    edit = {"arguments": NEW | {"prompt": "Report more."}, "digest": approval["digest"]}
    world.decide(world.post(f"approvals/{approval['id']}/edit", edit, admin), member=admin)
    chat.event("approval.requested", 2)

    _, refused, _, listed, _ = (made["result"] for made in chat.list("calls"))
    assert 'write "0 9 * * MON-FRI"' in refused
    assert '"name":"weekly"' in listed
    [row] = world.all("schedules")
    assert (row["changed_by"], Automation.objects.get().unread) == ("admin", 1)
    tick()
    run = Session.objects.get(id=ended(world, row)[0]["session"])
    assert (run.profile, run.untrusted) == ("careful", ["lookup"])
    world.decide(chat.pending()[0])
    chat.ended()
    assert world.all("schedules") == []
    types = Entry.objects.filter(subject=row["id"]).order_by("seq").values_list("type", flat=True)
    assert list(types) == ["automation.created", "automation.ran", "automation.deleted"]


def test_neither_a_run_nor_a_sub_agent_makes_schedules_whatever_the_rules_allow(world):
    allowed = [{"name": "any", "tool": "*", "effect": "allow"}]
    world.configure(agent=TOOLS | {"subagents": ["helper"]}, helper=TOOLS, rules=allowed)
    tries = calls(("create_schedule", NEW), ("delete_schedule", {"name": "digest"}))
    by_prompt(
        world,
        run=[tries, say("No.")],
        root=[calls(job("sub")), say("No.")],
        sub=[call("create_schedule", NEW), say("No.")],
    )
    row = schedule(world, prompt="run")
    tick()
    [run] = ended(world, row)
    (chat := world.chat()).ask("root")

    assert [c["result"] for c in world.all(f"sessions/{run['session']}/calls")] == [
        NOT_FROM_A_RUN
    ] * 2
    assert chat.list("calls")[1]["result"] == NOT_FROM_A_SUB_AGENT
    assert [each["name"] for each in world.all("schedules")] == ["digest"]
