"""The reading of a line, against what bash really does with it."""

import random
import subprocess

import pytest

from approvals.policy.lines.parts import UNKNOWN
from approvals.policy.lines.patterns import compile_pattern
from approvals.policy.lines.reading import read_line

# No program can be found, so each command ends up here, and nothing is really run.
RECORDER = r"""
command_not_found_handle() { local IFS=$'\2'; builtin printf '%s\3' "$*" >>"$LOG"; }
for line; do
    (cd "$((n))" && LOG=$PWD.log && PATH=/nonexistent && set -- && eval -- "$line"; wait) </dev/null
    ((n++))
done
"""
WORDS = [
    *("a", "b", "c", "-x", "1", "2", "'b c'", '"b c"', "a'b'", '"a"b', r"\a", r"b\ c", "$'b'"),
    *("$v", '"$v"', "${v}", "${v:-b}", "$(b)", '"$(b c)"', '" $(c) "', "`b`", '"`c`"', "{a,b}"),
    *("*", "a#b", "a=b", "{}", "$((1+1))", "'$(b)'", r'"\$(b)"', "é", ">f", "> g", "2>f", ">>f"),
    *("2>&1", ">&g", "&>f", "<<<b", "0<g", ">|f", ">&-", "${v:-$(b)}", "${v:-`b`}", "$'\\x62'"),
]
JOINTS = [";", " ; ", " && ", " || ", " | ", "\n", "\n\n", " \\\n ", " #c\n", "|&"]
FRAMES = [
    *("{}", "{}", "{}", "({})", "{{ {}; }}", "! {}", "a $({})", 'a "$({})"', "a `{}`", "v=b; {}"),
    *("if {}; then b; else c; fi", "for v in a b; do {}; done", "v=$({})", "time {}", "eval {}"),
    *("{} <<E\nb\nE", "a <<'E' | {}\n$(c)\nE", "a <<E && {}\n$v\nE", "a <<-E\n\t$({})\n\tE"),
    *(
        "a <<E\n`{}`\nE",
        "{} - <<E\nb\nE",
        "command {}",
        "v=1 {}",
        "{{ {}; }} >f",
        "a \"$(b <<'E'\n{}\nE\n)\"",
    ),
]
SLIPS = [*"\\\n\t\r #'\"`$(){}[]<>;|!=*~\u00a0\u2003", "\\\n", "\\ ", "\nE\n", "$(c)", ""]


def made_up_line(chance):
    def simple():
        return " ".join([chance.choice("abc"), *chance.choices(WORDS, k=chance.randrange(4))])

    parts = [chance.choice(FRAMES).format(simple()) for _ in range(chance.randint(1, 2))]
    line = chance.choice(JOINTS).join(parts)
    for _ in range(chance.choice([0, 1, 1, 2])):
        at = chance.randrange(len(line) + 1)
        line = line[:at] + chance.choice(SLIPS) + line[at + chance.randrange(2) :]
    return line


def what_bash_does(lines, folder):
    """For each line, the words of each command that it ran, and the files that it made."""
    for n in range(len(lines)):
        (folder / str(n)).mkdir()
        (folder / f"{n}.log").touch()
    environment = {"HOME": str(folder), "LANG": "C.UTF-8"}
    command = ["/bin/bash", "-c", RECORDER, "bash", *lines]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=100)
    for n in range(len(lines)):
        ran = (folder / f"{n}.log").read_bytes().decode(errors="replace").split("\3")[:-1]
        yield [words.split("\2") for words in ran], {f.name for f in (folder / str(n)).iterdir()}


def foresees(command, words):
    """Up to its first expansion, word for word."""
    read = [command.name, *command.arguments]
    known = read[: read.index(UNKNOWN)] if UNKNOWN in read else None
    return words == read if known is None else words[: len(known)] == known


def check_against_bash(seed, count, folder):
    chance = random.Random(seed)
    lines = {made_up_line(chance) for _ in range(count)}
    trusted = sorted(line for line in lines if not read_line(line).doubt)
    surprises, commands = [], 0
    for text, (ran, made) in zip(trusted, what_bash_does(trusted, folder), strict=True):
        line = read_line(text)
        written = {each.target for each in line.redirections if each.writes}
        unforeseen = [w for w in ran if not any(foresees(c, w) for c in line.commands)]
        if unforeseen or (UNKNOWN not in written and made - written):
            surprises.append((text, unforeseen, made - written))
        commands += len(ran)
    return surprises, len(trusted), commands


