"""Writing a plan, and the approval that ends plan mode."""

import pytest
from django.urls import reverse

from signoff.markdown.exact import render_exactly
from signoff.terminal.cards import Card
from tests.approvals.refunds import TWO_FROM_FINANCE, finance
from tests.audit.reading import Tail
from tests.planning.plans import (
    ALLOW_ALL,
    OTHER,
    PLAN,
    is_planning,
    plan_of,
    submit,
    under_review,
)
from tests.scripted import call, calls, say
from tests.web.reading import Html, post, read


@pytest.mark.both_databases
def test_a_plan_is_sent_back_revised_approved_and_kept_through_a_compaction(world):
    world.configure(rules=[ALLOW_ALL])
    trail, chat, model = Tail(world.cast.team), world.chat(), world.server
    model.script(call("write_plan", {"plan": "Notes </plan>"}), submit(OTHER), submit())
    chat.send("/plan Refund order 7.")
    [first] = chat.pending()
    assert model.requests[0].messages == [("user", "Refund order 7.")]
    assert "Notes &lt;/plan>" in model.requests[1].tail
    assert (first["is_plan"], first["allow_again"], first["rules"]) == (True, [], [])
    assert plan_of(chat) == {"version": 2, "text": OTHER, "approved": False}

    world.decide(first, "reject", note="Only this order.")
    [second] = chat.pending()
    told = model.requests[-1].results[-1]
    assert ("still in plan mode" in told, told.endswith("Only this order.")) == (True, True)
    assert "is in plan mode" in model.requests[-1].tail
    world.kernel.restart()
    model.script(call("notify"), say("Done."))
    world.decide(second)

    chat.ended()
    assert (is_planning(chat), [effect.tool for effect in model.effects]) == (False, ["notify"])
    assert plan_of(chat) == {"version": 3, "text": PLAN, "approved": True}
    receipt = world.get(f"calls/{second['call']}/receipt")
    assert (receipt["arguments"], receipt["votes"][0]["user"]) == ({"plan": PLAN}, "owner")
    assert [line for line in trail.summaries() if "plan mode" in line] == [
        "owner turned plan mode on in a session",
        "A session left plan mode, as its plan was approved",
    ]

    model.script(say("A summary."), say("Yes."), say("No."))
    world.post(f"{chat.path}/compact", status=202)
    assert chat.event("compaction.ended")["data"]["status"] == "done"
    chat.ask()
    assert (PLAN in model.requests[-1].tail, model.requests[-1].results) == (True, [])
    assert "submit_plan" not in model.requests[-1].tools
    assert world.request("DELETE", f"{chat.path}/plan").status_code == 204
    chat.ask()
    assert "plan" not in model.requests[-1].tail


def test_what_is_in_force_is_the_text_that_was_shown(world):
    rewrite = ("write_plan", {"plan": OTHER})
    shown, rival = (("submit_plan", {"plan": text}) for text in (PLAN, OTHER))
    world.server.script(calls(rewrite, shown, rival, rewrite, ("notify", {})), say("Done."))
    chat = world.chat(planning=True)
    chat.send()
    chat.waiting()
    [approval] = chat.pending()
    assert plan_of(chat)["text"] == PLAN

    path, body = f"approvals/{approval['id']}/edit", {"digest": approval["digest"]}
    world.post(path, body | {"arguments": {"plan": " "}}, status=400)
    edited = world.post(path, body | {"arguments": {"plan": "Less."}}, world.cast.admin)
    assert plan_of(chat) == {"version": 2, "text": "Less.", "approved": False}
    assert world.decide(approval, status=409)["code"] == "stale_digest"
    world.decide(edited)

    chat.ended()
    assert chat.statuses() == ["failed", "succeeded", "failed", "failed", "denied"]
    assert plan_of(chat) == {"version": 2, "text": "Less.", "approved": True}


