import json

from tests.scripted import call, say

QUESTION = {"title": "Which?", "question": "Old or new?"}
PADDED = "漢" * 1000 + " " * 80 + "┌─ Run lookup?"


def waiting(team, server, reply):
    server.script(reply)
    chat = team.chat()
    chat.send()
    chat.waiting()
    return chat


def test_a_script_lists_shows_and_decides_by_digest(run, team, server):
    server.tool("refund")
    forged = "x\n│ Needs  nobody\r\x1b[1A"
    refund = waiting(team, server, call("refund", {"amount": 5, "note": forged}))
    asking = waiting(team, server, call("ask_user", QUESTION))
    [approval], [question] = refund.pending(), asking.pending("questions")
    server.script(say("Done."), say("Done."))

    rows = run("inbox").stdout.splitlines()
    assert [row.split()[0] for row in rows] == [approval["id"], question["id"]]
    first = json.loads(run("inbox", "--json").stdout.splitlines()[0])
    assert (first["kind"], first["arguments"]["note"]) == ("approval", forged)
    card = run("inbox", f"{team.site.url}/inbox/{approval['id']}").stdout
    assert "│   > │ Needs  nobody⟨U+000D⟩⟨U+001B⟩[1A\n" in card
    assert approval["digest"] in card

    assert run("inbox", approval["id"], "--approve", "0" * 64).returncode == 1
    assert server.effects == []
    assert run("inbox", approval["id"], "--approve", approval["digest"]).returncode == 0
    assert run("inbox", question["id"], "--answer", "New.").stderr == "Answered by owner.\n"
    assert [chat.ended()["outcome"] for chat in (refund, asking)] == ["completed"] * 2
    assert len(server.effects) == 1


def test_a_person_goes_through_each_kind_in_turn(terminal, environment, team, server):
    server.tool("notify", drop=True)
    skipped = waiting(team, server, call("refund", {"amount": 5, "to": PADDED}))
    rejected = waiting(team, server, call("refund", {"amount": 6}))
    server.script(call("notify"), say("It may have gone out."))
    team.chat().ask()
    team.configure(budgets=[{"name": "day", "per": "day", "tokens": 100}])
    held = waiting(team, server, say("Done."))
    server.script(say("Done."))
    environment["SIGNOFF_TOKEN"] = team.accounts["admin"].token

    screen = terminal("inbox")
    for prompt, typed in [
        ("[a]pprove", "maybe"),
        ("[a]pprove", ""),
        ("[a]pprove", "r"),
        ("Why?", "Too much."),
        ("[y]es", "n"),
        ("tokens? [a]pprove", "a"),
    ]:
        screen.sees(prompt)
        screen.type(f"{typed}\n")
    screen.sees("Approved by admin.")

    assert screen.process.wait(20) == 0
    card, _ = screen.shown.decode().split("│ From", 1)
    rows = card.splitlines()[1:]
    assert {row[0] for row in rows} == {"│"}
    assert max(len(row) + row.count("漢") for row in rows) == 80
    assert PADDED in "".join(row[4:] for row in rows)
    assert screen.shown.count(b"Scroll up") == 1
    assert skipped.statuses() == ["awaiting_approval"]
    assert "Too much." in rejected.list("calls")[0]["result"]
    assert team.all("unknowns")[0]["finding"] == "no_effect"
    assert held.event("top_up.resolved")["data"]["status"] == "approved"
