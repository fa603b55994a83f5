"""Where a session comes from, wherever an approver looks."""

import pytest
from django.urls import reverse

from agents.actions import start_session
from agents.extras.provenance import Provenance, checked_provenance, describe_source
from approvals.models import Request
from approvals.notifications.models import Delivery, Occasion
from approvals.notifications.wording import request_notice
from signoff.terminal.cards import Card
from tests.scripted import call
from tests.web.reading import read


def test_the_source_and_the_label_are_on_every_card_and_on_the_receipt(world, signed_in):
    world.server.script(call("refund", {"amount": 5}))
    chat = world.chat(label=" Help  <b>desk</b> ")
    chat.send()
    [approval], browser = chat.pending(), signed_in(world.cast.owner)

    receipt = world.get(f"calls/{approval['call']}/receipt")
    for shown in (world.get(chat.path), approval, receipt):
        assert (shown["source"], shown["label"]) == ("api", "Help <b>desk</b>")
    words = "API: “Help <b>desk</b>”"
    assert approval["comes_from"] == words
    assert words in [line.text for line in Card("approvals", approval).in_full("")]
    times = {
        f"/{chat.path}": 2,  # The card and the panel.
        f"/inbox?open={approval['id']}": 2,  # The row and the card.
        reverse("receipt", args=[approval["call"]]): 1,
    }
    assert {path: read(browser, path).text.count(words) for path in times} == times
    delivery = Delivery(team=world.cast.team, event=Occasion.REQUESTED)
    notice = request_notice(delivery, Request.objects.get(), in_detail=False)
    assert f"Source: {words}" in notice.lines


def test_a_caller_cannot_pose_as_a_schedule_or_a_trigger(world):
    refused = [
        ({"source": "schedule"}, "unknown_field"),
        ({"label": "Schedule: daily digest"}, "reserved_label"),
        ({"label": "” \N{FULLWIDTH LATIN CAPITAL LETTER T}rig\u200bger : x"}, "reserved_label"),
        ({"label": "x" * 81}, "invalid_field"),
    ]
    for fields, code in refused:
        assert world.post("sessions", {"agent": "support", **fields}, status=400)["code"] == code
    assert world.chat(label="Schedule sync")
    assert start_session(world.cast.owner, "support").source == "web"


@pytest.mark.parametrize(
    ("source", "label", "origin", "words"),
    [
        ("web", "", "user", "Web"),
        ("schedule", "Schedule: daily digest", "schedule", "Schedule: daily digest"),
        ("schedule", "Schedule: daily digest", "user", "Follow-up to Schedule: daily digest"),
        ("trigger", "", "trigger", "Trigger"),
    ],
)
def test_only_a_schedules_own_turn_goes_by_its_name(source, label, origin, words):
    kept = checked_provenance(Provenance(source, label))

    assert describe_source(kept.source, kept.label, origin) == words