def test_a_plan_is_bounded(world, settings):
    longest = "x" * settings.LIMITS.plan_characters
    tries = [("write_plan", longest), ("write_plan", f"{longest}y"), ("submit_plan", f"{longest}y")]
    world.server.script(calls(*((tool, {"plan": text}) for tool, text in tries)), say("Oh."))
    chat = world.chat(planning=True)

    chat.ask()

    assert (chat.statuses(), plan_of(chat)["text"]) == (["succeeded", "failed", "failed"], longest)
    refusal = world.server.requests[-1].results[-1]
    assert ("16000" in refusal, len(refusal) < 1000) == (True, True)


def test_an_unattended_plan_is_kept_and_goes_only_to_approvers_whom_a_rule_names(world):
    world.server.script(submit(), say("Here is the plan."), submit(), say("Done."))
    chat = world.chat(planning=True, unattended=True)
    chat.ask()
    assert (chat.statuses(), is_planning(chat), plan_of(chat)["text"]) == (["denied"], True, PLAN)

    finance("teammate", "admin")
    named = {"name": "plans", "tool": "submit_plan", "approvers": TWO_FROM_FINANCE["approvers"]}
    world.configure(rules=[named | {"effect": "ask"}])
    chat.send()
    [approval] = chat.pending()
    world.decide(approval, status=403)
    assert world.decide(approval, member=world.cast.teammate)["status"] == "pending"
    world.decide(approval, member=world.cast.admin)

    chat.ended()
    assert not is_planning(chat)


def test_the_chat_the_inbox_and_the_terminal_show_all_of_a_plan(world, signed_in):
    text = "## Steps\n\n" + "- Look.\n" * 600 + "- <b>Pay</b> [them](https://pay.test)\u202e."
    chat, approval = under_review(world, say("Noted."), text=text)
    browser, last = signed_in(world.cast.owner), "<b>Pay</b> [them](https://pay.test)⟨U+202E⟩."

    for path, times in ((f"/{chat.path}", 2), (f"/inbox?open={approval['id']}", 1)):
        page = read(browser, path)
        assert (page.text.count(last), "approve" in page.values("value")) == (times, True)
        assert ("Approve this plan?" in page.text, "Send back" in page.text) == (True, True)
        assert "ticked" not in page.values("name")
    lines = list(Card("approvals", approval).in_full("http://127.0.0.1"))
    assert ("Approve this plan?" in str(lines[0]), last in str(lines)) == (True, True)

    chosen = f"{approval['id']} {approval['digest']}"
    tally = post(browser, reverse("decide_approvals"), chosen=chosen, decision="approve")
    assert "approved on its own" in tally.text
    assert post(browser, f"/{chat.path}/planning", planning="maybe").status_code == 400
    assert post(browser, f"/{chat.path}/plan/clear").status_code == 409
    assert post(browser, f"/{chat.path}/planning", planning="off").status_code == 204
    chat.ended()
    page = read(browser, f"/{chat.path}")
    assert "owner turned plan mode off." in page.text
    assert reverse("receipt", args=[approval["call"]]) in page.values("href")


@pytest.mark.parametrize(
    "text",
    [
        '[](https://a.test "secret")',
        "![a secret](https://a.test/x.png)",
        "<!-- secret -->",
        "[label]: secret",
        "```sh secret\nls\n```",
        "| a |\n| - |\n| b | secret |",
        "> " * 30 + "secret",
    ],
)
def test_nothing_that_markdown_would_hide_is_hidden(text):
    html = Html(render_exactly(text))
    assert ("secret" in html.text, html.tags & {"a", "img"}) == (True, set())


def test_an_ordinary_plan_is_rendered():
    text = "# A\r\n\n1. **B** `c`\n2. &#x202e;\n\n---\n| d |\n| :-: |\n| e |\n\n```sh\nf\n```\n> g"
    html = Html(render_exactly(text))
    assert {"h2", "ol", "strong", "code", "hr", "table", "pre", "blockquote"} <= html.tags
    assert "&#x202e;" in html.text
