import re

import pytest

from approvals.models import Request
from signoff.accounts.members import add_member
from tests.scripted import call, calls
from tests.web.reading import HTMX, Html, count_queries, post, read


@pytest.fixture
def admin(cast, signed_in):
    return signed_in(cast.admin)


def ask(world, count=1, **arguments):
    world.server.script(calls(*(("refund", {"amount": n, **arguments}) for n in range(count))))
    chat = world.chat()
    chat.send()
    return chat, sorted(chat.pending(count=count), key=lambda approval: approval["id"])


def vote(client, approval, **fields):
    form = {"decision": "approve", "digest": approval["digest"], **fields}
    return client.post(f"/inbox/{approval['id']}/decision", form, headers=HTMX)


def walk(client, path):
    page = read(client, path)
    following = [a["href"] for _, a in page.elements if a.get("rel") == "next"]
    rest = walk(client, following[0]) if following else []
    return [page.values("data-row"), *rest]


@pytest.mark.both_databases
def test_pages_hold_each_request_once_and_cost_the_same_however_many_wait(
    world, admin, monkeypatch
):
    monkeypatch.setattr("approvals.web.inbox.PAGE_SIZE", 10)
    _, [first] = ask(world)
    read(admin, "/inbox")  # The team's roster is read once for each revision.
    few = count_queries(admin, "/inbox")
    chat, more = ask(world, 21, lot="batch")
    _, [last] = ask(world)
    ids = [approval["id"] for approval in (first, *more, last)]
    assert count_queries(admin, "/inbox") == few <= 20
    assert count_queries(admin, "/inbox?scope=team&q=refund") == few
    assert walk(admin, "/inbox") == [ids[:10], ids[10:20], ids[20:]]
    assert walk(admin, "/inbox?q=batch&kind=approval") == [ids[1:11], ids[11:21], ids[21:22]]
    linked = read(admin, f"/inbox/{last['id']}")
    assert linked.values("data-row") == [*ids[:10], last["id"]]
    assert linked.values("data-request") == [last["id"]]
    assert "Mine 23 " in read(admin, "/inbox").text
    monkeypatch.setattr("approvals.templatetags.inbox.MOST_COUNTED", 21)
    assert "Mine 21+ " in read(admin, "/inbox").text

    chat.cancel()  # These are all settled at one instant.
    vote(admin, last)
    vote(admin, first)
    settled = [request_id for page in walk(admin, "/inbox/settled") for request_id in page]
    assert settled == [ids[0], *reversed(ids[1:])]
    assert "Nothing waits for you" in read(admin, "/inbox").text


def test_the_open_request_stays_once_settled_but_only_for_those_who_may_see_it(
    world, admin, cast, signed_in
):
    _, [approval] = ask(world)
    world.decide(approval, "reject", note="Not this one.")
    path = f"/inbox?open={approval['id']}"
    card = read(admin, path, headers=HTMX)
    assert card.values("data-row") == card.values("data-request") == [approval["id"]]
    assert card.text.count("Rejected by owner") == 2
    assert "Not this one." in card.text
    assert "form" not in card.tags
    hidden = read(signed_in(cast.teammate), path)
    assert hidden.values("data-row") == hidden.values("data-request") == []
    assert "This request is not here" in hidden.text


def test_a_vote_that_cannot_count_says_why(world, admin):
    _, [approval] = ask(world)
    stale = vote(admin, approval, digest="sha256:other")
    assert (stale.status_code, "Read the approval again" in stale.text) == (409, True)
    assert vote(admin, approval, decision="").status_code == 400
    assert vote(admin, approval, note="x" * 10_001).status_code == 413
    assert Request.objects.get().is_pending

    assert vote(admin, approval).status_code == 204
    late = vote(admin, approval, decision="reject")
    assert (late.status_code, "approved by admin" in late.text) == (409, True)


def test_a_card_says_who_must_decide_and_who_has(world, cast, signed_in):
    approvers = {"group": "finance", "count": 2}
    rule = {"name": "two-eyes", "tool": "refund", "effect": "ask", "approvers": approvers}
    world.configure(
        rules=[rule | {"expires_after": "4h", "escalate": {"after": "1h", "to": "managers"}}]
    )
    fay = signed_in(add_member("fay", "acme", groups=["finance"]))
    chat, [approval] = ask(world, to="pay\u202eee")

    requester = read(signed_in(cast.owner), f"/{chat.path}")
    assert "Waiting for 2 approvals from finance" in requester.text
    assert "approve" not in requester.values("value")
    assert vote(signed_in(cast.owner), approval).status_code == 403

    card = read(fay, "/inbox")
    assert {"approve", approval["digest"]} <= set(card.values("value"))
    assert approval["expires_at"] in card.values("datetime")
    assert "to payU+202Eee Rule two-eyes Why two-eyes (ask) matches: the tool" in card.text
    assert "Too few approvers. This needs 2 approvals from finance, and only one" in card.text
    assert "0 of 2 Escalates to managers" in card.text
    assert "refund amount 0 to payU+202Eee" in card.text
    assert "Waits for you 0 of 2" in card.text
    assert "Waits for others 0 of 2" in read(signed_in(cast.owner), "/inbox").text
    assert "Allow this again" not in card.text
    vote(fay, approval, note="Checked.")
    card = read(fay, "/inbox")
    assert "from finance 1 of 2 Escalates" in card.text
    assert "You approved 1 of 2" in card.text
    assert "Votes fay approved: Checked. Your vote is in." in card.text
    assert approval["digest"] not in card.values("value")


