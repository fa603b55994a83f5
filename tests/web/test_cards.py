"""What a card shows and does beyond a plain vote, and the session's side of it."""

import re
from html import unescape

import pytest

from agents.models import Call
from approvals.models import Grant
from approvals.web.argument_form import MOST_FIELDS, ArgumentForm
from signoff.errors import Invalid
from signoff.templatetags.exact import Difference, list_differences
from signoff.text import dump_json
from tests.rig.waiting import wait_for
from tests.scripted import call, say
from tests.web.reading import post, read, refusal

AWKWARD = {
    "amount": 5.0,
    "windows": "one\r\ntwo\r\n",
    "mixed": "one\r\ntwo\n\rthree",
    "padded": "\n  five </textarea> ",
    "hidden": "pay\u202eee\U000e0041",
    "": "5",
    "large": 10**30,
    "nested": {"b": [1.0, 1, None, "\u200b"], "a": True},
}


@pytest.fixture
def owner(cast, signed_in):
    return signed_in(cast.owner)


@pytest.fixture
def admin(cast, signed_in):
    return signed_in(cast.admin)


def as_a_browser_posts(page):
    boxes = re.findall(r'<textarea id="([^"]+)"[^>]*>\n(.*?)</textarea>', page.text, re.DOTALL)
    return {name: re.sub(r"\r\n?|\n", "\r\n", unescape(text)) for name, text in boxes}


def test_an_edit_changes_only_what_was_touched_and_the_card_shows_it(world, server, admin, owner):
    server.script(call("refund", AWKWARD), say("Done."))
    chat = world.chat()
    chat.send()
    [approval] = chat.pending()
    card = f"/inbox/{approval['id']}"
    form = as_a_browser_posts(admin.get(f"{card}/edit")) | {"digest": approval["digest"]}

    def save(changes):
        return post(admin, f"{card}/arguments", **form | changes)

    assert refusal(save({})) == (400, "arguments: These are the present ones.")
    assert "amount cannot be read. Write a number like" in refusal(save({"value-0": "1,5"}))[1]
    assert "do not fit the tool's schema" in refusal(save({"without-value-0": "on"}))[1]
    changes = {"value-1": "one\r\n2\r\n", "without-value-5": "on", "others": '{"why": "late"}'}
    assert save(changes)["HX-Redirect"] == card
    edited = {k: v for k, v in AWKWARD.items() if k} | {"windows": "one\r\n2\r\n", "why": "late"}
    assert dump_json(Call.objects.get().arguments) == dump_json(edited)
    assert refusal(save({"value-0": "6"}))[0] == 409

    for page in (read(owner, card), read(owner, f"/{chat.path}")):
        assert 'windows was "oneU+000D twoU+000D " is now "oneU+000D 2U+000D "' in page.text
        assert 'was "5" why is now "late"' in page.text
        assert "I have read the arguments as admin left them" in page.text
    assert "Edited by admin." in read(admin, card).text
    assert "I have read" not in read(admin, card).text


def test_arguments_beyond_the_fields_are_one_json_object():
    arguments = {f"a{n}": n for n in range(MOST_FIELDS + 2)}
    form = ArgumentForm(arguments)
    assert list(form.read({"others": form.others.text}).items()) == list(arguments.items())
    assert len(form.read({"others": " "})) == MOST_FIELDS
    for typed, reason in [("[1]", "a JSON object"), ('{"a0": 1}', "a0 has a field"), ("{", "line")]:
        with pytest.raises(Invalid, match=reason):
            form.read({"others": typed})


def test_a_change_deep_in_a_long_text_is_shown_with_what_surrounds_it():
    old, new = ({"same": 1, "text": f"{'a' * 5000}{word}{'a' * 5000}"} for word in ("no", "yes"))
    around = "a" * 40
    assert list_differences(old | {"n": 1}, new | {"n": 1.0}) == [
        Difference("text", f"…{around}no{around}…", f"…{around}yes{around}…"),
        Difference("n", "1", "1.0"),
    ]


