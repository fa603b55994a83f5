import csv
import io
from datetime import date, timedelta
from uuid import uuid4

import pytest
from django.db.models import F
from django.http import QueryDict
from django.utils import timezone

from agents.models import ModelCall, Session
from approvals.budgets.ledger import FIGURES, day_of
from approvals.budgets.standing import standings
from approvals.models import Request, Spend, Wait
from approvals.usage.charts import MEASURES, spending_chart
from approvals.usage.selection import select
from approvals.usage.spending import DIMENSIONS, read_spending
from tests.kernel.test_compaction import is_summary
from tests.rig.scripts import job, with_subagents
from tests.scripted import call, calls, fail, say
from tests.web.reading import read

pytestmark = pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")

MARCH = "since=2026-03-01&until=2026-03-03"
HOSTILE = "=1+1<script>"


def spend(team, user="owner", day=1, agent="support", model="main", **figures):
    defaults = {"model_calls": 1, "input_tokens": 90, "output_tokens": 10, "tokens": 100}
    figures = dict.fromkeys(FIGURES, 0) | defaults | figures
    keys = {"account": f"user:{user}", "day": date(2026, 3, day), "agent": agent, "model": model}
    Spend.objects.create(team=team, **keys, **figures)


def wait(team, seconds, outcome="approved", day=1, **names):
    names = {"user": "owner", "agent": "support", "tool": "refund"} | names
    when = {"day": date(2026, 3, day), "milliseconds": seconds * 1000}
    Wait.objects.create(id=uuid4(), team=team, outcome=outcome, **when, **names)


def named(entries, figure):
    return {entry["name"]: entry[figure] for entry in entries}


def download(client, path):
    response = client.get(path)
    assert response["Content-Disposition"].startswith("attachment")
    return list(csv.DictReader(io.StringIO(b"".join(response).decode("utf-8-sig"))))


@pytest.mark.both_databases
def test_usage_agrees_with_the_budgets_and_outlives_its_session(world):
    local = {"name": "local", "api": "openai-chat", "base_url": world.server.url, "model": "x"}
    with_subagents(
        world,
        model={"prices": {"input": 1, "output": 10, "cached": 0}},
        models=[local],
        helper={"model": "local"},
        budgets=[{"name": "cap", "per": "month", "user": "*", "tokens": 10**6}],
        rules=[{"name": "large", "tool": "refund", "effect": "ask"}],
    )
    world.server.script(
        fail(500),
        calls(job("Dig."), usage=(5000, 100, 4000)),
        say("Dug.", usage=(300, 30, 0)),
        call("refund", {"amount": 5}, usage=(6000, 100, 0)),
        say("Done. " * 500, usage=None),
    )
    world.server.respond_with(lambda asked: is_summary(asked) and say("So.", usage=(900, 10, 0)))
    chat = world.chat()
    chat.send()
    (approval,) = chat.pending()
    Request.objects.update(created_at=F("created_at") - timedelta(hours=2))
    world.decide(approval, "reject")
    chat.ended()
    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended")
    world.kernel.crash()
    world.chats.clear()
    Session.objects.all().delete()
    assert not ModelCall.objects.exists()

    usage, approvals = world.get("usage?by=agent"), world.get("usage/approvals")
    total = usage["total"]
    ((standing,),) = standings(world.cast.team).values()
    assert total | {"estimated_tokens": 0} == {
        "model_calls": 5,
        "input_tokens": 12_200,
        "output_tokens": 240,
        "cached_tokens": 4000,
        "cache_hit_rate": 4000 / 12_200,
        "cost": 0.01,
        "unpriced": 2,
        "unreported": 1,
        "estimated_tokens": 0,
    }
    assert standing.used.tokens == 12_440 + total["estimated_tokens"] > 12_440
    assert float(standing.used.cost) == 0.01
    assert named(usage["agents"], "input_tokens") == {"support": 11_900, "helper": 300}
    assert named(usage["models"], "cost") == {"main": 0.01, "local": None}
    assert usage["cache_misses"] == {"unknown": 1}
    assert sum(day["model_calls"] for day in usage["days"]) == 5
    assert [round(s / 60) for s in named(approvals["rules"], "p90_seconds").values()] == [120]
    assert [approvals[key][0]["name"] for key in ("tools", "rules", "agents", "users")] == [
        *("refund", "large", "support", "owner")
    ]


def test_a_member_sees_their_own_usage_and_overseers_the_teams(cast, api, signed_in):
    for team, user in ((cast.team, "owner"), (cast.team, "teammate"), (cast.outsider.team, "eve")):
        spend(team, user, agent=f"of-{user}")
        wait(team, 5, user=user, agent=f"of-{user}")

    def seen(client, path):
        response = client.get(f"{path}{'&' if '?' in path else '?'}{MARCH}")
        if response.status_code != 200:
            return response.status_code
        text = b"".join(response).decode()
        return [user for user in ("owner", "teammate", "eve") if f"of-{user}" in text]

    members = (cast.owner, cast.auditor, cast.admin, cast.outsider, None)
    programs, browsers = list(map(api, members)), list(map(signed_in, members))
    both = ["owner", "teammate"]
    for tab in ("usage", "usage/approvals"):
        for clients, path, expected in [
            (programs, f"/api/v1/{tab}", [["owner"], both, both, ["eve"], 401]),
            (programs, f"/api/v1/{tab}?format=csv", [["owner"], both, both, ["eve"], 401]),
            (programs, f"/api/v1/{tab}?user=Teammate", [403, both[1:], both[1:], [], 401]),
            (browsers, f"/settings/{tab}", [403, both, both, ["eve"], 302]),
            (browsers, f"/accounts/{tab}?user=teammate", [["owner"], [], [], [], 302]),
        ]:
            assert [seen(client, path) for client in clients] == expected, path


