"""Rules in words and in replay, budgets as meters, and the brake."""

from datetime import UTC, datetime

from approvals.models import Budget, Pause, Rule, Spend, TopUp
from tests.scripted import calls, say
from tests.settings_area.forms import Form
from tests.teamfile.files import ACME, apply
from tests.web.reading import Html, read

RULES = """
    team: acme
    rules:
      - name: narrow
        tool: "*"
        effect: deny
        agent: support
        groups: [finance]
        origin: [task]
        profile: read-only
        after_untrusted: true
        path: ["*.env", keys/]
        when: args.path != "<b>"
      - {name: git, tool: shell, command: ["git log*", "git diff*"], effect: allow}
      - {name: push, tool: shell, command: "git push*", effect: deny}
      - {name: stray, tool: refnd, effect: allow}
"""
BUDGETS = """
    team: acme
    budgets:
      - {name: all, per: month, cost: 100}
      - {name: each, per: day, user: "*", tokens: 1000}
      - {name: theirs, per: day, user: teammate, cost: 5}
      - {name: runaway, per: turn, tokens: 1M}
"""


def test_a_rule_reads_as_a_sentence_with_its_warnings(cast, signed_in):
    apply(ACME)
    apply(RULES)
    page = read(signed_in(cast.auditor), "/settings/rules").text
    for sentence in (
        "A call to refund runs without asking.",
        "A call to refund needs 2 approvals from finance other than the requester if args.amount "
        "> 100. Expires after 4h Nobody could satisfy this",
        "Any call is refused if the agent is support, the user is in finance, a task started "
        "the turn, the session is under the profile read-only, the session has read "
        'untrusted content, the path matches *.env, keys/ and args.path != "<b>".',
        "A call to shell runs without asking if every command matches git log*, git diff*.",
        "A call to shell is refused if a command matches git push*.",
        '"refnd" matches no tool. Did you mean "refund"?',
    ):
        assert sentence in page


def test_what_only_an_ask_rule_has_is_dropped_with_that_effect(cast, signed_in):
    apply(ACME)
    form = Form(signed_in(cast.admin), "/settings/rules/edit?name=large-refunds")
    assert form.post({"effect": "deny"}).status_code == 302
    rule = Rule.objects.get(name="large-refunds")
    assert (rule.effect, rule.approver_group, rule.expires_after_seconds) == ("deny", "", None)


def test_a_replay_shows_what_would_change_and_saves_nothing(world, server, api, signed_in):
    admin, browser = api(world.cast.admin), signed_in(world.cast.admin)
    admin.put("/api/v1/settings/rules/a/replay", {"tool": "refund", "effect": "allow"})
    server.script(calls(("refund", {"amount": 5}), ("refund", {"amount": 50})), say("Done."))
    chat = world.chat()
    chat.send("Go.")
    chat.ended()
    rules = list(Rule.objects.values())

    draft = {"tool": "refund", "effect": "deny", "when": "args.amount > 10"}
    replay = admin.post("/api/v1/settings/rules/new/replay", draft).json()
    assert replay["changes"] == [{"before": "allow", "after": "deny", "count": 1}]
    assert admin.post("/api/v1/settings/rules/a/replay/replay").json()["changed"] == 2

    form = Form(browser, "/settings/rules/new")
    shown = Html(form.post(draft, to="/settings/rules/replay").text).text
    assert "1 of 2 past calls would have been judged differently. 1 from Allow to Deny" in shown
    assert 'refund {"amount": 50} support for owner' in shown
    faulty = form.post(draft | {"when": "args.amount >"}, to="/settings/rules/replay")
    assert "Condition: This is not valid CEL" in Html(faulty.text).text
    assert list(Rule.objects.values()) == rules


def test_budgets_show_their_use_and_a_member_sees_only_their_own(cast, api, signed_in):
    apply(BUDGETS)
    today = datetime.now(UTC).date()
    spent = {"team": (1500, 25 * 10**8, 2), "user:teammate": (1500, 0, 2)}
    for account, (tokens, nanodollars, unpriced) in spent.items():
        figures = {"tokens": tokens, "nanodollars": nanodollars, "unpriced": unpriced}
        Spend.objects.create(team=cast.team, account=account, day=today, **figures)
    each = Budget.objects.get(name="each")
    TopUp.objects.create(
        team=cast.team, budget=each, account="user:teammate", period=str(today), tokens=500
    )

    page = read(signed_in(cast.admin), "/settings/budgets").text
    assert "At least $2.50 of $100.00 2 model calls have no known price." in page
    assert "teammate 1,500 of 1,500 tokens Used up Includes 500 of top-ups." in page
    assert "An unknown part of $5.00" in page
    assert "The team may use 1,000,000 tokens in each turn." in page

    def accounts(member):
        results = api(member).get("/api/v1/budgets").json()["results"]
        return {each["name"]: [s["account"] for s in each["standings"]] for each in results}

    theirs = ["user:teammate"]
    everything = {"all": ["team"], "each": theirs, "theirs": theirs, "runaway": []}
    assert accounts(cast.admin) == accounts(cast.auditor) == accounts(cast.teammate) == everything
    assert accounts(cast.owner) == {"all": ["team"], "each": ["user:owner"], "runaway": []}
    assert accounts(cast.outsider) == {}
    assert api(None).get("/api/v1/budgets").status_code == 401


def test_the_brake_holds_turns_under_a_banner_until_it_is_lifted(world, server, signed_in):
    admin, owner = signed_in(world.cast.admin), signed_in(world.cast.owner)
    for name, reason in (("refund", ""), ("*", "Pulled first."), ("*", "An <b>incident</b>.")):
        admin.post("/settings/pauses/pause", {"name": name, "reason": reason})
    server.script(say("Done."))
    chat = world.chat()
    chat.send("Go.")
    chat.waiting()

    banner = "All agents are paused. An <b>incident</b>."
    for path in ("/", "/inbox", f"/{chat.path}", "/accounts/tokens"):
        assert banner in read(owner, path).text
    assert "paused" not in read(signed_in(world.cast.outsider), "/inbox").text
    assert "refund Paused Resume" in read(admin, "/settings/pauses").text

    for _ in range(2):
        assert admin.post("/settings/pauses/resume", {"name": "*"}).status_code == 302
    assert chat.ended()["outcome"] == "completed"
    assert "paused" not in read(owner, "/inbox").text
    assert Pause.objects.get().name == "refund"