def test_a_card_that_hides_part_of_its_arguments_cannot_approve(world, admin, cast, signed_in):
    chat, [approval] = ask(world, padding=" " * 5000, account="someone else's")
    inline = read(signed_in(cast.owner), f"/{chat.path}")
    alone = read(admin, f"/inbox/{approval['id']}")
    assert "account" not in inline.text.partition("Run refund?")[2]
    assert "Read all to approve" in inline.text
    assert "ticked" not in alone.values("name")
    assert "someone else's" in alone.text
    assert "approve" in alone.values("value")


def test_the_chat_offers_to_approve_a_change_only_beside_all_of_its_diff(world, cast, signed_in):
    world.configure(agent={"tools": ["write_file", "edit_file"]})
    lines = "".join(f"line {n}\n" for n in range(100))
    everywhere = {"path": "a.txt", "old_text": "line", "new_text": "x" * 50, "replace_all": True}
    world.server.script(call("write_file", {"path": "a.txt", "content": lines}))
    world.server.script(call("edit_file", everywhere))
    chat, owner = world.chat(), signed_in(cast.owner)
    chat.send()

    [short] = chat.pending()
    page = read(owner, f"/{chat.path}")
    assert re.search("What would change.* line 99 Exact arguments", page.text)
    assert "approve" in page.values("value")

    world.decide(short)
    [long] = chat.pending()
    page = read(owner, f"/{chat.path}")
    assert "Read all to approve" in page.text
    assert "approve" not in page.values("value")
    assert "approve" in read(owner, f"/inbox/{long['id']}").values("value")


def test_tabs_and_filters_narrow_the_list(world, admin, cast, signed_in):
    rule = {"name": "large", "tool": "refund", "effect": "ask", "when": "args.amount > 0"}
    world.configure(rules=[rule | {"approvers": {"group": "finance"}}])
    _, approvals = ask(world, 2)
    small, large = (approval["id"] for approval in approvals)
    world.decide(approvals[0], "reject")
    expected = {
        "/inbox": [],
        "/inbox?scope=team": [large],
        "/inbox?scope=team&requester=+Owner&tool=refund&q=LARGE": [large],
        "/inbox?scope=team&kind=top_up": [],
        "/inbox/settled?status=rejected&voter=owner": [small],
        "/inbox/settled?status=expired": [],
    }
    assert {path: read(admin, path).values("data-row") for path in expected} == expected
    assert "/inbox?scope=team" not in read(signed_in(cast.owner), "/inbox").values("href")

    refused = read(admin, "/inbox?q=" + "+".join("abcdefghi"))
    assert "Search for at most 8 words" in refused.text
    assert "a b c d e f g h i" in refused.values("value")


def test_a_bulk_decision_casts_only_votes_on_what_was_shown_and_names_the_rest(
    world, admin, cast, signed_in
):
    _, [plain, settled, edited] = ask(world, 3)
    _, [long] = ask(world, padding=" " * 5000)
    ticks = [f"{each['id']} {each['digest']}" for each in (plain, settled, edited, long)]
    review = "/inbox/review?" + "&".join(f"ticked={tick.split()[0]}" for tick in ticks)

    def reviewed(client):
        return [value for value in read(client, review).values("value") if " sha256:" in value]

    assert read(admin, "/inbox").values("name").count("ticked") == 3
    assert reviewed(admin) == ticks[:3]
    for stranger in (cast.teammate, cast.auditor, cast.outsider):
        assert "refund" not in read(signed_in(stranger), review).text
    world.decide(settled, "reject")
    world.post(
        f"approvals/{edited['id']}/edit", {"digest": edited["digest"], "arguments": {"amount": 9}}
    )

    assert reviewed(admin) == ticks[:1]
    assert "3 of those that you selected are left out" in read(admin, review).text

    def tally(decision, chosen):
        return Html(post(admin, "/inbox/decisions", decision=decision, chosen=chosen).text).text

    result = tally("approve", ticks)
    assert result.startswith("You approved 1 call. 3 votes were not cast. refund 1: This is al")
    assert result.count("Open it, and read it there.") == 2
    assert "refund 9: The call has been edited" in tally("reject", ticks[2:])
    statuses = Request.objects.order_by("id").values_list("status", flat=True)
    assert list(statuses) == ["approved", "rejected", "pending", "rejected"]
    assert post(admin, "/inbox/decisions", decision="approve").status_code == 400
    assert admin.get("/inbox/review").status_code == 400


def test_a_malformed_id_is_merely_missing(admin):
    for end in ("/x", "?after=x", "?open=x", "/settled?after=x", "/review?ticked=x"):
        assert admin.get(f"/inbox{end}").status_code == 404