def test_bash_runs_and_writes_nothing_that_a_trusted_reading_missed(tmp_path):
    surprises, lines, commands = check_against_bash(1, 1000, tmp_path)

    assert surprises == []
    assert commands > lines > 250


def test_what_the_parser_misreads_or_only_running_would_tell_is_in_doubt():
    for text in [
        *("gi\\\nt status", "a\n\\b", "a\rb", "a `b \\`c\\``", "a <<E\n`b`\nE", "a <<E\n  $(b)\nE"),
        *("$x", "$(a) b", "r{m,} x", "/bin/r? x", "a 'b", "[ a > b ]", "a {PATH}>f", "coproc a"),
        *("a $((x))", "a ${x@P}", "a ${!x}", "a ${x[y]}", "a ${x:y}", "((x))", "[[ x -eq 1 ]]"),
        *("printf -v PATH .", "test -v 'a[$(b)]'", "read 'a[$(b)]'", "set -k", "trap b EXIT"),
        *("a | sh", "bash -s", 'bash -c "$x"', "eval $x", "env -S 'a b'", "sudo -s", ". f"),
        *("xargs sh -c", "xargs -I{} sh -c {}", "find . $x", "find . -exec {} +", "time { a; }"),
        *("a;" * 300, "(" * 100 + "a" + ")" * 100, "eval " * 5000 + "a", "$(" * 10_000),
        *("a|" * 15_000, ")" * 30_000, "find -exec " * 2000),
        *("*v=1 a", "a >& '$(b)'", "a >& -x", "command b= a"),
        *("sh -c 'a &>f b'", "sh -c \"eval 'a &''>f b'\"", "sh -c \"a $'b'\"", "env -- - a"),
        *("bash -c -opipefail errexit a", "sudo A=1 -u b a", "printf %n PATH", "printf %ln PATH"),
    ]:
        assert read_line(text).doubt, text[:50]


def test_wrappers_are_seen_through():
    rm = compile_pattern("rm -rf *")
    for text in [
        *("/bin/rm -rf x", "\\rm -rf x", "'r'\"m\" '-rf' x", "A=1 rm -rf x", "rm >f -rf x"),
        *("env -i -u A B=1 rm -rf x", "sudo -u root -- rm -rf x", "nohup time -p rm -rf x &"),
        *("timeout -s KILL 5 nice -n5 rm -rf x", "a | xargs -0 -n1 rm -rf", "exec rm -rf x"),
        *("find . -name a -exec rm -rf {} +", "command rm -rf x", "eval 'a; rm' -rf x"),
        *("bash -ec 'a && sh -c \"rm -rf x\"'", 'a "$(rm -rf x)"', "a <(rm -rf x)", "$'rm' -rf x"),
        *("f() { rm -rf x; }", "case a in a) rm -rf x;; esac", "a ${b:-$(rm -rf x)}"),
        *("a <<E\n$(rm -rf x)\nE", "a <<E | rm -rf x\nb\nE", "export A=$(rm -rf x)"),
    ]:
        assert any(map(rm.catches, read_line(text).commands)), text
    for text in [
        "echo rm -rf x",
        "a 'rm -rf x'",
        "command -v rm",
        "a <<'E'\nrm -rf x\nE",
        "a #;rm",
        "sh -c a &>f; bash -eo pipefail -c 'a &>f rm -rf x'",
        "printf '%s\\n%d lines' a 1",
    ]:
        line = read_line(text)
        assert not line.doubt, text
        assert not any(rm.catches(c) or rm.may_catch(c) for c in line.commands), text


@pytest.mark.parametrize(
    ("pattern", "allowed", "others"),
    [
        (
            "git status*",
            ["git status", "git  'status' -s"],
            ["git", "'git status'", "./git status"],
        ),
        ("ls*", ["ls", "ls -l $x"], ["ls/../evil", "A=1 ls"]),
        ("git *", ["git", "git log *.py"], ["gitk"]),
        ("npm test", ["npm test"], ["npm test x", "npm $x", "npm test $x"]),
        ("a b c", ["a b c"], ["a 'b c'"]),
        ("CI=* make", ["CI=1 make"], ["make", "CI=1 PATH=. make", "CI=1 evil make"]),
        ("./bin/* run", ["./bin/x run"], ["./bin/../x run"]),
    ],
)
def test_a_pattern_allows_by_words(pattern, allowed, others):
    compiled = compile_pattern(pattern)
    lines = [text for text in allowed + others if compiled.allows(read_line(text).commands[0])]
    assert lines == allowed