def test_a_grant_is_the_one_the_card_described_until_it_is_revoked(
    world, server, cast, signed_in, owner, admin
):
    server.script(call("refund", {"amount": 5}, text="It is\u202e due."), say("Done."))
    chat = world.chat()
    chat.send("Pay Bo back")
    [approval] = chat.pending()
    card, described = read(admin, "/inbox"), "support may call refund with exactly these arguments"
    assert "Asked for Pay Bo back Agent's claim It isU+202E due." in card.text
    assert "Asked for" not in read(owner, f"/{chat.path}").text
    assert f"For owner alone, and without asking: {described}" in card.text

    form = {"digest": approval["digest"], "reach": "arguments", "lasting": "7d"}
    post(admin, f"/inbox/{approval['id']}/decision", allow_again="approve", **form)
    assert chat.ended()["outcome"] == "completed"
    grant = Grant.objects.get()
    assert (grant.expires_at - grant.created_at).days == 7
    for member in (cast.owner, cast.admin, cast.auditor):
        page = read(signed_in(member), "/grants").text
        assert f"{described} For owner" in page
        assert ("Revoke" in page) == member.may_act
    assert "No grants are in force" in read(signed_in(cast.teammate), "/grants").text
    assert "No grants are in force" in owner.post(f"/grants/{grant.id}/revoke", follow=True).text


def test_a_session_at_its_budget_waits_for_an_admin_who_types_the_amount(
    world, server, owner, admin
):
    world.configure(budgets=[{"name": "tight", "per": "day", "tokens": 1}])
    server.script(call("lookup", {"order": "A1"}), say("Done."))
    chat = world.chat()
    chat.send()
    [asked] = chat.pending("top-ups")
    page = read(owner, f"/{chat.path}").text
    assert "The work waits for an admin to raise it." in page
    assert "The budget tight is used up. An admin has been asked" in page
    assert "Thinking" not in page
    suggested = f"{asked['budget']['suggested']['tokens']:,}"
    assert suggested in read(admin, "/inbox").values("value")

    def raise_by(**amounts):
        return post(admin, f"/inbox/{asked['id']}/top-up", decision="approve", **amounts)

    assert '"lots" is not a count' in refusal(raise_by(tokens="lots"))[1]
    assert "Add from 0 to" in refusal(raise_by(tokens="9,000,000m"))[1]
    assert "does not limit cost" in refusal(raise_by(cost="$1,500.50"))[1]
    assert raise_by(tokens=" 128k ").status_code == 204
    chat.ended()
    page = read(owner, f"/{chat.path}").text
    assert re.search("Raised by admin .* Added 128,000 tokens", page)
    assert "is used up" not in page


def test_the_chat_shows_its_profile_its_untrusted_sources_and_a_pause(world, server, owner):
    tools = {"lookup": {"untrusted": True, "read_only": True}}
    world.configure(tools=tools)
    server.script(call("lookup", {"order": "A1"}), call("notify", {}), say("I may not."))
    assert "read-only" in read(owner, "/").values("value")
    path = owner.post("/sessions", {"agent": "support", "text": "Go.", "profile": "read-only"}).url
    page = wait_for(lambda: "I may not." in (text := read(owner, path).text) and text)
    assert "Profile:read-only Untrusted: lookup" in page
    assert "Why The session is under the profile read-only, and this tool can change" in page

    assert refusal(post(owner, f"{path}/profile", profile="loose"))[0] == 400
    post(owner, f"{path}/profile", profile="")
    world.configure(tools=tools, pauses=[{"name": "notify", "reason": "Outage."}])
    server.script(call("notify", {}), call("refund", {"amount": 1}))
    post(owner, f"{path}/messages", text="Now you may.")
    page = wait_for(lambda: "notify is paused" in (text := read(owner, path).text) and text)
    assert "Profile:" not in page
    assert "Thinking" not in page

    world.configure(tools=tools, pauses=[{"name": "notify", "paused": False}])
    page = wait_for(lambda: "Run refund?" in (text := read(owner, path).text) and text)
    assert "Untrusted content. The session had read from lookup" in page
    assert "is paused" not in page
