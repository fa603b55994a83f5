"""The command, the banner, and who may do what."""

import pytest

from agents.goals.amounts import show_tokens
from agents.goals.models import Goal
from agents.models import Session
from signoff.audit.models import Entry
from signoff.audit.shapes import show_entry
from signoff.audit.summaries import summarise
from tests.goals.conftest import claim, step, verdict
from tests.scripted import say
from tests.sharing.company import share
from tests.web.reading import HTMX, Html

TYPED = {
    "Fix it": ("Fix it", None),
    "200k Fix it": ("Fix it", 200_000),
    "1.5M\nFix it\n  well": ("Fix it\n  well", 1_500_000),
    "--budget 200,000 Fix it": ("Fix it", 200_000),
    "Fix it --budget=50K": ("Fix it", 50_000),
    "100 tests pass": ("100 tests pass", None),
    "--budget none 10k users can sign up": ("10k users can sign up", None),
    "Add a --budget flag to the tool": ("Add a --budget flag to the tool", None),
    "clear the backlog": ("clear the backlog", None),
    "Resume the migration": ("Resume the migration", None),
}
MISTYPED = {
    "": "no goal here",
    "pause": "no goal here",
    "200k": "no objective",
    "--budget lots Fix it": "'lots' is no number of tokens",
    "Fix it --budget 200.000": "no number of tokens",
    "Fix it --budget 0": "no number of tokens",
    f"Fix it --budget {'9' * 5000}": "no number of tokens",
    "x" * 4001: "at most 4,000 characters",
}


def test_the_command_reads_a_budget_as_people_type_it(world, pursue):
    world.kernel.crash()
    job = pursue()

    for typed, words in MISTYPED.items():
        refused = world.post(f"{job.chat.path}/messages", {"text": f"/goal {typed}"}, status=None)
        assert words in refused.json()["detail"]
    for typed, meant in TYPED.items():
        job.chat.send(f"/goal {typed}")
        assert (job.goal["objective"], job.goal["token_budget"]) == meant
        job.chat.send("/goal clear")


def test_the_command_pauses_resumes_and_tells_how_it_stands(pursue):
    job = pursue([say("Costly.", usage=(1200, 34, 0))])

    def answer(text):
        return job.chat.send(text)["command"]["text"]

    assert answer("/goal 1k Fix it") == "The goal is set, with 1k tokens to spend."
    assert job.chat.ended()["origin"] == "goal"
    assert answer("/goal").endswith("budget is spent. It has used 1.23k of 1k tokens.")
    assert answer("/goal resume +200k") == "The goal goes on, with 200k tokens to spend."
    assert answer("/goal PAUSE").startswith("The goal is paused.")


@pytest.mark.parametrize(
    ("tokens", "shown"), [(0, "0"), (999, "999"), (199_999, "199k"), (1_500_000, "1.5M")]
)
def test_tokens_are_shown_rounded_down(tokens, shown):
    assert show_tokens(tokens) == shown


def test_the_start_page_sets_one_or_leaves_no_session(world, signed_in):
    world.kernel.crash()
    client = signed_in(world.cast.owner)

    for text in ("/goal", "/goal resume", "/goal --budget x Fix it", "/goal Fix it"):
        client.post("/sessions", {"agent": "support", "text": text}, headers=HTMX)

    assert (Session.objects.get().title, Goal.objects.get().turns) == ("Fix it", 1)


def test_who_may_do_what(world, pursue, signed_in):
    world.kernel.crash()
    job, cast = pursue(), world.cast

    def statuses(member):
        """Of reading, setting, pausing, resuming and clearing, and then of the banner's buttons."""
        read = world.request("GET", job.path, member=member)
        changes = [job.set(member, None), *(job.act(v, member, None) for v in ("pause", "resume"))]
        page = signed_in(member)
        pressed = [
            page.post(f"/{job.path}/{v}", headers=HTMX) for v in ("pause", "resume", "clear")
        ]
        return [each.status_code for each in (read, *changes, *pressed)] + [job.clear(member)]

    job.set()
    assert statuses(cast.outsider) == statuses(cast.admin) == [404] * 8
    share(job.chat, access="read")
    assert statuses(cast.teammate) == [200, *[403] * 7]
    share(job.chat)
    assert statuses(cast.teammate) == [200, 409, *[403] * 6]
    assert statuses(cast.owner) == [200, 409, 200, 200, 204, 204, 204, 404]
    job.set(cast.teammate)
    assert statuses(cast.owner) == [200, 409, 200, 403, 204, 403, 204, 404]
    entries = Entry.objects.filter(type__startswith="goal.").order_by("seq")
    assert [summarise(show_entry(entry)) for entry in entries][-5:] == [
        "owner resumed a goal",
        "owner cleared a goal",
        "teammate set a goal",
        "owner paused a goal",
        "owner cleared a goal",
    ]


def test_the_page_shows_its_state_progress_spend_and_story(world, pursue, signed_in):
    job = pursue([*step(1), claim()], checker=[verdict("<b>No</b> totals.")])
    client = signed_in(world.cast.owner)
    job.set(objective="Sum <i>it</i>.", token_budget=450)
    job.at_rest()

    page = Html(client.get(f"/{job.chat.path}").text).text
    for words in (
        "Goal Sum <i>it</i>.",
        "Going on with the goal",
        "Not achieved yet. I read the report. <b>No</b> totals.",
        "Goal paused. Its token budget is spent.",
        "Turn 2 1 gap 480 of 450 tokens",
    ):
        assert words in page
    refused = client.post(f"/{job.path}/resume", {"more_tokens": "some"}, headers=HTMX)
    assert refused.status_code == 400
    client.post(f"/{job.path}/resume", {"more_tokens": "2k"}, headers=HTMX)
    changes = Html(client.get(f"/{job.chat.path}/changes?after=1").text).text
    for words in ("owner resumed the goal", "Working", "Turn 3 1 gap 480 of 2.48k tokens"):
        assert words in changes
