"""Rules about commands, on their way through the gate. docs/policy.md has the table of verdicts."""

from agents.shell.tools import shell
from approvals.policy.book import read_book
from approvals.policy.matching import Facts
from approvals.policy.ruling import rule_on
from tests.rig.waiting import wait_for
from tests.shell.conftest import ALLOWED
from tests.teamfile.files import faults, warnings

GIT = {"name": "git", "tool": "shell", "command": "git *", "effect": "allow"}
ECHO = {"name": "echo", "tool": "shell", "command": ["echo *", "true"], "effect": "allow"}
NO_PUSH = {"name": "no-push", "tool": "shell", "command": "git push*", "effect": "deny"}
OUT = {"name": "out", "tool": "write_file", "path": "/out/", "effect": "allow"}


def why(terminal, command, chat=None):
    chat = terminal.start(command, chat)
    wait_for(lambda: chat.turn()["status"] in ("waiting", "ended"))
    explanation = terminal.world.get(f"calls/{chat.list('calls')[-1]['id']}/explanation")
    if chat.turn()["status"] != "ended":
        chat.cancel()
    return explanation


def test_every_command_of_a_line_must_be_allowed_and_why_names_the_one_that_is_not(terminal):
    terminal.configure(GIT, ECHO, NO_PUSH, OUT)
    (terminal.home / "out").mkdir()
    (terminal.home / "out/link").symlink_to("../elsewhere")
    cases = {
        "git log && touch x": "Rules allow only a part of this line: no rule allows “touch x”.",
        "echo a >out/link": "no rule allows that it writes to “out/link” through a link.",
        "git log 'unclosed": "may do what is denied by the rule no-push.",
        "true && env bash -c 'git push'": "It is denied by the rule no-push.",
        "echo a >out/a || git log": "It is allowed by the rules echo, git, out.",
    }

    for command, summary in cases.items():
        explanation = why(terminal, command)
        assert explanation["summary"].endswith(summary), explanation

    assert [(f["rule"], f["matched"], f["why"]) for f in explanation["findings"]][1:3] == [
        ("git", True, "the tool is shell; “git log” matches git *"),
        ("no-push", False, "no command of the line matches git push*"),
    ]
    assert sorted(path.name for path in terminal.home.rglob("*")) == ["a", "link", "out", "shared"]

    def replayed(rule):
        path, admin = f"settings/rules/{rule['name']}/replay", terminal.world.cast.admin
        changed = terminal.world.post(path, rule, admin)["calls"]
        return [(call["arguments"]["command"], call["after"]["effect"]) for call in changed]

    assert replayed(ECHO | {"command": ["echo *", "touch x"]}) == [("git log && touch x", "allow")]
    assert ("echo a >out/a || git log", "deny") in replayed(OUT | {"effect": "deny"})


def test_a_redirection_is_judged_by_the_file_that_it_may_really_open(world):
    def verdicts(rules, *lines):
        world.configure(rules=rules)
        book = read_book(world.cast.team.id)
        facts = (Facts(shell, {"command": line}, ["support"], (), "user", "", ()) for line in lines)
        return " ".join(rule_on(book, each).effect for each in facts)

    # A stream's name opens its file anew, for writing too.
    streams = ("echo <a >/dev/null", "echo >/dev/stderr", "echo <a >/dev/stdin")
    assert verdicts([ECHO], *streams, "echo 1<a >/dev/stdout") == "allow allow ask ask"
    unread = {"name": "unread", "tool": "read_file", "path": "/out/", "effect": "deny"}
    assert verdicts([ECHO, OUT, unread], "echo >>out/a", "echo >>out/a </dev/stdout") == "allow ask"

    for tool in ("write_file", "*"):
        out = {"name": "out", "tool": tool, "when": "has(args.path) && args.path == 'out/a'"}
        lines = ("echo >out/a", "echo >b", "cd b; echo >out/a", "cd out; echo >a", "echo >$a")
        allowing = [ECHO | {"command": ["echo", "cd *"]}, out | {"effect": "allow"}]
        assert verdicts(allowing, *lines) == "allow ask ask ask ask"
        denying = [ALLOWED, out | {"effect": "deny"}]
        assert verdicts(denying, *lines) == "deny allow deny ask ask"


def test_a_grant_on_a_compound_command_is_shown_and_covers_no_more(terminal):
    terminal.configure()
    chat = terminal.start("echo a && touch x")
    (approval,) = chat.pending()
    exact = "support may run exactly this line, and no part of it alone: echo a && touch x"
    assert approval["allow_again"][0]["description"] == exact
    terminal.world.decide(approval, allow_again={"reach": "arguments", "lasting": "session"})
    chat.ended()

    lines = ("echo a && touch x", "touch x", "echo a && touch x y", "echo a && touch x; rm x")
    bases = [why(terminal, line, chat)["basis"] for line in lines]

    assert bases == ["grant", "default", "default", "default"]
    assert terminal.world.all("grants")[0]["description"] == exact


def test_a_grant_for_any_command_does_not_cover_what_a_deny_rule_cannot_see(terminal):
    terminal.configure(NO_PUSH)
    chat = terminal.start("true")
    terminal.world.decide(chat.pending()[0], allow_again={"reach": "tool", "lasting": "session"})
    chat.ended()

    bases = [why(terminal, line, chat)["basis"] for line in ("echo a", "git $a", "git push")]

    assert bases == ["grant", "doubt", "rule"]
    terminal.start("git $a", chat)
    assert [offer["reach"] for offer in chat.pending()[0]["allow_again"]] == ["arguments"]


def test_a_pattern_that_could_never_match_is_refused(database):
    def rule(fields):
        return f"team: acme\nrules: [{{name: r, effect: deny, {fields}}}]"

    for fields, words in {
        "tool: shell, command: 'a && b'": "about one command",
        "tool: shell, command: 'a > b'": "about one command",
        'tool: shell, command: "a \'b"': "Close its quotes",
        "tool: shell, command: A=1": "Name a command",
        "tool: shell, command: a, path: b": "either this or path",
    }.items():
        assert words in faults(rule(fields))[0][2]
    assert "runs a command" in warnings(rule("tool: read_file, command: a"))[0][2]