def test_a_period_is_a_preset_or_two_days_and_a_bad_one_is_explained(cast, api, signed_in):
    client, today = api(cast.admin), day_of(timezone.now())
    month_before = today.replace(day=1) - timedelta(1)
    for query, days in {
        "": (today - timedelta(29), today),
        "period=7D": (today - timedelta(6), today),
        "period=month": (today.replace(day=1), today),
        "period=last-month": (month_before.replace(day=1), month_before),
        "since=+2024-01-01+&until=2024-12-31": ("2024-01-01", "2024-12-31"),
        "until=9999-12-31&agent=%00": ("9999-12-02", "9999-12-31"),
    }.items():
        usage = client.get(f"/api/v1/usage?{query}").json()
        assert [usage["days"][n]["day"] for n in (0, -1)] == list(map(str, days)), query
    browser = signed_in(cast.admin)
    for query, advice in {
        "period=year": "Use 7d, 30d, 90d, month or last-month.",
        "since=31/03/2026": "since: Write a day",
        "until=0001-01-01": "until: Write a day",
        "since=2026-03-02&until=2026-03-01": "is after the last",
        "since=2024-01-01&until=2025-01-01": "at most 366 days",
        "by=day": "Use user, agent or model.",
    }.items():
        for response in (
            client.get(f"/api/v1/usage?{query}"),
            browser.get(f"/settings/usage?{query}"),
        ):
            assert (response.status_code, advice in response.text) == (400, True), query
            assert any(f"{name}: " in response.text for name in QueryDict(query)), query


def test_what_is_unknown_is_never_zero_and_names_stay_text(cast, signed_in):
    nothing = {"input_tokens": 0, "output_tokens": 0, "unreported": 1, "unpriced": 1}
    spend(cast.team, nanodollars=50)
    spend(cast.team, day=2, nanodollars=2 * 10**9, cache_miss="idle")
    spend(cast.team, day=3, model=HOSTILE, **nothing)
    browser = signed_in(cast.admin)

    page = read(browser, f"/settings/usage?{MARCH}")
    assert "Cost≥ $2.00 1 call has no known price" in page.text
    assert "2026-03-03Unknown\u2013Unknown" in page.text
    assert "Over five minutes had passed1" in page.text
    assert all("src" in found for tag, found in page.elements if tag == "script")
    assert not page.values("style")
    (link,) = [href for href in page.values("href") if "model=%3D1" in href]
    filtered = read(browser, f"/settings/usage{link}")
    assert "CostUnknown" in filtered.text
    assert "$0" not in filtered.text

    rows = download(browser, next(href for href in page.values("href") if "format=csv" in href))
    assert [(row["model"], row["input_tokens"], row["cost"]) for row in rows] == [
        ("main", "90", "0.00000005"),
        ("main", "90", "2"),
        (f"'{HOSTILE}", "", ""),
    ]


def test_bars_are_to_scale_and_small_series_are_lumped_together(cast):
    for n in range(1, 9):
        spend(cast.team, f"user{n}", nanodollars=n * 10**9)
    spend(cast.team, "user8", day=3, nanodollars=10 * 10**9)
    selection = select(cast.admin, {"since": "2026-03-01", "until": "2026-03-04"}, DIMENSIONS)

    chart = spending_chart(read_spending(selection, "user"), MEASURES["cost"])

    assert [series.name for series in chart.series][::3] == ["user8", "user5", "2 others"]
    assert chart.lines == [(100, "$0"), (75, "$10"), (50, "$20"), (25, "$30"), (0, "$40")]
    assert [(bar.middle, bar.top) for bar in chart.bars] == [(12.5, 10), (62.5, 75)]
    assert chart.bars[0].pieces[-1] == ("rest", 10, 7.5)


def test_waiting_times_are_of_decided_approvals(cast, api, signed_in):
    for minutes in range(10, 0, -1):
        wait(cast.team, minutes * 60, "rejected" if minutes == 3 else "approved", rule="large")
    wait(cast.team, 86_400, "expired", day=2, tool="@shell")
    client = api(cast.auditor)

    found = client.get(f"/api/v1/usage/approvals?{MARCH}").json()

    assert found["total"] == {
        "approvals": 11,
        "outcomes": {"approved": 9, "rejected": 1, "expired": 1, "cancelled": 0},
        "median_seconds": 300,
        "p90_seconds": 540,
    }
    assert [(d["approvals"], d["p90_seconds"]) for d in found["days"]] == [
        *((10, 540), (1, None), (0, None))
    ]
    assert named(found["rules"], "median_seconds") == {"large": 300, None: None}
    page = read(signed_in(cast.auditor), f"/settings/usage/approvals?{MARCH}")
    assert "large 5 min9 min 91 00" in page.text
    (row,) = download(client, f"/api/v1/usage/approvals?{MARCH}&tool=@shell&format=csv")
    assert (row["tool"], row["outcome"], row["waited_seconds"]) == ("'@shell", "expired", "86400.0")
