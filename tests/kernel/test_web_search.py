"""What a provider's own search means for a session."""

import json

from signoff.teamfile.applying import apply_file
from tests.rig.world import team_file
from tests.scripted import Search, call, say

PAGES = (("https://a.example/rain", "<b>Rain</b>"), ("javascript:go()", "Trap"))
WARY = {"name": "wary", "tool": "notify", "after_untrusted": True, "effect": "deny"}


def test_a_search_shows_and_marks_the_session_before_its_reply_s_calls(world, signed_in):
    world.configure(model={"api": "openai-responses"}, agent={"web_search": True}, rules=[WARY])
    # The count of a request that searched is far above the size of its prompt.
    searched = {"search": Search("weather", PAGES), "usage": (120_000, 20, 0)}
    world.server.script(call("notify", text="Rain.", **searched), say("Done."))
    chat = world.chat()

    assert chat.ask()["output"] == "Done."

    assert (chat.statuses(), world.get(chat.path)["untrusted"]) == (["denied"], ["web_search"])
    assert chat.events("compaction.started") == []
    source = {"url": "https://a.example/rain", "title": "<b>Rain</b>", "cited": True}
    expected = [None, {"queries": ["weather"], "sources": [source], "errors": []}, None]
    assert [message["search"] for message in chat.list("messages")] == expected
    assert [event["data"]["search"] for event in chat.events("message.added")] == expected
    page = signed_in(world.cast.owner).get(f"/sessions/{chat.id}").text
    assert 'href="https://a.example/rain"' in page
    assert "&lt;b&gt;Rain" in page
    assert "javascript:go" not in page


def test_a_paused_search_is_taken_up_and_a_summary_never_searches(world):
    world.configure(model={"api": "anthropic"}, agent={"web_search": True})
    use, result = (Search("weather", PAGES, blocks=(half,)) for half in ("use", "result"))
    world.server.script(say("", search=use, stop="pause"), say("Rain.", search=result), say("Sum."))
    chat = world.chat()

    assert chat.ask()["output"] == "Rain."
    last = world.server.requests[-1].body["messages"][-1]
    assert (last["role"], last["content"][-1]["input"]) == ("assistant", {"query": "weather"})

    world.post(f"{chat.path}/compact", status=202)
    chat.event("compaction.ended")
    assert [r.searches for r in world.server.requests] == [True, True, False]


def test_a_model_or_fallback_without_a_search_draws_a_warning(server, database):
    models = [
        {"name": "demo", "api": "demo"},
        {"name": "chat", "api": "openai-chat", "model": "gpt-5"},
        {"name": "able", "api": "anthropic", "model": "m", "fallbacks": ["demo", "chat", "main"]},
    ]
    file = team_file(server, models=models, agent={"model": "able", "web_search": True})

    outcome = apply_file(json.dumps(file).encode(), "team.json", dry_run=True, prune=False)

    said = str([warning for warning in outcome.warnings if "web_search" in str(warning)])
    assert [name in said for name in ('"able"', '"demo"', '"chat"', '"main"')] == [0, 1, 1, 1]
